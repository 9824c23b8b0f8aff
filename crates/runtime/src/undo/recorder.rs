//! Records what each turn does to files, and has the sandbox guard what cannot be saved.

use std::{
    io,
    path::Path,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use async_trait::async_trait;
use lair_agent::{Change, Checkpoints, Log, LogError};
use lair_config::{Host, SandboxMode, Settings};
use lair_protocol::{Event, NoticeLevel};
use lair_sandbox::{Guarded, Sandbox};
use lair_snapshots::{Error as SaveError, GitAccess, Recording, Snapshots, Unsaved};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::{blocking, scope};
use crate::{extras::Extras, journal::Journal};

const TICK: Duration = Duration::from_millis(250);

/// It is shared with blocking threads, one of which may hold its state for a while.
pub(crate) struct Undo {
    this: Weak<Self>,
    host: Arc<Host>,
    journal: Arc<Journal>,
    sandbox: Arc<Sandbox>,
    pub snapshots: Snapshots,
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
    /// An earlier turn's recording, which lasts for as long as that turn's commands do.
    lingering: Option<Recording>,
    is_ticking: bool,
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
        let is_harmless = self.mode == SandboxMode::ReadOnly && change != Change::Unsandboxed;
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
        match (self.git_access(change), &mut turn.recording) {
            (None, _) => turn.writers += 1,
            (Some(git), Some(recording)) if !turn.is_waived => {
                if let Some(top) = self.sandbox.work_tree().filter(|_| self.may_write_above(change)) {
                    recording.cover(top)?;
                }
                self.guard(recording.before_command(git, || dropped.is_cancelled())?);
                turn.commands += 1;
            }
            (Some(_), _) => {}
        }
        Ok(())
    }

    /// git checks out all of the repository that the workspace is a folder in.
    fn may_write_above(&self, change: Change) -> bool {
        self.mode != SandboxMode::ReadOnly && matches!(change, Change::CommandAbove | Change::GitCommand)
    }

    /// Whether turns are recorded at all.
    pub fn is_kept(&self) -> bool {
        self.keeper == Keeper::Lair
    }

    /// Whether the turn under way has changed a file, if all of it is recorded. It blocks.
    pub fn has_changed_files(&self) -> Option<bool> {
        let (id, is_waived) = {
            let turn = self.turn.lock();
            (turn.recording.as_ref()?.id(), turn.is_waived)
        };
        self.snapshots.has_changes(id).ok().filter(|has_changes| *has_changes || !is_waived)
    }

    /// `None` for a file tool.
    fn git_access(&self, change: Change) -> Option<GitAccess> {
        match change {
            Change::Writes => None,
            Change::Command | Change::CommandAbove if self.mode != SandboxMode::Off => Some(GitAccess::Read),
            Change::GitCommand => Some(GitAccess::Write),
            Change::Command | Change::CommandAbove | Change::Unsandboxed => Some(GitAccess::Any),
        }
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
        if let Some(git) = self.git_access(change).filter(|_| turn.commands > 0) {
            turn.commands -= 1;
            for repository in recording.after_command(git)? {
                let name = self.sandbox.display(&repository);
                self.warn(format!("The command deleted the repository {name}, and lair has put it back."));
            }
        }
        if turn.writers == 0 { recording.after_writes() } else { Ok(()) }
    }

    /// Commands can outlive their turn, and then the recording goes on saving what they could destroy.
    fn end_turn(&self) -> Result<(), SaveError> {
        let turn = &mut *self.turn.lock();
        let TurnState { recording, lingering, is_ticking, .. } = std::mem::take(turn);
        turn.is_ticking = is_ticking;
        let (mut kept, older) = match recording {
            Some(recording) if recording.has_scanned() || lingering.is_none() => (Some(recording), lingering),
            recording => (lingering, recording),
        };
        older.map_or(Ok(()), Recording::finish)?;
        kept.as_mut().map_or(Ok(()), Recording::end_turn)?;
        turn.lingering = kept.take_if(|recording| recording.has_scanned() && self.sandbox.has_processes());
        kept.map_or(Ok(()), Recording::finish)
    }

    /// Saves what changes while commands run, for as long as there is a recording. Failures can wait for the next call.
    fn tick(&self) -> bool {
        let Some(mut turn) = self.turn.try_lock() else { return true };
        let turn = &mut *turn;
        let is_replaced = turn.recording.as_ref().is_some_and(Recording::has_scanned);
        if let Some(lingering) = turn.lingering.take_if(|_| is_replaced || !self.sandbox.has_processes()) {
            let _ = lingering.finish();
        }
        if self.sandbox.has_processes() {
            turn.recording
                .iter_mut()
                .chain(&mut turn.lingering)
                .for_each(|recording| _ = recording.keep_up());
        }
        turn.is_ticking = turn.recording.is_some() || turn.lingering.is_some();
        turn.is_ticking
    }

    fn start_ticking(&self) {
        if self.turn.try_lock().is_none_or(|mut turn| std::mem::replace(&mut turn.is_ticking, true)) {
            return;
        }
        let this = self.this.clone();
        tokio::spawn(async move {
            let mut pause = TICK;
            loop {
                tokio::time::sleep(pause).await;
                let (this, began) = (this.clone(), Instant::now());
                if !blocking(move || this.upgrade().is_some_and(|undo| undo.tick())).await.unwrap_or(false) {
                    break;
                }
                // Saving must not compete with a build for the disk.
                pause = TICK.max(10 * began.elapsed());
            }
        });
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
        let saved = blocking(move || this.save(change, &dropped)).await;
        if change != Change::Writes {
            self.start_ticking();
        }
        saved.map_err(|error| LogError(error.to_string()))?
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
        // A turn that only read needs no thread.
        if self
            .turn
            .try_lock()
            .is_none_or(|turn| turn.recording.is_some() || turn.is_waived || turn.has_explained)
        {
            self.store(Self::end_turn).await;
        }
    }
}
