//! The conversation as a model sees it, in no vendor's shape.

use std::{borrow::Cow, ops::AddAssign};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::Arguments;

/// One entry of the history. Each call of an `Assistant` message is followed by exactly one `Tool` message.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    User(UserMessage),
    Assistant(Reply),
    Tool(ToolResult),
}

/// Anything that the model reads in the user's role.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct UserMessage {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// `shell` is a `!command` of the user's, and `lair` is such as a failed check.
    #[serde(default)]
    pub author: Author,
    /// The circumstances in which it was written, such as the date. The model reads this after `text`; people do not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl UserMessage {
    /// The user's own words.
    pub fn new(text: impl Into<String>) -> Self {
        Self::by(Author::User, text)
    }

    pub fn by(author: Author, text: impl Into<String>) -> Self {
        Self { text: text.into(), author, ..Self::default() }
    }
}

/// Who wrote a [`UserMessage`]. Only the user's own words survive compaction verbatim.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Author {
    #[default]
    User,
    /// A failed check, a warning about a loop, a summary.
    Lair,
    /// The output of a command that the user ran in the chat.
    Shell,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Image {
    /// `image/png`, `image/jpeg`, `image/gif` or `image/webp`.
    pub media_type: String,
    /// The file's bytes in standard base64.
    pub data: String,
}

/// One whole reply of a model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Reply {
    /// All text, joined as sent, without reasoning.
    pub text: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reasoning: String,
    /// In the log, each call is an event of its own.
    #[serde(skip)]
    pub calls: Vec<ToolCall>,
    /// The `provider/model` that wrote the reply.
    #[serde(default)]
    pub model: String,
    /// What the dialect must send back unaltered, such as signed reasoning. It goes only to `model`,
    /// and is dropped when the history before it changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<Value>,
    #[serde(default)]
    pub stop: Stop,
    #[serde(default)]
    pub usage: Usage,
}

/// Why a reply ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// The model said all that it meant to, with or without calls.
    #[default]
    Finished,
    /// The output limit cut it off. None of its calls is run.
    OutputLimit,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ToolCall {
    /// A provider passes on what the model sent. The loop replaces an empty or repeated id before it is recorded.
    pub call_id: String,
    pub name: String,
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub arguments: Arguments,
    /// Why the model's arguments could not be read. `arguments` is then empty, so that the history stays valid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub malformed: Option<String>,
    /// The call in its tool's own names and types, if the model wrote others. This is what is judged and run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runs_as: Option<Box<RunsAs>>,
    /// What an id among the arguments stood for when the call was made, in words for people.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct RunsAs {
    pub name: String,
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub arguments: Arguments,
}

impl ToolCall {
    /// The call with [`runs_as`](Self::runs_as) in place of what the model wrote.
    pub fn as_run(&self) -> Cow<'_, Self> {
        let Some(RunsAs { name, arguments }) = self.runs_as.as_deref().cloned() else {
            return Cow::Borrowed(self);
        };
        let (call_id, malformed) = (self.call_id.clone(), self.malformed.clone());
        Cow::Owned(Self { call_id, name, arguments, malformed, runs_as: None, about: None })
    }

    /// Reads arguments as a model wrote them. Empty text means none; anything else must be a JSON object.
    pub fn from_text(call_id: String, name: String, arguments: &str) -> Self {
        if arguments.trim().is_empty() {
            return Self { call_id, name, ..Self::default() };
        }
        match serde_json::from_str(arguments) {
            Ok(value) => Self::from_value(call_id, name, value),
            Err(error) => {
                let malformed = Some(format!("they are not valid JSON ({error})"));
                Self { call_id, name, malformed, ..Self::default() }
            }
        }
    }

    /// Like [`from_text`](Self::from_text), for dialects that deliver arguments already parsed.
    pub fn from_value(call_id: String, name: String, arguments: Value) -> Self {
        match arguments {
            _ if depth(&arguments) > MAX_DEPTH => {
                let malformed = Some(format!("they are nested more than {MAX_DEPTH} levels deep"));
                Self { call_id, name, malformed, ..Self::default() }
            }
            Value::Object(arguments) => Self { call_id, name, arguments, ..Self::default() },
            Value::Null => Self { call_id, name, ..Self::default() },
            // Some servers encode the object twice.
            Value::String(text) => Self::from_text(call_id, name, &text),
            _ => {
                let malformed = Some("they are not a JSON object".to_owned());
                Self { call_id, name, malformed, ..Self::default() }
            }
        }
    }

    /// The argument `key`, if it is a string.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.arguments.get(key)?.as_str()
    }
}

/// Well below the JSON parser's limit, so that arguments can still be read back from inside an event.
const MAX_DEPTH: usize = 64;

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ToolResult {
    pub call_id: String,
    /// The tool's name, which some dialects want back.
    #[serde(default)]
    pub name: String,
    pub is_error: bool,
    pub content: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// A unified diff of what the call changed. It is for people; the model does not get it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

/// Tokens and money, for one reply or summed over many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Usage {
    /// All input, including what was read from or written to a cache.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub cache_write_tokens: u64,
    /// All output, including reasoning.
    pub output_tokens: u64,
    /// Absent when the model's price is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        // The counts come from a server, so they may be anything.
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(other.cache_write_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        if let Some(cost) = other.cost_usd {
            *self.cost_usd.get_or_insert(0.0) += cost;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(arguments: &str) -> ToolCall {
        ToolCall::from_text("id".into(), "tool".into(), arguments)
    }

    #[test]
    fn empty_arguments_are_none_and_not_an_error() {
        for text in ["", " \n", "{}", "null", r#""""#] {
            assert_eq!((read(text).arguments.len(), read(text).malformed), (0, None), "{text:?}");
        }
    }

    #[test]
    fn broken_arguments_are_marked_and_not_taken_for_none() {
        for text in [r#"{"a": "#, "[1]", "7", "{}{}", r#""prose""#] {
            assert!(read(text).malformed.is_some(), "{text:?}");
        }
    }

    #[test]
    fn arguments_too_deep_to_store_are_marked() {
        let deep = format!(r#"{{"a": {}{}}}"#, "[".repeat(126), "]".repeat(126));
        assert!(read(&deep).malformed.unwrap().contains("nested"));
    }

    #[test]
    fn an_object_encoded_twice_is_read() {
        assert_eq!(read(r#""{\"a\": \"b\"}""#).text("a"), Some("b"));
    }
}
