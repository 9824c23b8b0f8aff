//! `setPreferences`, for clients that have no page of settings.

use std::sync::Arc;

use async_trait::async_trait;
use lair_protocol::{Arguments, Tool, ToolContext, ToolError, ToolOutput, ToolSpec};
use serde_json::{Map, Value, json};

use super::{answer, declared};
use crate::{Error, Preferences, Student};

pub(super) struct SetPreferences(pub Arc<Student>);

#[async_trait]
impl Tool for SetPreferences {
    fn spec(&self) -> ToolSpec {
        ToolSpec {
            name: self.name(),
            description:
                "Remember the student's time zone or reply language, for all their chats. \"\" clears one."
                    .to_owned(),
            parameters: json!({
                "type": "object",
                "properties": {
                    "timeZone": {"type": "string", "description": "An IANA name, such as Africa/Nairobi"},
                    "language": {"type": "string"},
                },
            }),
        }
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
        answer(declared(arguments, &self.spec()).and_then(|values| self.set(&values)))
    }
}

impl SetPreferences {
    fn set(&self, values: &Map<String, Value>) -> Result<Value, Error> {
        let given = |name| values.get(name).and_then(Value::as_str).map(str::to_owned);
        let Preferences { language, time_zone } = self.0.preferences()?;
        let wanted = Preferences {
            language: given("language").or(language),
            time_zone: given("time_zone").or(time_zone),
        };
        self.0.set_preferences(&wanted)?;
        Ok(json!({"now": self.0.circumstances()?}))
    }
}
