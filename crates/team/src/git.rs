//! The user's repository. Commits are made and merged as objects, so nothing here touches a working tree.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use lair_runtime::Host;
use lair_sandbox::{GitOutput, run_git};

use crate::{Error, text};

/// `git merge-tree --write-tree` came with it.
const OLDEST_GIT: (u32, u32) = (2, 38);

/// Installed programs that look at the file which they are given, and so must start beside it.
const FILTERS_IN_PLACE: [&str; 2] = ["filter.annex.", "filter.lfs."];

/// git, set to run in one folder.
#[derive(Clone)]
pub struct Git {
    folder: PathBuf,
    env: Arc<Vec<(OsString, OsString)>>,
    /// Each `KEY=VALUE`, over the user's own.
    settings: Arc<[String]>,
}

/// Two commits merged. The tree has markers in the files that conflict.
pub(crate) struct Merge {
    pub tree: String,
    pub conflicts: Vec<String>,
}

pub(crate) struct Branch {
    pub tip: String,
    pub is_checked_out: bool,
}

impl Git {
    pub fn new(host: &Host, folder: &Path) -> Self {
        let git =
            Self { folder: folder.to_owned(), env: Arc::new(host.environment()), settings: Arc::default() };
        // Without this, `git status` would rewrite the user's index.
        git.with("GIT_OPTIONAL_LOCKS", "0")
    }

    /// git at the top of the working tree that `folder` lies in, if there is one.
    pub async fn discover(host: &Host, folder: &Path) -> Result<Option<Self>, Error> {
        if !folder.is_dir() {
            return Err(Error::Usage(format!("{} is not a folder", folder.display())));
        }
        let git = Self::new(host, folder).with("LC_ALL", "C");
        let found = git.output(&["rev-parse", "--show-toplevel"]).await;
        let found = found
            .map_err(|error| Error::Usage(format!("{error}. Teams and worktrees need git: install it")))?;
        match found.code {
            Some(0) => Ok(Some(Self::new(host, &path_of(&found.stdout)))),
            _ if found.stderr.contains("not a git repository") => Ok(None),
            _ => Err(Error::Usage(format!("cannot use {}: {}", folder.display(), found.stderr.trim()))),
        }
    }

