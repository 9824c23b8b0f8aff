//! Decides what each path is to hold, given what it holds now. Nothing on disk changes here.

use std::{
    collections::{BTreeMap, HashMap},
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use similar::TextMerge;

use super::{Outcome, in_use, must_go};
use crate::{
    Error, disk,
    history::History,
    model::{File, Item, Stamp},
    stamp,
    vault::Vault,
};

const MAX_MERGE_BYTES: u64 = 2 << 20;

/// What SQLite adds to a database's name for the files that are part of it.
const COMPANIONS: [&str; 3] = ["-journal", "-shm", "-wal"];

/// The paths to change, and those to leave alone.
#[derive(Default)]
pub(crate) struct Plan {
    pub moves: BTreeMap<PathBuf, Move>,
    pub outcomes: BTreeMap<PathBuf, Outcome>,
}

pub(crate) struct Move {
    /// It is stored.
    pub present: Item,
    pub stamp: Option<Stamp>,
    pub wanted: Item,
    pub is_merge: bool,
}

impl Plan {
    pub fn new(vault: &Vault, history: &History, max_bytes: u64) -> Result<Self, Error> {
        let mut plan = Self::default();
        for (path, steps) in &history.paths {
            plan.add(vault, path, max_bytes, |found| follow(vault, &steps.steps, found))?;
        }
        for path in in_use::open_for_writing(plan.moves.keys()) {
            plan.leave(path, Outcome::InUse);
        }
        Ok(plan)
    }

    /// Stores what is at `path`, and lets `decide` say what is wanted there. It returns false for a conflict.
    pub fn add(
        &mut self,
        vault: &Vault,
        path: &Path,
        max_bytes: u64,
        decide: impl FnOnce(&mut Move) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let stamp = disk::stat(path).map(|stat| stamp::of(&stat));
        let present = disk::inspect(vault, path, max_bytes)?;
        let mut found = Move { wanted: present.clone(), present, stamp, is_merge: false };
        // Nothing is removed for the sake of a copy that turns out to be damaged.
        let is_sound =
            |found: &Move| found.wanted.chunks().iter().try_for_each(|id| vault.chunk(id).map(drop));
        let outcome = match decide(&mut found) {
            _ if found.present.gap().is_some() => Outcome::Unsaved,
            Ok(true) if found.present == found.wanted => return Ok(()),
            Ok(false) => Outcome::Conflict,
            decided => match decided.and_then(|_| is_sound(&found)) {
                Err(Error::Damaged) => Outcome::Damaged,
                sound => return sound.map(|()| _ = self.moves.insert(path.to_owned(), found)),
            },
        };
        self.outcomes.insert(path.to_owned(), outcome);
        Ok(())
    }

    pub fn leave(&mut self, path: PathBuf, outcome: Outcome) {
        self.moves.remove(&path);
        self.outcomes.insert(path, outcome);
    }

    /// An SQLite database and its journal are one thing. Restoring only a part would corrupt it.
    pub fn keep_databases_whole<'a>(&mut self, gaps: impl Iterator<Item = &'a PathBuf>) {
        let left = gaps.filter(|path| !self.moves.contains_key(*path)).map(|path| (path, Outcome::Conflict));
        let mut outcomes: HashMap<_, _> =
            left.map(|(path, why)| (database_of(path).to_owned(), why)).collect();
        outcomes.extend(self.outcomes.iter().map(|(path, why)| (database_of(path).to_owned(), why.clone())));
        let outcome_of = |path: &PathBuf| Some((path.clone(), outcomes.get(database_of(path))?.clone()));
        for (path, outcome) in self.moves.keys().filter_map(outcome_of).collect::<Vec<_>>() {
            self.leave(path, outcome);
        }
    }
}

pub(super) fn database_of(path: &Path) -> &Path {
    let strip = |suffix: &str| path.as_os_str().as_bytes().strip_suffix(suffix.as_bytes());
    COMPANIONS.into_iter().find_map(strip).map_or(path, |rest| OsStr::from_bytes(rest).as_ref())
}

/// Applies each step to what is wanted so far. Returns false for a conflict.
fn follow(vault: &Vault, steps: &[(Item, Item)], found: &mut Move) -> Result<bool, Error> {
    for (from, to) in steps {
        found.wanted = match (from, &found.wanted, to) {
            (_, now, _) if now == from || now == to => to.clone(),
            (Item::Large { stamp }, _, _) if Some(*stamp) == found.stamp => to.clone(),
            (_, Item::Absent, _) if must_go(from, to) => to.clone(),
            (Item::Folder { .. }, Item::Folder { .. }, _) => to.clone(),
            (_, now @ Item::Folder { .. }, Item::Folder { .. }) => now.clone(),
            (Item::File(from), Item::File(now), Item::File(to)) => {
                let Some(merged) = merge(vault, from, now, to)? else { return Ok(false) };
                found.is_merge = true;
                Item::File(merged)
            }
            _ => return Ok(false),
        };
    }
    Ok(true)
}

fn merge(vault: &Vault, base: &File, ours: &File, theirs: &File) -> Result<Option<File>, Error> {
    let mode = if ours.mode == base.mode { theirs.mode } else { ours.mode };
    let chunks = if ours.chunks == base.chunks || ours.chunks == theirs.chunks {
        theirs.chunks.clone()
    } else if theirs.chunks == base.chunks {
        ours.chunks.clone()
    } else if vault.size(base)?.max(vault.size(ours)?).max(vault.size(theirs)?) > MAX_MERGE_BYTES {
        return Ok(None);
    } else {
        let texts = [vault.content(base)?, vault.content(ours)?, vault.content(theirs)?];
        let Some(merged) = merge_lines(&texts) else { return Ok(None) };
        vault.put_bytes(&merged)?
    };
    Ok(Some(File { mode, chunks, is_shared: theirs.is_shared }))
}

fn merge_lines(texts @ [base, ours, theirs]: &[Vec<u8>; 3]) -> Option<Vec<u8>> {
    if texts.iter().any(|text| text.contains(&0)) {
        return None;
    }
    let merge = TextMerge::from_lines(base.as_slice(), ours.as_slice(), theirs.as_slice());
    let mut merged = Vec::new();
    (!merge.is_conflicted() && merge.to_writer(&mut merged).is_ok()).then_some(merged)
}
