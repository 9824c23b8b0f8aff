//! The files that the user's rules keep from the model. The user's own commands, hooks and checks still read them.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use globset::{GlobBuilder, GlobSet};

use crate::files::entries;
use crate::{Error, Policy, lock};

/// Each is a mount.
const MAX_PATHS: usize = 500;
const MAX_ENTRIES: usize = 500_000;
/// A pattern such as `*.pem` is not meant for installed packages, which would break without their files.
const NOT_SEARCHED: [&str; 6] = [".git", ".venv", "__pycache__", "node_modules", "site-packages", "target"];

#[derive(Default)]
pub(crate) struct Unreadable {
    globs: GlobSet,
    /// Where each pattern's wildcards begin, and how many levels they reach.
    starts: Vec<(PathBuf, usize)>,
    found: Mutex<Vec<PathBuf>>,
    /// Those of them, or their parts, that git does not track.
    untracked: Mutex<Vec<PathBuf>>,
}

impl Unreadable {
    /// Each pattern is a folder with a glob below it.
    pub fn new(patterns: &[(PathBuf, String)]) -> Result<Self, Error> {
        let (mut globs, mut starts) = (Vec::new(), Vec::new());
        for (folder, pattern) in patterns {
            let parts: Vec<_> =
                pattern.trim_end_matches("/**").split('/').filter(|it| !it.is_empty()).collect();
            let plain = parts.iter().take_while(|part| !part.contains(['*', '?', '[', '{', '\\'])).count();
            let start = super::real_path(&folder.join(parts[..plain].join("/")));
            let escaped = globset::escape(&start.to_string_lossy());
            let whole = [&[escaped.trim_end_matches('/')], &parts[plain..]].concat().join("/");
            // A pattern that is no glob names one file, as it does for the file tools.
            let build = |glob: &str| GlobBuilder::new(glob).literal_separator(true).build();
            globs.extend([whole.clone(), whole + "/**"].iter().flat_map(|glob| build(glob)));
            starts.push((start, if parts.contains(&"**") { usize::MAX } else { parts.len() - plain }));
        }
        starts.sort();
        starts.dedup();
        let globs =
            GlobSet::new(globs).map_err(|error| Error::Policy(format!("in a rule on reading: {error}")))?;
        Ok(Self { globs, starts, ..Self::default() })
    }

    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    pub fn covers(&self, real: &Path) -> bool {
        !self.is_empty() && self.globs.is_match(real)
    }

    /// What is hidden from a command, as of the last search. One that writes to the repository sees the tracked files:
    /// git would otherwise commit them as empty, and their history shows them anyway.
    pub fn paths(&self, writes_git: bool) -> Vec<PathBuf> {
        lock(if writes_git { &self.untracked } else { &self.found }).clone()
    }

    /// Finds what the patterns match now. It blocks.
    pub fn search(&self, policy: &Policy, workspace: &Path, writes_git: bool) -> Result<(), Error> {
        let (mut found, mut left, mut seen) = (Vec::new(), self.starts.clone(), 0);
        while let Some((path, depth)) = left.pop() {
            if self.covers(&path) {
                found.extend(path.canonicalize());
            } else if depth > 0 && (self.starts.contains(&(path.clone(), depth)) || is_searched(&path)) {
                let inside = entries(&path).inspect(|_| seen += 1);
                let is_folder = |entry: &std::fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_dir());
                left.extend(
                    inside.map(|entry| (entry.path(), if is_folder(&entry) { depth - 1 } else { 0 })),
                );
            }
            if found.len() > MAX_PATHS || seen > MAX_ENTRIES {
                return Err(Error::Policy(format!(
                    "the rules against reading match over {MAX_PATHS} paths, or search over {MAX_ENTRIES}. Have them name folders"
                )));
            }
        }
        found.sort();
        found.dedup();
        if writes_git {
            *lock(&self.untracked) = untracked(&found, policy, workspace).unwrap_or_else(|| found.clone());
        }
        *lock(&self.found) = found;
        Ok(())
    }
}

fn is_searched(folder: &Path) -> bool {
    !NOT_SEARCHED.iter().any(|name| folder.ends_with(name))
}

fn untracked(paths: &[PathBuf], policy: &Policy, workspace: &Path) -> Option<Vec<PathBuf>> {
    let (inside, mut outside): (Vec<_>, Vec<_>) =
        paths.iter().cloned().partition(|it| it.starts_with(workspace));
    // git would read a stranger's repository with the operator's rights.
    if inside.is_empty() || policy.is_confined {
        return None;
    }
    let mut git = policy.git_command(workspace).ok()?;
    git.args(["--literal-pathspecs", "ls-files", "-z", "--others", "--directory", "--"]).args(inside);
    let listed = git.output().ok().filter(|output| output.status.success())?.stdout;
    let names = listed.split(|byte| *byte == 0).filter(|name| !name.is_empty());
    outside
        .extend(names.map(|name| workspace.join(std::ffi::OsStr::from_bytes(name)).components().collect()));
    Some(outside)
}
