//! The changes of several recordings, path by path. A turn that was continued has several.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{
    Error, RecordingId, Snapshots,
    model::{Changes, Gap, Item},
    ownership,
    vault::Vault,
};

#[derive(Default)]
pub(super) struct History {
    pub paths: BTreeMap<PathBuf, Steps>,
    pub gaps: Gaps,
}

/// How one path changed. There is more than one step only if someone else changed it in between.
#[derive(Default)]
pub(super) struct Steps {
    pub steps: Vec<(Item, Item)>,
    /// Only timing says that such a change is the turn's.
    pub by_command: bool,
}

/// What changed during a turn, and is not to be undone with it or cannot be.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Gaps {
    pub paths: BTreeMap<PathBuf, Gap>,
    /// The workspace could not be saved, so only what file tools did is known.
    pub is_partial: bool,
}

impl History {
    /// The changes that are the recordings' own, and belong to the branch that is checked out.
    pub fn of(snapshots: &Snapshots, ids: &[RecordingId]) -> Result<Self, Error> {
        let mut steps = snapshots.steps(ids)?;
        ownership::set_aside_others(snapshots, ids, &mut steps);
        ownership::set_aside_other_branches(snapshots, &mut steps);
        let mut history = Self::default();
        steps.into_iter().for_each(|step| history.add(step.changes));
        history.paths.retain(|_, path| !path.steps.is_empty());
        history.paths.retain(|path, _| history.gaps.paths.get(path) != Some(&Gap::MovedIn));
        Ok(history)
    }

    fn add(&mut self, recorded: Changes) {
        for change in recorded.changes {
            let path = self.paths.entry(change.path.into()).or_default();
            path.by_command |= !change.by_file_tool;
            let from = path.steps.pop_if(|(_, to)| *to == change.from).map_or(change.from, |(from, _)| from);
            if from != change.to {
                path.steps.push((from, change.to));
            }
        }
        self.gaps.paths.extend(recorded.gaps.into_iter().map(|(path, gap)| (path.into(), gap)));
        self.gaps.is_partial |= recorded.is_partial;
    }

    pub fn reverse(&mut self) {
        for path in self.paths.values_mut() {
            path.steps.reverse();
            path.steps.iter_mut().for_each(|(from, to)| std::mem::swap(from, to));
        }
    }

    /// Turns into gaps the paths for which `gap` finds one in a step.
    pub fn set_aside(&mut self, gap: impl Fn(&Item, &Item) -> Option<Gap>) {
        self.paths.retain(|path, steps| {
            let found = steps.steps.iter().find_map(|(from, to)| gap(from, to));
            self.gaps.paths.extend(found.map(|gap| (path.clone(), gap)));
            found.is_none()
        });
    }

    /// Shows each change to a file or link, with only that one's content in memory.
    pub fn visit(
        &self,
        vault: &Vault,
        mut visit: impl FnMut(&Path, Option<Version>, Option<Version>),
    ) -> Result<(), Error> {
        for (path, steps) in &self.paths {
            for (from, to) in &steps.steps {
                match (Version::of(vault, from)?, Version::of(vault, to)?) {
                    (None, None) => {}
                    (from, to) => visit(path, from, to),
                }
            }
        }
        Ok(())
    }
}

/// A file or link at one time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    /// As in `st_mode`, type included.
    pub mode: u32,
    /// For a link, its target.
    pub content: Vec<u8>,
}

impl Version {
    pub(super) fn of(vault: &Vault, item: &Item) -> Result<Option<Self>, Error> {
        Ok(match item {
            Item::File(file) => Some(Self { mode: 0o100_000 | file.mode, content: vault.content(file)? }),
            Item::Link { target } => {
                Some(Self { mode: 0o120_000, content: target.as_encoded_bytes().to_vec() })
            }
            _ => None,
        })
    }
}
