//! Going back to just before an earlier message. Turns are counted from 1.

use std::collections::HashSet;

use lair_agent::Log;
use lair_protocol::{Event, SessionId};
use lair_snapshots::Direction;

use super::{Rewind, blocking, step, turns};
use crate::{Error, Runtime, Session};

impl Runtime {
    /// The user's message that began each turn, oldest first. Those that were undone do not count.
    pub fn turns(&self, id: SessionId) -> Result<Vec<String>, Error> {
        Ok(turns::all(&self.log(id)?).into_iter().map(|turn| turn.message).collect())
    }
}

impl Session {
    /// Like [`doubtful_files`](Self::doubtful_files), for this turn and all later ones.
    pub async fn doubtful_files_from(&self, turn: usize) -> Result<Vec<String>, Error> {
        self.doubtful_in(move |records| turns::from(records, turn)).await
    }

    /// Undoes this turn and all later ones, the last first, so that redo can bring each back. It leaves the files in
    /// `keep` as they are.
    pub async fn rewind_with_files(&self, turn: usize, keep: Vec<String>) -> Result<Rewind, Error> {
        let (claim, services, keep) = (self.claim()?, self.services.clone(), HashSet::from_iter(keep));
        blocking(move || {
            let (_claim, records) = (claim, services.journal.records()?);
            let mut whole = Rewind::without_files(turns::from(&records, turn)?);
            for _ in turn..=turns::all(&records).len() {
                let Rewind { changes, warnings, .. } = step(&services, Direction::Undo, &keep)?;
                for (all, more) in [(&mut whole.changes, changes), (&mut whole.warnings, warnings)] {
                    all.retain(|line| !more.contains(line));
                    all.extend(more);
                }
            }
            Ok(whole)
        })
        .await?
    }

    /// Takes this turn and all later ones out of the conversation. No file changes.
    pub fn rewind_conversation(&self, turn: usize) -> Result<Rewind, Error> {
        let (_claim, journal) = (self.claim()?, &self.services.journal);
        let turn = turns::from(&journal.records()?, turn)?;
        journal.commit(vec![Event::Rewound { to_seq: turn.first_seq - 1, redo: false }])?;
        Ok(Rewind::without_files(turn))
    }
}
