//! What a client posts. It sends its whole history, but only the last message counts: the rest is in the log.

use std::{fmt, sync::Arc};

use axum::extract::{FromRequest, Request};
use lair_protocol::{Answer, Choice, Image, Remember, UserMessage};
use lair_server::{
    app::App,
    error::{ApiError, Result},
    extract::{Body, parse, parse_flat},
    picture,
};
use serde::{
    Deserialize, Deserializer,
    de::{SeqAccess, Visitor},
};
use serde_json::{Value, value::RawValue};

use super::{
    labels::{Label, Role},
    translator::Asked,
};

const MAX_ID_BYTES: usize = 256;
const MAX_METADATA_BYTES: usize = 16 << 10;
/// The outputs with which Classmate's clients answer an approval.
const YES: &str = "Yes, confirmed.";
const NO: &str = "No, denied.";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Submission {
    /// The chat's id.
    pub id: Option<String>,
    /// It is kept as text, like the other nested fields, so that a long history costs no more than its size.
    #[serde(default, deserialize_with = "only_the_last")]
    messages: Option<Box<RawValue>>,
    /// Some clients send only the last message, in place of `messages`.
    message: Option<Box<RawValue>>,
    trigger: Option<Trigger>,
    message_id: Option<String>,
    /// This metadata applies to a message that has none of its own.
    metadata: Option<Box<RawValue>>,
    pub agent: Option<String>,
    pub model: Option<String>,
    pub workspace: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Trigger {
    SubmitMessage,
    RegenerateMessage,
}

#[derive(Deserialize)]
struct Posted {
    id: Option<String>,
    role: Role,
    metadata: Option<Value>,
    #[serde(default)]
    parts: Vec<Part>,
}

/// The fields of every type of part.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Part {
    #[serde(rename = "type")]
    pub kind: String,
    pub text: Option<String>,
    pub url: Option<String>,
    pub tool_call_id: Option<String>,
    pub tool_name: Option<String>,
    pub input: Option<Value>,
    pub output: Option<Value>,
    pub error_text: Option<String>,
    pub approval: Option<Approval>,
}

#[derive(Deserialize)]
pub(crate) struct Approval {
    pub id: Option<String>,
    pub approved: Option<bool>,
    pub reason: Option<String>,
}

pub(crate) enum Input {
    Message(Box<NewMessage>),
    /// The parts of the assistant's last message, one of which should now hold an answer.
    Answered(Vec<Part>),
}

pub(crate) struct NewMessage {
    pub message: UserMessage,
    pub label: Label,
    pub choice: Choice,
    /// For a regeneration or an edit: the ids by which the exchange that it replaces may be known.
    pub replaces: Vec<String>,
}

impl Part {
    pub fn approving(approved: bool) -> Self {
        Self {
            approval: Some(Approval { id: None, approved: Some(approved), reason: None }),
            ..Self::default()
        }
    }
}

fn only_the_last<'de, D: Deserializer<'de>>(list: D) -> Result<Option<Box<RawValue>>, D::Error> {
    struct Last;

    impl<'de> Visitor<'de> for Last {
        type Value = Option<&'de RawValue>;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("a list of messages")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| items.next_element().transpose()).try_fold(None, |_, item| item.map(Some))
        }
    }

    Ok(list.deserialize_seq(Last)?.map(ToOwned::to_owned))
}

impl FromRequest<Arc<App>> for Submission {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &Arc<App>) -> Result<Self> {
        parse_flat(&<Body>::from_request(request, app).await?.0)
    }
}

impl Submission {
    pub fn has_trigger(&self) -> bool {
        self.trigger.is_some()
    }

    pub fn read(self) -> Result<Input> {
        let last = self.message.or(self.messages).ok_or_else(|| ApiError::invalid("`messages` is empty"))?;
        let last: Posted = parse(last.get().as_bytes())?;
        let message = match last.role {
            Role::User => user_message(last.parts)?,
            Role::Assistant => return Ok(Input::Answered(last.parts)),
            _ => return Err(ApiError::invalid("the last message must be the user's, or hold an answer")),
        };
        let metadata =
            last.metadata.or(self.metadata.map(|text| parse(text.get().as_bytes())).transpose()?);
        if metadata.as_ref().is_some_and(|metadata| metadata.to_string().len() > MAX_METADATA_BYTES) {
            return Err(ApiError::invalid(format!(
                "a message's `metadata` has up to {MAX_METADATA_BYTES} bytes"
            )));
        }
        last.id.as_deref().map(checked_id).transpose()?;
        let is_edit = last.id.is_some() && last.id == self.message_id;
        let replaces = match is_edit || self.trigger == Some(Trigger::RegenerateMessage) {
            true => self.message_id.into_iter().chain(last.id.clone()).collect(),
            false => Vec::new(),
        };
        let label = Label { id: last.id, metadata, ..Label::default() };
        let choice = Choice { agent: self.agent, model: self.model };
        Ok(Input::Message(Box::new(NewMessage { message, label, choice, replaces })))
    }
}

