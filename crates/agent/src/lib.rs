//! lair's agent loop: ask a model, run its calls, repeat until the work is verified or a limit is reached.
//!
//! The loop keeps no state of its own that matters. It asks the [`Conversation`], a fold over the log, what
//! comes next, so a turn that is resumed after a crash takes the same path as one that never stopped.
//! Storage, processes and the user are behind the traits in `ports`.

mod calls;
mod changes;
mod checks;
mod clearing;
mod compaction;
mod contents;
mod conversation;
mod finish;
mod hooks;
mod masking;
mod nested;
mod non_answer;
mod policy;
mod ports;
mod repeats;
mod requests;
mod runner;
mod size;
mod subagent;
mod toolbox;
mod turn;

pub use changes::saving_around;
pub use clearing::READ_RESULT;
pub use contents::Contents;
pub use conversation::Conversation;
pub use finish::{Finish, FinishTool};
pub use hooks::{Hook, Hooks, WhenUnchanged};
pub use policy::{Policy, RuleError, Rules, ToolLimits, covers, unreadable_under};
pub use ports::{
    Change, Checkpoints, Environment, Instructions, Job, JobOutcome, Log, LogError, Secrets, Subagents, User,
    Verified, Verifier, Workspace,
};
pub use runner::ToolRunner;
pub use toolbox::Toolbox;
pub use turn::{Agent, Limits, Opening, SpentByOthers};
