//! The form that a skill's result must have, and the check of it.

use std::{fs::Metadata, path::Path, time::SystemTime};

use lair_catalog::SkillOutput;
use lair_terminal as terminal;
use serde_json::Value;

/// A result that can be checked.
pub enum Form {
    Json,
    /// The agent chooses the path.
    File,
    /// The user named the file. The time is that of any earlier file there, which must not pass for the result.
    NamedFile(String, Option<SystemTime>),
}

impl Form {
    pub fn of(output: SkillOutput, path: Option<String>, workspace: &Path) -> Option<Self> {
        if let Some(path) = path {
            let before = written_at(&workspace.join(&path));
            return Some(Self::NamedFile(path, before));
        }
        match output {
            SkillOutput::File => Some(Self::File),
            SkillOutput::Json => Some(Self::Json),
            SkillOutput::Text => None,
        }
    }

    pub fn demand(&self) -> String {
        match self {
            Self::Json => "Your final answer must be one JSON value, and nothing else.".to_owned(),
            Self::NamedFile(path, _) => format!("Write the result to the file {path}."),
            Self::File => {
                "Write the result to a file, and end your answer with a line that has only its path."
                    .to_owned()
            }
        }
    }

    /// What to print, or what is wrong.
    pub fn read(&self, answer: &str, workspace: &Path) -> Result<String, String> {
        let (path, before) = match self {
            Self::Json => return json_in(answer).map(|value| terminal::json_line(&value)),
            Self::NamedFile(path, before) => (path.as_str(), *before),
            Self::File => {
                (answer.trim().lines().last().unwrap_or_default().trim_matches(['`', '*', ' ']), None)
            }
        };
        match written_at(&workspace.join(path)) {
            None => Err(format!("there is no file {path:.200?}")),
            now if now == before => Err(format!("{path:?} was not written, and is as it was")),
            Some(_) => Ok(path.to_owned()),
        }
    }
}

fn written_at(file: &Path) -> Option<SystemTime> {
    file.metadata().ok().filter(Metadata::is_file)?.modified().ok()
}

/// Models like to put JSON in a code block, or to think aloud before it.
fn json_in(answer: &str) -> Result<Value, String> {
    let answer = answer.rsplit("</think>").next().unwrap_or(answer);
    serde_json::from_str(answer).or_else(|error| {
        let block =
            answer.split_once("```").and_then(|(_, rest)| rest.split_once('\n')?.1.rsplit_once("```"));
        block
            .and_then(|(text, _)| serde_json::from_str(text).ok())
            .ok_or(format!("the answer is not JSON ({error})"))
    })
}
