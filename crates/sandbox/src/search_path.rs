//! The `PATH` of the programs that lair starts outside the sandbox.
//!
//! The user's own often has a folder of the project, such as `.venv/bin`. A confined command could leave a `git`, an
//! `ssh` or a password manager there, and wait for lair to run it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use crate::layout::{is_within, real_path};
use crate::repository_home;

const USUAL: &str = "/usr/bin:/bin";

pub(crate) struct SearchPath(Vec<PathBuf>);

impl SearchPath {
    /// The `PATH` of `env`, less its relative entries and those in the project of `folder` or of lair's own folder.
    pub fn outside_projects(folder: &Path, env: &[(OsString, OsString)]) -> Self {
        let var = |wanted| env.iter().rfind(|(name, _)| name == wanted).map(|(_, value)| Path::new(value));
        let mut projects = projects_around(folder);
        projects.extend(std::env::current_dir().iter().flat_map(|own| projects_around(own)));
        // What holds the home folder also holds the user's own programs, and is no project.
        let home = real_path(var("HOME").unwrap_or(Path::new("/")));
        projects.retain(|project| !home.starts_with(project));
        let entries = std::env::split_paths(var("PATH").unwrap_or(Path::new(USUAL)));
        Self(entries.filter(|entry| entry.is_absolute() && !passes_through(entry, &projects)).collect())
    }

    pub fn find(&self, name: &str) -> Option<PathBuf> {
        let mut candidates = self.0.iter().map(|entry| entry.join(name));
        candidates.find(|program| program.is_file() && access(program, Access::EXEC_OK).is_ok())
    }

    /// An empty `PATH` would stand for the current folder.
    pub fn joined(&self) -> OsString {
        std::env::join_paths(&self.0).ok().filter(|path| !path.is_empty()).unwrap_or_else(|| USUAL.into())
    }
}

/// A link on the way may lead into a project, or out of one, so each step of a path with links is resolved.
/// Most entries have none, and this runs before every git call.
fn passes_through(entry: &Path, projects: &[PathBuf]) -> bool {
    let is_inside = |real: &Path| projects.iter().any(|project| is_within(real, project));
    if entry.canonicalize().is_ok_and(|real| real.as_os_str() == entry.as_os_str()) {
        return is_inside(entry);
    }
    entry.ancestors().any(|step| is_inside(&real_path(step)))
}

/// The folder, its place in the main checkout, and the repositories that hold either.
fn projects_around(folder: &Path) -> Vec<PathBuf> {
    let folders = [folder.canonicalize().unwrap_or_else(|_| folder.to_owned()), repository_home(folder)];
    let tops = folders.iter().flat_map(|folder| folder.ancestors()).filter(|top| top.join(".git").exists());
    folders.iter().map(PathBuf::as_path).chain(tops).map(Path::to_owned).collect()
}
