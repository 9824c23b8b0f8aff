//! The commands that only show something.

use lair_protocol::{Permission, text};

use super::{Action, Report};
use crate::{Diff, Error, InWorktree, Session, Span, Status};

pub(super) fn diff(session: &Session, which: &str) -> Result<Action, Error> {
    let span = match (which, which.parse()) {
        ("", _) => None,
        ("all" | "session", _) => Some(Span::Session),
        (_, Ok(number)) => Some(Span::Turn(number)),
        _ => return Err(Error::usage("Put a turn's number after /diff, or `all` for the whole session.")),
    };
    let session = session.clone();
    Ok(Action::Show(Box::pin(async move {
        let (mut text, Diff { patch, warnings, .. }) = match span {
            Some(span) => (String::new(), session.diff_of(span).await?),
            None => match session.last_change().await? {
                Some((turn, count, diff)) if turn < count => {
                    (format!("The last change is of turn {turn} of {count}."), diff)
                }
                found => (String::new(), found.map(|(.., diff)| diff).unwrap_or_default()),
            },
        };
        if patch.is_empty() && warnings.is_empty() {
            text = if matches!(span, Some(Span::Turn(_))) {
                "That turn changed no files."
            } else {
                "No turn has changed a file."
            }
            .to_owned();
        }
        Ok(Report { text, patch, warnings })
    })))
}

/// Among the sessions of this one's owner.
pub(super) fn search(session: &Session, words: &str) -> Result<Action, Error> {
    const MAX_SHOWN: usize = 20;
    if words.is_empty() {
        return Err(Error::usage("Put the words to look for after /search."));
    }
    let (store, id, words) = (session.services.journal.store.clone(), session.id(), words.to_owned());
    let is_stored = session.services.journal.is_stored();
    let search = move || {
        let owner = if is_stored { store.get(id)?.owner } else { lair_store::OPERATOR.to_owned() };
        store.search(store.owned_by(&owner)?, &words)
    };
    Ok(Action::Show(Box::pin(async move {
        let lines = crate::undo::blocking(search).await??.into_iter().map(|found| {
            format!(
                "{}  {}\n  {}",
                found.session.id.short(),
                found.session.title,
                found.excerpt.replace('\n', " ")
            )
        });
        let text = text::at_most(lines.collect(), MAX_SHOWN).join("\n");
        let text = if text.is_empty() {
            "No session has all of these words.".to_owned()
        } else {
            text + "\n`/resume ID` opens one."
        };
        Ok(Report { text, ..Report::default() })
    })))
}

pub(super) fn cost(session: &Session, _: &str) -> Result<Action, Error> {
    let session = session.clone();
    Ok(Action::Show(Box::pin(async move {
        let window = session.context_window().await.map(|window| format!(" of {}", text::count(window)));
        let Status { usage, context_tokens, .. } = session.status();
        let is_unpriced = usage.cost_usd.is_none() && usage.input_tokens > 0;
        let price = if is_unpriced { ", at a price that lair does not know" } else { "" };
        let context = text::count(context_tokens) + &window.unwrap_or_default();
        let text = format!("Session: {}{price}\nContext: {context} tokens", text::usage(&usage));
        Ok(Report { text, ..Report::default() })
    })))
}

pub(super) fn context(session: &Session, _: &str) -> Result<Action, Error> {
    let session = session.clone();
    Ok(Action::Show(Box::pin(async move {
        Ok(Report { text: session.describe_context().await, ..Report::default() })
    })))
}

pub(super) fn status(session: &Session, _: &str) -> Result<Action, Error> {
    let session = session.clone();
    Ok(Action::Show(Box::pin(async move {
        let (services, Status { model, agent, mode, is_read_only, usage, .. }) =
            (&session.services, session.status());
        let settings = &services.settings;
        // A confined user learns nothing of the host.
        let on_host = |text: String| (!services.sandbox.is_confined()).then_some(text);
        let granted = session
            .grants()
            .into_iter()
            .map(|(grant, _)| grant)
            .filter(Permission::is_of_network)
            .map(|it| it.coverage());
        let network = match settings.sandbox.hosts.iter().cloned().chain(granted).collect::<Vec<_>>() {
            _ if settings.sandbox.network && !services.sandbox.is_confined() => "open".to_owned(),
            open if open.is_empty() => "closed".to_owned(),
            open => open.join("; "),
        };
        let folders: Vec<_> =
            settings.sandbox.writable.iter().map(|folder| folder.display().to_string()).collect();
        let rows = [
            ("Session", Some(session.id().to_string())),
            ("Workspace", on_host(session.workspace().display().to_string())),
            ("Worktree", InWorktree::find(&services.host, session.workspace()).map(|worktree| worktree.name)),
            ("Also writable", on_host(folders.join(", ")).filter(|list| !list.is_empty())),
            ("Model", model),
            ("Effort", mode.effort.or(settings.reasoning_effort.clone())),
            ("Agent", Some(agent)),
            ("Mode", Some(if is_read_only { "planning, read-only" } else { "working" }.to_owned())),
            ("Sandbox", on_host(services.sandbox.backend().await.kind.to_string())),
            ("Network", Some(network)),
            ("Verify", services.verify()),
            ("Used", Some(text::usage(&usage))),
        ];
        let lines: Vec<_> =
            rows.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}", value?))).collect();
        Ok(Report { text: lines.join("\n"), warnings: session.warnings(), ..Report::default() })
    })))
}

pub(super) fn mcp(session: &Session, _: &str) -> Result<Action, Error> {
    let services = session.services.clone();
    Ok(Action::Show(Box::pin(async move {
        let warnings = services.mcp.start().await;
        let line = |server: &lair_config::mcp::Server| {
            let state = match services.mcp.get(&server.name).map(|running| running.offers()) {
                Some(Some(listing)) => {
                    let names = listing
                        .tools
                        .iter()
                        .map(|tool| tool.spec.name.rsplit("__").next().unwrap_or_default().to_owned());
                    format!("connected, with the tools {}", text::at_most(names.collect(), 12).join(", "))
                }
                Some(None) => "not connected".to_owned(),
                None => server.problem().unwrap_or_else(|| server.standing.to_string()),
            };
            format!("{}: {state}", server.name)
        };
        let text = services.settings.mcp_servers.iter().map(line).collect::<Vec<_>>().join("\n");
        let text = if text.is_empty() { "No MCP server is set up.".to_owned() } else { text };
        Ok(Report { text, warnings, ..Report::default() })
    })))
}
