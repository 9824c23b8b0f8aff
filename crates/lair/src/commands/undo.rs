//! `lair diff`, `lair undo` and `lair redo`

use std::{
    io::{self, IsTerminal},
    sync::Arc,
};

use lair_runtime::{Host, Rewind, Runtime, Session, SessionInfo, SessionOptions, Span};
use lair_terminal::{self as terminal, Palette, describe};

use crate::{flags::WorkspaceFlags, outcome::Failure, output};

#[derive(clap::Args)]
pub struct Args {
    /// The session's id, or the start of it [default: this workspace's newest]
    id: Option<String>,
    #[command(flatten)]
    place: WorkspaceFlags,
}

#[derive(clap::Args)]
pub struct DiffArgs {
    #[command(flatten)]
    which: Args,
    /// All that the session has changed
    #[arg(long)]
    session: bool,
    /// One turn, counted from 1 [default: the last]
    #[arg(long, value_name = "N", conflicts_with = "session")]
    turn: Option<usize>,
}

impl Args {
    fn find(&self, host: Arc<Host>) -> Result<(Runtime, SessionInfo), Failure> {
        let workspace = self.place.workspace(&host)?;
        let runtime = crate::runtime::open(host)?;
        let id = super::resume::find(&runtime, self.id.as_deref(), &self.place, &workspace)?;
        let session = runtime.store().get(id).map_err(lair_runtime::Error::from)?;
        Ok((runtime, session))
    }

    fn resume(&self, host: Arc<Host>) -> Result<Session, Failure> {
        let (runtime, session) = self.find(host)?;
        runtime.resume(session.id, SessionOptions::default())
    }
}

pub fn diff(DiffArgs { which, session, turn }: DiffArgs, host: Arc<Host>) -> Result<(), Failure> {
    let (span, nothing) = match turn {
        _ if session => (Span::Session, "The session has changed no files."),
        Some(number) => (Span::Turn(number), "That turn changed no files."),
        None => (Span::LastTurn, "The last turn changed no files. --session shows what all turns did."),
    };
    let (runtime, session) = which.find(host)?;
    let diff = runtime.diff_of(&session, span)?;
    let palette = Palette::for_stdout();
    // A patch for a file with CRLF endings applies only if it keeps them.
    let keeps_endings = !io::stdout().is_terminal();
    let lines = terminal::diff::parts(&diff.patch).zip(diff.patch.split_inclusive('\n'));
    let painted = lines.map(|((part, text), line)| {
        palette.paint(part.tone(), text) + if keeps_endings && line.ends_with("\r\n") { "\r\n" } else { "\n" }
    });
    terminal::write_out(&painted.collect::<String>())?;
    if diff.patch.is_empty() && diff.warnings.is_empty() {
        terminal::note(nothing);
    }
    output::warn_all(&diff.warnings);
    Ok(())
}

pub async fn undo(args: Args, host: Arc<Host>) -> Result<(), Failure> {
    report("Undid", &args.resume(host)?.undo().await?)
}

pub async fn redo(args: Args, host: Arc<Host>) -> Result<(), Failure> {
    report("Redid", &args.resume(host)?.redo().await?)
}

fn report(verb: &str, rewind: &Rewind) -> Result<(), Failure> {
    let (heading, files) = describe::rewind(verb, rewind);
    terminal::print(&format!("{heading}\n  {}", files.join("\n  ")))?;
    output::warn_all(&rewind.warnings);
    Ok(())
}
