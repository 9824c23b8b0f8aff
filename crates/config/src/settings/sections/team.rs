//! `[team]`: a team's workers, models and checks.

use std::collections::BTreeMap;

use crate::settings::declare::table;

table! {
    pub struct TeamSettings {
        /// How many tasks run at once. The flag is `--workers`.
        #[setting(Whole(1, Self::MAX_WORKERS as u64), Free)]
        pub workers: u32 = 4,
        /// How often a task is tried before it fails. The flag is `--attempts`.
        #[setting(Whole(1, Self::MAX_ATTEMPTS as u64), Free)]
        pub attempts: u32 = 3,
        /// The time limit of one attempt. The flag is `--timeout`.
        #[setting(SECONDS, Free)]
        pub attempt_seconds: u64 = 60 * 60,
        /// The time limit of one setup or verify command.
        #[setting(SECONDS, Free)]
        pub check_seconds: u64 = 30 * 60,
        /// A command that runs with network in a new `--worktree`, and before each attempt and check of a team. The flag is `--setup`.
        #[setting(Command, Trusted)]
        pub setup: Option<String>,
        /// Ignored files and folders that each worktree gets. The flag is `--copy`.
        #[setting(List(&Text), Trusted, adds_up)]
        pub copy: Vec<String>,
        #[setting(table)]
        pub models: RoleModels,
        /// The model of the Kobolds that have this agent.
        #[setting(Text, Free, by_name)]
        pub agent_models: BTreeMap<String, String>,
    }
}

impl TeamSettings {
    pub const MAX_WORKERS: u32 = 64;
    pub const MAX_ATTEMPTS: u32 = 10;
}

table! {
    /// A role without a model of its own has the usual one.
    pub struct RoleModels {
        /// The model of Dragon, who writes the specification with you.
        #[setting(Text, Free)]
        pub dragon: Option<String>,
        /// The model of Wyrm, who surveys the project.
        #[setting(Text, Free)]
        pub wyrm: Option<String>,
        /// The model of Wyvern, who writes the tasks.
        #[setting(Text, Free)]
        pub wyvern: Option<String>,
        /// The model of the Planner, who writes a task's steps.
        #[setting(Text, Free)]
        pub planner: Option<String>,
        /// The model of the Kobolds, who do the tasks.
        #[setting(Text, Free)]
        pub kobold: Option<String>,
        /// The model of the reviewer, who judges each task by its acceptance criteria, and the whole by its specification.
        #[setting(Text, Free)]
        pub reviewer: Option<String>,
        /// The model for each attempt at a task after the first.
        #[setting(Text, Free)]
        pub retry: Option<String>,
    }
}

impl RoleModels {
    pub fn all(&self) -> impl Iterator<Item = &String> {
        let Self { dragon, wyrm, wyvern, planner, kobold, reviewer, retry } = self;
        [dragon, wyrm, wyvern, planner, kobold, reviewer, retry].into_iter().flatten()
    }
}
