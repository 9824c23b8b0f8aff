//! One attempt, from a checkout to a commit.

use std::{path::Path, sync::Arc};

use lair_protocol::{SessionId, Tool, UserMessage};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::{LocalExecutor, Place, files, secrets, session, shell::Shell, submodules, worktrees::Worktree};
use crate::{
    Activity, Attempt, Attempted, Error, Outcome, Preparation, Reporter, Role, Setback, StepProgress,
    Verdict, review, text,
    tools::{self, Notes},
    turn::Opening,
};

/// The markers of lair's own merges, which are labelled with commits.
const MARKER: &str = "-G^(<{7,}|>{7,}) [0-9a-f]{40}";

/// A worktree that is ready for an attempt's session.
struct Ready {
    worktree: Worktree,
    session: SessionId,
    opening: Opening,
}

impl LocalExecutor {
    pub(super) async fn carry_out(
        &self,
        attempt: &Attempt,
        report: Reporter<'_>,
        stop: &CancellationToken,
    ) -> Result<Attempted, Error> {
        let ready = match self.left_by(attempt) {
            Some(ready) => Ok(ready),
            None => self.make_ready(attempt, stop).await?,
        };
        let Ready { worktree, session, opening } = match ready {
            Ok(ready) => ready,
            Err(outcome) => return Ok(Attempted::new(outcome, attempt.previous.clone())),
        };
        let place = self.place(&worktree, &attempt.preparation)?;
        let mut attempted = self.converse(attempt, &place, (session, opening), report, stop).await?;
        let waits_here = attempted.outcome.is_unfinished() && self.keeps_for(attempt);
        // A question can wait for days, so its work gets a commit too.
        let is_committed = !waits_here || matches!(attempted.outcome, Outcome::Asked { .. });
        if attempt.assignment.role == Role::Kobold && is_committed {
            attempted.claims = self.claims(session)?;
            // A fault such as an unreadable file fails this attempt, and the other tasks go on.
            if let Err(error) = self.commit(attempt, &worktree, &mut attempted).await {
                attempted.commit = attempt.previous.clone();
                attempted.outcome =
                    Outcome::Failed { evidence: format!("Its files could not be committed: {error}") };
            }
        }
        if !waits_here || !attempted.outcome.is_unfinished() {
            worktree.release();
        }
        Ok(attempted)
    }

    /// A review that is stopped begins afresh, on whatever is in the merge queue then.
    fn keeps_for(&self, attempt: &Attempt) -> bool {
        self.keeps_stopped_work && attempt.assignment.role != Role::Reviewer
    }

    /// The session is closed at the end, and with it the commands that it left running.
    async fn converse(
        &self,
        attempt: &Attempt,
        place: &Place,
        (id, opening): (SessionId, Opening),
        report: Reporter<'_>,
        stop: &CancellationToken,
    ) -> Result<Attempted, Error> {
        let (assignment, mut steps) = (&attempt.assignment, attempt.steps.clone());
        if matches!(opening, Opening::Prompt(_)) && attempt.previous.is_none() {
            // The earlier work is not in this worktree, so every step starts over.
            steps = steps.into_iter().map(|progress| StepProgress::new(progress.step)).collect();
        }
        let notes = Arc::new(Mutex::new(Notes { steps, ..Notes::default() }));
        let activity = |session| {
            let Notes { steps, lessons, .. } = notes.lock().clone();
            Activity { session, steps, lessons }
        };
        let mut tools = tools::for_task(assignment.role, &notes);
        if assignment.role == Role::Kobold && attempt.preparation.setup.is_some() {
            tools.push(Arc::new(Shell::open(self.runtime.host(), place, &attempt.preparation).await?)
                as Arc<dyn Tool>);
        }
        let opened = stop.run_until_cancelled(self.open_session(id, assignment, place, tools)).await;
        let Some(session) = opened.transpose()? else { return Ok(Attempted::new(Outcome::Stopped, None)) };
        let report_step = |session| report(activity(session));
        let take_turn = |opening| session::take_turn(&session, assignment, opening, &report_step, stop);
        let mut outcome = take_turn(opening).await?;
        for _ in 0..review::MAX_REMINDERS {
            let lacks_verdict = assignment.role == Role::Reviewer && notes.lock().review.is_none();
            if lacks_verdict && matches!(outcome, Outcome::Done { .. }) {
                outcome = take_turn(Opening::Prompt(UserMessage::new(review::REMINDER))).await?;
            }
        }
        let Notes { mut question, review, .. } = notes.lock().clone();
        if question.is_none() && outcome == (Outcome::Done { summary: String::new() }) {
            question = self.last_question(id)?;
        }
        let outcome = question.map_or(outcome, |question| Outcome::Asked { question });
        let activity = Some(activity(session::entry(&session, assignment)));
        Ok(Attempted { activity, review, ..Attempted::new(outcome, None) })
    }

    fn left_by(&self, attempt: &Attempt) -> Option<Ready> {
        let (worktree, session) = self.for_work.take_back(&attempt.id)?;
        if self.runtime.store().get(session).is_ok_and(|stored| stored.last_seq > 0) {
            let opening = attempt.answer.clone().map_or(Opening::Resume, Opening::Answer);
            return Some(Ready { worktree, session, opening });
        }
        worktree.release();
        None
    }

