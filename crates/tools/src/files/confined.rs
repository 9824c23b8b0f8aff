//! What a walk passes over in a confined session.
//!
//! The walker would open ignore files by itself, in the folders above too, and follow a link in their place to
//! another user's file or to a device that never ends. Here they are read through the sandbox.

use std::{
    collections::HashMap,
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use lair_sandbox::Sandbox;
use parking_lot::Mutex;

/// Later rules win.
const SOURCES: [&str; 3] = [".git/info/exclude", ".gitignore", ".ignore"];
const MAX_RULES_BYTES: u64 = 1 << 20;

pub(super) struct Filter {
    sandbox: Arc<Sandbox>,
    rules: Mutex<HashMap<PathBuf, Gitignore>>,
}

impl Filter {
    pub fn new(sandbox: Arc<Sandbox>) -> Self {
        Self { sandbox, rules: Mutex::default() }
    }

    pub fn admits(&self, path: &Path, is_folder: bool) -> bool {
        !path.ends_with(".git")
            && self.sandbox.is_readable(path)
            && !self.sandbox.is_kept_from_model(path)
            && !self.ignores(path, is_folder)
            && self.sandbox.is_in_place(path)
    }

    fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let mut rules = self.rules.lock();
        let mut folders =
            path.ancestors().skip(1).take_while(|folder| folder.starts_with(self.sandbox.workspace()));
        let verdict = folders.find_map(|folder| {
            let matched =
                rules.entry(folder.to_owned()).or_insert_with(|| self.read(folder)).matched(path, is_folder);
            (!matched.is_none()).then(|| matched.is_ignore())
        });
        verdict == Some(true)
    }

    fn read(&self, folder: &Path) -> Gitignore {
        let mut builder = GitignoreBuilder::new(folder);
        for file in SOURCES.iter().filter_map(|name| self.sandbox.open(&folder.join(name)).ok()) {
            let mut bytes = Vec::new();
            let _ = file.take(MAX_RULES_BYTES).read_to_end(&mut bytes);
            for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{FEFF}').lines() {
                // Like git, pass over a line that makes no sense.
                let _ = builder.add_line(None, line);
            }
        }
        builder.build().unwrap_or_else(|_| Gitignore::empty())
    }
}
