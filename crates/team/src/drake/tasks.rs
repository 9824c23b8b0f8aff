//! Starting attempts, and what follows from their results.

use lair_protocol::mint_id;
use tokio_util::sync::CancellationToken;

use super::{
    Done, Drake,
    batch::add_own_check,
    branch::tidy_branch,
    contest::Contest,
    gate::{Finished, Gate},
    record_session, schedule,
};
use crate::{
    Activity, Assignment, Attempt, Attempted, Claims, Error, FailedAttempt, Outcome, Question, Role, Setback,
    Task, TaskState, Update, briefs,
    state::{OpenAttempt, TaskProgress},
    text,
};

/// The newest are kept, so that a brief does not grow with the run.
const MAX_LESSONS: usize = 20;
const SUMMARY_BYTES: usize = 6_000;
const EVIDENCE_BYTES: usize = 18_000;
/// What is kept of the attempts that failed: how many, and how much of each.
const HISTORY: (usize, usize) = (20, 4_000);

/// An attempt that is running.
pub(super) struct Worker {
    stop: CancellationToken,
    /// The task has been edited or removed, so only what the attempt cost still counts.
    is_stale: bool,
}

impl Worker {
    pub fn stop(&self) {
        self.stop.cancel();
    }
}

impl Drake {
    pub(super) fn progress(&mut self, id: &str) -> &mut TaskProgress {
        self.unsaved.insert(id.to_owned());
        self.run.tasks.entry(id.to_owned()).or_default()
    }

    pub(super) fn set_state(&mut self, id: &str, state: TaskState, detail: Option<String>) {
        let progress = self.progress(id);
        progress.state = state;
        let attempt = progress.attempts;
        let title = self.run.orders.plan.task(id).map(|task| task.title.clone()).unwrap_or_default();
        self.tell(Update::Task { id: id.to_owned(), title, state, attempt, detail });
    }

    /// Starts afresh each task that was edited or is to be retried, and drops the work on any that was removed.
    pub(super) fn follow_plan(&mut self) {
        let plan = &self.run.orders.plan;
        let planned = plan.tasks.iter().map(|task| (task.id.clone(), self.run.progress_of(task)));
        let removed =
            self.run.tasks.iter().filter(|(id, it)| it.state != TaskState::Landed && plan.task(id).is_none());
        let removed = removed.map(|(id, it)| (id.clone(), it.discarded()));
        let changes: Vec<_> =
            planned.chain(removed).filter(|(id, new)| self.run.tasks.get(id) != Some(new)).collect();
        for (id, progress) in changes {
            if let Some(worker) = self.workers.get_mut(&id) {
                worker.is_stale = true;
                worker.stop();
            }
            self.queue.withdraw(&id);
            *self.progress(&id) = progress;
        }
    }

    pub(super) fn start_tasks(&mut self) {
        while self.workers.len() < self.run.orders.workers as usize
            && self.budget_left() != Some(0.0)
            && let Some(task) = schedule::next_task(&self.run, |task| self.is_free(task)).cloned()
        {
            self.start_attempt(&task);
        }
    }

    fn is_free(&self, task: &Task) -> bool {
        !self.workers.contains_key(&task.id) && !self.is_down(&self.model_for(task))
    }

    fn start_attempt(&mut self, task: &Task) {
        let attempt = self.open_attempt(task);
        let is_kobold = attempt.assignment.role == Role::Kobold;
        self.set_state(&task.id, if is_kobold { TaskState::Working } else { TaskState::Planning }, None);
        let (job, progress) = (self.job(), self.run.progress_of(task));
        self.workers.insert(task.id.clone(), Worker { stop: job.stop.clone(), is_stale: false });
        let TaskProgress { needs_change, is_unfinished, .. } = progress;
        let gate = Gate { job, task: task.clone(), needs_change, is_unfinished };
        let done = |finished| Done::Attempt(Box::new(finished));
        match task.best_of.filter(|&count| count > 1 && is_kobold && progress.attempts == 1) {
            None => self.jobs.spawn(async move { gate.run(&attempt).await.map(done) }),
            Some(count) => {
                let mut check = self.check_of_tip();
                task.own_check().into_iter().for_each(|own| add_own_check(&mut check, own));
                let review = self.review_of(&task.id, briefs::task_review(&self.run, task, &progress));
                self.jobs.spawn(async move {
                    Contest { gate, attempt, count, check, review }.hold().await.map(done)
                })
            }
        };
    }

