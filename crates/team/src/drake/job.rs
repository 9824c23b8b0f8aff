//! What each of Drake's jobs works with, while it runs beside the scheduler.

use std::sync::Arc;

use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::{Drake, Report};
use crate::{Attempt, Attempted, Check, Error, Executor, Git, Verdict};

pub(super) struct Job {
    pub git: Git,
    pub stop: CancellationToken,
    executor: Arc<dyn Executor>,
    reporter: mpsc::UnboundedSender<Report>,
}

impl Drake {
    /// It stops with the shift, or when its own token is cancelled.
    pub(super) fn job(&self) -> Job {
        let (git, executor) = (self.services.git.clone(), self.services.executor.clone());
        Job { git, stop: self.shift.child_token(), executor, reporter: self.reporter.clone() }
    }
}

impl Job {
    pub fn report(&self, report: Report) {
        // Sending fails only once the run has ended.
        let _ = self.reporter.send(report);
    }

    pub async fn check(&self, check: Check) -> Result<Verdict, Error> {
        self.executor.check(check, &self.stop).await
    }

    /// Drake hears of each of its steps.
    pub async fn attempt(&self, attempt: Attempt) -> Result<Attempted, Error> {
        let task = attempt.task.clone();
        let report = |activity| self.report(Report::of(&task, activity));
        self.executor.attempt(attempt, &report, &self.stop).await
    }

    /// Has a reviewer judge a commit. `evidence` is the end of its brief.
    pub async fn review(
        &self,
        mut attempt: Attempt,
        commit: &str,
        evidence: &str,
    ) -> Result<Attempted, Error> {
        attempt.base = commit.to_owned();
        attempt.assignment.prompt += evidence;
        let task = attempt.task.clone();
        let attempted = self.attempt(attempt).await?;
        if let Some(activity) = attempted.activity.clone() {
            self.report(Report::of(&task, activity));
        }
        Ok(attempted)
    }
}
