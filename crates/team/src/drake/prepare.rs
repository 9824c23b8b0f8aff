//! The work on the run as a whole. Before the tasks: the survey, a first run of the project's check, the plan, and the
//! user's review. After them: the review against the specification.

use std::time::Duration;

use tokio::time::Instant;

use super::{Done, Drake, Report};
use crate::{
    Assignment, Error, FinalReview, Outcome, Role, RunState, Setback, Survey, Update, Verdict,
    analysis::{AnalysisJob, Planned, Studied},
    briefs, review,
    state::{Baseline, Run},
    text,
};

pub(super) enum Prepared {
    Survey(Survey),
    Baseline {
        baseline: Baseline,
        verdict: Verdict,
        took: Duration,
    },
    Plan(Planned),
    FinalReview(FinalReview),
    /// With `None`, it was only stopped.
    SetBack(Option<Setback>),
}

impl Drake {
    /// Starts the next step of the preparation. Returns whether none is left.
    pub(super) fn prepare(&mut self) -> Result<bool, Error> {
        let (orders, progress) = (&self.run.orders, &self.run.progress);
        let needs_plan = orders.needs_plan();
        let needs_baseline = self.run.baseline().is_none();
        if !needs_plan && !needs_baseline && !orders.wants_review {
            return Ok(true);
        }
        if !self.is_idle() || self.run.is_complete() {
            return Ok(false);
        }
        if needs_plan && progress.survey.is_none() {
            self.enter(RunState::Surveying);
            let study = self.study(Role::Wyrm, briefs::wyrm(&self.run, &self.services.catalog));
            self.spawn(async { Ok(study.survey().await?.map(Prepared::Survey)) });
        } else if needs_baseline {
            self.enter(if needs_plan { RunState::Surveying } else { RunState::Running });
            self.start_baseline()?;
        } else if needs_plan {
            self.enter(RunState::Planning);
            let study = self.study(Role::Wyvern, briefs::wyvern(&self.run, &self.services.catalog));
            let planning = study.plan(self.run.clone(), self.services.catalog.clone());
            self.spawn(async { Ok(planning.await?.map(Prepared::Plan)) });
        } else {
            self.stop_for(RunState::Review, None);
        }
        Ok(false)
    }

    /// Once nothing more can land without the user, unless a question may yet change that.
    pub(super) fn start_final_review(&mut self) {
        let is_at_end = self.is_idle() && self.queue.due.is_none() && self.run.tally().asking == 0;
        if !is_at_end || !self.run.lacks_final_review() || self.budget_left() == Some(0.0) {
            return;
        }
        self.enter(RunState::Running);
        self.tell(Update::Role { role: Role::Reviewer });
        let (attempt, base) =
            (self.review_of("", briefs::final_review(&self.run)), self.run.progress.base.clone());
        let (job, tip) = (self.job(), attempt.base.clone());
        self.spawn(async move {
            let evidence = review::evidence(&job.git.patch(&base, &tip, &[]).await?, None);
            let attempted = job.review(attempt, &tip, &evidence).await?;
            Ok(match attempted.outcome {
                Outcome::Stopped => Err(None),
                Outcome::SetBack(setback) => Err(Some(setback)),
                _ => Ok(Prepared::FinalReview(FinalReview { tip, review: attempted.review })),
            })
        });
    }

    fn is_idle(&self) -> bool {
        self.jobs.is_empty() && self.next_try().is_none()
    }

    fn spawn(&mut self, job: impl Future<Output = Result<Studied<Prepared>, Error>> + Send + 'static) {
        self.jobs
            .spawn(async { Ok(Done::Preparation(Box::new(job.await?.unwrap_or_else(Prepared::SetBack)))) });
    }

    fn study(&self, role: Role, prompt: String) -> AnalysisJob {
        self.tell(Update::Role { role });
        let job = self.job();
        AnalysisJob {
            local: self.services.local.clone(),
            assignment: self.assignment(role, prompt),
            commit: self.run.progress.tip.clone(),
            preparation: self.run.preparation(),
            stop: job.stop.clone(),
            report: Box::new(move |session| job.report(Report::Session(session))),
        }
    }

    /// With the role's own agent and model.
    pub(super) fn assignment(&self, role: Role, prompt: String) -> Assignment {
        let settings = &self.services.settings;
        let models = &settings.team.models;
        let (agent, model) = match role {
            Role::Wyrm => ("wyrm", &models.wyrm),
            Role::Wyvern => ("wyvern", &models.wyvern),
            Role::Planner => ("kobold-planner", &models.planner),
            Role::Kobold => (settings.agent.as_str(), &models.kobold),
            Role::Reviewer => (review::AGENT, &models.reviewer),
        };
        Assignment {
            run: self.run.id,
            owner: self.run.owner.clone(),
            role,
            agent: agent.to_owned(),
            model: model.clone(),
            prompt,
            verify: None,
            budget: self.budget_left(),
            timeout_seconds: self.run.orders.attempt_seconds,
        }
    }