    /// The attempt that is under way, or a new one.
    fn open_attempt(&mut self, task: &Task) -> Attempt {
        let base = self.run.progress.tip.clone();
        let progress = self.progress(&task.id);
        progress.is_planned |= !task.plan_steps && progress.underway.is_none();
        let role = if progress.is_planned { Role::Kobold } else { Role::Planner };
        if progress.underway.is_none() && role == Role::Kobold {
            progress.attempts += 1;
        }
        let new = OpenAttempt { id: mint_id("attempt"), base, answer: None };
        let OpenAttempt { id, base, answer } = progress.underway.get_or_insert(new).clone();
        let progress = progress.clone();
        Attempt {
            id,
            task: task.id.clone(),
            assignment: self.assign(task, &progress, role),
            commit_message: briefs::commit_message(&self.run, task, &TaskProgress::default()),
            steps: progress.steps,
            base,
            previous: progress.commit,
            preparation: self.run.preparation(),
            answer,
            merges: self.run.orders.merges.get(&task.id).cloned(),
        }
    }

    fn assign(&self, task: &Task, progress: &TaskProgress, role: Role) -> Assignment {
        let usual = self.assignment(role, briefs::task(&self.run, task, progress, role));
        if role != Role::Kobold {
            return usual;
        }
        Assignment {
            agent: task.agent.clone().unwrap_or(usual.agent),
            model: self.model_for(task),
            verify: task.own_check().map(str::to_owned),
            ..usual
        }
    }

    /// Of the attempt that is under way, or else of the next. The most specific choice wins.
    fn model_for(&self, task: &Task) -> Option<String> {
        let (settings, progress) = (&self.services.settings, self.run.tasks.get(&task.id)?);
        let (models, is_underway) = (&settings.team.models, progress.underway.is_some());
        if !progress.is_planned && (task.plan_steps || is_underway) {
            return models.planner.clone();
        }
        let agent = task.agent.as_ref().unwrap_or(&settings.agent);
        let for_retry = models.retry.as_ref().filter(|_| progress.attempts > u32::from(is_underway));
        let for_agent = settings.team.agent_models.iter().find(|(name, _)| name.eq_ignore_ascii_case(agent));
        let for_task = for_retry.or(task.model.as_ref()).or(for_agent.map(|(_, model)| model));
        for_task.or(models.kobold.as_ref()).cloned()
    }

    pub(super) fn record_activity(&mut self, id: &str, Activity { session, steps, lessons }: Activity) {
        let is_current =
            session.role != Role::Reviewer && self.workers.get(id).is_some_and(|worker| !worker.is_stale);
        let progress = self.progress(id);
        record_session(&mut progress.sessions, session);
        if is_current {
            progress.steps = steps;
            add_new(&mut progress.lessons, lessons);
        }
    }

    pub(super) async fn finish_attempt(&mut self, mut finished: Finished) -> Result<(), Error> {
        let id = finished.task.clone();
        if let Some(activity) = finished.attempted.activity.take() {
            self.record_activity(&id, activity);
        }
        if self.workers.remove(&id).is_none_or(|worker| worker.is_stale) {
            return Ok(());
        }
        let task = self.run.orders.plan.task(&id);
        let model = task.and_then(|task| self.model_for(task));
        let has_own_model = task.is_some_and(|task| task.model.is_some() && task.model == model);
        let progress = self.progress(&id);
        progress.state = TaskState::Pending;
        match finished.attempted.outcome.clone() {
            Outcome::Stopped => {}
            // The other tasks have other models, and can go on.
            Outcome::SetBack(Setback::Rejected(evidence)) if has_own_model && progress.is_planned => {
                progress.underway = None;
                return self.fail(&id, &evidence).await;
            }
            Outcome::SetBack(setback) => self.set_back(setback, model),
            // A Kobold can work without planned steps, so a failure to plan them does not fail the task.
            _ if !progress.is_planned => (progress.is_planned, progress.underway) = (true, None),
            outcome => {
                self.end_outage(&model);
                return self.judge_attempt(finished, outcome).await;
            }
        }
        Ok(())
    }

