//! Events that have come and are not shown yet. A model can be faster than the screen, and keys must not wait for it.

use std::collections::VecDeque;

use lair_protocol::{Event, Record};

/// At most this much text is laid out and coloured before the keyboard is checked again.
pub const SLICE_BYTES: usize = 1_000;

#[derive(Default)]
pub struct Backlog {
    records: VecDeque<Record>,
    /// Whether text of the reply under way has come.
    has_text: bool,
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub fn push(&mut self, record: Record) {
        match &record.event {
            Event::TextDelta { text } => return self.push_text(text),
            // A reader that fell behind gets the reply only as a whole.
            Event::AssistantMessage(reply) if !self.has_text && reply.text.len() > SLICE_BYTES => {
                self.push_text(&reply.text);
                self.has_text = false;
            }
            Event::AssistantMessage(_) | Event::ReplyDiscarded { .. } | Event::TurnFinished { .. } => {
                self.has_text = false;
            }
            _ => {}
        }
        self.records.push_back(record);
    }

    fn push_text(&mut self, mut text: &str) {
        self.has_text = true;
        while !text.is_empty() {
            let slice;
            (slice, text) = text.split_at(text.floor_char_boundary(SLICE_BYTES));
            self.records.push_back(Record { event: Event::TextDelta { text: slice.to_owned() }, seq: None });
        }
    }

    /// The oldest events, until they hold `bytes` of a reply's text.
    pub fn take(&mut self, bytes: usize) -> Vec<Record> {
        let mut taken = 0;
        let is_due = |record: &&Record| {
            let has_room = taken < bytes;
            if let Event::TextDelta { text } = &record.event {
                taken += text.len();
            }
            has_room
        };
        let count = self.records.iter().take_while(is_due).count();
        self.records.drain(..count).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_comes_out_in_slices_and_in_order() {
        let (mut backlog, flood) = (Backlog::default(), "日本語\n".repeat(1_000));
        backlog.push(Record { event: Event::TextDelta { text: flood.clone() }, seq: None });
        let mut shown = String::new();
        while !backlog.is_empty() {
            let before = shown.len();
            for Record { event, .. } in backlog.take(SLICE_BYTES) {
                let Event::TextDelta { text } = event else { panic!("{event:?}") };
                shown += &text;
            }
            assert!(shown.len() - before < 2 * SLICE_BYTES);
        }
        assert_eq!(shown, flood);
    }

    #[test]
    fn a_whole_reply_is_sliced_unless_its_text_has_come() {
        let reply = lair_protocol::Reply { text: "x".repeat(3 * SLICE_BYTES), ..Default::default() };
        let (delta, whole) = (Event::TextDelta { text: reply.text.clone() }, Event::AssistantMessage(reply));
        let mut backlog = Backlog::default();
        for events in [vec![delta, whole.clone()], vec![whole]] {
            events.into_iter().for_each(|event| backlog.push(Record { event, seq: None }));
            assert_eq!(backlog.take(usize::MAX).len(), 4);
        }
    }
}
