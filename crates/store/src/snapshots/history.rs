//! The changes of several recordings, path by path. A turn that was continued has several.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{
    Error,
    model::{Changes, Gap, Item},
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
    pub by_file_tool: bool,
}

/// What a turn may have changed without its being recorded.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Gaps {
    pub paths: BTreeMap<PathBuf, Gap>,
    /// The workspace was too large, so only what file tools did is known.
    pub is_partial: bool,
}

impl History {
    pub fn add(&mut self, recorded: Changes) {
        for change in recorded.changes {
            let path = self.paths.entry(change.path.into()).or_default();
            path.by_file_tool |= change.by_file_tool;
            let from = path.steps.pop_if(|(_, to)| *to == change.from).map_or(change.from, |(from, _)| from);
            if from != change.to {
                path.steps.push((from, change.to));
            }
        }
        self.paths.retain(|_, path| !path.steps.is_empty());
        self.gaps.paths.extend(recorded.gaps.into_iter().map(|(path, gap)| (path.into(), gap)));
        self.gaps.is_partial |= recorded.is_partial;
    }

    pub fn reverse(&mut self) {
        for path in self.paths.values_mut() {
            path.steps.reverse();
            path.steps.iter_mut().for_each(|(from, to)| std::mem::swap(from, to));
        }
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
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Version {
    /// As in `st_mode`, type included.
    pub mode: u32,
    /// For a link, its target.
    pub content: Vec<u8>,
}

impl Version {
    fn of(vault: &Vault, item: &Item) -> Result<Option<Self>, Error> {
        Ok(match item {
            Item::File(file) => Some(Self { mode: 0o100_000 | file.mode, content: vault.content(file)? }),
            Item::Link { target } => {
                Some(Self { mode: 0o120_000, content: target.as_encoded_bytes().to_vec() })
            }
            _ => None,
        })
    }
}
