//! lair's team: from a specification to a verified branch, with many agents in parallel.
//!
//! [`Team::open`] stores a run, and [`Team::start`] hands it to Drake, the scheduler. Drake has Wyrm survey the
//! repository and Wyvern write a [`Plan`], and then gives each ready task to a Kobold through an [`Executor`]. Tasks
//! that were done wait in the merge queue, which moves the run's branch only to a commit whose proof holds and whose
//! reviewer agrees. Any process can read a run's [`Status`], wait for its [`Changes`], and steer it with a [`Control`].
//!
//! [`BestOf`] needs no run: it makes several attempts at one message, and keeps the best. Nor do the [`worktrees`]
//! that a user works in.

mod analysis;
mod best_of;
mod briefs;
mod choice;
mod dragon;
mod drake;
mod error;
mod executor;
mod git;
mod local;
mod plan;
mod report;
mod review;
mod state;
mod status;
mod store;
mod team;
mod text;
mod tools;
pub mod turn;
pub mod worktrees;

pub use best_of::{BestOf, Contest, News};
pub use choice::Standing;
pub use dragon::{Build, DRAGON, Feature, NOT_FOR_ACCOUNTS, Project, ProjectId, Teams, describe};
pub use error::Error;
pub use executor::{
    Activity, Answer, Assignment, Attempt, Attempted, Check, Claims, Executor, Findings, Outcome,
    Preparation, Reporter, Role, SessionEntry, Setback, StepProgress, StepState, Verdict,
};
pub use git::Git;
pub use local::{LocalExecutor, NO_BYTECODE, check_can_write, setup_command};
pub use plan::{Plan, Priority, Spec, Step, Task};
pub use review::Review;
pub use state::{
    Checks, FailedAttempt, FinalReview, Flag, FlagKind, Question, RunId, RunState, Survey, TaskState,
};
pub use status::{Status, Summary, Tally, TaskStatus, Update};
pub use store::Changes;
pub use team::{
    ChangedFile, Cluster, Commission, Connector, Control, Handover, Launch, MergeOptions, MergeOutcome,
    Merged, Notes, Outlook, Running, Team, Venue,
};
pub use text::word;
