//! Routes each key to the part of the chat that should get it, and handles the text that is sent.

use std::{path::Path, time::Instant};

use lair_protocol::{Answer, Image, Request, UserMessage};
use lair_runtime::{Error, commands::Action};

use super::{
    Chat,
    console::{EDITOR_KEY, Input, Key},
    input::mentions,
    request::Pressed,
    slash,
};
use crate::read_image;

impl Chat {
    pub(super) async fn take_input(&mut self, input: Input) {
        match input {
            _ if self.relay_takes(&input) => {}
            Input::Key(key) => self.press(key).await,
            Input::Paste(text) => {
                self.is_about_to_quit = false;
                self.request.iter_mut().for_each(|request| request.pasted());
                self.composer.paste(&text);
            }
            Input::Focus(_) | Input::Redraw | Input::Closed => {}
        }
    }

    async fn press(&mut self, key: Key) {
        let was_about_to_quit = std::mem::take(&mut self.is_about_to_quit);
        if let Some(request) = self.request.as_mut().filter(|_| !self.composer.has_popup()) {
            match request.press(key, &mut self.composer.editor, Instant::now()) {
                Pressed::Answered(answer) => return self.answer(answer),
                Pressed::Taken => return,
                Pressed::Passed => {}
            }
        }
        let is_empty = self.composer.editor.is_empty();
        match key {
            Key::Escape if self.composer.close_popup() => {}
            Key::Escape | Key::Ctrl('c') if self.is_busy() => self.interrupt(),
            Key::Ctrl('c') if !is_empty || self.composer.has_popup() => drop(self.composer.take()),
            Key::Ctrl('c') if !was_about_to_quit => self.is_about_to_quit = true,
            Key::Ctrl('c' | 'd') if is_empty => self.quit(),
            Key::Ctrl('o') => self.view.unfold(),
            _ => {
                if let Err(failure) = self.press_for_work(key).await {
                    self.view.error(&failure.to_string());
                }
            }
        }
    }

    /// The keys whose work can fail.
    async fn press_for_work(&mut self, key: Key) -> Result<(), Error> {
        match key {
            EDITOR_KEY => self.edit_outside().await,
            Key::BackTab if !self.composer.has_popup() => {
                self.session.set_planning(!self.status.is_read_only)?;
                self.refresh_status();
                Ok(())
            }
            Key::Ctrl('b') if self.composer.editor.is_empty() && self.is_busy() => {
                self.session.send_to_background()
            }
            _ if self.composer.press(key, self.view.columns) => self.submit().await,
            _ => Ok(()),
        }
    }

    pub(super) fn quit(&mut self) {
        self.console.closed.get_or_insert(0);
    }

    fn answer(&mut self, answer: Answer) {
        if let Some(request) = &self.request {
            // This fails only if the turn has just ended, and the next event will show that.
            drop(self.session.send(Request::Answer { request_id: request.id.clone(), answer }));
        }
        self.close_request();
    }

    /// After an error, the text is still in the editor.
    async fn submit(&mut self) -> Result<(), Error> {
        let editor = &self.composer.editor;
        let text = editor.expanded();
        // A long paste is shown as a label, and is never a command, whatever it begins with.
        let command = match editor.text().starts_with('/') {
            true => slash::commands(&self.session).read(&self.session, &text)?,
            false => None,
        };
        let answer = self.request.as_ref().and_then(|request| request.answer(editor));
        match (command, answer) {
            (Some(Action::Unknown(error)), None) => return Err(error),
            (None | Some(Action::Unknown(_)), Some(answer)) => {
                if matches!(answer, Answer::Approve { .. }) {
                    self.composer.editor = Default::default();
                }
                self.composer.take();
                self.answer(answer);
            }
            (Some(action), _) => self.run_command(action).await?,
            (None, None) if editor.text().starts_with('!') => self.run_shell(text[1..].trim())?,
            (None, None) => {
                let images = pictures(editor.text(), self.session.workspace())?;
                let draft = self.composer.take();
                self.post(UserMessage { images, ..UserMessage::new(text.trim_end()) }, draft);
            }
        }
        Ok(())
    }

    fn run_shell(&mut self, command: &str) -> Result<(), Error> {
        if command.is_empty() {
            return Err(Error::usage("Put a command after the !, as in !git status"));
        }
        self.require_idle()?;
        self.composer.take();
        self.view.start("$", command, Instant::now());
        self.send(Request::Shell { command: command.to_owned() });
        Ok(())
    }
}

/// The pictures that `text` mentions. A name that is no file may be one that the model is asked to make.
fn pictures(text: &str, workspace: &Path) -> Result<Vec<Image>, Error> {
    let is_picture = |path: &Path| {
        let ending = path.extension().map(|ending| ending.to_ascii_lowercase()).unwrap_or_default();
        ["png", "jpg", "jpeg", "gif", "webp"].iter().any(|known| ending == *known) && path.is_file()
    };
    mentions(text)
        .map(|name| workspace.join(name))
        .filter(|path| is_picture(path))
        .map(|path| read_image(&path))
        .collect()
}
