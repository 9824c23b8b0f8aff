//! What the changed files held before.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use lair_sandbox::run_git;
use lair_snapshots::Version;

use crate::{Error, read_version, roles::names};

/// Each file costs a git process, and a change of more is no single change.
const MAX_FILES: usize = 5_000;

/// Every file that may differ from what it was, by its real path. `None` means that there was no such file.
#[derive(Clone, Default)]
pub struct Baseline {
    files: BTreeMap<PathBuf, Original>,
}

#[derive(Clone)]
pub(crate) struct Original {
    pub code: Option<Version>,
    /// The version whose tests count. It is an older one if a change of them was never accepted.
    pub tests: Option<Version>,
}

impl FromIterator<(PathBuf, Option<Version>)> for Baseline {
    fn from_iter<Files: IntoIterator<Item = (PathBuf, Option<Version>)>>(files: Files) -> Self {
        let original = |version: Option<Version>| Original { tests: version.clone(), code: version };
        Self { files: files.into_iter().map(|(path, version)| (path, original(version))).collect() }
    }
}

impl Baseline {
    /// Takes back the tests of an earlier change from `from` to `to` or, with `whole`, all of it. Changes come newest
    /// first. If the file has been changed since by someone else, theirs is the baseline.
    pub fn go_back(&mut self, path: &Path, [from, to]: [Option<Version>; 2], whole: bool) {
        let is_to = |version: &Option<Version>| {
            version.as_ref().map(|it| &it.content) == to.as_ref().map(|it| &it.content)
        };
        let is_unchanged = || is_to(&read_version(path));
        if self.files.get(path).map_or_else(is_unchanged, |known| is_to(&known.tests)) {
            let original = self.files.entry(path.to_owned()).or_insert(Original { code: to, tests: None });
            if whole {
                original.code.clone_from(&from);
            }
            original.tests = from;
        }
    }

    pub(crate) fn relative_to(&self, top: &Path) -> BTreeMap<PathBuf, &Original> {
        self.files
            .iter()
            .filter_map(|(path, old)| Some((path.strip_prefix(top).ok()?.to_owned(), old)))
            .collect()
    }

    /// The files in which the working tree that holds `folder` differs from a commit, new files included.
    pub async fn of_commit(folder: &Path, base: &str, env: &[(OsString, OsString)]) -> Result<Self, Error> {
        let git = Git::at(folder, env).await?;
        let (top, commit) = (&git.top, git.commit(base).await?);
        let changed =
            git.output(&["diff", "--raw", "-z", "--no-abbrev", "--no-renames", &commit, "--"]).await?;
        let changed = fields(&changed);
        if changed.len() > 2 * MAX_FILES {
            return Err(Error::Base(format!(
                "over {MAX_FILES} files differ from {base}. Name a nearer base"
            )));
        }
        let mut files = BTreeMap::new();
        for [entry, path] in changed.as_chunks().0 {
            // A submodule's own files are not followed.
            if let Some(old) = git.old_version(&entry.to_string_lossy(), path).await? {
                files.insert(top.join(path), old);
            }
        }
        for path in git.new_files(files.keys().any(|path| path.ends_with(".gitignore"))).await? {
            files.entry(top.join(path)).or_insert(None);
        }
        Ok(files.into_iter().collect())
    }
}

/// A working tree at one moment, for where no snapshots are kept: its commit, and the files that differed from that.
pub struct Checkout {
    commit: String,
    uncommitted: Vec<(PathBuf, Option<Version>)>,
}

impl Checkout {
    pub async fn now(folder: &Path, env: &[(OsString, OsString)]) -> Result<Self, Error> {
        let commit = Git::at(folder, env).await?.commit("HEAD").await?;
        let paths = Baseline::of_commit(folder, &commit, env).await?.files.into_keys();
        Ok(Self { commit, uncommitted: paths.map(|path| (path.clone(), read_version(&path))).collect() })
    }

    pub async fn baseline(&self, folder: &Path, env: &[(OsString, OsString)]) -> Result<Baseline, Error> {
        let mut baseline = Baseline::of_commit(folder, &self.commit, env).await?;
        baseline.files.append(&mut Baseline::from_iter(self.uncommitted.iter().cloned()).files);
        Ok(baseline)
    }
}

struct Git<'a> {
    top: PathBuf,
    env: &'a [(OsString, OsString)],
}

impl<'a> Git<'a> {
    async fn at(folder: &Path, env: &'a [(OsString, OsString)]) -> Result<Self, Error> {
        let start = Self { top: folder.to_owned(), env };
        let top = start.output(&["rev-parse", "--show-toplevel"]).await;
        let top = top
            .map_err(|cause| Error::Base(format!("{} is in no git repository: {cause}", folder.display())))?;
        Ok(Self { top: OsStr::from_bytes(top.trim_ascii_end()).into(), env })
    }

    async fn commit(&self, name: &str) -> Result<String, Error> {
        let unknown =
            |_| Error::Base(format!("git knows no commit {name:?}. In a shallow clone, fetch it first"));
        let commit = format!("{name}^{{commit}}");
        let commit =
            self.output(&["rev-parse", "--verify", "--end-of-options", &commit]).await.map_err(unknown)?;
        Ok(String::from_utf8_lossy(&commit).trim().to_owned())
    }

    async fn output(&self, arguments: &[&str]) -> Result<Vec<u8>, Error> {
        let output = run_git(arguments, &self.top, self.env).await?;
        if output.code == Some(0) {
            Ok(output.stdout)
        } else {
            Err(Error::Base(output.stderr.trim().to_owned()))
        }
    }

    /// `entry` is a line of `git diff --raw`. The content is as a checkout would write it.
    async fn old_version(&self, entry: &str, path: &OsStr) -> Result<Option<Option<Version>>, Error> {
        let [mode, new_mode, blob, ..] = entry.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..]
        else {
            return Ok(None);
        };
        let content = match (mode, new_mode) {
            ("160000", _) | (_, "160000") => return Ok(None),
            ("000000", _) => return Ok(Some(None)),
            ("120000", _) => self.output(&["cat-file", "blob", blob]).await?,
            _ => self.output(&["cat-file", "--filters", &format!("--path={}", path.display()), blob]).await?,
        };
        Ok(Some(Some(Version { mode: u32::from_str_radix(mode, 8).unwrap_or(0o100_644), content })))
    }

    /// A change that edits `.gitignore` may have hidden a runner's settings there.
    async fn new_files(&self, with_ignored: bool) -> Result<Vec<PathBuf>, Error> {
        let listed = self.output(&["ls-files", "-z", "--others", "--exclude-standard"]).await?;
        let mut paths: Vec<PathBuf> = fields(&listed).into_iter().map(Into::into).collect();
        if with_ignored {
            let arguments = ["ls-files", "-z", "--others", "--exclude-standard", "--ignored", "--directory"];
            let ignored = self.output(&arguments).await?;
            paths.extend(
                fields(&ignored).into_iter().map(PathBuf::from).filter(|path| names::is_setting(path)),
            );
        }
        Ok(paths)
    }
}

fn fields(output: &[u8]) -> Vec<&OsStr> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty()).map(OsStr::from_bytes).collect()
}
