//! Keeps track of what git has checked out, in each repository in which a turn changes files.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use super::{
    Snapshots,
    model::{Change, Checkout, Head},
};

/// What each repository had checked out when git was last asked, by its top folder.
#[derive(Clone, Default)]
pub(super) struct Heads(BTreeMap<PathBuf, Head>);

impl Heads {
    /// As the last of these steps left them.
    pub fn after(checkouts: impl Iterator<Item = Checkout>) -> Self {
        Self(checkouts.map(|checkout| (checkout.top.into(), checkout.after)).collect())
    }

    /// Asks git afresh about these repositories, and returns what has become of each since the last time.
    pub fn refresh(&mut self, snapshots: &Snapshots, tops: BTreeSet<PathBuf>) -> Vec<Checkout> {
        let checkout = |top: PathBuf| {
            let after = snapshots.git(&top)?.head()?;
            let before = self.0.insert(top.clone(), after.clone()).unwrap_or_else(|| after.clone());
            Some(Checkout { top: top.into(), before, after })
        };
        tops.into_iter().filter_map(checkout).collect()
    }

    /// For a file tool, which cannot switch branches. It asks git only about a repository that is new to the turn.
    pub fn unchanged(&mut self, snapshots: &Snapshots, tops: BTreeSet<PathBuf>) -> Vec<Checkout> {
        self.refresh(snapshots, tops.iter().filter(|top| !self.0.contains_key(*top)).cloned().collect());
        let checkout = |top: PathBuf| {
            let head = self.0.get(&top)?;
            Some(Checkout { before: head.clone(), after: head.clone(), top: top.into() })
        };
        tops.into_iter().filter_map(checkout).collect()
    }

    pub fn known(&self) -> BTreeSet<PathBuf> {
        self.0.keys().cloned().collect()
    }
}

/// The top folder of the innermost repository that holds `folder`.
pub(super) fn top_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// The repositories in which these changes lie.
pub(super) fn tops_of(changes: &[Change]) -> BTreeSet<PathBuf> {
    let folders: BTreeSet<_> = changes.iter().filter_map(|change| change.path().parent()).collect();
    folders.into_iter().filter_map(top_of).map(Path::to_owned).collect()
}
