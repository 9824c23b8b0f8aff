//! What the chat hands to the user's other programs: a message to their editor, a reply to the clipboard, a picture to
//! a viewer.

use std::{fs, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use lair_protocol::{Event, transcript::events_in_force};
use lair_runtime::Error;
use lair_sandbox::{Trusted, run_editor, run_trusted};

use super::{Chat, input::Editor};
use crate::relay::Clipboard;

impl Chat {
    /// If the editor fails, the message stays as it was.
    pub(super) async fn edit_outside(&mut self) -> Result<(), Error> {
        let host = self.launch.host.clone();
        let editor = host.var("VISUAL").or(host.var("EDITOR")).unwrap_or("vi");
        let file = tempfile::Builder::new().prefix("lair-message-").suffix(".md").tempfile()?;
        fs::write(file.path(), self.composer.editor.expanded())?;
        let Some(edited) = self.console.lend(run_editor(editor, file.path(), &host.environment())).await
        else {
            return Ok(());
        };
        edited.map_err(Error::failed)?;
        let text = lair_host::files::read_text(file.path())?.unwrap_or_default();
        self.composer.editor = Editor::default();
        self.composer.paste(text.trim_end());
        Ok(())
    }

    pub(super) fn copy_reply(&mut self) -> Result<(), Error> {
        let text = self.last_of(|event| match event {
            Event::TurnFinished { reason: lair_protocol::Ending::Done, text, .. } if !text.is_empty() => {
                Some(text.clone())
            }
            Event::AssistantMessage(reply) if !reply.text.trim().is_empty() => Some(reply.text.clone()),
            _ => None,
        });
        let text = text?.ok_or_else(|| Error::usage("There is no reply to copy yet."))?;
        match self.clipboard.get_or_insert_with(Clipboard::find).copy(&text) {
            Some(escape) => {
                self.console.obey(&escape);
                self.view.note("Handed the last reply to the terminal's clipboard.");
            }
            None => self.view.note("Copied the last reply."),
        }
        Ok(())
    }

    pub(super) async fn open_picture(&mut self) -> Result<(), Error> {
        let image = self.last_of(|event| match event {
            Event::ToolResult(result) => result.images.last().cloned(),
            Event::UserMessage(message) => message.images.last().cloned(),
            _ => None,
        });
        let image = image?.ok_or_else(|| Error::usage("The model has seen no picture in this session."))?;
        // The ending decides which program opens it, so it is never taken from a server's word.
        let ending = ["gif", "jpeg", "webp"]
            .into_iter()
            .find(|ending| image.media_type.ends_with(ending))
            .unwrap_or("png");
        let (host, id) = (&self.launch.host, self.session.id().short());
        lair_host::files::create_private_dir(&host.cache_dir().join("pictures"))?;
        let path = host.cache_dir().join(format!("pictures/{id}.{ending}"));
        fs::write(&path, BASE64_STANDARD.decode(&image.data).map_err(Error::failed)?)?;
        let (program, url) =
            (if cfg!(target_os = "macos") { "open" } else { "xdg-open" }, &*path.to_string_lossy());
        // The path is shown too, so it does not matter if there is no viewer.
        let _ = run_trusted(Trusted::Browser { program, url }, Path::new("/"), &host.environment()).await;
        self.view.note(&format!("The picture is at {url}"));
        Ok(())
    }

    fn last_of<T>(&self, pick: impl Fn(&Event) -> Option<T>) -> Result<Option<T>, Error> {
        let records = self.launch.runtime.log(self.session.id())?;
        Ok(events_in_force(&records).rev().find_map(pick))
    }
}
