//! What comes before the tasks: the survey, a first run of the project's check, the plan, and the user's review.

use std::time::Duration;

use tokio::time::Instant;

use super::{Done, Drake, Report};
use crate::{
    Assignment, Check, Error, Plan, Role, RunState, SessionEntry, Survey, Update, Verdict,
    analysis::AnalysisJob,
    briefs,
    state::{Baseline, Run},
    text,
};

pub(super) enum Prepared {
    Survey(Survey),
    Baseline { command: String, verdict: Verdict, took: Duration },
    Plan(Plan),
    Stopped,
}

impl Drake {
    /// Starts the next step of the preparation. Returns whether none is left.
    pub(super) fn prepare(&mut self) -> Result<bool, Error> {
        let (orders, progress) = (&self.run.orders, &self.run.progress);
        let needs_plan = orders.needs_plan();
        let needs_baseline =
            progress.baseline.as_ref().is_none_or(|it| Some(it.command.as_str()) != self.run.verify());
        if !needs_plan && !needs_baseline && !orders.wants_review {
            return Ok(true);
        }
        if !self.jobs.is_empty() || self.run.is_complete() {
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

    fn spawn(&mut self, job: impl Future<Output = Result<Option<Prepared>, Error>> + Send + 'static) {
        self.jobs.spawn(async { Ok(Done::Preparation(job.await?.unwrap_or(Prepared::Stopped))) });
    }

    fn study(&self, role: Role, prompt: String) -> AnalysisJob<impl Fn(SessionEntry) + Send + Sync + use<>> {
        self.tell(Update::Role { role });
        let reporter = self.reporter.clone();
        AnalysisJob {
            local: self.services.local.clone(),
            assignment: self.assignment(role, prompt),
            commit: self.run.progress.tip.clone(),
            report: move |session| drop(reporter.send(Report::Session(session))),
            stop: self.shift.clone(),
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
        let (commit, preparation) = (self.run.progress.tip.clone(), self.run.orders.preparation.clone());
        let check = Check { commit, commands: vec![command.clone()], preparation };
        self.tell(Update::CheckStarted { tasks: Vec::new() });
        let (executor, stop) = (self.services.executor.clone(), self.shift.clone());
        self.spawn(async move {
            let started = Instant::now();
            let verdict = executor.check(check, &stop).await?;
            Ok(Some(Prepared::Baseline { command, verdict, took: started.elapsed() }))
        });
        Ok(())
    }

    pub(super) fn finish_preparation(&mut self, prepared: Prepared) -> Result<(), Error> {
        match prepared {
            Prepared::Survey(survey) => self.record_survey(survey),
            Prepared::Baseline { command, verdict, took } => {
                self.queue.last_check = took;
                self.record_baseline(command, verdict);
            }
            Prepared::Plan(plan) => self.record_plan(plan)?,
            Prepared::Stopped => {}
        }
        Ok(())
    }

    fn record_survey(&mut self, survey: Survey) {
        if let (None, Some(command)) = (&self.run.orders.verify, &survey.verify) {
            self.note(format!("{} chose the verify command `{command}`.", Role::Wyrm));
        }
        if let (None, Some(command)) = (&self.run.orders.preparation.setup, &survey.setup) {
            self.note(format!(
                "{} suggests `{command}` as --setup. It runs only if you give it.",
                Role::Wyrm
            ));
        }
        self.run.progress.survey = Some(survey);
    }

    fn record_baseline(&mut self, command: String, verdict: Verdict) {
        let failure = match verdict {
            Verdict::Passed => None,
            Verdict::Stopped => return,
            Verdict::Failed { command, output } => {
                self.note(format!(
                    "`{command}` fails before any work, so one task runs alone until it passes:\n{}",
                    text::clip(&output, 800)
                ));
                Some(format!("`{command}` printed:\n{}", text::clip(&output, 4_000)))
            }
        };
        self.run.progress.baseline = Some(Baseline { command, failure });
    }

    fn record_plan(&mut self, plan: Plan) -> Result<(), Error> {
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
