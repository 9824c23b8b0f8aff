//! What earlier runs showed, by the content that they ran on.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use crate::run::Outcome;

/// Installed packages and toolchains are no part of a key, so a result is trusted for only so long.
const KEPT: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) struct Memory {
    folder: PathBuf,
    /// The runs of this proof.
    new: HashMap<String, Outcome>,
}

impl Memory {
    pub fn new(cache: &Path) -> Self {
        Self { folder: cache.join("runs"), new: HashMap::new() }
    }

    pub fn get(&self, key: &str) -> Option<Outcome> {
        let path = self.folder.join(key);
        let stored = || serde_json::from_slice(&fs::read(&path).ok().filter(|_| is_fresh(&path))?).ok();
        self.new.get(key).cloned().or_else(stored)
    }

    pub fn put(&mut self, key: String, outcome: &Outcome) {
        self.new.insert(key, outcome.clone());
    }

    pub fn forget(&mut self, key: &str) {
        self.new.remove(key);
    }

    /// Failures are kept only if they are known to be the code's own. A run that is not kept is only made again.
    pub fn save(&self, with_failures: bool) {
        let _ = fs::create_dir_all(&self.folder);
        for path in fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if !is_fresh(&path) {
                let _ = fs::remove_file(path);
            }
        }
        for (key, outcome) in self.new.iter().filter(|(_, it)| it.exited_0 || with_failures && !it.timed_out)
        {
            let _ = serde_json::to_vec(outcome).map(|bytes| fs::write(self.folder.join(key), bytes));
        }
    }
}

fn is_fresh(path: &Path) -> bool {
    fs::metadata(path)
        .and_then(|file| file.modified())
        .is_ok_and(|time| time.elapsed().is_ok_and(|age| age < KEPT))
}
