//! A session as people see it. One [`Fold`] turns events into typed items, and every front end draws those.
//!
//! A view that follows a session as it works draws each [`Update`]. A [`Transcript`] collects them into a list.

mod fold;
mod item;
mod markdown;

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

pub use self::{
    fold::{Fold, Step, Update, Waiting},
    item::{Call, CallStatus, Check, Exchange, Item, Subagent},
    markdown::{Passage, fenced, literal, quoted},
};
use crate::{Event, Record, Usage};

/// The conversation as it stands, without what was undone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct Transcript {
    pub items: Vec<Item>,
    /// For the index of each item that began a turn, the number of that turn.
    pub openers: BTreeMap<usize, usize>,
    /// The check that is running.
    pub check: Option<Check>,
    /// Why the reply under way had to start again.
    pub retry: Option<String>,
    pub waiting: Option<Waiting>,
    /// What the whole session has used, undone turns included.
    pub usage: Usage,
    /// How many turns a redo can bring back.
    pub undone: usize,
}

impl Transcript {
    /// Folds a whole log, and leaves `fold` ready for the events that follow it. `live` has events that are in no
    /// log, each with the `seq` of the stored event before it.
    pub fn replay(fold: &mut Fold, records: &[Record], live: &[(u64, Event)]) -> Self {
        let mut transcript = Self::default();
        let live_after =
            |seq| live.iter().filter(move |(after, _)| Some(*after) == seq).map(|(_, event)| event);
        live_after(Some(0)).for_each(|event| transcript.add(fold, event));
        for (record, is_in_force) in records.iter().zip(in_force(records)) {
            transcript.tally(&record.event);
            if is_in_force {
                transcript.add(fold, &record.event);
            }
            if is_in_force || matches!(record.event, Event::Rewound { .. }) {
                live_after(record.seq).for_each(|event| transcript.add(fold, event));
            }
        }
        fold.open_calls().for_each(|call| transcript.put(call.clone()));
        Self { check: fold.check().cloned(), waiting: fold.waiting().cloned(), ..transcript }
    }

    /// Counts what an undo does not take back.
    fn tally(&mut self, event: &Event) {
        self.usage += event.usage().unwrap_or_default();
        match event {
            Event::Rewound { redo: false, .. } => self.undone += 1,
            Event::Rewound { redo: true, .. } => self.undone = self.undone.saturating_sub(1),
            Event::TurnStarted { .. } | Event::UserMessage(_) => self.undone = 0,
            _ => {}
        }
    }

    fn add(&mut self, fold: &mut Fold, event: &Event) {
        for update in fold.apply(event) {
            match update {
                Update::Added { item } => self.items.push(item),
                Update::TurnOpened { turn } => _ = self.openers.insert(self.items.len() - 1, turn),
                Update::ReplyDiscarded { reason } => self.retry = Some(reason),
                Update::Call { step: Step::Queued, call } => self.items.push(Item::Call(call)),
                Update::Call { call, .. } => self.put(*call),
                _ => {}
            }
        }
    }

    fn put(&mut self, call: Call) {
        let known = self.items.iter_mut().rev().find_map(|item| match item {
            Item::Call(known) if known.id() == call.id() => Some(known),
            _ => None,
        });
        if let Some(known) = known {
            **known = call;
        }
    }
}

/// For each stored event, whether it is part of the conversation now: undo takes events out, and redo puts them back.
pub fn in_force(records: &[Record]) -> Vec<bool> {
    let mut kept = vec![false; records.len()];
    let mut end = records.len();
    while let Some(last) = end.checked_sub(1) {
        end = match records[last].event {
            Event::Rewound { to_seq, .. } => {
                records[..last].partition_point(|record| record.seq <= Some(to_seq))
            }
            _ => {
                kept[last] = true;
                last
            }
        };
    }
    kept
}

/// The events that undo has not taken back.
pub fn events_in_force(records: &[Record]) -> impl DoubleEndedIterator<Item = &Event> {
    records.iter().zip(in_force(records)).filter_map(|(record, is_kept)| is_kept.then_some(&record.event))
}

#[cfg(test)]
mod tests;