    fn start_baseline(&mut self) -> Result<(), Error> {
        let command = self.run.verify().ok_or_else(crate::team::no_verify_command)?.to_owned();
        let (mut check, project) = (self.check_of_tip(), self.run.project());
        self.tell(Update::CheckStarted { tasks: Vec::new() });
        let job = self.job();
        self.spawn(async move {
            let (started, mut baseline) = (Instant::now(), Baseline { command, ..Baseline::default() });
            let mut verdict = job.check(check.clone()).await?;
            // In a project that is yet to be written, nothing can be set up, and the check fails too.
            if matches!(verdict, Verdict::SetupFailed { .. })
                && lair_config::detect(&project).languages.is_empty()
            {
                check.preparation.setup = None;
                if let failed @ Verdict::Failed { .. } = job.check(check).await? {
                    (verdict, baseline.lacks_setup) = (failed, true);
                }
            }
            Ok(Ok(Prepared::Baseline { baseline, verdict, took: started.elapsed() }))
        });
        Ok(())
    }

    pub(super) fn finish_preparation(&mut self, prepared: Prepared) -> Result<(), Error> {
        match prepared {
            Prepared::Survey(survey) => self.record_survey(survey),
            Prepared::Baseline { baseline, verdict, took } => {
                self.queue.last_check = took;
                self.record_baseline(baseline, verdict);
            }
            Prepared::Plan(planned) => {
                self.end_outage(&None);
                self.record_plan(planned)?;
            }
            Prepared::FinalReview(review) => self.run.progress.final_review = Some(review),
            Prepared::SetBack(setback) => {
                setback.into_iter().for_each(|setback| self.set_back(setback, None))
            }
        }
        Ok(())
    }

    fn record_survey(&mut self, survey: Survey) {
        if let (None, Some(command)) = (&self.run.orders.verify, &survey.verify) {
            self.note(format!("{} chose the verify command `{command}`.", Role::Wyrm));
        }
        if let (None, Some(command)) = (&self.run.orders.preparation.setup, &survey.setup) {
            self.note(format!(
                "{} suggests `{command}` as the setup command. It runs only if you give it to the run (--setup in a terminal).",
                Role::Wyrm
            ));
        }
        self.run.progress.survey = Some(survey);
    }

    fn record_baseline(&mut self, mut baseline: Baseline, verdict: Verdict) {
        self.note_flaky(&verdict);
        match verdict {
            Verdict::Passed(_) => {}
            Verdict::Stopped => return,
            Verdict::SetupFailed { command, output } => {
                return self.set_back(Setback::setup(&command, &output), None);
            }
            Verdict::Failed { findings, .. } if !findings.failing.is_empty() && !baseline.lacks_setup => {
                let names = text::list(&findings.failing);
                let text = format!("These tests failed before the work, and count against no task: {names}.");
                self.tell(Update::Note { text });
                baseline.failing = findings.failing;
            }
            Verdict::Failed { command, output, .. } => {
                self.note(format!(
                    "`{command}` fails before any work, so one task runs alone until it passes:\n{}",
                    text::clip(&output, 800)
                ));
                baseline.failure = Some(format!("`{command}` printed:\n{}", text::clip(&output, 4_000)));
            }
        }
        self.run.progress.baseline = Some(baseline);
    }

    fn record_plan(&mut self, (plan, questions): Planned) -> Result<(), Error> {
        (self.run.progress.open_questions, self.run.progress.final_review) = (questions, None);
        let spec = &self.run.orders.spec;
        let orders = self.services.runs.amend(self.run.id, |run| {
            // Meanwhile the user may have given another specification, or a plan of their own.
            if run.orders.spec == *spec && run.orders.needs_plan() {
                run.orders.set_plan(plan);
            }
            Ok(())
        })?;
        // Any other change of the orders takes effect with the next notification.
        (self.run.orders.plan, self.run.orders.planned_for) = (orders.plan, orders.planned_for);
        self.tell(Update::Planned { tasks: self.run.orders.plan.tasks.len() });
        self.follow_plan();
        Ok(())
    }

    pub(super) async fn read_spec_again(&mut self) -> Result<(), Error> {
        let Some(spec) = &self.run.orders.spec else { return Ok(()) };
        if let Some(edited) = spec.edited().await {
            // Any approval was for the old plan, so the new one needs its own.
            let was_in_review = self.run.progress.state == RunState::Review;
            let adopt = |run: &mut Run| {
                run.orders.spec = Some(edited.clone());
                run.orders.wants_review |= was_in_review;
                Ok(())
            };
            adopt(&mut self.run)?;
            self.services.runs.amend(self.run.id, adopt)?;
        }
        Ok(())
    }
}
