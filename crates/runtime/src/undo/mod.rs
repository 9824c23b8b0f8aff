//! Showing, undoing and redoing a turn. Files and conversation move together.

mod adopt;
mod diff;
mod fork;
mod recorder;
mod report;
mod restore;
mod rewind;
pub(crate) mod scope;
pub(crate) mod turns;

use std::{collections::HashSet, path::Path};

use lair_agent::Log;
use lair_config::Overrides;
use lair_protocol::{Event, Record};
use lair_snapshots::{Direction, Snapshots};
use lair_store::{OPERATOR, SessionInfo};

pub use diff::Diff;
pub(crate) use recorder::Undo;
pub use report::Rewind;
pub use turns::Span;

use crate::{Error, Runtime, Session, extras::Extras, setup::Services, workspace};

impl Session {
    /// What the last turn changed in files or, during a turn, has changed so far.
    pub async fn diff(&self) -> Result<Diff, Error> {
        self.diff_of(Span::LastTurn).await
    }

    pub async fn diff_of(&self, span: Span) -> Result<Diff, Error> {
        let services = self.services.clone();
        blocking(move || {
            Diff::of(&services.undo.snapshots, &turns::joined(&services.journal.records()?, span)?)
        })
        .await?
    }

    /// The last turn that changed anything: its number, how many turns there are, and its diff.
    pub(crate) async fn last_change(&self) -> Result<Option<(usize, usize, Diff)>, Error> {
        let services = self.services.clone();
        blocking(move || {
            let turns = turns::all(&services.journal.records()?);
            for (index, turn) in turns.iter().enumerate().rev() {
                let diff = Diff::of(&services.undo.snapshots, turn)?;
                if !diff.patch.is_empty() || !diff.warnings.is_empty() {
                    return Ok(Some((index + 1, turns.len(), diff)));
                }
            }
            Ok(None)
        })
        .await?
    }

    /// Takes back the last turn: its changes to files, and its part of the conversation.
    pub async fn undo(&self) -> Result<Rewind, Error> {
        self.undo_except(Vec::new()).await
    }

    /// The files that [`undo`](Self::undo) would change although no file tool wrote them. They changed while one of
    /// the turn's commands ran, so they may be the user's own work, and a front end asks before it goes on.
    pub async fn doubtful_files(&self) -> Result<Vec<String>, Error> {
        self.doubtful_in(|records| Ok(turns::to_undo(records)?.0)).await
    }

    async fn doubtful_in(
        &self,
        pick: impl FnOnce(&[Record]) -> Result<turns::Turn, Error> + Send + 'static,
    ) -> Result<Vec<String>, Error> {
        let (claim, services) = (self.claim()?, self.services.clone());
        blocking(move || {
            let _claim = claim;
            let (snapshots, turn) = (&services.undo.snapshots, pick(&services.journal.records()?)?);
            let paths = snapshots.doubtful(&turn.recordings()).map_err(Error::failed)?;
            Ok(paths.iter().map(|path| report::name(path, snapshots.workspace())).collect())
        })
        .await?
    }

    /// Like [`undo`](Self::undo), but leaves these of the [`doubtful_files`](Self::doubtful_files) as they are.
    pub async fn undo_except(&self, keep: Vec<String>) -> Result<Rewind, Error> {
        self.step(Direction::Undo, keep.into_iter().collect()).await
    }

    /// Brings back the turn that was undone last, unless the conversation has gone on since.
    pub async fn redo(&self) -> Result<Rewind, Error> {
        self.step(Direction::Redo, HashSet::new()).await
    }

    async fn step(&self, direction: Direction, keep: HashSet<String>) -> Result<Rewind, Error> {
        let (claim, services) = (self.claim()?, self.services.clone());
        blocking(move || {
            let _claim = claim;
            step(&services, direction, &keep)
        })
        .await?
    }
}

/// Undoes or redoes one turn. It blocks.
fn step(services: &Services, direction: Direction, keep: &HashSet<String>) -> Result<Rewind, Error> {
    let records = services.journal.records()?;
    let redo = direction == Direction::Redo;
    let (turn, to_seq) = if redo { turns::to_redo(&records)? } else { turns::to_undo(&records)? };
    let (snapshots, workspace) = (&services.undo.snapshots, services.sandbox.workspace());
    let is_kept = |path: &Path| keep.contains(&report::name(path, workspace));
    let restored = snapshots.restore(&turn.recordings(), direction, is_kept).map_err(Error::failed)?;
    let rewind = Rewind::new(turn, &restored, workspace)?;
    // Recorded last: if anything before fails or is cut short, the same request does the rest.
    services.journal.commit(vec![Event::Rewound { to_seq, redo }])?;
    Ok(rewind)
}

impl Runtime {
    /// Like [`Session::diff`], also for a session that another process is writing. It blocks.
    pub fn diff(&self, session: &SessionInfo) -> Result<Diff, Error> {
        self.diff_of(session, Span::LastTurn)
    }

    pub fn diff_of(&self, session: &SessionInfo, span: Span) -> Result<Diff, Error> {
        // What a turn changed can be read although its folder is gone.
        let snapshots = match session.workspace.exists() {
            true => self.snapshots(&session.workspace, session.owner != OPERATOR)?,
            false => scope::stored(&self.host, &session.workspace),
        };
        Diff::of(&snapshots, &turns::joined(&self.log(session.id)?, span)?)
    }

    /// What is wrong with a workspace's snapshots, if anything is, and where they are. It blocks.
    pub fn find_snapshot_damage(&self, workspace: &Path) -> Option<String> {
        let snapshots = scope::stored(&self.host, &workspace.canonicalize().ok()?);
        snapshots.find_damage().map(|damage| format!("{} is damaged: {damage}", snapshots.folder().display()))
    }

    /// Whoever asks, the files of a confined user's workspace must not be read with the operator's rights.
    pub(crate) fn snapshots(&self, workspace: &Path, is_confined: bool) -> Result<Snapshots, Error> {
        let (flags, extras) = (Overrides::default(), Extras { is_confined, ..Extras::default() });
        let settings = extras.settings(&self.host, workspace, &flags)?.settings;
        let sandbox = workspace::open_sandbox(&self.host, workspace, &settings, &flags, &extras)?;
        Ok(scope::snapshots(&self.host, sandbox.into(), &settings))
    }
}

pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(Error::failed)
}
