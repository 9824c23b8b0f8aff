//! The files of a worktree that the user works in. Commands have written there, so git reads no settings from it.

use std::{
    ffi::OsStr,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use lair_config::{Host, SandboxMode, Settings};
use lair_proof::{read_version, write_version};
use lair_runtime::SessionOptions;
use lair_snapshots::Version;
use tokio_util::sync::CancellationToken;

use super::{
    Place,
    files::{self, Listing},
    shell::Shell,
    submodules,
    worktrees::Worktree,
};
use crate::{Error, Git, Preparation, Verdict, text};

pub(crate) struct Checkout {
    worktree: Worktree,
    /// The user's own checkout.
    source: Git,
}

/// All that is in a worktree, committed or not.
pub(crate) struct Contents {
    pub head: String,
    pub tree: String,
    /// The new files and changes that no commit of lair's holds: secrets, and what lies in another repository.
    pub left_out: Vec<String>,
}

impl Checkout {
    /// `None` if the repository has no worktree at `path`.
    pub async fn find(source: &Git, path: &Path) -> Result<Option<Self>, Error> {
        let (common, git) = tokio::try_join!(source.common_folder(), source.for_worktrees())?;
        let is_its = |data: &PathBuf| {
            let pointer = fs::read(data.join("gitdir")).unwrap_or_default();
            data.join(OsStr::from_bytes(pointer.trim_ascii_end()))
                .canonicalize()
                .is_ok_and(|it| it == path.join(".git"))
        };
        let registered = common.join("worktrees").read_dir().into_iter().flatten().flatten();
        let data = registered.map(|entry| entry.path()).find(is_its);
        Ok(data.map(|data| Self {
            worktree: Worktree::alone(git.in_worktree(path, &data), data),
            source: source.clone(),
        }))
    }

    pub fn git(&self) -> &Git {
        &self.worktree.git
    }

    /// Writes the files of its commit, of its submodules, and the user's ignored ones that are named.
    pub async fn fill(&self, copied: &[String]) -> Result<(), Error> {
        self.git().run(&["reset", "--quiet", "--hard", "--no-recurse-submodules"]).await?;
        submodules::check_out(&self.worktree, &self.source).await?;
        files::copy_in(self.source.folder(), self.worktree.path(), copied).await
    }

    /// Takes over what is uncommitted in another checkout.
    pub async fn copy_changes_of(&self, other: &Git) -> Result<(), Error> {
        let mut names =
            other.list(&["diff", "--name-only", "--no-renames", "--ignore-submodules", "-z", "HEAD"]).await?;
        names.extend(other.list(&["ls-files", "-z", "--others", "--exclude-standard"]).await?);
        let (mut copied, top) = (Vec::new(), other.folder());
        for name in names {
            let path = top.join(&name);
            if path.is_symlink() {
                self.put(name.as_ref(), read_version(&path).as_ref())?;
            } else if path.exists() && files::has_only_folders(top, Path::new(&name).parent().unwrap_or(top))
            {
                copied.push(name);
            } else {
                self.put(name.as_ref(), None)?;
            }
        }
        files::copy_in(top, self.worktree.path(), &copied).await
    }

    /// Writes or removes one file, by its path from the top.
    pub fn put(&self, name: &Path, version: Option<&Version>) -> Result<(), Error> {
        let (top, path) = (self.worktree.path(), self.worktree.path().join(name));
        if version.is_some() {
            files::make_folder(top, path.parent().unwrap_or(top))?;
        } else if !files::has_only_folders(top, name.parent().unwrap_or(name)) {
            return Ok(());
        }
        write_version(&path, version).map_err(Error::io("write", &path))
    }

    /// Runs the setup command, unless it has passed here before.
    pub async fn set_up(
        &self,
        host: &Host,
        (options, settings): (SessionOptions, Settings),
        preparation: &Preparation,
        stop: &CancellationToken,
    ) -> Result<(), Error> {
        let (top, marker) = (self.worktree.path(), self.worktree.data.join("lair-set-up"));
        let mut place = Place { workspace: preparation.folder_in(top), options, settings };
        files::make_folder(top, &place.workspace)?;
        if marker.exists() {
            return Ok(());
        }
        place.settings.sandbox.writable.push(top.to_owned());
        if place.settings.sandbox.mode == SandboxMode::ReadOnly {
            place.settings.sandbox.mode = SandboxMode::Workspace;
        }
        match Shell::open(host, &place, preparation).await?.set_up(stop).await? {
            Some(Verdict::SetupFailed { command, output }) => {
                return Err(Error::Failed(format!(
                    "the setup command `{command}` failed in the worktree:\n{output}"
                )));
            }
            Some(_) => return Err(Error::failed("the setup command was interrupted")),
            None => {}
        }
        submodules::note_start(&self.worktree, &self.source).await?;
        fs::write(&marker, "").map_err(Error::io("write", &marker))
    }

    /// Its own index stays as it is. `withheld` are the files that were copied in.
    pub async fn contents(&self, withheld: &[String]) -> Result<Contents, Error> {
        let data = &self.worktree.data;
        let scratch = tempfile::tempdir_in(data).map_err(Error::io("write to", data))?;
        let index = scratch.path().join("index");
        // With the index's own time, git looks again at each file that changed in the same instant as that.
        fs::hard_link(data.join("index"), &index)
            .or_else(|_| fs::copy(data.join("index"), &index).map(drop))
            .map_err(Error::io("copy", data))?;
        let git = self.git().clone().with("GIT_INDEX_FILE", &index);
        if !git.bytes(&["ls-files", "--unmerged"]).await?.is_empty() {
            return Err(Error::usage(
                "the worktree has a merge or rebase with open conflicts. Finish that first",
            ));
        }
        let listing = Listing::of(&git).await?;
        let mut left_out: Vec<_> =
            listing.new_repositories().map(|it| it.components().as_path().display().to_string()).collect();
        let staged = files::stage(&git, listing, &[withheld, &left_out].concat()).await?;
        let edits = submodules::edits(&self.worktree, &self.source).await?;
        left_out.extend(staged.secrets.iter().map(|path| path.display().to_string()));
        left_out.extend([edits.changed, edits.added].concat());
        Ok(Contents { head: git.head().await?, tree: staged.tree, left_out })
    }

    /// The commit that has all of `contents`. No branch moves.
    pub async fn commit(&self, contents: &Contents, message: &str) -> Result<String, Error> {
        if self.source.tree_of(&contents.head).await? == contents.tree {
            return Ok(contents.head.clone());
        }
        self.source.commit(&contents.tree, &[&contents.head], &text::clip(message, 2_000)).await
    }

    /// Moves its branch there. No file changes.
    pub async fn advance_to(&self, commit: &str) -> Result<(), Error> {
        self.git().run(&["reset", "--quiet", "--mixed", commit]).await.map(drop)
    }

    pub async fn remove(self) -> Result<(), Error> {
        let folders = [self.worktree.path().to_owned(), self.worktree.data.clone()];
        tokio::task::spawn_blocking(move || folders.iter().try_for_each(|folder| files::remove(folder)))
            .await?
    }
}
