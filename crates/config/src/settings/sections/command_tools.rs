//! `[command_tools]`: how command tools run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::TargetScope;
use crate::settings::declare::table;

table! {
    pub struct CommandToolSettings {
        /// With `retry`, the model may correct a failed call and try again. With `propose`, it may only propose the
        /// fix.
        #[setting(Choice(&["propose", "retry"]), Stricter)]
        pub on_failure: OnFailure = OnFailure::Retry,
        /// How often in a row the model may try again, under `retry`.
        #[setting(Whole(0, 100), Trusted)]
        pub max_retries: u32 = 3,
        /// The scope of one of a server's users, by the name that owns their sessions.
        #[setting(List(&Target), Never, by_name)]
        pub scopes: BTreeMap<String, TargetScope>,
    }
}

impl CommandToolSettings {
    /// How often the model may run a tool again after it has failed, before the user has had a say.
    pub fn retries(&self) -> u32 {
        match self.on_failure {
            OnFailure::Retry => self.max_retries,
            OnFailure::Propose => 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnFailure {
    Propose,
    Retry,
}
