//! Showing, undoing and redoing a turn. Files and conversation move together.

mod diff;
mod recorder;
mod report;
mod turns;

use lair_agent::Log;
use lair_config::Overrides;
use lair_protocol::{Event, Record};
use lair_store::{
    OPERATOR, SessionInfo,
    snapshots::{Direction, Snapshots},
};

pub use diff::Diff;
pub(crate) use recorder::Undo;
pub use report::Rewind;

use crate::{Error, Runtime, Session, extras::Extras, workspace};

impl Session {
    /// What the last turn changed in files or, during a turn, has changed so far.
    pub async fn diff(&self) -> Result<Diff, Error> {
        let parts = self.parts.clone();
        blocking(move || diff_of_last_turn(&parts.undo.snapshots(), &parts.journal.records()?)).await?
    }

    /// Takes back the last turn: its changes to files, and its part of the conversation.
    pub async fn undo(&self) -> Result<Rewind, Error> {
        self.rewind(Direction::Undo).await
    }

    /// Brings back the turn that was undone last, unless the conversation has gone on since.
    pub async fn redo(&self) -> Result<Rewind, Error> {
        self.rewind(Direction::Redo).await
    }

    async fn rewind(&self, direction: Direction) -> Result<Rewind, Error> {
        let claim = self.claim()?;
        let parts = self.parts.clone();
        blocking(move || {
            let _claim = claim;
            let records = parts.journal.records()?;
            let redo = direction == Direction::Redo;
            let (turn, to_seq) = if redo { turns::to_redo(&records)? } else { turns::to_undo(&records)? };
            let snapshots = parts.undo.snapshots();
            let restored = snapshots.restore(&turn.recordings()?, direction).map_err(Error::failed)?;
            let rewind = Rewind::new(turn.message, &restored, snapshots.workspace())?;
            // Recorded last: if anything before fails or is cut short, the same request does the rest.
            parts.journal.commit(vec![Event::Rewound { to_seq, redo }])?;
            Ok(rewind)
        })
        .await?
    }
}

impl Runtime {
    /// Like [`Session::diff`], also for a session that another process is writing. It blocks.
    pub fn diff(&self, session: &SessionInfo) -> Result<Diff, Error> {
        let flags = Overrides::default();
        // Whoever asks, the files of another's workspace must not be read with the operator's rights.
        let extras = Extras { is_confined: session.owner != OPERATOR, ..Extras::default() };
        let settings = extras.settings(&self.host, &session.workspace, &flags)?.settings;
        let sandbox = workspace::sandbox(&self.host, &session.workspace, &settings, &flags, &extras)?;
        diff_of_last_turn(&recorder::snapshots(&self.host, sandbox.into()), &self.log(session.id)?)
    }
}

fn diff_of_last_turn(snapshots: &Snapshots, records: &[Record]) -> Result<Diff, Error> {
    match turns::last(records) {
        Some(turn) => Diff::of(snapshots, &turn.recordings()?),
        None => Ok(Diff::default()),
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(Error::failed)
}
