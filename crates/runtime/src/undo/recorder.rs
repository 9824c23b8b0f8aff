//! Records what each turn does to files, and has the sandbox guard what cannot be saved.

use std::{
    io,
    path::Path,
    sync::{Arc, Weak},
};

use async_trait::async_trait;
use lair_agent::{Change, Checkpoints, Log, LogError};
use lair_config::{Host, SandboxMode, Settings};
use lair_protocol::{Event, NoticeLevel};
use lair_sandbox::{Guarded, Sandbox};
use lair_snapshots::{Error as SaveError, Recording, Snapshots, Unsaved};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::{blocking, scope};
use crate::{extras::Extras, journal::Journal};

/// It is shared with blocking threads, one of which may hold its state for a while.
pub(crate) struct Undo {
    this: Weak<Self>,
    host: Arc<Host>,
    journal: Arc<Journal>,
    sandbox: Arc<Sandbox>,
    pub(super) snapshots: Snapshots,
    keeper: Keeper,
    mode: SandboxMode,
    turn: Mutex<TurnState>,
}

/// Who keeps the workspace's history.
#[derive(Clone, Copy, PartialEq)]
enum Keeper {
    Lair,
    /// The user has turned undo off.
    Nobody,
    /// A team's worktree is kept by its commits.
    Caller,
}

#[derive(Default)]
struct TurnState {
    recording: Option<Recording>,
    /// The calls under way. Those of subagents run side by side.
    commands: usize,
    writers: usize,
    /// Whether the turn goes on without undo for its commands. File tools are still covered where they can be.
    is_waived: bool,
    has_explained: bool,
}

impl Undo {
    pub fn new(
        host: &Arc<Host>,
        journal: &Arc<Journal>,
        sandbox: &Arc<Sandbox>,
        settings: &Settings,
        extras: &Extras,
    ) -> Arc<Self> {
        let undo = Arc::new_cyclic(|this| Self {
            this: this.clone(),
            host: host.clone(),
            journal: journal.clone(),
            sandbox: sandbox.clone(),
            snapshots: scope::snapshots(host, sandbox.clone(), settings),
            keeper: match (extras.without_undo, settings.undo) {
                (true, _) => Keeper::Caller,
                (false, true) => Keeper::Lair,
                (false, false) => Keeper::Nobody,
            },
            mode: settings.sandbox.mode,
            turn: Mutex::default(),
        });
        let observer = Arc::downgrade(&undo);
        sandbox.on_write(move |path| observer.upgrade().map_or(Ok(()), |undo| undo.before_write(path)));
        undo
    }

    /// Its error stops the write.
    fn before_write(&self, path: &Path) -> io::Result<()> {
        let turn = &mut *self.turn.lock();
        match &mut turn.recording {
            Some(recording) if !scope::is_scratch(&self.host, self.sandbox.workspace(), path) => recording
                .before_write(path)
                .or_else(|error| if turn.is_waived { Ok(()) } else { Err(io::Error::other(error)) }),
            _ => Ok(()),
        }
    }

    fn save(&self, change: Change, dropped: &CancellationToken) -> Result<bool, LogError> {
        let turn = &mut *self.turn.lock();
        let Err(error) = self.begin(turn, dropped)?.and_then(|()| self.open(turn, change, dropped)) else {
            return Ok(true);
        };
        // In read-only mode only a command that leaves the sandbox can change the workspace.
        let is_harmless =
            self.mode == SandboxMode::ReadOnly && change != Change::Command { may_write_git: true };
        if turn.is_waived || is_harmless || dropped.is_cancelled() {
            return Ok(true);
        }
        if !std::mem::replace(&mut turn.has_explained, true) {
            self.warn(format!(
                "Your files cannot be saved for undo: {error}. So a change needs your approval, or the setting \
                 `undo = false`."
            ));
        }
        Ok(false)
    }

