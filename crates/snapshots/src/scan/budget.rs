//! Chooses what a scan leaves uncopied when there is too much, as few whole files and folders.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use crate::Error;

/// The sandbox guards no more paths than this.
const MAX_GUARDED: usize = 200;

/// What has no copy, and cannot be rebuilt either.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Unsaved {
    /// Files and folders that are too large, or cannot be read.
    pub files: BTreeSet<PathBuf>,
    /// `.git` and `.jj`.
    pub repositories: BTreeSet<PathBuf>,
}

impl Unsaved {
    pub(crate) fn add(&mut self, mut more: Self) {
        self.files.append(&mut more.files);
        self.repositories.append(&mut more.repositories);
    }

    /// Makes it few enough paths for the sandbox to guard, or fails.
    pub(crate) fn fit(&mut self, workspace: &Path, roots: &[&Path]) -> Result<(), Error> {
        gather(workspace, &mut self.files);
        self.files.retain(|path| path.symlink_metadata().is_ok());
        self.repositories.retain(|path| path.symlink_metadata().is_ok());
        let holds_a_root = |path: &PathBuf| roots.iter().any(|root| root.starts_with(path));
        if self.files.len().max(self.repositories.len()) > MAX_GUARDED || self.files.iter().any(holds_a_root)
        {
            return Err(Error::TooLarge(workspace.to_owned()));
        }
        Ok(())
    }
}

/// The paths to leave out, so that the remaining files weigh no more than `budget`. It may be the root itself.
pub(super) fn shed(root: &Path, mut files: Vec<(&Path, u64)>, budget: u64) -> BTreeSet<PathBuf> {
    let mut left_out = BTreeSet::new();
    while files.iter().map(|(_, weight)| weight).sum::<u64>() > budget {
        let next = if left_out.len() < MAX_GUARDED { heaviest(root, &files) } else { root.to_owned() };
        files.retain(|(path, _)| !path.starts_with(&next));
        left_out.insert(next);
    }
    left_out
}

/// Goes down from the root for as long as one name has most of the weight. That finds a folder of data, and spares
/// the source beside it.
fn heaviest(root: &Path, files: &[(&Path, u64)]) -> PathBuf {
    let mut found = root.to_owned();
    loop {
        let mut weights = BTreeMap::<_, u64>::new();
        for (path, weight) in files {
            if let Some(name) = path.strip_prefix(&found).ok().and_then(|rest| rest.iter().next()) {
                *weights.entry(name).or_default() += weight;
            }
        }
        let total: u64 = weights.values().sum();
        match weights.into_iter().max_by_key(|(_, weight)| *weight) {
            Some((name, weight)) if found == root || weight * 2 >= total => found.push(name),
            _ => return found,
        }
    }
}

/// Puts folders in the place of their entries until few paths are left, or until only the root would do.
fn gather(root: &Path, paths: &mut BTreeSet<PathBuf>) {
    while paths.len() > MAX_GUARDED {
        let mut counts = BTreeMap::<&Path, usize>::new();
        for folder in paths.iter().filter_map(|path| path.parent()).filter(|folder| *folder != root) {
            *counts.entry(folder).or_default() += 1;
        }
        let Some(most) = counts.values().copied().max() else { return };
        // Taking all the fuller folders at once keeps the rounds few.
        let fuller = counts.into_iter().filter(|(_, count)| count * 2 > most);
        let folders: BTreeSet<_> = fuller.map(|(folder, _)| folder.to_owned()).collect();
        paths.extend(folders.iter().cloned());
        paths.retain(|path| !path.ancestors().skip(1).any(|folder| folders.contains(folder)));
    }
}
