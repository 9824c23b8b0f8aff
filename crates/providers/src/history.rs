//! The history in a shape that every dialect can render without further checks.

use std::borrow::Cow;

use lair_protocol::{Arguments, Image, Message, Reply, ToolResult};
use serde_json::Value;

use crate::Dialect;

/// Stands in for a message without content, which most servers refuse.
const EMPTY: &str = "(empty)";
const IMAGE_LEFT_OUT: &str = "[An image is left out here: the model takes none, or not so many.]";
const MAX_ID_LENGTH: usize = 40;
const MAX_NAME_LENGTH: usize = 64;

pub(crate) enum Turn<'a> {
    User(Content<'a>),
    Assistant(Step<'a>),
}

/// Text, images or both; never neither.
pub(crate) struct Content<'a> {
    pub text: Cow<'a, str>,
    pub images: &'a [Image],
}

/// A reply, with the result of each of its calls.
pub(crate) struct Step<'a> {
    /// Empty only if there are calls.
    pub text: &'a str,
    /// Empty if another model wrote it.
    pub reasoning: &'a str,
    /// What this dialect kept of the reply, if this model may have it back.
    pub replay: Option<&'a Value>,
    pub calls: Vec<Call<'a>>,
}

pub(crate) struct Call<'a> {
    pub id: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub arguments: &'a Arguments,
    pub result: Content<'a>,
    pub is_error: bool,
}

impl<'a> Turn<'a> {
    pub fn step(&self) -> Option<&Step<'a>> {
        if let Self::Assistant(step) = self { Some(step) } else { None }
    }
}

impl Content<'_> {
    pub fn any_text(&self) -> Option<&str> {
        Some(self.text.as_ref()).filter(|text| !text.is_empty())
    }
}

impl<'a> Step<'a> {
    /// The entries of a replay that is a list, the nth call among them paired with the nth of `calls`: that
    /// one has the id under which the result was recorded, and arguments that are valid.
    pub fn replayed(
        &self,
        is_call: fn(&Value) -> bool,
    ) -> Option<impl Iterator<Item = (&'a Value, Option<&Call<'a>>)>> {
        let entries = self.replay?.as_array()?;
        let matches = entries.iter().filter(|entry| is_call(entry)).count() == self.calls.len();
        let mut calls = self.calls.iter();
        matches.then(|| {
            entries.iter().map(move |entry| (entry, if is_call(entry) { calls.next() } else { None }))
        })
    }

    /// The images of each result that has any, with a caption for dialects where only a user's message can hold them.
    pub fn pictures(&self) -> impl Iterator<Item = (String, &'a [Image])> {
        let calls = self.calls.iter().filter(|call| !call.result.images.is_empty());
        calls.map(|call| (format!("The image from the {} call {}:", call.name, call.id), call.result.images))
    }
}

impl Call<'_> {
    pub fn arguments_json(&self) -> String {
        serde_json::to_string(self.arguments).unwrap_or_else(|_| "{}".to_owned())
    }
}

/// The model that is about to read the history.
pub(crate) struct Reader<'a> {
    pub model: &'a str,
    pub dialect: Dialect,
    /// The index of the first message whose `replay` may be used.
    pub replay_from: usize,
    /// The index of the first message whose images may be sent.
    pub images_from: usize,
    pub takes_repeated_roles: bool,
    /// Mistral's models take only ids of nine letters and digits.
    pub needs_short_ids: bool,
}

impl Reader<'_> {
    pub fn turns<'a>(&self, messages: &'a [Message]) -> Vec<Turn<'a>> {
        let mut turns = Vec::with_capacity(messages.len());
        for (index, message) in messages.iter().enumerate() {
            match message {
                Message::User(user) => {
                    let answered = |turn: &Turn<'_>| turn.step().is_some_and(|step| step.calls.is_empty());
                    if !self.takes_repeated_roles && !turns.last().is_none_or(answered) {
                        turns.push(Turn::Assistant(Step {
                            text: EMPTY,
                            reasoning: "",
                            replay: None,
                            calls: Vec::new(),
                        }));
                    }
                    turns.push(Turn::User(content(&user.text, &user.images, index >= self.images_from)));
                }
                Message::Assistant(reply) => {
                    let later = messages.get(index + 1..).unwrap_or_default();
                    turns.push(Turn::Assistant(self.step(reply, later, index)));
                }
                Message::Tool(_) => {}
            }
        }
        turns
    }

    fn step<'a>(&self, reply: &'a Reply, later: &'a [Message], index: usize) -> Step<'a> {
        let own = reply.model == self.model;
        let (is_blank, has_calls) = (reply.text.trim().is_empty(), !reply.calls.is_empty());
        let calls = reply.calls.iter().map(|call| {
            let (offset, result) = result_of(&call.call_id, later).unzip();
            let with_images = index + 1 + offset.unwrap_or(0) >= self.images_from;
            Call {
                id: match (self.needs_short_ids, own) {
                    (true, _) => short(&call.call_id),
                    // A server gets its own ids back as they were, since some models read meaning into them.
                    (_, true) => Cow::from(&call.call_id),
                    (_, false) => portable(&call.call_id, MAX_ID_LENGTH),
                },
                name: portable(&call.name, MAX_NAME_LENGTH),
                arguments: &call.arguments,
                result: result.map_or(content("", &[], true), |result| {
                    content(&result.content, &result.images, with_images)
                }),
                is_error: result.is_none_or(|result| result.is_error),
            }
        });
        let replay =
            reply.replay.as_ref().filter(|_| own && index >= self.replay_from && (has_calls || !is_blank));
        Step {
            text: match (is_blank, has_calls) {
                (false, _) => &reply.text,
                (true, true) => "",
                (true, false) => EMPTY,
            },
            reasoning: if own { &reply.reasoning } else { "" },
            replay: replay.and_then(|replay| replay.get(self.dialect.name())),
            calls: calls.collect(),
        }
    }
}

fn content<'a>(text: &'a str, images: &'a [Image], with_images: bool) -> Content<'a> {
    if !images.is_empty() && !with_images {
        return Content { text: format!("{text}\n{IMAGE_LEFT_OUT}").into(), images: &[] };
    }
    let filler = if images.is_empty() { EMPTY } else { "" };
    Content { text: if text.trim().is_empty() { filler } else { text }.into(), images }
}

/// A call's result, and its position in `later`.
fn result_of<'a>(call_id: &str, later: &'a [Message]) -> Option<(usize, &'a ToolResult)> {
    let before_next_reply = later.iter().take_while(|message| !matches!(message, Message::Assistant(_)));
    before_next_reply.enumerate().find_map(|(position, message)| match message {
        Message::Tool(result) if result.call_id == call_id => Some((position, result)),
        _ => None,
    })
}

/// An id or a name in the characters and length that every provider accepts. The same text always gives the
/// same result, so caches hold, and a hash keeps different texts apart.
fn portable(text: &str, max_length: usize) -> Cow<'_, str> {
    let allowed = |c: &char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    if (1..=max_length).contains(&text.len()) && text.chars().all(|c| allowed(&c)) {
        return text.into();
    }
    let stem: String = text.chars().filter(allowed).take(max_length - 17).collect();
    format!("{stem}_{:016x}", hash(text)).into()
}

fn short(id: &str) -> Cow<'_, str> {
    let fits = id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if fits { id.into() } else { format!("{:09x}", hash(id) & 0xf_ffff_ffff).into() }
}

/// FNV-1a: unlike the standard library's hash, it is the same in every release.
fn hash(text: &str) -> u64 {
    text.bytes()
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
