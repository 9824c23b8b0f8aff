//! The commands that change how a session works.

use lair_agent::Log;
use lair_config::EFFORTS;
use lair_protocol::{Mode, Permission, Request, UserMessage};

use super::{Action, Local, Report};
use crate::{Error, Session};

const INIT: &str = "Write an AGENTS.md for this project, or improve the one that it has. Hold it to what an agent cannot \
                    see at a glance: how to build, test one file and lint, conventions that differ from the usual, and \
                    traps. Run each command that you put in. Keep it under 40 lines, and describe no folder tree.";

pub(super) fn set_model(_: &Session, name: &str) -> Result<Action, Error> {
    Ok(match name {
        "" => Action::Local(Local::PickModel, String::new()),
        name => Action::Send(Request::SetModel { model: name.to_owned() }),
    })
}

pub(super) fn set_agent(_: &Session, name: &str) -> Result<Action, Error> {
    Ok(match name {
        "" => Action::Local(Local::PickAgent, String::new()),
        name => Action::Send(Request::SetAgent { agent: name.to_owned() }),
    })
}

pub(super) fn compact(_: &Session, _: &str) -> Result<Action, Error> {
    Ok(Action::Send(Request::Compact))
}

pub(super) fn continue_turn(session: &Session, _: &str) -> Result<Action, Error> {
    match session.status().is_unfinished {
        true => Ok(Action::Send(Request::Continue)),
        false => Err(Error::usage("No turn is unfinished.")),
    }
}

/// Makes a change when the front end asks for it, and shows the sentence that comes of it.
fn change(
    session: &Session,
    change: impl FnOnce(&Session) -> Result<String, Error> + Send + 'static,
) -> Result<Action, Error> {
    let session = session.clone();
    Ok(Action::Show(Box::pin(async move { Ok(Report { text: change(&session)?, ..Report::default() }) })))
}

fn when(session: &Session) -> &'static str {
    if session.is_working() { "From the next turn" } else { "From now on" }
}

pub(super) fn plan(session: &Session, task: &str) -> Result<Action, Error> {
    if !task.is_empty() {
        return switch_and_say(session, true, task.to_owned());
    }
    change(session, |session| {
        let is_planning = !session.status().is_read_only;
        session.set_planning(is_planning)?;
        let does = if is_planning { "plans, and changes no file. /build accepts its plan" } else { "works" };
        let has_jobs = is_planning && session.services.sandbox.has_processes();
        let jobs = if has_jobs { " Jobs that run already can still change files." } else { "" };
        Ok(format!("{}, the agent {does}.{jobs}", when(session)))
    })
}

pub(super) fn build(session: &Session, notes: &str) -> Result<Action, Error> {
    let status = session.status();
    if !status.is_read_only || session.services.journal.conversation().is_empty() {
        return Err(Error::usage("There is no plan to accept. /plan asks for one."));
    }
    switch_and_say(
        session,
        false,
        format!("I accept the plan. Carry it out.\n\n{notes}").trim_end().to_owned(),
    )
}

/// The message must begin a turn of its own, since one that is under way keeps its mode.
fn switch_and_say(session: &Session, is_planning: bool, text: String) -> Result<Action, Error> {
    if session.is_working() {
        return Err(Error::Busy);
    }
    let session = session.clone();
    Ok(Action::Prompt(Box::pin(
        async move { session.set_planning(is_planning).map(|()| UserMessage::new(text)) },
    )))
}

pub(super) fn effort(session: &Session, level: &str) -> Result<Action, Error> {
    let level = level.to_lowercase();
    change(session, move |session| {
        let mode = session.mode();
        let usual = session
            .services
            .settings
            .reasoning_effort
            .clone()
            .unwrap_or_else(|| "the model's own".to_owned());
        if level.is_empty() {
            let now = mode.effort.unwrap_or(usual);
            return Ok(format!("The effort is {now}. /effort takes {} or default.", EFFORTS.join(", ")));
        }
        let effort = Some(level).filter(|level| level != "default");
        session.set_mode(Mode { effort: effort.clone(), ..mode })?;
        Ok(format!("{}, the effort is {}.", when(session), effort.unwrap_or(usual)))
    })
}

pub(super) fn rename(session: &Session, title: &str) -> Result<Action, Error> {
    if title.is_empty() {
        return Err(Error::usage("Put the new title after /rename."));
    }
    let title = title.to_owned();
    change(session, move |session| session.rename(&title).map(|()| format!("Renamed to \"{title}\".")))
}

pub(super) fn init(session: &Session, notes: &str) -> Result<Action, Error> {
    if session.status().is_read_only {
        return Err(Error::usage("/init writes a file. Switch to working first."));
    }
    Ok(Action::Send(Request::Prompt(UserMessage::new(format!("{INIT}\n\n{notes}").trim_end()))))
}

pub(super) fn jobs(session: &Session, argument: &str) -> Result<Action, Error> {
    let stopped = argument.strip_prefix("stop").and_then(|id| id.trim().parse().ok());
    if stopped.is_none() && !argument.is_empty() {
        return Err(Error::usage("/jobs lists them, and `/jobs stop N` stops one."));
    }
    let jobs = session.services.jobs.clone();
    Ok(Action::Show(Box::pin(async move {
        if let Some(id) = stopped {
            jobs.stop(id).await.map_err(Error::Usage)?;
        }
        let told = stopped.map(|id| format!("Job {id} is stopped.\n")).unwrap_or_default();
        Ok(Report { text: told + &jobs.list(), ..Report::default() })
    })))
}

pub(super) fn background(session: &Session, _: &str) -> Result<Action, Error> {
    change(session, |session| session.send_to_background().map(|()| "It goes on as a job.".to_owned()))
}

pub(super) fn permissions(session: &Session, argument: &str) -> Result<Action, Error> {
    let words: Vec<_> = argument.split_whitespace().map(str::to_owned).collect();
    change(session, move |session| {
        let grants: Vec<_> = session.grants().into_iter().map(|(grant, _)| grant).collect();
        let numbered = |word: &str| grants.get(word.parse::<usize>().ok()?.checked_sub(1)?).cloned();
        let revoked = match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [] => Vec::new(),
            ["allow", host] => session.allow_host(host).map(|_| Vec::new())?,
            ["revoke", "all"] => grants.clone(),
            ["revoke", number] if let Some(grant) = numbered(number) => vec![grant],
            _ => {
                return Err(Error::usage(
                    "/permissions takes `allow HOST`, `revoke all`, or `revoke` and a number from its list.",
                ));
            }
        };
        let has_folder = revoked.iter().any(|grant| matches!(grant, Permission::Folder(_)));
        session.revoke(revoked)?;
        let rest =
            if has_folder { "\nThe folder stays writable until the session is opened again." } else { "" };
        Ok(list_grants(session) + rest)
    })
}

fn list_grants(session: &Session) -> String {
    let line = |(number, (grant, is_always)): (usize, (Permission, bool))| {
        let what = match &grant {
            Permission::UnsandboxedLine(_) | Permission::Registries(_) => grant.to_string(),
            grant => grant.coverage(),
        };
        format!(
            "\n{number}. {what} ({})",
            if is_always { "always in this workspace" } else { "this session" }
        )
    };
    match (1..).zip(session.grants()).map(line).collect::<String>() {
        lines if lines.is_empty() => "Nothing is granted beyond the settings.".to_owned(),
        lines => format!("You have allowed:{lines}\n`/permissions revoke N` takes one back."),
    }
}