    /// Makes sure that this git can merge, and has a name to commit under.
    pub async fn ready(mut self) -> Result<Self, Error> {
        let version = self.run(&["version"]).await?;
        let mut numbers = version.split([' ', '.']).filter_map(|part| part.parse::<u32>().ok());
        if numbers.next().zip(numbers.next()).is_some_and(|found| found < OLDEST_GIT) {
            let (major, minor) = OLDEST_GIT;
            return Err(Error::Usage(format!(
                "a team needs git {major}.{minor} or later, and this is {version}"
            )));
        }
        for role in ["AUTHOR", "COMMITTER"] {
            if !self.succeeds(&["var", &format!("GIT_{role}_IDENT")]).await? {
                self = self.with(&format!("GIT_{role}_NAME"), "lair");
                self = self.with(&format!("GIT_{role}_EMAIL"), "lair@localhost");
            }
        }
        Ok(self)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// git for making and filling worktrees. They hold the whole commit, also if the user's checkout is sparse.
    /// The user's filters run outside the sandbox, so they start in the user's own tree: in a worktree,
    /// `sh clean.sh` or `python -m strip` would run what a task wrote.
    pub(crate) async fn for_worktrees(&self) -> Result<Self, Error> {
        let filters = r"^filter\..*\.(clean|smudge|process)$";
        let filters = fields(&self.output(&["config", "-z", "--get-regexp", filters]).await?.stdout);
        let filters = filters.iter().filter_map(|entry| entry.split_once('\n'));
        let filters = filters.filter(|(key, _)| !FILTERS_IN_PLACE.iter().any(|name| key.starts_with(name)));
        let settings = filters.map(|(key, command)| match command {
            "" => format!("{key}="),
            _ => format!(r#"{key}=cd "$LAIR_REPOSITORY" || exit; unset GIT_DIR GIT_WORK_TREE; {command}"#),
        });
        let settings = settings.chain(["core.sparseCheckout=false".to_owned()]).collect();
        Ok(Self { settings, ..self.clone() }.with("LAIR_REPOSITORY", &self.folder))
    }

    /// git for a worktree. It is told where its data is, since a command may have rewritten the `.git` file.
    pub(crate) fn in_worktree(&self, folder: &Path, data: &Path) -> Self {
        Self { folder: folder.to_owned(), ..self.clone() }.with("GIT_DIR", data).with("GIT_WORK_TREE", folder)
    }

    /// With one more variable in its environment.
    pub fn with(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        Arc::make_mut(&mut self.env).push((name.into(), value.as_ref().to_owned()));
        self
    }

    /// For a caller that starts git itself, and must get the same behaviour.
    pub(crate) fn environment(&self) -> Vec<(OsString, OsString)> {
        let given = self.variables().find(|(name, _)| *name == "GIT_CONFIG_COUNT");
        let first: usize = given.and_then(|(_, count)| count.parse().ok()).unwrap_or(0);
        let mut git = self.clone().with("GIT_CONFIG_COUNT", (first + self.settings.len()).to_string());
        for (index, setting) in (first..).zip(self.settings.iter()) {
            let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
            git = git.with(&format!("GIT_CONFIG_KEY_{index}"), key);
            git = git.with(&format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        git.env.to_vec()
    }

    /// Those of its variables that are text.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.env.iter().filter_map(|(name, value)| name.to_str().zip(value.to_str()))
    }

    pub async fn output(&self, arguments: &[&str]) -> Result<GitOutput, Error> {
        let settings = self.settings.iter().flat_map(|setting| ["-c", setting]);
        let arguments: Vec<_> = settings.chain(arguments.iter().copied()).collect();
        Ok(run_git(&arguments, &self.folder, &self.env).await?)
    }

    pub(crate) async fn succeeds(&self, arguments: &[&str]) -> Result<bool, Error> {
        Ok(self.output(arguments).await?.code == Some(0))
    }

    pub(crate) async fn bytes(&self, arguments: &[&str]) -> Result<Vec<u8>, Error> {
        let output = self.output(arguments).await?;
        if output.code == Some(0) { Ok(output.stdout) } else { Err(failure(arguments, &output)) }
    }

    /// What git printed, without the last line break. Any status but 0 is an error.
    pub async fn run(&self, arguments: &[&str]) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments).await?).trim_end_matches('\n').to_owned())
    }

    /// The entries that a command with `-z` printed.
    pub(crate) async fn list(&self, arguments: &[&str]) -> Result<Vec<String>, Error> {
        Ok(fields(&self.bytes(arguments).await?))
    }

    /// For a command that reads every worktree, and so fails on meeting one that another git has half made.
    pub(crate) async fn run_over_worktrees(&self, arguments: &[&str]) -> Result<String, Error> {
        if let Ok(output) = self.run(arguments).await {
            return Ok(output);
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
        self.run(arguments).await
    }

    /// The folder that all of the repository's worktrees share.
    pub(crate) async fn common_folder(&self) -> Result<PathBuf, Error> {
        Ok(path_of(&self.bytes(&["rev-parse", "--path-format=absolute", "--git-common-dir"]).await?))
    }

    /// The commit that `name` stands for, if there is one.
    pub async fn resolve(&self, name: &str) -> Result<Option<String>, Error> {
        let found = self.output(&["rev-parse", "--quiet", "--verify", &format!("{name}^{{commit}}")]).await?;
        Ok((found.code == Some(0)).then(|| String::from_utf8_lossy(&found.stdout).trim().to_owned()))
    }

    pub(crate) async fn head(&self) -> Result<String, Error> {
        self.run(&["rev-parse", "HEAD"]).await
    }

    /// Empty if no branch is checked out.
    pub(crate) async fn current_branch(&self) -> Result<String, Error> {
        self.run(&["branch", "--show-current"]).await
    }

    pub(crate) async fn tree_of(&self, commit: &str) -> Result<String, Error> {
        self.run(&["rev-parse", &format!("{commit}^{{tree}}")]).await
    }

    pub(crate) async fn branch(&self, name: &str) -> Result<Option<Branch>, Error> {
        let full = format!("refs/heads/{name}");
        let listed = self
            .run_over_worktrees(&["for-each-ref", "--format=%(refname) %(objectname) %(worktreepath)", &full])
            .await?;
        let found =
            listed.lines().find_map(|line| line.strip_prefix(&full)?.strip_prefix(' ')?.split_once(' '));
        Ok(found.map(|(tip, worktree)| Branch { tip: tip.to_owned(), is_checked_out: !worktree.is_empty() }))
    }

    /// With `from`, it fails unless the branch is still there; an empty `from` means that it must not exist.
    pub(crate) async fn move_branch(&self, name: &str, to: &str, from: Option<&str>) -> Result<(), Error> {
        let full = format!("refs/heads/{name}");
        let arguments = ["-c", "core.filesRefLockTimeout=5000", "update-ref", "-m", "lair team", &full, to];
        self.run(&[&arguments, from.as_slice()].concat()).await.map(drop)
    }

    pub(crate) async fn delete_branch(&self, name: &str) -> Result<(), Error> {
        self.run(&["update-ref", "-d", &format!("refs/heads/{name}")]).await.map(drop)
    }

    pub(crate) async fn contains(&self, commit: &str, ancestor: &str) -> Result<bool, Error> {
        self.succeeds(&["merge-base", "--is-ancestor", ancestor, commit]).await
    }

    pub(crate) async fn merge(&self, ours: &str, theirs: &str) -> Result<Merge, Error> {
        let arguments = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
        let output = self.output(&arguments).await?;
        let mut fields = fields(&output.stdout).into_iter();
        let (Some(code @ (0 | 1)), Some(tree)) = (output.code, fields.next()) else {
            return Err(failure(&arguments, &output));
        };
        let mut conflicts: Vec<_> = fields.collect();
        // Some conflicts between renamed folders belong to no file.
        if code == 1 && conflicts.is_empty() {
            conflicts.push(".".to_owned());
        }
        Ok(Merge { tree, conflicts })
    }

    /// A commit that follows `ours` and holds `theirs`. The inner error names the files that conflict.
    pub(crate) async fn join(
        &self,
        ours: &str,
        theirs: &str,
        message: &str,
    ) -> Result<Result<String, String>, Error> {
        if self.contains(theirs, ours).await? {
            return Ok(Ok(theirs.to_owned()));
        }
        let Merge { tree, conflicts } = self.merge(ours, theirs).await?;
        if !conflicts.is_empty() {
            return Ok(Err(text::list(&conflicts)));
        }
        self.commit(&tree, &[ours, theirs], message).await.map(Ok)
    }

    pub async fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<String, Error> {
        let message = message.replace(|letter: char| letter.is_control() && letter != '\n', " ");
        let mut arguments = vec!["commit-tree", tree, "-m", &message];
        arguments.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        self.run(&arguments).await
    }

    /// `git diff` in its plain form, whatever the user has set.
    pub(crate) async fn diff(&self, arguments: &[&str]) -> Result<Vec<u8>, Error> {
        let plain = ["-c", "core.quotePath=false", "--literal-pathspecs", "diff-tree", "-r"];
        self.bytes(&[&plain, arguments].concat()).await
    }

    /// The names in a [`diff`](Self::diff).
    pub(crate) async fn changed_files(&self, arguments: &[&str]) -> Result<Vec<String>, Error> {
        Ok(fields(&self.diff(&[&["--name-only", "-z"], arguments].concat()).await?))
    }

    /// The whole change between two commits or, if any are named, that of these files.
    pub(crate) async fn patch(&self, from: &str, to: &str, files: &[&str]) -> Result<String, Error> {
        let patch = self.diff(&[&["--patch", "--find-renames", from, to, "--"], files].concat()).await?;
        Ok(String::from_utf8_lossy(&patch).into_owned())
    }

    /// Whether a commit has this file or folder.
    pub(crate) async fn has_path(&self, commit: &str, path: &str) -> Result<bool, Error> {
        let listed = self.output(&["--literal-pathspecs", "ls-tree", commit, "--", path]).await?;
        Ok(!listed.stdout.is_empty())
    }
}

/// The entries of output that `-z` asked for.
pub(crate) fn fields(bytes: &[u8]) -> Vec<String> {
    let fields = bytes.split(|byte| *byte == 0).filter(|field| !field.is_empty());
    fields.map(|field| String::from_utf8_lossy(field).into_owned()).collect()
}

fn path_of(line: &[u8]) -> PathBuf {
    OsStr::from_bytes(line.strip_suffix(b"\n").unwrap_or(line)).into()
}

fn failure(arguments: &[&str], output: &GitOutput) -> Error {
    let verb = arguments.iter().find(|word| !word.starts_with('-') && !word.contains('=')).unwrap_or(&"");
    Error::Failed(format!("git {verb} failed: {}", text::clip(&output.stderr, 2_000)))
}
