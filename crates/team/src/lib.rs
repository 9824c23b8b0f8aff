//! lair's team: from a specification to a verified branch, with many agents in parallel.
//!
//! [`Team::open`] stores a run, and [`Team::start`] hands it to Drake, the scheduler. Drake has Wyrm survey the
//! repository and Wyvern write a [`Plan`], and then gives each ready task to a Planner and a Kobold through an
//! [`Executor`]. Finished tasks wait in the merge queue, which moves the run's branch only to a commit that passed.
//! Any process can read a run's [`Status`], wait for its [`Changes`], and steer it with a [`Control`].

mod analysis;
mod briefs;
mod dragon;
mod drake;
mod error;
mod executor;
mod flags;
mod git;
mod local;
mod plan;
mod state;
mod status;
mod store;
mod team;
mod text;
mod tools;

pub use dragon::{Build, DRAGON, Feature, NOT_FOR_ACCOUNTS, Project, ProjectId, Teams, describe};
pub use error::Error;
pub use executor::{
    Activity, Assignment, Attempt, Attempted, Check, Executor, Outcome, Preparation, Reporter, Role,
    SessionEntry, StepProgress, StepState, Verdict,
};
pub use flags::{Flag, FlagKind};
pub use git::Git;
pub use local::{LocalExecutor, check_can_write};
pub use plan::{Plan, Priority, Spec, Step, Task};
pub use state::{Checks, RunId, RunState, Survey, TaskState};
pub use status::{Status, Summary, Tally, TaskStatus, Update};
pub use store::Changes;
pub use team::{
    Cluster, Commission, Connector, Control, Handover, Launch, Merged, Notes, Running, Team, Venue,
};
