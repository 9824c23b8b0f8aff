//! One attempt, from a checkout to a commit.

use std::sync::Arc;

use lair_protocol::SessionId;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::{LocalExecutor, files, session, worktrees::Worktree};
use crate::{
    Activity, Attempt, Attempted, Error, Outcome, Reporter, Role, StepProgress, Verdict,
    git::fields,
    text,
    tools::{self, Notes},
};

/// The markers of lair's own merges, which are labelled with commits.
const MARKER: &str = "-G^(<{7,}|>{7,}) [0-9a-f]{40}";

/// A worktree that is ready for an attempt's session.
struct ReadyWorktree {
    worktree: Worktree,
    session: SessionId,
    /// `None` if the session has had it.
    prompt: Option<String>,
}

impl LocalExecutor {
    pub(super) async fn carry_out(
        &self,
        attempt: &Attempt,
        report: Reporter<'_>,
        stop: &CancellationToken,
    ) -> Result<Attempted, Error> {
        let assignment = &attempt.assignment;
        let stopped = |activity| Attempted { outcome: Outcome::Stopped, activity, commit: None };
        let bench = match self.bench_left_by(attempt) {
            Some(bench) => Some(bench),
            None => self.new_bench(attempt, stop).await?,
        };
        let Some(ReadyWorktree { worktree, session, prompt }) = bench else { return Ok(stopped(None)) };

        let mut steps = attempt.steps.clone();
        if prompt.is_some() && attempt.previous.is_none() {
            // The earlier work is not in this worktree, so every step starts over.
            steps = steps.into_iter().map(|progress| StepProgress::new(progress.step)).collect();
        }
        let notes = Arc::new(Mutex::new(Notes { steps, lessons: Vec::new() }));
        let activity = |session| {
            let Notes { steps, lessons } = notes.lock().clone();
            Activity { session, steps, lessons }
        };
        let opening = self.open_session(session, assignment, tools::for_task(assignment.role, &notes));
        let Some(session) = stop.run_until_cancelled(opening).await.transpose()? else {
            return Ok(stopped(None));
        };
        let mut outcome =
            session::take_turn(&session, assignment, prompt, |entry| report(activity(entry)), stop).await?;
        let activity = Some(activity(session::entry(&session, assignment)));
        // This ends the commands that it left running.
        drop(session);
        if outcome == Outcome::Stopped && self.keeps_stopped_work {
            return Ok(stopped(activity));
        }

        let mut commit = None;
        if assignment.role == Role::Kobold {
            match self.commit(attempt, &worktree).await {
                Ok((made, left_out)) => {
                    commit = made;
                    if let (Outcome::Done { summary }, Some(note)) = (&mut outcome, left_out) {
                        *summary = format!("{note}\n\n{summary}");
                    }
                }
                // A fault such as an unreadable file fails this attempt, and the other tasks go on.
                Err(error) => {
                    commit = attempt.previous.clone();
                    outcome =
                        Outcome::Failed { evidence: format!("Its files could not be committed: {error}") };
                }
            }
        }
        worktree.release();
        if let (Outcome::Done { .. }, Some(commit), Some(_)) = (&outcome, &commit, &attempt.previous) {
            let search = ["--name-only", "-z", "--text", MARKER, &attempt.base, commit];
            let marked = fields(&self.git.diff(&search).await?);
            if !marked.is_empty() {
                outcome = Outcome::Failed {
                    evidence: format!("Conflict markers are left in {}.", text::list(&marked)),
                };
            }
        }
        Ok(Attempted { outcome, activity, commit })
    }

    fn bench_left_by(&self, attempt: &Attempt) -> Option<ReadyWorktree> {
        let (worktree, session) = self.for_work.take_back(&attempt.id)?;
        if self.runtime.store().get(session).is_ok_and(|stored| stored.last_seq > 0) {
            return Some(ReadyWorktree { worktree, session, prompt: None });
        }
        worktree.release();
        None
    }

    /// `None` if it was stopped.
    async fn new_bench(
        &self,
        attempt: &Attempt,
        stop: &CancellationToken,
    ) -> Result<Option<ReadyWorktree>, Error> {
        let worktree = self.for_work.take(&attempt.base).await?;
        let mut prompt = attempt.assignment.prompt.clone();
        if let Some(previous) = &attempt.previous {
            let merge = self.git.merge(&attempt.base, previous).await?;
            worktree.git.run(&["read-tree", "-u", "--reset", "--no-recurse-submodules", &merge.tree]).await?;
            if !merge.conflicts.is_empty() {
                prompt += &format!(
                    "\n\n## Conflicts\nThat work conflicts with what has landed since, in: {}. Between conflict \
                     markers, what has landed comes first and this task's side second. Edit the files so that both \
                     intentions hold, and remove the markers. A file that is binary, or that one side deleted or \
                     moved, has none: `git show {previous}` has this task's side, and `git log` what has landed.",
                    merge.conflicts.join(", ")
                );
            }
        }
        if attempt.assignment.role == Role::Kobold {
            match self.prepare_and_run(&worktree, &attempt.preparation, &[], stop).await? {
                Verdict::Passed => {}
                Verdict::Stopped => return Ok(None),
                // In a new project, there is nothing to set up until the first task is done.
                Verdict::Failed { command, output } => {
                    prompt += &format!(
                        "\n\n## Setup\nThe setup command `{command}` failed here. It runs again, with network, \
                         before your work is verified, and must pass then.\n\n{output}"
                    );
                }
            }
        }
        let session = self.new_session(&attempt.assignment, &attempt.title(), &worktree.real_path()?)?;
        if self.keeps_stopped_work {
            worktree.keep_for(&attempt.id, session)?;
        }
        Ok(Some(ReadyWorktree { worktree, session, prompt: Some(prompt) }))
    }

    /// The commit, unless nothing changed, and a note on the secret files that it lacks.
    async fn commit(
        &self,
        attempt: &Attempt,
        worktree: &Worktree,
    ) -> Result<(Option<String>, Option<String>), Error> {
        let listing = files::dissolve_repositories(&worktree.git).await?;
        let staged = files::stage(&worktree.git, listing, &attempt.preparation.copy).await?;
        let note = super::secrets::note(&staged.secrets);
        if staged.tree == self.git.tree_of(&attempt.base).await? {
            return Ok((None, note));
        }
        Ok((Some(self.git.commit(&staged.tree, &[&attempt.base], &attempt.commit_message).await?), note))
    }
}
