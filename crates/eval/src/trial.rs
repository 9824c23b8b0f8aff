//! The result of one try of one task.

use lair_protocol::{SessionId, Usage};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trial {
    pub task: String,
    pub variant: String,
    /// Counts a variant's tries of the task, from 1.
    pub number: u32,
    pub outcome: Outcome,
    /// Why it is not solved.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub cause: String,
    pub session: Option<SessionId>,
    /// Whether the turn ended as done.
    pub claimed_success: bool,
    pub usage: Usage,
    /// The model's replies.
    pub steps: u32,
    pub failed_edits: u32,
    /// The agent's time, without the setup and the judge.
    pub seconds: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Solved,
    Unsolved,
    /// The task has no verify command, so there is only a patch.
    Unjudged,
    /// The task cannot be read, checked out or set up.
    Broken,
    /// An outage, the budget or an interrupt came in between. The same command tries it again.
    #[default]
    Unfinished,
}

impl Outcome {
    /// Whether it says anything about the variant.
    pub fn counts(self) -> bool {
        matches!(self, Self::Solved | Self::Unsolved)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Solved => "solved",
            Self::Unsolved => "unsolved",
            Self::Unjudged => "unjudged",
            Self::Broken => "broken",
            Self::Unfinished => "unfinished",
        }
    }
}

impl Trial {
    pub(crate) const OVER_BUDGET: &str = "the budget is spent";

    pub fn is_over_budget(&self) -> bool {
        self.outcome == Outcome::Unfinished && self.cause == Self::OVER_BUDGET
    }
}
