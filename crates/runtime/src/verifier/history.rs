//! What a proof needs from a session's log: where the change began, and the reasons that were given for it.

use std::path::Path;

use lair_agent::Finish;
use lair_proof::Baseline;
use lair_protocol::{ChangedTest, Event, Record, transcript::events_in_force};
use lair_snapshots::Snapshots;

use crate::undo::turns::{self, Turn};

/// The turn under way, and those before it that did not end on an accepted proof. Were these left out, a test that
/// one of them bent would become the baseline when the user says "go on".
pub(super) struct History {
    /// Newest first.
    turns: Vec<Turn>,
    /// Those of the turn under way, oldest first. An earlier reason may have been for another change of its file.
    pub reasons: Vec<ChangedTest>,
}

impl History {
    pub fn of(records: &[Record]) -> Self {
        let mut newest_first = turns::all(records).into_iter().rev();
        let turns = newest_first.next().into_iter().chain(newest_first.take_while(|turn| !turn.is_accepted));
        let mut reasons = Vec::new();
        for event in events_in_force(records).rev() {
            match event {
                Event::ToolCall(call) => {
                    reasons.extend(Finish::of(&call.as_run()).iter().flat_map(Finish::reasons))
                }
                Event::TurnStarted { resumed: false } => break,
                _ => {}
            }
        }
        reasons.reverse();
        Self { turns: turns.collect(), reasons }
    }

    /// It blocks.
    pub fn baseline(&self, snapshots: &Snapshots, top: &Path) -> Result<Baseline, String> {
        let Some((current, earlier)) = self.turns.split_first().filter(|(current, _)| !current.is_partial())
        else {
            return Err("the turn ran without undo, so the old files are not known".to_owned());
        };
        let originals = snapshots.originals(&current.recordings(), |path| path.starts_with(top));
        let mut baseline: Baseline = originals.map_err(|error| error.to_string())?.into_iter().collect();
        for turn in earlier {
            let mut changes = Vec::new();
            // A turn whose snapshot has had its time is the baseline by now.
            let _ = snapshots
                .diff(&turn.recordings(), |path, from, to| changes.push((path.to_owned(), [from, to])));
            for (path, versions) in changes.into_iter().rev() {
                baseline.go_back(&path, versions, turn.has_lost_tests);
            }
        }
        Ok(baseline)
    }
}
