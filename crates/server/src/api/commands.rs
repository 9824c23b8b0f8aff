//! Slash commands, from the table that the chat and editors use too.

use lair_protocol::{Choice, Request};
use lair_runtime::commands::{self, Action, Commands, Listed, Local};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Api, sessions::Id};
use crate::{error::Result, extract::Json, hub::Handle};

const LOCALS: &[Local] =
    &[Local::AddFolder, Local::Help, Local::Undo, Local::Redo, Local::Rewind, Local::Copy];

/// Only the operator opens further folders.
fn locals(session: &Handle) -> &'static [Local] {
    if session.caller().is_operator() { LOCALS } else { &LOCALS[1..] }
}

pub(super) fn routes() -> Api {
    Api::new().routes(routes!(list_commands, run_command))
}

#[derive(Serialize, ToSchema)]
struct Command {
    /// Without the slash.
    name: String,
    /// What may follow the name. Empty if nothing may.
    argument: String,
    summary: String,
}

/// The session's slash commands, and then its skills.
#[utoipa::path(get, path = "/sessions/{id}/commands", params(Id), responses((status = OK, body = Vec<Command>)))]
async fn list_commands(session: Handle) -> Result<Json<Vec<Command>>> {
    let listed = Commands { catalog: &session.catalog()?, locals: locals(&session) }.list().into_iter();
    Ok(Json(
        listed.map(|Listed { name, argument, summary, .. }| Command { name, argument, summary }).collect(),
    ))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct CommandLine {
    /// As for a message. It counts if the command sends one, as a skill does.
    id: Option<String>,
    /// As it was typed, with its slash.
    text: String,
}

#[derive(Serialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
enum CommandOutcome {
    /// It is done or under way, and the session shows the rest.
    Sent,
    /// To be shown. `text` is plain, and `patch` is in git's format.
    Report {
        text: String,
        patch: String,
        warnings: Vec<String>,
    },
    /// The text is no command, and nothing was done. The client may send it as a message.
    NoCommand,
    /// It looks like a command, but there is none of that name. Unless it answers a question, show `error`.
    Unknown {
        error: String,
    },
    /// The client is to show the list of commands.
    Help,
    /// The client is to call the route of this name, after any question that it asks first.
    Undo,
    Redo,
    /// The client is to let the user pick a turn, and rewind or fork there.
    Rewind,
    /// The client is to copy the last reply.
    Copy,
}

/// Runs a slash command.
#[utoipa::path(post, path = "/sessions/{id}/commands", params(Id), responses((status = OK, body = CommandOutcome)))]
async fn run_command(session: Handle, Json(line): Json<CommandLine>) -> Result<Json<CommandOutcome>> {
    let catalog = session.catalog()?;
    let loaded = session.load().await?;
    let action = Commands { catalog: &catalog, locals: locals(&session) }.read(&loaded, &line.text)?;
    // Sending may load the session anew, which waits until nobody holds the old one.
    drop(loaded);
    Ok(Json(match action {
        None => CommandOutcome::NoCommand,
        Some(Action::Send(request)) => {
            send(&session, line.id, request).await.map(|()| CommandOutcome::Sent)?
        }
        Some(Action::Prompt(message)) => {
            session.send(line.id, message.await?).await.map(|()| CommandOutcome::Sent)?
        }
        Some(Action::Local(Local::AddFolder, folder)) => {
            let grant = session.add_folder(&folder).await?;
            let text = format!("The session now has {grant}. Any background jobs end.");
            CommandOutcome::Report { text, patch: String::new(), warnings: Vec::new() }
        }
        Some(Action::Local(Local::Rewind, _)) => CommandOutcome::Rewind,
        Some(Action::Local(Local::Copy, _)) => CommandOutcome::Copy,
        Some(Action::Show(report)) => {
            let commands::Report { text, patch, warnings } = report.await?;
            session.announce();
            CommandOutcome::Report { text, patch, warnings }
        }
        Some(Action::Local(Local::Undo, _)) => CommandOutcome::Undo,
        Some(Action::Local(Local::Redo, _)) => CommandOutcome::Redo,
        Some(Action::Local(..)) => CommandOutcome::Help,
        Some(Action::Unknown(error)) => CommandOutcome::Unknown { error: error.to_string() },
    }))
}

async fn send(session: &Handle, id: Option<String>, request: Request) -> Result<()> {
    match request {
        Request::Prompt(message) => session.send(id, message).await,
        Request::SetModel { model } => session.update(None, Choice { agent: None, model: Some(model) }),
        Request::SetAgent { agent } => session.update(None, Choice { agent: Some(agent), model: None }),
        request => session.request(request).await,
    }
}
