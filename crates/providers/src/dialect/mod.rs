//! The five wire formats. Each renders a [`Request`] and decodes a stream of events into a [`Draft`].

mod anthropic;
mod chat;
mod decode;
mod gemini;
mod ollama;
mod responses;
#[cfg(test)]
mod tests;

use std::{fmt, str::FromStr};

use lair_protocol::{Image, ProviderErrorKind, SessionId};
use serde::{Serialize, Serializer};
use serde_json::Value;

use self::decode::{Decoder, Draft};
pub(crate) use self::decode::{Decoding, Phase};
use crate::{
    ConfigError, Effort,
    catalog::Thinking,
    config::by_name,
    failure::{Extra, Failure},
    history::Turn,
    schema::Support,
    table::Quirks,
};

/// The wire format that a server speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// OpenAI's Chat Completions, and the many servers that copy it.
    Chat,
    /// OpenAI's Responses.
    Responses,
    Anthropic,
    Gemini,
    Ollama,
}

impl Dialect {
    pub const ALL: [Self; 5] = [Self::Chat, Self::Responses, Self::Anthropic, Self::Gemini, Self::Ollama];

    /// The name in settings. Stored replies also keep their replay under it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chat => "chat",
            Self::Responses => "responses",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
            Self::Ollama => "ollama",
        }
    }

    pub(crate) fn render(self, request: &Request<'_>) -> Result<Vec<u8>, Failure> {
        let body = match self {
            Self::Chat => chat::render(request),
            Self::Responses => responses::render(request),
            Self::Anthropic => anthropic::render(request),
            Self::Gemini => gemini::render(request),
            Self::Ollama => {
                ollama::check_fits(request)?;
                ollama::render(request)
            }
        };
        body.map_err(|error| Failure::new(ProviderErrorKind::Rejected, error.to_string()))
    }

    fn decoder(self) -> Box<dyn Decoder> {
        match self {
            Self::Chat => Box::<chat::Stream>::default(),
            Self::Responses => Box::<responses::Stream>::default(),
            Self::Anthropic => Box::<anthropic::Stream>::default(),
            Self::Gemini => Box::<gemini::Stream>::default(),
            Self::Ollama => Box::new(ollama::Stream),
        }
    }

    pub(crate) fn schema_support(self) -> Support {
        if matches!(self, Self::Gemini | Self::Ollama) { Support::Basic } else { Support::Full }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for Dialect {
    type Err = ConfigError;

    fn from_str(text: &str) -> Result<Self, ConfigError> {
        by_name("dialect", text, &Self::ALL, Self::name)
    }
}

/// All that goes into one request's body. It borrows the history, which is rendered anew for every step.
pub(crate) struct Request<'a> {
    pub model: &'a str,
    pub session: SessionId,
    pub system: &'a str,
    pub tools: Vec<Tool<'a>>,
    pub may_call_tools: bool,
    /// The results that the server is to clear, if it can.
    pub cleared: Option<&'a lair_protocol::Cleared>,
    pub turns: Vec<Turn<'a>>,
    pub temperature: Option<f64>,
    pub max_output_tokens: Option<u64>,
    /// The most that the model can write at once, if that is known.
    pub output_limit: Option<u64>,
    pub effort: Option<Effort>,
    pub context_window: Option<u64>,
    /// Absent for a model that has no relative in the table.
    pub thinking: Option<Thinking>,
    pub api_version: Option<&'a str>,
    pub quirks: Quirks,
    /// What the server has objected to.
    pub without: &'a [Extra],
}

impl Request<'_> {
    fn allows(&self, extra: Extra) -> bool {
        !self.without.contains(&extra)
    }

    /// Whether the request must say that its tools are not to be called.
    fn forbids_calls(&self) -> bool {
        !self.may_call_tools && !self.tools.is_empty()
    }

    /// Whether to ask for the reasoning, which a model without any would refuse.
    fn shows_reasoning(&self) -> bool {
        let known_to_think = self.thinking.is_some_and(|thinking| thinking != Thinking::Never);
        self.allows(Extra::ReasoningSummary)
            && self.effort.map_or(known_to_think, |effort| effort != Effort::None)
    }
}

#[derive(Serialize)]
pub(crate) struct Tool<'a> {
    pub name: &'a str,
    pub description: &'a str,
    pub parameters: Value,
    #[serde(skip)]
    pub grammar: Option<&'a str>,
}

/// The body that Chat Completions and Ollama share. Their messages differ.
#[derive(Serialize)]
struct ChatBody<'a, Message> {
    model: &'a str,
    messages: Vec<Message>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<FunctionTool<'a>>,
    #[serde(flatten)]
    options: Value,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct FunctionTool<'a> {
    function: &'a Tool<'a>,
}

/// What a message holds in both of OpenAI's dialects.
#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a, Part> {
    Text(&'a str),
    Parts(Vec<Part>),
}

/// Adds an option to a request, if it has a value.
fn set(options: &mut Value, name: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        options[name] = value.into();
    }
}

/// Writes an image as a `data:` URL without copying it first.
struct DataUrl<'a>(&'a Image);

impl Serialize for DataUrl<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("data:{};base64,{}", self.0.media_type, self.0.data))
    }
}

/// Reads servers' JSON leniently: a field that is missing, null or of another type is empty.
pub(crate) trait Lenient {
    fn text(&self) -> &str;
    fn count(&self) -> u64;
    fn list(&self) -> &[Value];
}

impl Lenient for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn count(&self) -> u64 {
        self.as_u64().unwrap_or_default()
    }

    fn list(&self) -> &[Value] {
        self.as_array().map(Vec::as_slice).unwrap_or_default()
    }
}
