//! The form that an answer must have, and the turn that is held to it.

use std::{fs::Metadata, path::Path, time::SystemTime};

use lair_catalog::SkillOutput;
use lair_protocol::{Ending, Event, Request, SessionId, UserMessage, text::at_most};
use lair_runtime::{Runtime, Session};
use lair_terminal as terminal;
use serde_json::Value;

use crate::{
    flags::TurnFlags,
    outcome::{Failure, Outcome},
};

/// A result that can be checked.
pub enum Form {
    Json,
    /// JSON that fits a schema, which is also there as text.
    Fitting(Box<jsonschema::Validator>, String),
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

    pub fn of_schema(file: &Path) -> Result<Self, Failure> {
        let unusable = |cause: &dyn std::fmt::Display| {
            Failure::usage(format!("cannot use the schema {}: {cause}", file.display()))
        };
        let text = lair_host::files::read_text(file)?.ok_or_else(|| unusable(&"there is no such file"))?;
        if text.trim().is_empty() {
            return Err(unusable(&"the file is empty"));
        }
        let schema = Value::from(lair_config::read_json(file, &text)?);
        let validator = jsonschema::validator_for(&schema).map_err(|error| unusable(&error))?;
        Ok(Self::Fitting(Box::new(validator), schema.to_string()))
    }

    /// Takes the turn, and prints its result. One that misses the form goes back to the model once.
    pub async fn drive(
        &self,
        runtime: &Runtime,
        session: Session,
        mut message: UserMessage,
        turn: &TurnFlags,
        is_piped: bool,
    ) -> Outcome {
        let (id, workspace, headless) =
            (session.id(), session.workspace().to_owned(), || turn.headless(is_piped));
        message.text += &format!("\n\n{}", self.demand());
        let mut status = headless().without_answer().drive(session, Request::Prompt(message)).await?;
        let mut result = answer(runtime, id)?.map(|answer| self.read(&answer, &workspace));
        if let Some(Err(fault)) = &result {
            let session = runtime.resume(id, turn.agent.options(headless().attendance()))?;
            let message = UserMessage::new(format!("That is not the result: {fault}. {}", self.demand()));
            status = headless().without_answer().drive(session, Request::Prompt(message)).await?;
            result = answer(runtime, id)?.map(|answer| self.read(&answer, &workspace));
        }
        let result = result.transpose().map_err(|fault| {
            Failure::failed(format!(
                "the agent gave no result: {fault}. `lair sessions show {}` has the answer",
                id.short()
            ))
        })?;
        result.filter(|_| !turn.json).map_or(Ok(()), |text| terminal::print(&text)).map(|()| status)
    }

    fn demand(&self) -> String {
        match self {
            Self::Fitting(_, schema) => {
                format!("{} It must fit this JSON Schema:\n{schema}", Self::Json.demand())
            }
            Self::Json => "Your final answer must be one JSON value, and nothing else.".to_owned(),
            Self::NamedFile(path, _) => format!("Write the result to the file {path}."),
            Self::File => {
                "Write the result to a file, and end your answer with a line that has only its path."
                    .to_owned()
            }
        }
    }

    /// What to print, or what is wrong.
    fn read(&self, answer: &str, workspace: &Path) -> Result<String, String> {
        let (path, before) = match self {
            Self::Json => return json_in(answer).map(|value| terminal::json_line(&value)),
            Self::Fitting(validator, _) => return fitting(validator, &json_in(answer)?),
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

/// The last turn's answer, if it has one.
fn answer(runtime: &Runtime, id: SessionId) -> Result<Option<String>, Failure> {
    Ok(match runtime.log(id)?.pop().map(|record| record.event) {
        Some(Event::TurnFinished { reason: Ending::Done, text, .. }) => Some(text),
        _ => None,
    })
}

fn fitting(validator: &jsonschema::Validator, value: &Value) -> Result<String, String> {
    let faults = validator
        .iter_errors(value)
        .map(|error| format!("at #{}: {:.300}", error.instance_path(), error.to_string()));
    match at_most(faults.collect(), 10).join("; ") {
        faults if faults.is_empty() => Ok(terminal::json_line(value)),
        faults => Err(format!("the answer does not fit the schema, {faults}")),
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
