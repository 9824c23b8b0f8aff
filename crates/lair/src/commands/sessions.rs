//! `lair sessions`

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use lair_protocol::transcript::events_in_force;
use lair_runtime::{Host, Runtime, SessionInfo};
use lair_store::Found;
use lair_team::worktrees::Worktrees;
use lair_terminal::{self as terminal, Palette};
use lair_tui::{
    export::{self, Format},
    headless::Progress,
};

use crate::{interrupt::stop_on_signal, outcome::Failure, output};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Only this workspace's sessions
    #[arg(short = 'C', value_name = "DIR", global = true)]
    workspace: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List sessions, most recently used first
    List {
        /// Print one JSON array
        #[arg(long)]
        json: bool,
    },
    /// Find the sessions whose messages have all these words, in any order
    Search {
        /// A word also finds those that begin with it
        #[arg(required = true)]
        words: Vec<String>,
        /// Print one JSON array
        #[arg(long)]
        json: bool,
    },
    /// Copy a conversation into a new session, and print its id. No file changes
    Fork {
        /// The session's id, or the start of it [default: this workspace's newest]
        id: Option<String>,
        /// Keep only the turns up to this one, counted from 1
        #[arg(long, value_name = "N")]
        turn: Option<usize>,
        /// Go on in a new worktree of this name, with the files as they were then
        #[arg(long, value_name = "NAME")]
        worktree: Option<String>,
    },
    /// Show what happened in a session
    Show {
        /// The session's id, or the start of it [default: this workspace's newest]
        id: Option<String>,
        /// Print every stored event, as one JSON array
        #[arg(long)]
        json: bool,
    },
    /// Write out a whole session
    Export {
        /// The session's id, or the start of it [default: this workspace's newest]
        id: Option<String>,
        /// What to write [default: json for a .json file, else markdown]
        #[arg(long, value_enum)]
        format: Option<Format>,
        /// The same as --format json
        #[arg(long, conflicts_with = "format")]
        json: bool,
        /// A new file to write [default: standard output]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Delete sessions for good
    Delete {
        /// A session's id, or the start of it
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
}

pub async fn run(Args { action, workspace }: Args, host: Arc<Host>) -> Result<(), Failure> {
    let runtime = crate::runtime::open(host.clone())?;
    let find = |id: Option<&str>| runtime.find(id, workspace.as_deref().unwrap_or(Path::new(".")));
    match action {
        Action::List { json } => list(&runtime.sessions(workspace.as_deref())?, json)?,
        Action::Search { words, json } => {
            search(runtime.store().search(runtime.sessions(workspace.as_deref())?, &words.join(" "))?, json)?;
        }
        Action::Fork { id, turn, worktree: None } => {
            terminal::print(&runtime.fork(&find(id.as_deref())?, turn)?.to_string())?
        }
        Action::Fork { id, turn, worktree: Some(name) } => {
            let session = find(id.as_deref())?;
            let worktrees = Worktrees::open(host, &session.workspace, Default::default()).await?;
            let fork = worktrees.fork(&runtime, &session, turn, &name, &stop_on_signal()?).await?;
            terminal::print(&fork.to_string())?
        }
        Action::Show { id, json: true } => terminal::print_json(&runtime.log(find(id.as_deref())?.id)?)?,
        Action::Show { id, json: false } => show(&runtime, &find(id.as_deref())?)?,
        Action::Export { id, format, json, output } => {
            let session = find(id.as_deref())?;
            let format =
                format.or(json.then_some(Format::Json)).unwrap_or(Format::for_file(output.as_deref()));
            let text = export::text(&runtime, &session, format)?;
            match output {
                Some(path) => export::save(&path, &text)?,
                None => terminal::print(&text)?,
            }
        }
        Action::Delete { ids } => {
            // A mistyped id stops the command before anything is deleted.
            let found = ids.iter().map(|id| find(Some(id)).map(|session| (session.id.to_string(), session)));
            for session in found.collect::<Result<BTreeMap<_, _>, _>>()?.into_values() {
                runtime.delete(session.id)?;
                terminal::note(&format!("Deleted {}: {}", session.id.short(), session.title));
            }
        }
    }
    Ok(())
}

fn list(sessions: &[SessionInfo], json: bool) -> Result<(), Failure> {
    if json {
        return terminal::print_json(&sessions.iter().map(export::summary).collect::<Vec<_>>());
    }
    let row = |session: &SessionInfo| {
        let used = terminal::local_time(session.updated_at);
        [session.id.short(), used, session.workspace.display().to_string(), session.title.clone()]
    };
    let none = "No sessions yet. Start one with `lair` or `lair run TASK`.";
    output::table(["ID", "LAST USED", "WORKSPACE", "TITLE"], sessions.iter().map(row), none)
}

fn search(found: Vec<Found>, json: bool) -> Result<(), Failure> {
    if json {
        return list(&found.into_iter().map(|found| found.session).collect::<Vec<_>>(), true);
    }
    let row = |Found { session, excerpt }| {
        let used = terminal::local_time(session.updated_at);
        [session.id.short(), used, terminal::one_line(&session.title, 40), excerpt]
    };
    let none = "No session has all of these words.";
    output::table(["ID", "LAST USED", "TITLE", "MATCH"], found.into_iter().map(row), none)
}

fn show(runtime: &Runtime, session: &SessionInfo) -> Result<(), Failure> {
    let mut progress = Progress::for_history(Palette::for_stdout());
    let header =
        format!("Session {} in {}\n", session.id, terminal::plain(&session.workspace.to_string_lossy()));
    let (records, mut fold) = (runtime.log(session.id)?, runtime.fold());
    let updates = events_in_force(&records).flat_map(|event| fold.apply(event));
    let body: String = updates.map(|update| progress.render(&update)).collect();
    terminal::write_out(&(header + &body))
}
