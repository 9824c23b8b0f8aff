//! Brackets each call, hook and check that may change files, so that undo knows what is the turn's own.

use std::sync::atomic::Ordering::Relaxed;

use lair_protocol::{Action, Permission, Tool};
use tokio_util::sync::CancellationToken;

use crate::{
    Change, Checkpoints,
    requests::{Refusal, Stage},
    runner::CallScope,
    turn::Halt,
};

impl Change {
    /// How a call that `needs` these permissions changes files. A subagent's calls speak for themselves.
    pub(crate) fn of(tool: &dyn Tool, needs: &[Permission]) -> Option<Self> {
        let change = match tool.announces_writes() {
            true => Self::Writes,
            false if needs.contains(&Permission::Unsandboxed) => Self::Unsandboxed,
            false if needs.contains(&Permission::GitWrite) => Self::GitCommand,
            false => Self::Command,
        };
        (tool.may_change_files() && !tool.delegates()).then_some(change)
    }
}

/// Brackets a hook or a check. The user has set it, so it runs even if nothing can be saved. An error means that it
/// did not start.
pub async fn saving_around<T>(
    job: impl Future<Output = T>,
    works_above: bool,
    checkpoints: &dyn Checkpoints,
    interrupt: &CancellationToken,
) -> Result<T, String> {
    let change = if works_above { Change::CommandAbove } else { Change::Command };
    let saved = interrupt.run_until_cancelled(checkpoints.before(change)).await;
    saved.ok_or("interrupted")?.map_err(|error| error.0)?;
    let outcome = job.await;
    checkpoints.after(change).await;
    Ok(outcome)
}

impl CallScope<'_> {
    /// Saves what a call could destroy, or gets the user's leave to go on without.
    pub(crate) async fn begin_change(&self, action: &Action, change: Change) -> Result<(), Refusal> {
        if !self.try_to_save(change).await? {
            self.obtain(action, vec![Permission::WithoutUndo], Stage::BeforeCall).await?;
            self.runner.checkpoints.waive()?;
        }
        self.root().has_changed.store(true, Relaxed);
        Ok(())
    }

    /// Hooks and checks run whatever the model has written, and there is no call to refuse by then. So the question
    /// of what they could destroy is settled before the turn's first change.
    pub(crate) async fn prepare_for_jobs(&self, action: &Action) -> Result<(), Refusal> {
        if self.has_changed() || self.root().runner.hooks.is_empty() {
            return Ok(());
        }
        let verdict = self.begin_change(action, Change::Command).await;
        if !matches!(verdict, Err(Refusal::Stopped)) {
            self.runner.checkpoints.after(Change::Command).await;
        }
        verdict
    }

    pub(crate) async fn try_to_save(&self, change: Change) -> Result<bool, Halt> {
        Ok(self.unless_interrupted(self.runner.checkpoints.before(change)).await??)
    }

    /// Whether files may have changed during the user's turn.
    pub(crate) fn has_changed(&self) -> bool {
        self.root().has_changed.load(Relaxed)
    }
}
