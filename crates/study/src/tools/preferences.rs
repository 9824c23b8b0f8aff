//! `setPreferences`, for clients that have no page of settings.

use std::sync::Arc;

use async_trait::async_trait;
use lair_protocol::{Arguments, Tool, ToolContext, ToolError, ToolOutput, ToolSpec, args};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer;
use crate::{Error, Preferences, Student};

pub(super) struct SetPreferences(pub Arc<Student>);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Args {
    /// An IANA name, such as Africa/Nairobi
    time_zone: Option<String>,
    language: Option<String>,
}

#[async_trait]
impl Tool for SetPreferences {
    fn spec(&self) -> ToolSpec {
        let description =
            "Remember the student's time zone or reply language, for all their chats. \"\" clears one.";
        args::spec::<Args>(&self.name(), description)
    }

    fn name(&self) -> String {
        "setPreferences".to_owned()
    }

    fn is_for_specialists(&self) -> bool {
        true
    }

    fn may_change_files(&self) -> bool {
        false
    }

    async fn run(&self, arguments: &Arguments, _: &dyn ToolContext) -> Result<ToolOutput, ToolError> {
        answer(self.set(args::parse(arguments)?))
    }
}

impl SetPreferences {
    fn set(&self, given: Args) -> Result<Value, Error> {
        let Preferences { language, time_zone } = self.0.preferences()?;
        let wanted =
            Preferences { language: given.language.or(language), time_zone: given.time_zone.or(time_zone) };
        self.0.set_preferences(&wanted)?;
        Ok(json!({"now": self.0.circumstances()?}))
    }
}
