//! Showing, undoing and redoing a turn, which is the consecutive recordings that its parts made.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{
    Error, Gap, Gaps, Outcome, RecordingId, Restored, RestoredPath, Snapshots, Version, disk,
    history::History,
    model::{Author, File, Item, Step},
    recovery,
    restore::{self, Plan},
    vault::Vault,
};

/// Which way recorded changes are played.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Undo,
    Redo,
}

impl Snapshots {
    /// Shows each changed file or link, as it was and as it became. A recording may still be open.
    /// What commands did to files that git ignores is mostly build output, and comes back as [`Gap::Ignored`].
    pub fn diff(
        &self,
        ids: &[RecordingId],
        visit: impl FnMut(&Path, Option<Version>, Option<Version>),
    ) -> Result<Gaps, Error> {
        if ids.is_empty() {
            return Ok(Gaps::default());
        }
        let mut history = History::of(self, ids)?;
        history.set_aside(|from, to| from.gap().or(to.gap()));
        let by_commands = history.paths.iter().filter(|(_, steps)| steps.by_command).map(|(path, _)| &**path);
        for path in self.git(&self.workspace).map(|git| git.ignored(by_commands)).unwrap_or_default() {
            if history.paths.remove(&path).is_some() && !path.is_dir() {
                history.gaps.paths.insert(path, Gap::Ignored);
            }
        }
        history.visit(&self.vault()?, visit)?;
        Ok(history.gaps)
    }

    /// Whether anything has changed since a recording began, whoever changed it.
    pub fn has_changes(&self, id: RecordingId) -> Result<bool, Error> {
        let steps = self.vault()?.steps("began >= ?1", [id.0])?;
        Ok(steps.iter().any(|step| !step.changes.changes.is_empty()))
    }

    /// What each file or link that has changed since a recording began held at that time, whoever changed it.
    /// `is_wanted` spares the memory for those that the caller has no use for.
    pub fn originals(
        &self,
        ids: &[RecordingId],
        is_wanted: impl Fn(&Path) -> bool,
    ) -> Result<BTreeMap<PathBuf, Option<Version>>, Error> {
        let Some(first) = ids.first() else { return Ok(BTreeMap::new()) };
        let vault = self.vault()?;
        let mut items = BTreeMap::new();
        for change in vault.steps("began >= ?1", [first.0])?.into_iter().flat_map(|step| step.changes.changes)
        {
            items.entry(PathBuf::from(change.path)).or_insert(change.from);
        }
        items.retain(|path, item| (item.is_saved() || *item == Item::Absent) && is_wanted(path));
        items.into_iter().map(|(path, item)| Ok((path, Version::of(&vault, &item)?))).collect()
    }

    /// The files that undo would change although only timing says that the turn changed them.
    pub fn doubtful(&self, ids: &[RecordingId]) -> Result<Vec<PathBuf>, Error> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let (_, history, plan) = self.plan(self.history(ids, Direction::Undo)?)?;
        let files = plan.moves.into_iter().filter(|(_, it)| it.present.is_saved() || it.wanted.is_saved());
        Ok(files.map(|(path, _)| path).filter(|path| history.paths[path].by_command).collect())
    }

    /// Takes back the turn's changes or makes them again, except in the paths to `keep`.
    pub fn restore(
        &self,
        ids: &[RecordingId],
        direction: Direction,
        keep: impl Fn(&Path) -> bool,
    ) -> Result<Restored, Error> {
        if ids.is_empty() {
            return Ok(Restored::default());
        }
        let mut history = self.history(ids, direction)?;
        let reopened = self.reopen(&mut history)?;
        let (vault, history, mut plan) = self.plan(history)?;
        for path in plan.moves.keys().filter(|path| keep(path)).cloned().collect::<Vec<_>>() {
            plan.leave(path, Outcome::Kept);
        }
        plan.keep_databases_whole(history.gaps.paths.keys());
        let author = if direction == Direction::Undo { Author::Undo } else { Author::Redo };
        let mut outcomes = restore::carry_out(&vault, author, plan)?;
        vault.commit()?;
        reopened.into_iter().for_each(|path| _ = outcomes.entry(path).or_insert(Outcome::Restored));

        let mut restored = Restored { gaps: history.gaps, ..Restored::default() };
        for (path, steps) in history.paths {
            let Some(outcome) = outcomes.remove(&path) else { continue };
            let last = steps.steps.last();
            let is_folder =
                last.is_some_and(|(from, to)| if *to == Item::Absent { from } else { to }.is_folder());
            restored.paths.insert(path, RestoredPath { outcome, is_folder, by_file_tool: !steps.by_command });
        }
        Ok(restored)
    }

    fn history(&self, ids: &[RecordingId], direction: Direction) -> Result<History, Error> {
        self.open_settled(&|| false)?.commit()?;
        let mut history = History::of(self, ids)?;
        if direction == Direction::Undo {
            history.reverse();
        }
        Ok(history)
    }

    /// Gives back their modes to the paths that the turn made unreadable, so that they can be judged like any others.
    fn reopen(&self, history: &mut History) -> Result<Vec<PathBuf>, Error> {
        let (vault, mut reopened) = (self.vault()?, Vec::new());
        for (path, steps) in &mut history.paths {
            if let Some((from @ Item::Uncovered(Gap::Unreadable), to)) = steps.steps.first_mut()
                && let Item::File(File { mode, .. }) | Item::Folder { mode } = *to
                && disk::at(path, |place| place.unlock(mode)).is_ok_and(|done| done == Some(true))
            {
                *from = disk::inspect(&vault, path, self.limits.displaced)?;
                reopened.push(path.clone());
            }
        }
        vault.commit().map(|()| reopened)
    }

    fn plan(&self, mut history: History) -> Result<(Vault, History, Plan), Error> {
        // A file that has grown too large to copy can still give way to what it was.
        history.set_aside(|from, to| to.gap().or(from.gap().filter(|_| !matches!(from, Item::Large { .. }))));
        let vault = self.vault()?;
        let plan = Plan::new(&vault, &history, self.limits.displaced)?;
        Ok((vault, history, plan))
    }

    /// All that the recordings have done so far, in order.
    pub(super) fn steps(&self, ids: &[RecordingId]) -> Result<Vec<Step>, Error> {
        let vault = self.vault()?;
        let mut steps = Vec::new();
        for &id in ids {
            let is_open = vault.get("SELECT is_open FROM recordings WHERE id = ?1", [id.0])?;
            steps.append(&mut vault.steps("author = ?1", [id.0])?);
            if is_open.ok_or(Error::Collected)? {
                let [own, _] = recovery::unstored_steps(self, &vault, id)?;
                steps.push(own);
            }
        }
        // The copies that an open recording's steps need are read later, through another connection.
        vault.commit().map(|()| steps)
    }
}
