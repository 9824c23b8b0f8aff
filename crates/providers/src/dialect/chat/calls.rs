//! Putting tool calls together from fragments.
//!
//! OpenAI gives each fragment its call's index, and the first one the id and the name. Other servers leave
//! out the index, the id or both, give every call the index 0, or give every fragment a new id.

use lair_protocol::ToolCall;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::dialect::{Draft, Lenient};

#[derive(Default)]
pub(super) struct Calls {
    open: Vec<Part>,
    /// The call that the last fragment went to.
    current: usize,
}

/// A fragment, or all of a call's fragments so far.
#[derive(Default)]
struct Part {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    extra_content: Value,
}

impl Calls {
    pub fn add(&mut self, fragment: &Value, draft: &mut Draft<'_>) {
        let part = Part::read(fragment);
        let position = self.candidate(&part);
        match position.and_then(|at| self.open.get_mut(at)).filter(|call| !call.is_followed_by(&part)) {
            Some(call) => {
                draft.keep(part.id.len() + part.name.len() + part.arguments.len());
                call.merge(part);
                self.current = position.unwrap_or_default();
            }
            None => {
                draft.keep_part(fragment);
                self.current = self.open.len();
                self.open.push(part);
            }
        }
    }

    /// Each call, with its `extra_content`.
    pub fn finish(&mut self) -> (Vec<ToolCall>, Vec<Value>) {
        // Some servers pad a reply with a call that has nothing in it.
        let calls = self.open.drain(..).filter(|call| !call.name.is_empty() || !call.arguments.is_empty());
        calls
            .map(|call| (ToolCall::from_text(call.id, call.name, &call.arguments), call.extra_content))
            .unzip()
    }

    /// The call with the fragment's id, else the one with its index, else the one under way.
    fn candidate(&self, part: &Part) -> Option<usize> {
        let may_be = |call: &Part| part.index.is_none() || call.index.is_none() || call.index == part.index;
        let by_id =
            self.open.iter().rposition(|call| !part.id.is_empty() && call.id == part.id && may_be(call));
        let by_index = || self.open.iter().rposition(|call| part.index.is_some() && call.index == part.index);
        by_id
            .or_else(by_index)
            .or_else(|| self.open.get(self.current).is_some_and(may_be).then_some(self.current))
    }
}

impl Part {
    fn read(fragment: &Value) -> Self {
        Self {
            index: fragment["index"].as_u64(),
            id: fragment["id"].text().to_owned(),
            name: fragment["function"]["name"].text().to_owned(),
            arguments: match &fragment["function"]["arguments"] {
                Value::Null => String::new(),
                Value::String(text) => text.clone(),
                parsed => parsed.to_string(),
            },
            extra_content: fragment["extra_content"].clone(),
        }
    }

    /// Whether `next` starts another call, though it has no index that says so.
    fn is_followed_by(&self, next: &Self) -> bool {
        let named_again = !self.name.is_empty() && !next.name.is_empty();
        let renamed = named_again && self.name != next.name;
        if !self.id.is_empty() && !next.id.is_empty() && self.id != next.id {
            return next.index.is_none()
                || renamed
                || (named_again && self.arguments.is_empty())
                || self.is_whole();
        }
        if next.index.is_none() && next.id.is_empty() {
            return renamed || (named_again && self.is_whole());
        }
        let starts_over = named_again && next.arguments.starts_with('{') && self.arguments != "{}";
        (renamed || starts_over) && self.is_whole()
    }

    fn is_whole(&self) -> bool {
        self.arguments.trim_end().ends_with('}')
            && serde_json::from_str::<IgnoredAny>(&self.arguments).is_ok()
    }

    fn merge(&mut self, next: Self) {
        self.index = self.index.or(next.index);
        if self.id.is_empty() {
            self.id = next.id;
        }
        // A name may come late, in pieces, or again with every fragment.
        if next.name.starts_with(&self.name) {
            self.name = next.name;
        } else {
            self.name.push_str(&next.name);
        }
        // A `{}` that only held the place gives way to the real arguments.
        if self.arguments == "{}" && next.arguments.starts_with('{') {
            self.arguments.clear();
        }
        self.arguments.push_str(&next.arguments);
        if !next.extra_content.is_null() {
            self.extra_content = next.extra_content;
        }
    }
}
