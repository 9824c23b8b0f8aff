//! A task's `best_of`: several Kobolds make its first attempt side by side, and the best goes to the merge queue.

use async_trait::async_trait;
use futures_util::future::try_join_all;
use lair_proof::Crossing;

use super::{
    Report,
    batch::objection,
    gate::{Finished, Gate},
};
use crate::{
    Attempt, Check, Error, Outcome, Review, Standing, Verdict,
    choice::{Evidence, choose},
    review, text,
};

pub(super) struct Contest {
    pub gate: Gate,
    pub attempt: Attempt,
    pub count: u32,
    /// Without a commit.
    pub check: Check,
    /// The reviewer's, without a diff.
    pub review: Attempt,
}

struct Entry {
    finished: Finished,
    patch: String,
    proof: Option<lair_protocol::Proof>,
}

struct Entries<'a>(&'a Contest, Vec<Entry>);

impl Contest {
    /// Returns the winner or, without one, the attempt from which the task best goes on.
    pub async fn hold(self) -> Result<Finished, Error> {
        let entries = Entries(&self, try_join_all((1..=self.count).map(|number| self.enter(number))).await?);
        let mut standings: Vec<_> = entries.1.iter().map(Entry::standing).collect();
        let find =
            |fits: fn(&Outcome) -> bool| entries.1.iter().position(|it| fits(&it.finished.attempted.outcome));
        // Where one has asked, the others have guessed.
        let best = match find(|outcome| matches!(outcome, Outcome::Asked { .. })) {
            None => choose(&mut standings, &entries).await?,
            asking => asking,
        };
        let mut chosen =
            entries.1[best.or_else(|| find(Outcome::is_unfinished)).unwrap_or(0)].finished.clone();
        if self.gate.job.stop.is_cancelled() {
            chosen.attempted.outcome = Outcome::Stopped;
        }
        Ok(Finished { standings, ..chosen })
    }

    async fn enter(&self, number: u32) -> Result<Entry, Error> {
        let mut attempt = Attempt { id: format!("{}-{number}", self.attempt.id), ..self.attempt.clone() };
        attempt.assignment.budget = attempt.assignment.budget.map(|left| left / f64::from(self.count));
        let mut entry = Entry { finished: self.gate.run(&attempt).await?, patch: String::new(), proof: None };
        if let Some(activity) = entry.finished.attempted.activity.clone() {
            self.gate.job.report(Report::of(&attempt.task, activity));
        }
        if matches!(entry.finished.attempted.outcome, Outcome::Done { .. }) {
            let check = self.check_of(&entry.finished);
            entry.patch = self.gate.job.git.patch(&attempt.base, &check.commit, &[]).await?;
            entry.record(self.gate.job.check(check).await?);
        }
        Ok(entry)
    }

    fn check_of(&self, Finished { attempted, .. }: &Finished) -> Check {
        Check {
            commit: attempted.commit.clone().unwrap_or_else(|| self.attempt.base.clone()),
            base: Some(self.attempt.base.clone()),
            reasons: attempted.claims.changed_tests.clone(),
            ..self.check.clone()
        }
    }
}

impl Entry {
    fn record(&mut self, verdict: Verdict) {
        if let Verdict::Passed(findings) | Verdict::Failed { findings, .. } = &verdict {
            self.proof = findings.proofs.last().cloned();
        }
        match objection(&verdict) {
            Some(evidence) => self.finished.attempted.outcome = Outcome::Failed { evidence },
            None if verdict == Verdict::Stopped => self.finished.attempted.outcome = Outcome::Stopped,
            None => {}
        }
    }

    fn standing(&self) -> Standing {
        let attempted = &self.finished.attempted;
        let session = attempted.activity.as_ref().map(|activity| activity.session.clone());
        let fault = match &attempted.outcome {
            Outcome::Done { .. } => None,
            Outcome::Blocked { reason } => Some(format!("It is blocked: {reason}")),
            Outcome::Failed { evidence } => Some(evidence.lines().next().unwrap_or_default().to_owned()),
            Outcome::Asked { question } => Some(format!("It asks: {question}")),
            Outcome::SetBack(_) | Outcome::Stopped => Some("It was stopped.".to_owned()),
        };
        Standing {
            session: session.as_ref().map(|session| session.id),
            usage: session.as_ref().map(|session| session.usage).unwrap_or_default(),
            model: session.map(|session| session.model).unwrap_or_default(),
            verdict: self.proof.as_ref().map(|proof| proof.verdict),
            fault: fault.map(|fault| text::clip(&fault, 300).into_owned()),
            lines: text::changed_lines(&self.patch),
            ..Standing::default()
        }
    }
}

#[async_trait]
impl Evidence for Entries<'_> {
    async fn cross(&self, attempt: usize, rivals: &[usize]) -> Result<Crossing, Error> {
        let Self(contest, entries) = self;
        let rivals = rivals.iter().map(|&rival| contest.check_of(&entries[rival].finished).commit).collect();
        let check = Check { rivals, ..contest.check_of(&entries[attempt].finished) };
        Ok(match contest.gate.job.check(check).await? {
            Verdict::Passed(findings) => findings.crossing,
            _ => Crossing::default(),
        })
    }

    async fn review(&self, attempt: usize) -> Result<Option<Review>, Error> {
        let (Contest { gate, review, .. }, Entry { finished, patch, proof }) = (self.0, &self.1[attempt]);
        let review = Attempt { id: format!("{}-{attempt}", review.id), ..review.clone() };
        let (commit, evidence) = (self.0.check_of(finished).commit, review::evidence(patch, proof.as_ref()));
        Ok(gate.job.review(review, &commit, &evidence).await?.review)
    }

    fn are_the_same(&self, one: usize, other: usize) -> bool {
        self.1[one].patch == self.1[other].patch
    }
}
