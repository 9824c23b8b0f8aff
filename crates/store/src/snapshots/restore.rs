//! Plays recorded changes onto the disk, without overwriting anything that has happened since.
//!
//! Each path is judged by what it holds just before it is changed, and is changed in one step. So a restore that
//! stops half way has lost nothing, and running it again does the rest.

use std::{
    collections::BTreeMap,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use similar::TextMerge;

use super::{
    Error, RecordingId,
    disk::{self, Place},
    history::{Gaps, History, Steps},
    model::{File, Item},
    vault::Vault,
};

const MAX_MERGE_BYTES: usize = 2 << 20;

/// What a restore did, by absolute path.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Restored {
    pub paths: BTreeMap<PathBuf, RestoredPath>,
    pub gaps: Gaps,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct RestoredPath {
    pub outcome: Outcome,
    pub is_folder: bool,
    /// Otherwise a command made the change, or someone else did while the turn ran.
    pub by_file_tool: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Restored,
    Removed,
    /// It had changed since, and now has both changes.
    Merged,
    /// Left alone: it has changed since, in a way that does not merge.
    Conflict,
    /// Left alone: a folder with other things in it.
    NotEmpty,
    /// Left alone: the stored copy is damaged.
    Damaged,
    /// Left alone for this cause, and worth another try.
    Failed(String),
}

pub(super) fn restore(vault: &Vault, owner: RecordingId, history: History) -> Result<Restored, Error> {
    let mut restore = Restore { vault, outcomes: BTreeMap::new(), folder_modes: Vec::new() };
    let changes_folder = |(_, path): &(_, &Steps)| path.steps.iter().any(|(from, _)| from.is_folder());
    for (path, _) in history.paths.iter().filter(changes_folder) {
        restore.open_up(path);
    }
    for (path, steps) in history.paths.iter().rev() {
        if steps.steps.iter().any(|(from, to)| must_go(from, to)) {
            restore.visit(path, steps, Restore::clear)?;
        }
    }
    for (path, steps) in &history.paths {
        restore.visit(path, steps, Restore::put)?;
    }
    restore.set_folder_modes();

    let mut restored = Restored { gaps: history.gaps, ..Restored::default() };
    for (path, steps) in history.paths {
        let Some(outcome) = restore.outcomes.remove(&path) else { continue };
        vault.claim(owner, &path)?;
        let is_folder = steps
            .steps
            .last()
            .is_some_and(|(from, to)| if *to == Item::Absent { from } else { to }.is_folder());
        restored.paths.insert(path, RestoredPath { outcome, is_folder, by_file_tool: steps.by_file_tool });
    }
    Ok(restored)
}

/// Whether `from` has to be removed, since no rename can put `to` in its place.
fn must_go(from: &Item, to: &Item) -> bool {
    *from != Item::Absent && (*to == Item::Absent || from.is_folder() != to.is_folder())
}

struct Restore<'a> {
    vault: &'a Vault,
    outcomes: BTreeMap<PathBuf, Outcome>,
    /// Set last, as a folder's mode may forbid filling it. For one path, the later entry counts.
    folder_modes: Vec<(PathBuf, u32)>,
}

/// What to do with one path.
struct Plan {
    present: Item,
    wanted: Item,
    is_merge: bool,
}

