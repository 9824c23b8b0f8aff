//! Giving back the messages of a turn in which the model gave nothing.

use std::sync::atomic::Ordering;

use lair_protocol::{Author, Ending, Event};

use super::slot::Slot;
use crate::app::App;

/// What the turn under way has come to.
#[derive(Default)]
pub(super) struct TurnYield {
    messages: u32,
    has_reply: bool,
    /// The model has failed, and is not being asked again yet.
    is_waiting_out: bool,
}

impl TurnYield {
    pub fn follow(&mut self, event: &Event, app: &App, slot: &Slot) {
        match event {
            Event::TurnStarted { resumed } => {
                *self = Self { messages: u32::from(*resumed), ..Self::default() }
            }
            Event::UserMessage(message) if message.author == Author::User => self.messages += 1,
            Event::AssistantMessage(reply) => self.has_reply |= !reply.text.trim().is_empty(),
            Event::ToolCall(_) | Event::ToolResult(_) => self.has_reply = true,
            Event::RetryCountdown { seconds } => self.is_waiting_out = *seconds > 0,
            Event::TurnFinished { reason, .. } => {
                let take = |counted: u32| Some(counted.saturating_sub(self.messages));
                let counted =
                    slot.counted.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).unwrap_or(0);
                // Someone who stops a reply may have read most of it, so that is no failure.
                let has_failed =
                    *reason == Ending::Failed || *reason == Ending::Interrupted && self.is_waiting_out;
                if has_failed && !self.has_reply {
                    (0..counted.min(self.messages))
                        .for_each(|_| drop(app.accounts.refund_message(&slot.owner)));
                }
            }
            _ => {}
        }
    }
}
