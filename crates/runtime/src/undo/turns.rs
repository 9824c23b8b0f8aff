//! Finds in a session's log the turn that an undo or redo is about.

use lair_protocol::{Author, Event, Record, transcript::in_force};
use lair_snapshots::RecordingId;

use crate::Error;

/// A turn, with every continuation of it.
pub(super) struct Turn {
    /// What the user asked for.
    pub message: String,
    first_seq: u64,
    snapshots: Vec<Option<String>>,
}

impl Turn {
    pub fn recordings(&self) -> Vec<RecordingId> {
        self.snapshots.iter().flatten().flat_map(|id| id.parse()).collect()
    }

    /// Whether a part of it ran without undo.
    pub fn is_partial(&self) -> bool {
        self.snapshots.contains(&None)
    }
}

/// The last turn that has not been undone.
pub(super) fn last(records: &[Record]) -> Option<Turn> {
    let kept =
        records.iter().zip(in_force(records)).filter_map(|(record, is_kept)| is_kept.then_some(record));
    let mut turn = Turn { message: String::new(), first_seq: 0, snapshots: Vec::new() };
    for record in kept.rev() {
        match &record.event {
            Event::UserMessage(message) if message.author == Author::User => {
                turn.message.clone_from(&message.text)
            }
            Event::Snapshot { id } => turn.snapshots.insert(0, id.clone()),
            Event::TurnStarted { resumed: false } => return Some(Turn { first_seq: record.seq?, ..turn }),
            _ => {}
        }
    }
    None
}

/// The turn to undo, and the event to go back to.
pub(super) fn to_undo(records: &[Record]) -> Result<(Turn, u64), Error> {
    let turn = last(records).ok_or_else(|| Error::nothing_to_do("this session has no turn left to undo"))?;
    let before = turn.first_seq - 1;
    Ok((turn, before))
}

/// The turn to redo, and the event to go forward to.
pub(super) fn to_redo(records: &[Record]) -> Result<(Turn, u64), Error> {
    let mut undos = Vec::new();
    for (index, record) in records.iter().enumerate() {
        match record.event {
            Event::Rewound { redo: false, .. } => undos.push(index),
            Event::Rewound { redo: true, .. } => _ = undos.pop(),
            Event::TurnStarted { .. } | Event::UserMessage(_) => undos.clear(),
            _ => {}
        }
    }
    let found = undos.pop().map(|index| &records[..index]);
    let found = found.and_then(|before_undo| Some((last(before_undo)?, before_undo.last()?.seq?)));
    found.ok_or_else(|| {
        Error::nothing_to_do("there is nothing to redo: no turn was undone since the last message")
    })
}
