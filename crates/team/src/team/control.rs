//! Steering a run, from any process.

use lair_catalog::Catalog;
use lair_config::sections::TeamSettings;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Team,
    open::{check_count, refused_plan},
};
use crate::{
    Error, Plan, Priority, RunId, Spec, Task, TaskState,
    drake::tidy_branches,
    local::remove_worktrees,
    state::{Hold, Run},
};

const MAX_TEXT_BYTES: usize = 50_000;

/// An order for a run. The process that holds the run obeys at once; if none does, the next to start it will.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schema(as = TeamControl)]
pub enum Control {
    /// Interrupts the work, which goes on from there after `resume`.
    Pause,
    Resume,
    /// Lets the plan that waits for review be built.
    Approve,
    /// Ends the run for good. What has landed stays on its branch.
    Cancel,
    /// Gives failed tasks their attempts anew. With no ids, all of them.
    Retry {
        #[serde(default)]
        tasks: Vec<String>,
    },
    Priority {
        task: String,
        priority: Priority,
    },
    Workers {
        workers: u32,
    },
    /// In US dollars, for the whole run.
    Budget {
        budget: Option<f64>,
    },
    /// Replaces the plan. A task that asks for other work than before starts afresh. If the specification has changed
    /// since the plan was made, Wyvern still plans again.
    Plan {
        plan: Plan,
    },
    /// Adds, replaces or removes one task. It is refused if `was` is not that task as it is now, so that nobody's edit
    /// is overwritten.
    Edit {
        /// `None` to add one.
        was: Option<Box<Task>>,
        /// `None` to remove it.
        task: Option<Box<Task>>,
    },
    /// Answers the question of a task that is `asking`.
    Answer {
        task: String,
        text: String,
    },
    /// Gives a task that has landed or failed to a new Kobold, with this feedback.
    Reopen {
        task: String,
        text: String,
    },
    /// The command that must pass on the merged result.
    Verify {
        command: String,
    },
    /// Parts of the names of the tests that may still fail at the end.
    KnownFailures {
        tests: Vec<String>,
    },
    /// Replaces the specification. The run stops, and its next start makes a new plan for review.
    Spec {
        text: String,
    },
    /// The command that runs with network before work and verification.
    Setup {
        command: Option<String>,
    },
}

impl Control {
    /// Whether it approves, spends, widens access or cannot be undone, and so must come from the user and never
    /// from a model. That also goes for [`Team::merge`] and [`Team::delete`].
    pub fn is_users_alone(&self) -> bool {
        !matches!(
            self,
            Self::Pause
                | Self::Resume
                | Self::Retry { .. }
                | Self::Priority { .. }
                | Self::Workers { .. }
                | Self::Spec { .. }
        )
    }

    /// Whether it asks for work, so that a process should take up the run if none holds it.
    pub fn asks_for_work(&self) -> bool {
        matches!(
            self,
            Self::Resume | Self::Approve | Self::Retry { .. } | Self::Answer { .. } | Self::Reopen { .. }
        )
    }
}

impl Team {
    pub async fn control(&self, id: RunId, control: Control) -> Result<(), Error> {
        let catalog = self.catalog(&self.runs.load(id)?.project()).await?;
        let is_cancel = control == Control::Cancel;
        self.runs.amend(id, |run| {
            if !is_cancel {
                run.check_not_cancelled()?;
            }
            match control {
                Control::Pause | Control::Cancel if run.is_complete() => {
                    return Err(Error::Usage(format!("the run {} has finished", run.name)));
                }
                Control::Pause => run.orders.hold = Some(Hold::Paused),
                Control::Resume => run.orders.hold = None,
                Control::Approve => run.orders.wants_review = false,
                Control::Cancel => run.orders.hold = Some(Hold::Cancelled),
                Control::Retry { tasks } => run.retry(&tasks)?,
                Control::Priority { task, priority } => {
                    run.task(&task)?;
                    run.orders.priorities.insert(task, priority);
                }
                Control::Workers { workers } => {
                    check_count("workers", Some(workers.into()), TeamSettings::MAX_WORKERS.into())?;
                    run.orders.workers = workers;
                }
                Control::Budget { budget: Some(budget) } if !(0.0..=1e9).contains(&budget) => {
                    return Err(Error::usage("the budget must be a number of dollars, at least 0"));
                }
                Control::Budget { budget } => run.orders.budget = budget,
                Control::Plan { plan } => {
                    run.replace_plan(plan, &catalog)?;
                    run.orders.priorities.clear();
                }
                Control::Edit { was, task } => run.edit(was.map(|it| *it), task.map(|it| *it), &catalog)?,
                Control::Answer { task, text } => run.answer(&task, &text)?,
                Control::Reopen { task, text } => run.reopen(&task, &text)?,
                Control::Verify { command } => run.orders.verify = Some(said("command", &command)?),
                Control::KnownFailures { tests } => run.orders.known_failures = known_failures(&tests)?,
                Control::Spec { text } => {
                    run.orders.spec = Some(Spec::new(&text)?);
                    run.orders.wants_review |= run.orders.needs_plan();
                }
                Control::Setup { command } => {
                    run.orders.preparation.setup = command.filter(|it| !it.trim().is_empty())
                }
            }
            Ok(())
        })?;
        if is_cancel { self.clean_up_unless_held(id).await } else { Ok(()) }
    }

