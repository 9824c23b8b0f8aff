//! What the user wants of a run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Cluster, Plan, Preparation, Priority, Spec, Task};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Orders {
    pub spec: Option<Spec>,
    pub plan: Plan,
    /// The digest of the specification that the plan was made for.
    pub planned_for: Option<String>,
    /// Whether the run stops once it has a plan, for the user to read it.
    pub wants_review: bool,
    pub hold: Option<Hold>,
    pub verify: Option<String>,
    pub preparation: Preparation,
    pub workers: u32,
    pub attempts: u32,
    pub attempt_seconds: u64,
    pub budget: Option<f64>,
    pub priorities: BTreeMap<String, Priority>,
    /// How often the user has asked for each task to be tried again.
    pub retries: BTreeMap<String, u32>,
    /// By the id of the question.
    pub answers: BTreeMap<String, String>,
    /// What the user said each time that they reopened a task, by its id.
    pub feedback: BTreeMap<String, Vec<String>>,
    /// The tasks that merge the user's branch into the run's, each with the commit that it merges.
    pub merges: BTreeMap<String, String>,
    /// Parts of the names of the tests that may still fail at the end.
    pub known_failures: Vec<String>,
    /// Whether a server worked on it last, and so takes it up again after a restart.
    pub is_served: bool,
    pub flags: RememberedFlags,
    /// Where the attempts and checks went last, if not to this machine.
    pub cluster: Option<Cluster>,
}

impl Orders {
    /// Empty for a run that has only a plan.
    pub fn spec_text(&self) -> &str {
        self.spec.as_ref().map_or("", |spec| &spec.text)
    }

    pub fn needs_plan(&self) -> bool {
        self.spec.as_ref().is_some_and(|spec| self.planned_for != Some(spec.digest()))
    }

    /// Whether the specification has changed since the plan was made.
    pub fn has_stale_plan(&self) -> bool {
        self.needs_plan() && self.planned_for.is_some()
    }

    pub fn feedback_on(&self, task: &str) -> &[String] {
        self.feedback.get(task).map_or(&[], Vec::as_slice)
    }

    pub fn set_plan(&mut self, plan: Plan) {
        self.planned_for = self.spec.as_ref().map(Spec::digest);
        self.plan = plan;
    }

    pub fn priority_of(&self, task: &Task) -> Priority {
        self.priorities.get(&task.id).copied().unwrap_or(task.priority)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Hold {
    Paused,
    Cancelled,
}

/// What a run goes on with unless told otherwise. Flags that widen access are never among them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RememberedFlags {
    pub model: Option<String>,
    pub agent: Option<String>,
    pub base_url: Option<String>,
    /// The model was reached through a `--config` file or a URL with a secret in it, and neither is kept.
    pub is_incomplete: bool,
}
