//! The `PATH` of the programs that lair starts outside the sandbox.
//!
//! The user's own often has a folder of the project, such as `.venv/bin`. A confined command could leave a `git`, an
//! `ssh` or a password manager there, and wait for lair to run it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

const USUAL: &str = "/usr/bin:/bin";

#[derive(Debug)]
pub struct SearchPath {
    entries: Vec<PathBuf>,
    home: PathBuf,
}

impl SearchPath {
    /// Takes the values of `PATH` and `HOME`. A relative entry could lead anywhere, and is left out.
    pub fn new(path: Option<&OsStr>, home: Option<&OsStr>) -> Self {
        let entries = std::env::split_paths(path.unwrap_or(USUAL.as_ref()));
        Self {
            entries: entries.filter(|entry| entry.is_absolute()).collect(),
            home: home.unwrap_or("/".as_ref()).into(),
        }
    }

    /// Drops the entries in these folders. One that holds the home folder holds the user's own programs, and is no project.
    pub fn leave_out(&mut self, folders: impl IntoIterator<Item = PathBuf>) {
        let home = self.home.canonicalize().unwrap_or_else(|_| self.home.clone());
        let folders = folders.into_iter().filter_map(|folder| folder.canonicalize().ok());
        let folders: Vec<_> = folders.filter(|folder| !home.starts_with(folder)).collect();
        self.entries.retain(|entry| !passes_through(entry, &folders));
    }

    pub fn entries(&self) -> &[PathBuf] {
        &self.entries
    }

    /// An empty `PATH` would stand for the current folder.
    pub fn joined(&self) -> OsString {
        let joined = std::env::join_paths(&self.entries).ok();
        joined.filter(|path| !path.is_empty()).unwrap_or_else(|| USUAL.into())
    }
}

/// The folder, and the top of each repository that holds it.
pub fn projects_around(folder: &Path) -> Vec<PathBuf> {
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let tops = folder.ancestors().skip(1).filter(|top| top.join(".git").exists());
    tops.chain([folder.as_path()]).map(Path::to_owned).collect()
}

/// A link on the way may lead into a folder or out of one, so the steps are resolved until one has no link before it.
fn passes_through(entry: &Path, folders: &[PathBuf]) -> bool {
    for step in entry.ancestors() {
        match step.canonicalize() {
            Ok(real) if folders.iter().any(|folder| real.starts_with(folder)) => return true,
            Ok(real) if real == step => return false,
            // A command could make the target of a broken link.
            Err(_) if step.is_symlink() => return true,
            _ => {}
        }
    }
    false
}
