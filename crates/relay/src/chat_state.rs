//! What has passed between lair and the chat, as a fold over the session's log.

use std::sync::Arc;

use lair_protocol::{Context, Event, Message, Record, RelayMessage, Reply};
use serde::{Deserialize, Serialize};

use crate::RELAY;

/// Marks a reply as the chat's, in its `replay`. The loop drops that when the prompt, the tools or the earlier
/// history change, which is just when the chat must be told everything anew.
#[derive(Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub digest: String,
    /// The summary, if the reply says that the task is done.
    pub done: Option<String>,
}

impl Receipt {
    pub fn of(reply: &Reply) -> Option<Self> {
        Self::deserialize(reply.replay.as_ref().filter(|_| reply.model == RELAY)?).ok()
    }
}

#[derive(Default)]
pub(crate) struct ChatState {
    /// The newest message, also if its turn was undone.
    pub last: Option<RelayMessage>,
    pub status: MessageStatus,
    /// The digest of the chat's last reply.
    pub digest: Option<String>,
    /// Whether the chat cannot be relied on to know the history: some was undone, or it may be a new chat.
    pub needs_recap: bool,
    /// Whether the chat may remember work that was undone.
    pub was_undone: bool,
    /// The files that the user named since the chat last replied.
    pub files: Vec<String>,
}

/// How things stand with the newest message.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum MessageStatus {
    #[default]
    Answered,
    Waiting,
    /// It got no reply, and the history has changed since.
    Overtaken,
}

impl ChatState {
    pub fn of(records: Vec<Record>) -> Self {
        let mut chat_state = Self::default();
        let mut prompt = None;
        for Record { event, .. } in records {
            match event {
                Event::RelayMessage(message) => chat_state.sent(message),
                Event::AssistantMessage(reply) => chat_state.replied(&reply),
                Event::UserMessage(_) | Event::Compacted { .. } => chat_state.overtake(),
                Event::ContextSet(context) => {
                    let Context { system, tools, .. } = Arc::unwrap_or_clone(context);
                    // A reply is still good if only a tool's description has changed, as with another time limit.
                    let new = Some((system, Vec::from_iter(tools.into_iter().map(|tool| tool.name))));
                    if std::mem::replace(&mut prompt, new) != prompt {
                        chat_state.overtake();
                    }
                }
                Event::Rewound { .. } => {
                    chat_state.overtake();
                    (chat_state.needs_recap, chat_state.was_undone, chat_state.digest) =
                        (true, chat_state.last.is_some(), None);
                }
                _ => {}
            }
        }
        chat_state
    }

    pub fn sent(&mut self, message: RelayMessage) {
        self.status = MessageStatus::Waiting;
        self.needs_recap |= message.stands_alone;
        self.add_files(&message.files);
        self.last = Some(message);
    }

    pub fn add_files(&mut self, files: &[String]) {
        for file in files {
            if !self.files.contains(file) {
                self.files.push(file.clone());
            }
        }
    }

    /// The number of the newest message, or 0.
    pub fn number(&self) -> u32 {
        self.last.as_ref().map_or(0, |message| message.number)
    }

    fn replied(&mut self, reply: &Reply) {
        self.status = MessageStatus::Answered;
        if let Some(receipt) = Receipt::of(reply) {
            (self.needs_recap, self.was_undone, self.digest) = (false, false, Some(receipt.digest));
            self.files.clear();
        }
    }

    fn overtake(&mut self) {
        if self.status == MessageStatus::Waiting {
            self.status = MessageStatus::Overtaken;
        }
    }
}

/// Where the chat's last reply stands in the history, unless another model has spoken since.
pub(crate) fn last_chat_reply(messages: &[Message]) -> Option<usize> {
    let replies = messages.iter().enumerate().rev().filter_map(|(index, message)| match message {
        Message::Assistant(reply) => Some((index, reply)),
        _ => None,
    });
    let mut ours = replies.take_while(|(_, reply)| reply.model == RELAY);
    ours.find(|(_, reply)| Receipt::of(reply).is_some()).map(|(index, _)| index)
}

/// The chat's summary, if it said DONE, all of its calls succeeded, and nobody has spoken since.
pub(crate) fn finished(messages: &[Message]) -> Option<String> {
    let is_success = |message: &&Message| matches!(message, Message::Tool(result) if !result.is_error);
    match messages.iter().rfind(|message| !is_success(message))? {
        Message::Assistant(reply) => Receipt::of(reply)?.done,
        _ => None,
    }
}