pub(crate) fn checked_id(id: &str) -> Result<&str> {
    match id.len() {
        1..=MAX_ID_BYTES => Ok(id),
        _ => Err(ApiError::invalid(format!("an id has 1 to {MAX_ID_BYTES} bytes"))),
    }
}

fn user_message(parts: Vec<Part>) -> Result<UserMessage> {
    let of_kind = |kind: &'static str| parts.iter().filter(move |part| part.kind == kind);
    let text = of_kind("text").filter_map(|part| part.text.as_deref()).collect::<Vec<_>>().join("\n\n");
    let images: Vec<_> = of_kind("file").map(attachment).collect::<Result<_>>()?;
    if text.trim().is_empty() && images.is_empty() {
        return Err(ApiError::invalid("the last message has no text and no picture in its `parts`"));
    }
    Ok(UserMessage { images, ..UserMessage::new(text) })
}

fn attachment(part: &Part) -> Result<Image> {
    let inline = part.url.as_deref().and_then(|url| url.strip_prefix("data:")?.split_once(";base64,"));
    let remote =
        || ApiError::invalid("this server fetches no file. Send the picture as a base64 `data:` URL");
    picture(inline.ok_or_else(remote)?.1)
}

impl Asked {
    /// Finds the answer among a client's parts. It is refused if the client's copy of the call differs from the
    /// server's.
    pub fn answer_in(&self, parts: &[Part]) -> Result<Answer> {
        let part = parts.iter().rfind(|part| part.tool_call_id.as_ref() == Some(&self.part.id));
        let part = part.ok_or_else(not_waiting)?;
        let names = part.kind.strip_prefix("tool-").into_iter().chain(part.tool_name.as_deref());
        let approval_id = part.approval.as_ref().and_then(|approval| approval.id.as_ref());
        if names.into_iter().any(|name| !name.is_empty() && name != self.part.name)
            || part.input.as_ref().is_some_and(|input| !is_same(input, &self.part.input))
            || approval_id.is_some_and(|id| *id != self.request_id)
        {
            let cause = "this is not the call that waits: its name, input or approval id differs. Load the chat again";
            return Err(ApiError::conflict("CALL_ALTERED", cause));
        }
        self.read(part).ok_or_else(|| match self.is_approval {
            true => {
                ApiError::invalid(format!("answer with `approved`, or with the output {YES:?} or {NO:?}"))
            }
            false => ApiError::invalid("answer the question with an output"),
        })
    }

    fn read(&self, part: &Part) -> Option<Answer> {
        let approve = Answer::Approve { remember: Remember::Once };
        match (&part.approval, &part.output) {
            (Some(Approval { approved: Some(true), .. }), _) if self.is_approval => Some(approve),
            (Some(Approval { approved: Some(false), reason, .. }), _) => {
                Some(Answer::Deny { reason: reason.clone() })
            }
            _ if part.error_text.is_some() => Some(Answer::Deny { reason: part.error_text.clone() }),
            // Some clients encode the words as JSON once more.
            (_, Some(output)) if self.is_approval => match output.as_str()?.trim_matches('"') {
                YES => Some(approve),
                NO => Some(Answer::Deny { reason: None }),
                _ => None,
            },
            (_, Some(Value::String(text))) => Some(Answer::Text { text: text.clone() }),
            (_, output) => output.as_ref().map(|other| Answer::Text { text: other.to_string() }),
        }
    }
}

pub(super) fn not_waiting() -> ApiError {
    ApiError::conflict("NOT_WAITING", "nothing is waiting for this answer. It may have been given already")
}

/// Compares two values as JavaScript would, where `1` and `1.0` are the same number.
fn is_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) => one.as_f64() == other.as_f64(),
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| is_same(one, other))
        }
        (Value::Object(one), Value::Object(other)) => {
            one.len() == other.len()
                && one.iter().all(|(key, one)| other.get(key).is_some_and(|other| is_same(one, other)))
        }
        _ => one == other,
    }
}
