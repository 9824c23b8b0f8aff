//! Finds in a session's log the turns that a diff, an undo, a fork or a proof is about.

use lair_protocol::{Author, Event, Record, transcript::in_force};
use lair_snapshots::RecordingId;

use crate::Error;

/// Which of a session's turns. Those that were undone do not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Span {
    LastTurn,
    /// Counted from 1.
    Turn(usize),
    Session,
}

/// A turn, with every continuation of it.
#[derive(Default)]
pub(crate) struct Turn {
    /// What the user asked for.
    pub message: String,
    pub first_seq: u64,
    /// Whether its last proof was accepted.
    pub is_accepted: bool,
    /// By that proof, its source keeps tests from running, and so is no baseline.
    pub has_lost_tests: bool,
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

/// The turns that have not been undone, oldest first.
pub(crate) fn all(records: &[Record]) -> Vec<Turn> {
    let mut turns: Vec<Turn> = Vec::new();
    for (record, _) in records.iter().zip(in_force(records)).filter(|(_, is_kept)| *is_kept) {
        match (&record.event, turns.last_mut()) {
            (Event::TurnStarted { resumed: false }, _) => {
                turns.push(Turn { first_seq: record.seq.unwrap_or_default(), ..Turn::default() });
            }
            (Event::UserMessage(message), Some(turn))
                if message.author == Author::User && turn.message.is_empty() =>
            {
                turn.message.clone_from(&message.text);
            }
            (Event::Snapshot { id }, Some(turn)) => turn.snapshots.push(id.clone()),
            (Event::Proof(proof), Some(turn)) => {
                (turn.is_accepted, turn.has_lost_tests) = (proof.is_accepted(), !proof.lost.is_empty());
            }
            _ => {}
        }
    }
    turns
}

/// The turns of a span, as one.
pub(super) fn joined(records: &[Record], span: Span) -> Result<Turn, Error> {
    let mut turns = all(records);
    Ok(match span {
        Span::LastTurn => turns.pop().unwrap_or_default(),
        Span::Turn(number) => turns.swap_remove(position(&turns, number)?),
        Span::Session => {
            Turn { snapshots: turns.into_iter().flat_map(|turn| turn.snapshots).collect(), ..Turn::default() }
        }
    })
}

/// The turns that follow the first `count`, as one, if there are any.
pub(super) fn after(records: &[Record], count: usize) -> Result<Option<Turn>, Error> {
    let turns = all(records);
    if count > 0 {
        position(&turns, count)?;
    }
    Ok(turns.into_iter().skip(count).reduce(|mut first, later| {
        first.snapshots.extend(later.snapshots);
        first
    }))
}

/// This turn and all later ones, as one.
pub(super) fn from(records: &[Record], number: usize) -> Result<Turn, Error> {
    Ok(after(records, position(&all(records), number)?)?.unwrap_or_default())
}

fn position(turns: &[Turn], number: usize) -> Result<usize, Error> {
    number.checked_sub(1).filter(|&index| index < turns.len()).ok_or_else(|| {
        Error::Usage(format!("there is no turn {number}: the session has {}, counted from 1", turns.len()))
    })
}

/// The turn to undo, and the event to go back to.
pub(super) fn to_undo(records: &[Record]) -> Result<(Turn, u64), Error> {
    let turn =
        all(records).pop().ok_or_else(|| Error::nothing_to_do("this session has no turn left to undo"))?;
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
    let found = found.and_then(|before_undo| Some((all(before_undo).pop()?, before_undo.last()?.seq?)));
    found.ok_or_else(|| {
        Error::nothing_to_do("there is nothing to redo: no turn was undone since the last message")
    })
}