impl Restore<'_> {
    fn visit(
        &mut self,
        path: &Path,
        steps: &Steps,
        act: fn(&mut Self, &Path, Plan) -> Result<Option<Outcome>, Error>,
    ) -> Result<(), Error> {
        if self.outcomes.get(path).is_some_and(|outcome| *outcome != Outcome::Removed) {
            return Ok(());
        }
        let acted = self.plan(path, steps).and_then(|plan| match plan {
            None => Ok(Some(Outcome::Conflict)),
            Some(plan) if plan.present == plan.wanted => Ok(None),
            Some(plan) => act(self, path, plan),
        });
        let outcome = match acted {
            Err(Error::Damaged) => Some(Outcome::Damaged),
            acted => acted?,
        };
        self.outcomes.extend(outcome.map(|outcome| (path.to_owned(), outcome)));
        Ok(())
    }

    /// `None` for a conflict.
    fn plan(&self, path: &Path, steps: &Steps) -> Result<Option<Plan>, Error> {
        let present = disk::inspect(self.vault, path)?;
        let mut plan = Plan { wanted: present.clone(), present, is_merge: false };
        for (from, to) in &steps.steps {
            plan.wanted = match (from, &plan.wanted, to) {
                (_, now, _) if now == from || now == to => to.clone(),
                (_, Item::Absent, _) if must_go(from, to) => to.clone(),
                (Item::Folder { .. }, Item::Folder { .. }, _) => to.clone(),
                (_, now @ Item::Folder { .. }, Item::Folder { .. }) => now.clone(),
                (Item::File(from), Item::File(now), Item::File(to)) => {
                    let Some(merged) = self.merge(from, now, to)? else { return Ok(None) };
                    plan.is_merge = true;
                    Item::File(merged)
                }
                _ => return Ok(None),
            };
        }
        Ok(Some(plan))
    }

    fn merge(&self, base: &File, ours: &File, theirs: &File) -> Result<Option<File>, Error> {
        let mode = if ours.mode == base.mode { theirs.mode } else { ours.mode };
        let chunks = if ours.chunks == base.chunks || ours.chunks == theirs.chunks {
            theirs.chunks.clone()
        } else if theirs.chunks == base.chunks {
            ours.chunks.clone()
        } else {
            let texts = [self.vault.content(base)?, self.vault.content(ours)?, self.vault.content(theirs)?];
            let Some(merged) = merge_lines(&texts) else { return Ok(None) };
            disk::store_bytes(self.vault, &merged)?
        };
        Ok(Some(File { mode, chunks, is_shared: theirs.is_shared }))
    }

    fn clear(&mut self, path: &Path, plan: Plan) -> Result<Option<Outcome>, Error> {
        if let Item::File(file) = &plan.wanted {
            // Nothing is removed for the sake of a copy that turns out to be damaged.
            self.vault.content(file)?;
        }
        let remove = |place: Place| place.remove(&plan.present);
        Ok(must_go(&plan.present, &plan.wanted).then(|| change(path, Outcome::Removed, remove)))
    }

    fn put(&mut self, path: &Path, plan: Plan) -> Result<Option<Outcome>, Error> {
        let done = if plan.is_merge { Outcome::Merged } else { Outcome::Restored };
        Ok(Some(match (&plan.present, &plan.wanted) {
            (present, Item::File(file)) => {
                let content = self.vault.content(file)?;
                let keeps_links =
                    file.is_shared && matches!(present, Item::File(File { is_shared: true, .. }));
                if keeps_links {
                    change(path, done, |place| place.write_in_place(&content, file.mode))
                } else {
                    change(path, done, |place| place.put_file(&content, file.mode))
                }
            }
            (_, Item::Link { target }) => change(path, done, |place| place.put_link(target)),
            (present, Item::Folder { mode }) => {
                self.folder_modes.push((path.to_owned(), *mode));
                if present.is_folder() { done } else { change(path, done, |place| place.make_folder()) }
            }
            (_, Item::Absent | Item::Uncovered(_)) => return Ok(None),
        }))
    }

    /// Makes a read-only folder writable for the time being. If that fails, so will what needs it, and say why.
    fn open_up(&mut self, path: &Path) {
        if let Ok(Item::Folder { mode }) = disk::inspect(self.vault, path)
            && mode & 0o700 != 0o700
        {
            let _ = disk::at(path, |place| place.set_mode(mode | 0o700));
            self.folder_modes.push((path.to_owned(), mode));
        }
    }

    fn set_folder_modes(&mut self) {
        let modes: BTreeMap<_, _> = self.folder_modes.drain(..).collect();
        for (path, mode) in modes.into_iter().rev() {
            if matches!(disk::inspect(self.vault, &path), Ok(Item::Folder { .. }))
                && let failed @ Outcome::Failed(_) =
                    change(&path, Outcome::Restored, |place| place.set_mode(mode))
            {
                self.outcomes.insert(path, failed);
            }
        }
    }
}

fn change(path: &Path, done: Outcome, work: impl FnOnce(Place) -> io::Result<()>) -> Outcome {
    match disk::at(path, work).and_then(Option::transpose) {
        Ok(Some(())) => done,
        // Its folder has gone since, or become a link.
        Ok(None) => Outcome::Conflict,
        Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => Outcome::NotEmpty,
        Err(error) => Outcome::Failed(error.to_string()),
    }
}

fn merge_lines(texts @ [base, ours, theirs]: &[Vec<u8>; 3]) -> Option<Vec<u8>> {
    if texts.iter().any(|text| text.len() > MAX_MERGE_BYTES || text.contains(&0)) {
        return None;
    }
    let merge = TextMerge::from_lines(base.as_slice(), ours.as_slice(), theirs.as_slice());
    let mut merged = Vec::new();
    (!merge.is_conflicted() && merge.to_writer(&mut merged).is_ok()).then_some(merged)
}