    fn begin(
        &self,
        turn: &mut TurnState,
        dropped: &CancellationToken,
    ) -> Result<Result<(), SaveError>, LogError> {
        // The turn may be over by the time that this thread runs.
        if dropped.is_cancelled() {
            return Ok(Err(SaveError::Interrupted));
        }
        if turn.recording.is_none() {
            let recording = match self.snapshots.begin(|| dropped.is_cancelled()) {
                Ok(recording) => recording,
                Err(error) => return Ok(Err(error)),
            };
            self.journal.commit(vec![Event::Snapshot { id: Some(recording.id().to_string()) }])?;
            turn.recording = Some(recording);
        }
        Ok(Ok(()))
    }

    fn open(
        &self,
        turn: &mut TurnState,
        change: Change,
        dropped: &CancellationToken,
    ) -> Result<(), SaveError> {
        match (change, &mut turn.recording) {
            (Change::Writes, _) => turn.writers += 1,
            (Change::Command { may_write_git }, Some(recording)) if !turn.is_waived => {
                let may_write_git = may_write_git || self.mode == SandboxMode::Off;
                self.guard(recording.before_command(may_write_git, || dropped.is_cancelled())?);
                turn.commands += 1;
            }
            (Change::Command { .. }, _) => {}
        }
        Ok(())
    }

    fn guard(&self, Unsaved { files, mut repositories, .. }: Unsaved) {
        // The sandbox guards the workspace's own repository already.
        repositories.remove(&self.sandbox.workspace().join(".git"));
        self.sandbox
            .guard(Guarded { unsaved: Vec::from_iter(files), repositories: Vec::from_iter(repositories) });
    }

    fn close(&self, change: Change) -> Result<(), SaveError> {
        let turn = &mut *self.turn.lock();
        let Some(recording) = &mut turn.recording else { return Ok(()) };
        turn.writers = turn.writers.saturating_sub(usize::from(change == Change::Writes));
        if let Change::Command { may_write_git } = change
            && turn.commands > 0
        {
            turn.commands -= 1;
            recording.after_command(may_write_git)?;
        }
        if turn.writers == 0 { recording.after_writes() } else { Ok(()) }
    }

    /// What could not be stored is tried again later, and what the files held before is safe either way.
    async fn store(&self, work: impl FnOnce(&Self) -> Result<(), SaveError> + Send + 'static) {
        let Some(this) = self.this.upgrade() else { return };
        if let Ok(Err(error)) = blocking(move || work(&this)).await {
            self.warn(format!("The turn's changes could not be saved yet: {error}."));
        }
    }

    fn warn(&self, text: String) {
        self.journal.notify(NoticeLevel::Warning, text);
    }
}

#[async_trait]
impl Checkpoints for Undo {
    async fn before(&self, change: Change) -> Result<bool, LogError> {
        let this = match (self.keeper, self.this.upgrade()) {
            (Keeper::Lair, Some(this)) => this,
            (Keeper::Nobody, _) => return self.waive().map(|()| true),
            _ => return Ok(true),
        };
        let dropped = CancellationToken::new();
        let _stop_on_drop = dropped.clone().drop_guard();
        blocking(move || this.save(change, &dropped)).await.map_err(|error| LogError(error.to_string()))?
    }

    fn waive(&self) -> Result<(), LogError> {
        let was_waived = std::mem::replace(&mut self.turn.lock().is_waived, true);
        if was_waived { Ok(()) } else { self.journal.commit(vec![Event::Snapshot { id: None }]) }
    }

    async fn after(&self, change: Change) {
        if self.keeper == Keeper::Lair {
            self.store(move |this| this.close(change)).await;
        }
    }

    async fn turn_ended(&self) {
        // Most turns that only read need no thread.
        if let Some(mut turn) = self.turn.try_lock().filter(|turn| turn.recording.is_none()) {
            return *turn = TurnState::default();
        }
        self.store(|this| std::mem::take(&mut *this.turn.lock()).recording.map_or(Ok(()), Recording::finish))
            .await;
    }
}
