//! Changes files on disk, without losing anything.
//!
//! All that is about to be replaced is stored first, and each path is then changed in one step. So a restore that
//! stops half way has lost nothing, and running it again does the rest.

mod in_use;
mod plan;

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use plan::Move;
pub(super) use plan::Plan;

use super::{
    Error,
    disk::{self, Place},
    history::Gaps,
    model::{Author, Change, File, Item, Step},
    stamp,
    vault::Vault,
};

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
    /// Otherwise a command made the change, or someone else did while a command ran.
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
    /// Left alone: a running program has it open for writing.
    InUse,
    /// Left alone: what is there now is too large to save first, or cannot be read.
    Unsaved,
    /// Left alone, as the user asked.
    Kept,
    /// Left alone: the stored copy is damaged.
    Damaged,
    /// Left alone for this cause, and worth another try.
    Failed(String),
}

/// Returns what happened to each path.
pub(super) fn carry_out(
    vault: &Vault,
    author: Author,
    plan: Plan,
) -> Result<BTreeMap<PathBuf, Outcome>, Error> {
    let Plan { moves, outcomes } = plan;
    if moves.is_empty() {
        return Ok(outcomes);
    }
    let change = |(path, it): (&PathBuf, &Move)| Change {
        path: path.into(),
        from: it.present.clone(),
        to: it.wanted.clone(),
        by_file_tool: true,
    };
    let began = super::now();
    vault.put_step(&Step::new(author, began, moves.iter().map(change).collect::<Vec<_>>()))?;
    // What is about to be overwritten will exist nowhere else.
    vault.sync()?;

    let mut restore = Restore { vault, outcomes, folder_modes: BTreeMap::new() };
    let folders = moves
        .iter()
        .flat_map(|(path, it)| path.parent().into_iter().chain(it.present.is_folder().then_some(&**path)));
    folders.collect::<BTreeSet<_>>().into_iter().for_each(|folder| restore.open_up(folder));
    for (path, it) in moves.iter().rev().filter(|(_, it)| must_go(&it.present, &it.wanted)) {
        restore.clear(path, it);
    }
    moves.iter().for_each(|(path, it)| restore.put(path, it));
    restore.set_folder_modes();
    let sql = "UPDATE steps SET ended = ?3 WHERE author = ?1 AND began = ?2";
    vault.execute(sql, [author.code(), began, super::now()]).map(|()| restore.outcomes)
}

/// Whether `from` has to be removed, since no rename can put `to` in its place.
fn must_go(from: &Item, to: &Item) -> bool {
    *from != Item::Absent && (*to == Item::Absent || from.is_folder() != to.is_folder())
}

struct Restore<'a> {
    vault: &'a Vault,
    outcomes: BTreeMap<PathBuf, Outcome>,
    /// Set last, as a folder's mode may forbid filling it.
    folder_modes: BTreeMap<PathBuf, u32>,
}

impl Restore<'_> {
    fn clear(&mut self, path: &Path, it: &Move) {
        let outcome = match self.is_as_planned(path, it) {
            true => change(path, Outcome::Removed, |place| place.remove(&it.present)),
            false => Outcome::Conflict,
        };
        self.outcomes.insert(path.to_owned(), outcome);
    }

    fn put(&mut self, path: &Path, it: &Move) {
        let is_cleared = match self.outcomes.get(path) {
            Some(Outcome::Removed) if it.wanted != Item::Absent => true,
            Some(_) => return,
            None => false,
        };
        let (vault, done) = (self.vault, if it.is_merge { Outcome::Merged } else { Outcome::Restored });
        let outcome = match (&it.present, &it.wanted) {
            _ if !is_cleared && !self.is_as_planned(path, it) => Outcome::Conflict,
            (Item::File(File { is_shared: true, .. }), Item::File(file)) if file.is_shared => {
                change(path, done, |place| place.write_in_place(vault, file))
            }
            (_, Item::File(file)) => change(path, done, |place| place.put_file(vault, file)),
            (_, Item::Link { target }) => change(path, done, |place| place.put_link(target)),
            (present, Item::Folder { mode }) => {
                self.folder_modes.insert(path.to_owned(), *mode);
                if present.is_folder() { done } else { change(path, done, |place| place.make_folder()) }
            }
            _ => return,
        };
        self.outcomes.insert(path.to_owned(), outcome);
    }

    /// Someone may have saved the file since it was stored.
    fn is_as_planned(&self, path: &Path, it: &Move) -> bool {
        // Changing a file through another of its hard links also changes its stamp.
        let is_same = |now: Item| now == it.present || now == it.wanted;
        it.present.is_folder()
            || disk::stat(path).map(|stat| stamp::of(&stat)) == it.stamp
            || disk::inspect(self.vault, path, u64::MAX).is_ok_and(is_same)
    }

    /// Makes a read-only folder writable for the time being. If that fails, so will what needs it, and say why.
    fn open_up(&mut self, path: &Path) {
        if let Ok(Item::Folder { mode }) = disk::inspect(self.vault, path, 0)
            && mode & 0o700 != 0o700
        {
            let _ = disk::at(path, |place| place.set_mode(mode | 0o700));
            self.folder_modes.insert(path.to_owned(), mode);
        }
    }

    fn set_folder_modes(&mut self) {
        for (path, mode) in std::mem::take(&mut self.folder_modes).into_iter().rev() {
            if matches!(disk::inspect(self.vault, &path, 0), Ok(Item::Folder { .. }))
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