    /// The inner error is the attempt's outcome, if it cannot begin.
    async fn make_ready(
        &self,
        attempt: &Attempt,
        stop: &CancellationToken,
    ) -> Result<Result<Ready, Outcome>, Error> {
        let (worktree, preparation) = (self.for_work.take(&attempt.base).await?, &attempt.preparation);
        let mut prompt = attempt.assignment.prompt.clone();
        if let Some(previous) = &attempt.previous {
            prompt += &self.bring_in(previous, attempt, &worktree).await?;
        }
        submodules::check_out(&worktree, &self.git).await?;
        let place = match self.place(&worktree, preparation) {
            Ok(place) => place,
            Err(error) => return Ok(Err(Outcome::Failed { evidence: error.to_string() })),
        };
        if attempt.assignment.role == Role::Kobold {
            files::copy_in(&self.files, worktree.path(), &preparation.copy).await?;
            self.lend(&place, preparation)?;
            match self.set_up(attempt, &place, stop).await? {
                Ok(remark) => prompt += &remark,
                Err(outcome) => return Ok(Err(outcome)),
            }
            submodules::note_start(&worktree, &self.git).await?;
        }
        let session = self.new_session(&attempt.assignment, &attempt.title(), &place.workspace)?;
        if self.keeps_for(attempt) {
            worktree.keep_for(&attempt.id, session)?;
        }
        Ok(Ok(Ready { worktree, session, opening: Opening::Prompt(UserMessage::new(prompt)) }))
    }

    /// Merges earlier work into the files, and returns what the Kobold must know of that.
    async fn bring_in(
        &self,
        previous: &str,
        attempt: &Attempt,
        worktree: &Worktree,
    ) -> Result<String, Error> {
        let merge = self.git.merge(&attempt.base, previous).await?;
        worktree.git.run(&["read-tree", "-u", "--reset", "--no-recurse-submodules", &merge.tree]).await?;
        if merge.conflicts.is_empty() {
            return Ok(String::new());
        }
        Ok(format!(
            "\n\n## Conflicts\nThe work in your files conflicts with what has landed, in: {}. Between conflict \
             markers, what has landed comes first and this task's side second. Edit the files so that both \
             intentions hold, and remove the markers. A file that is binary, or that one side deleted or \
             moved, has none: `git show {previous}` has this task's side, and `git log` what has landed.",
            merge.conflicts.join(", ")
        ))
    }

    /// Returns what the Kobold must know of it.
    async fn set_up(
        &self,
        attempt: &Attempt,
        place: &Place,
        stop: &CancellationToken,
    ) -> Result<Result<String, Outcome>, Error> {
        let preparation = &attempt.preparation;
        if preparation.setup.is_none() {
            return Ok(Ok(String::new()));
        }
        Ok(match Shell::open(self.runtime.host(), place, preparation).await?.set_up(stop).await? {
            None => Ok(String::new()),
            Some(Verdict::SetupFailed { command, output })
                if preparation.may_lack_setup || attempt.previous.is_some() =>
            {
                Ok(format!(
                    "\n\n## Setup\nThe setup command `{command}` failed here. It runs again, with network, \
                     before your work is verified, and must pass then.\n\n{output}"
                ))
            }
            Some(Verdict::SetupFailed { command, output }) => {
                Err(Outcome::SetBack(Setback::setup(&command, &output)))
            }
            Some(_) => Err(Outcome::Stopped),
        })
    }

    /// Fills in the commit, unless nothing changed, and what it lacks. Work that cannot be whole is not done.
    async fn commit(
        &self,
        attempt: &Attempt,
        worktree: &Worktree,
        attempted: &mut Attempted,
    ) -> Result<(), Error> {
        let listing = files::dissolve_repositories(&worktree.git).await?;
        let edits = submodules::edits(worktree, &self.git).await?;
        let Preparation { folder, copy, borrowed, .. } = &attempt.preparation;
        let links = borrowed.iter().map(|name| Path::new(folder).join(name));
        let links = links.filter(|path| worktree.path().join(path).is_symlink());
        let withheld: Vec<_> = links.map(|path| path.display().to_string()).chain(copy.clone()).collect();
        let staged = files::stage(&worktree.git, listing, &withheld).await?;
        attempted.notes.extend(secrets::note(&staged.secrets));
        let in_submodules = [&edits.changed[..], &edits.added].concat();
        if !in_submodules.is_empty() {
            attempted.notes.push(format!(
                "Not committed, since they lie in a submodule: {}.",
                text::list(&in_submodules)
            ));
        }
        if attempt.merges.is_some() || staged.tree != self.git.tree_of(&attempt.base).await? {
            let parents: Vec<_> =
                [&attempt.base].into_iter().chain(&attempt.merges).map(String::as_str).collect();
            attempted.commit = Some(self.git.commit(&staged.tree, &parents, &attempt.commit_message).await?);
        }
        if !matches!(attempted.outcome, Outcome::Done { .. }) {
            return Ok(());
        }
        let marked = match attempted.commit.as_ref().filter(|_| attempt.previous.is_some()) {
            Some(commit) => self.git.changed_files(&["--text", MARKER, &attempt.base, commit]).await?,
            None => Vec::new(),
        };
        if !marked.is_empty() {
            let evidence = format!("Conflict markers are left in {}.", text::list(&marked));
            attempted.outcome = Outcome::Failed { evidence };
        } else if !edits.changed.is_empty() {
            let evidence = format!(
                "It edited {} inside a submodule, where a team cannot commit. This change was taken back:\n{}",
                text::list(&edits.changed),
                edits.patch
            );
            attempted.outcome = Outcome::Failed { evidence };
        }
        Ok(())
    }
}
