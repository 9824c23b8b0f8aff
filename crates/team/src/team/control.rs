//! Steering a run, from any process.

use lair_config::{nearest, sections::TeamSettings};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Team,
    open::{check_count, refused_plan},
};
use crate::{
    Error, LocalExecutor, Plan, Priority, RunId, Spec, Task, TaskState,
    drake::tidy_branches,
    state::{Hold, Run},
};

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
    /// Replaces the plan. A task that asks for other work than before starts afresh.
    Plan {
        plan: Plan,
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
        matches!(
            self,
            Self::Approve | Self::Cancel | Self::Budget { .. } | Self::Plan { .. } | Self::Setup { .. }
        )
    }
}

impl Team {
    pub async fn control(&self, id: RunId, control: Control) -> Result<(), Error> {
        let catalog = self.catalog(&self.runs.load(id)?.repository).await?;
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
                    run.orders.set_plan(run.admit(plan, &catalog).map_err(refused_plan)?);
                    run.orders.priorities.clear();
                }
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
        LocalExecutor::remove_worktrees(&git, self.worktrees(id)).await?;
        if run.repository.is_dir() { tidy_branches(&git, &mut run).await } else { Ok(()) }
    }

    /// Forgets a run, with its worktrees and transcripts. Its branches stay.
    pub async fn delete(&self, id: RunId) -> Result<(), Error> {
        let run = self.runs.load(id)?;
        let claim = self.runs.notifier.claim(id, &run.name)?;
        LocalExecutor::remove_worktrees(&self.git(&run), self.worktrees(id)).await?;
        if self.runtime.store().get(id).is_ok() {
            self.runtime.delete(id)?;
        }
        self.runs.delete(claim)
    }
}

impl Run {
    pub fn task(&self, id: &str) -> Result<&Task, Error> {
        self.orders.plan.task(id).ok_or_else(|| {
            let meant = nearest(id, self.orders.plan.tasks.iter().map(|task| task.id.as_str()));
            let hint = meant.map(|id| format!(". Did you mean {id:?}?")).unwrap_or_default();
            Error::Usage(format!("the run {} has no task {id:?}{hint}", self.name))
        })
    }

    pub fn check_not_cancelled(&self) -> Result<(), Error> {
        if self.orders.hold != Some(Hold::Cancelled) {
            return Ok(());
        }
        Err(Error::Usage(format!("the run {} was cancelled. Start a new one under another name", self.name)))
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
