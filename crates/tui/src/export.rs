//! Writing a session to a file, as Markdown or JSON.

use std::{
    fs::File,
    io::{ErrorKind, Write},
    path::Path,
    time::SystemTime,
};

use lair_protocol::transcript::Passage;
use lair_runtime::{Error, Runtime, SessionInfo};
use lair_terminal as terminal;
use serde_json::{Value, json};

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The conversation as it stands, for people
    #[value(alias = "md")]
    Markdown,
    /// Every stored event, undone ones too
    Json,
    /// Harbor's trajectory format, with subagents
    Atif,
}

impl Format {
    pub fn for_file(path: Option<&Path>) -> Self {
        if path.and_then(Path::extension).is_some_and(|ending| ending == "json") {
            Self::Json
        } else {
            Self::Markdown
        }
    }
}

pub fn summary(session: &SessionInfo) -> Value {
    let time = |time: SystemTime| jiff::Timestamp::try_from(time).map(|time| time.to_string()).ok();
    json!({
        "id": session.id,
        "title": session.title,
        "workspace": session.workspace.to_string_lossy(),
        "created_at": time(session.created_at),
        "updated_at": time(session.updated_at),
    })
}

pub fn text(runtime: &Runtime, session: &SessionInfo, format: Format) -> Result<String, Error> {
    Ok(match format {
        Format::Json => {
            let mut document = summary(session);
            document["events"] = json!(runtime.log(session.id)?);
            terminal::json_line(&document)
        }
        Format::Atif => terminal::json_line(&crate::atif::trajectory(runtime, session.id)?),
        Format::Markdown => terminal::plain(&Passage::join(&runtime.export(session)?)).into_owned(),
    })
}

/// Never replaces a file: the name may be a typing slip.
pub fn save(path: &Path, text: &str) -> Result<(), Error> {
    let saved = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    saved.map_err(|error| {
        Error::failed(match error.kind() {
            ErrorKind::AlreadyExists => format!("{} exists already. Choose another name", path.display()),
            _ => format!("cannot create {}: {error}", path.display()),
        })
    })
}