    /// Whoever holds the run cleans up itself.
    async fn clean_up_unless_held(&self, id: RunId) -> Result<(), Error> {
        let mut run = self.runs.load(id)?;
        let _claim = match self.runs.notifier.claim(id, &run.name) {
            Err(Error::Busy(_)) => return Ok(()),
            claim => claim?,
        };
        let git = self.git(&run);
        remove_worktrees(&git, self.worktrees(id)).await?;
        if run.repository.is_dir() { tidy_branches(&git, &mut run).await } else { Ok(()) }
    }

    /// Forgets a run, with its worktrees and transcripts. Its branches stay.
    pub async fn delete(&self, id: RunId) -> Result<(), Error> {
        let run = self.runs.load(id)?;
        let claim = self.runs.notifier.claim(id, &run.name)?;
        remove_worktrees(&self.git(&run), self.worktrees(id)).await?;
        if self.runtime.store().get(id).is_ok() {
            self.runtime.delete(id)?;
        }
        self.runs.delete(claim)
    }
}

impl Run {
    pub fn task(&self, id: &str) -> Result<&Task, Error> {
        self.orders.plan.task(id).ok_or_else(|| {
            let hint = self.orders.plan.hint_for(id);
            Error::Usage(format!("the run {} has no task {id:?}{hint}", self.name))
        })
    }

    pub fn check_not_cancelled(&self) -> Result<(), Error> {
        if self.orders.hold != Some(Hold::Cancelled) {
            return Ok(());
        }
        Err(Error::Usage(format!("the run {} was cancelled. Start a new one under another name", self.name)))
    }

    fn replace_plan(&mut self, plan: Plan, catalog: &Catalog) -> Result<(), Error> {
        let plan = self.admit(plan, catalog).map_err(refused_plan)?;
        if self.orders.has_stale_plan() {
            self.orders.plan = plan
        } else {
            self.orders.set_plan(plan)
        }
        Ok(())
    }

    fn edit(&mut self, was: Option<Task>, task: Option<Task>, catalog: &Catalog) -> Result<(), Error> {
        let (mut plan, mut place) = (self.orders.plan.clone(), self.orders.plan.tasks.len());
        if let Some(was) = was {
            let is_it = |now: &Task| Task { priority: self.orders.priority_of(now), ..now.clone() } == was;
            place = plan.tasks.iter().position(is_it).ok_or_else(|| Error::Changed(was.id.clone()))?;
            if self.has_work_on_branch(&was.id) {
                return Err(Error::Usage(format!(
                    "the task {:?} has landed. Reopen it, or add another",
                    was.id
                )));
            }
            plan.tasks.remove(place);
            self.orders.priorities.remove(&was.id);
        }
        plan.tasks.splice(place..place, task);
        self.orders.plan = self.admit(plan, catalog).map_err(refused_plan)?;
        Ok(())
    }

    fn answer(&mut self, task: &str, text: &str) -> Result<(), Error> {
        let progress = self.progress_of(self.task(task)?);
        let question = progress.open_question();
        let question =
            question.ok_or_else(|| Error::Usage(format!("the task {task:?} waits for no answer")))?;
        self.orders.answers.insert(question.id.clone(), said("answer", text)?);
        Ok(())
    }

    fn reopen(&mut self, task: &str, text: &str) -> Result<(), Error> {
        if !matches!(self.progress_of(self.task(task)?).state, TaskState::Landed | TaskState::Failed) {
            return Err(Error::Usage(format!(
                "the task {task:?} has neither landed nor failed, so it is still open"
            )));
        }
        self.orders.feedback.entry(task.to_owned()).or_default().push(said("feedback", text)?);
        Ok(())
    }

    pub(super) fn retry(&mut self, ids: &[String]) -> Result<(), Error> {
        let has_failed = |id: &str| self.tasks.get(id).is_some_and(|task| task.state == TaskState::Failed);
        for id in ids {
            if !has_failed(&self.task(id)?.id) {
                return Err(Error::Usage(format!(
                    "the task {id:?} has not failed, so there is nothing to retry"
                )));
            }
        }
        let failed =
            self.tasks.iter().filter(|(id, _)| has_failed(id) && (ids.is_empty() || ids.contains(id)));
        self.orders.retries.extend(failed.map(|(id, task)| (id.clone(), task.round + 1)));
        Ok(())
    }
}

fn said(what: &str, text: &str) -> Result<String, Error> {
    match text.trim() {
        "" => Err(Error::Usage(format!("the {what} is empty"))),
        text if text.len() > MAX_TEXT_BYTES => Err(Error::Usage(format!(
            "the {what} is over {} KB. Put it in a file of the project, and name that",
            MAX_TEXT_BYTES / 1000
        ))),
        text => Ok(text.to_owned()),
    }
}

/// An empty name is a part of every test's, and so is refused.
pub(super) fn known_failures(tests: &[String]) -> Result<Vec<String>, Error> {
    tests.iter().map(|name| said("name of a known failure", name)).collect()
}