    async fn judge_attempt(&mut self, finished: Finished, outcome: Outcome) -> Result<(), Error> {
        let id = finished.task.clone();
        // What a merge has dropped goes to the user instead.
        let rests_on_word = !finished.has_worked
            && finished.attempted.claims.is_unchanged
            && finished.attempted.commit.is_some()
            && !self.run.orders.merges.contains_key(&id);
        let progress = self.progress(&id);
        progress.needs_review |= rests_on_word && (progress.needs_change || progress.is_unfinished);
        keep_work(progress, finished);
        if let Outcome::Asked { question } = outcome {
            progress.questions.push(Question {
                id: mint_id("question"),
                text: question.clone(),
                answer: None,
            });
            self.set_state(&id, TaskState::Asking, Some(question));
            return Ok(());
        }
        (progress.underway, progress.is_unfinished) = (None, !matches!(outcome, Outcome::Done { .. }));
        let was_blocked =
            std::mem::replace(&mut progress.was_blocked, matches!(outcome, Outcome::Blocked { .. }));
        match outcome {
            Outcome::Blocked { reason } => {
                progress.needs_change = true;
                let evidence = format!("Its Kobold is blocked: {reason}");
                // One Kobold may give up too soon. Two in a row have found something that only the user can change.
                if was_blocked {
                    self.fail(&id, &evidence).await
                } else {
                    self.send_back(&id, &evidence).await
                }
            }
            Outcome::Failed { evidence } => self.send_back(&id, &evidence).await,
            _ => {
                progress.needs_change = false;
                self.set_state(&id, TaskState::Queued, None);
                Ok(())
            }
        }
    }

    /// The task gets another attempt, with the evidence, or else fails.
    pub(super) async fn send_back(&mut self, id: &str, evidence: &str) -> Result<(), Error> {
        if self.progress(id).attempts >= self.run.orders.attempts {
            return self.fail(id, evidence).await;
        }
        let evidence = self.keep_evidence(id, evidence);
        self.set_state(id, TaskState::Pending, Some(evidence));
        Ok(())
    }

    fn keep_evidence(&mut self, id: &str, evidence: &str) -> String {
        let progress = self.progress(id);
        let history = &mut progress.failed_attempts;
        history.push(FailedAttempt {
            attempt: progress.attempts,
            evidence: text::clip(evidence, HISTORY.1).into_owned(),
        });
        history.drain(..history.len().saturating_sub(HISTORY.0));
        progress.evidence.insert(text::clip(evidence, EVIDENCE_BYTES).into_owned()).clone()
    }

    async fn fail(&mut self, id: &str, evidence: &str) -> Result<(), Error> {
        let evidence = self.keep_evidence(id, evidence);
        self.share_lessons(id);
        self.set_state(id, TaskState::Failed, Some(evidence));
        self.save()?;
        let (git, branch) = (self.services.git.clone(), self.run.task_branch(id));
        tidy_branch(&git, &branch, self.progress(id)).await
    }

    /// Once a task is finished, later ones learn what its Kobolds shared, and what it stumbled over.
    pub(super) fn share_lessons(&mut self, id: &str) {
        let progress = self.progress(id);
        let mut lessons = std::mem::take(&mut progress.lessons);
        let stumble = progress.evidence.as_ref().filter(|_| !progress.has_conflict);
        lessons.extend(stumble.map(|evidence| format!("An attempt failed. {}", text::clip(evidence, 300))));
        let shared = &mut self.run.progress.lessons;
        shared.extend(lessons.iter().map(|lesson| format!("({id}) {}", lesson.replace('\n', " "))));
        shared.drain(..shared.len().saturating_sub(MAX_LESSONS));
    }
}

fn keep_work(progress: &mut TaskProgress, finished: Finished) {
    let Finished { attempted, summary, changed, dropped, has_worked, standings, .. } = finished;
    let Attempted { commit, claims: Claims { is_unchanged, changed_tests, assumptions, .. }, notes, .. } =
        attempted;
    (progress.commit, progress.dropped, progress.claims.is_unchanged) = (commit, dropped, is_unchanged);
    if progress.earlier_commits.is_empty() {
        progress.changed = changed;
    } else {
        add_new(&mut progress.changed, changed);
    }
    (progress.proof, progress.review) = (None, None);
    progress.needs_change &= !has_worked;
    add_new(&mut progress.claims.changed_tests, changed_tests);
    add_new(
        &mut progress.claims.assumptions,
        assumptions.iter().map(|it| text::clip(it, 1_000).into_owned()),
    );
    add_new(&mut progress.notes, notes);
    if let Some(summary) = summary {
        progress.summary = Some(text::clip(&summary, SUMMARY_BYTES).into_owned());
    }
    if !standings.is_empty() {
        progress.standings = standings;
    }
}

pub(super) fn add_new<T: PartialEq>(list: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for item in more {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}
