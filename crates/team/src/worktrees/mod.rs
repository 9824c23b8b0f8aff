//! The worktrees of `--worktree`: second checkouts in which a user's sessions work apart until they are merged.

mod merge;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use lair_config::Settings;
use lair_protocol::SessionId;
use lair_runtime::{Host, InWorktree, Overrides, Runtime, SessionInfo, SessionOptions};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

pub use self::merge::{MergeRequest, Merged};
use crate::{Error, Git, Preparation, local::Checkout, text};

const MAX_NAME_BYTES: usize = 60;

/// Those of one repository.
pub struct Worktrees {
    host: Arc<Host>,
    git: Git,
    /// The folder of the user's own checkout that they started in.
    project: PathBuf,
    folder: PathBuf,
    options: SessionOptions,
    settings: Settings,
}

#[derive(Clone, Debug, Serialize)]
pub struct Worktree {
    pub name: String,
    pub branch: String,
    pub path: PathBuf,
    /// The files in which it has work that the user's own branch lacks.
    pub unmerged: Vec<String>,
}

impl Worktrees {
    pub async fn open(host: Arc<Host>, workspace: &Path, flags: Overrides) -> Result<Self, Error> {
        let workspace = workspace.canonicalize().map_err(Error::io("find", workspace))?;
        let project = InWorktree::find(&host, &workspace).map_or(workspace, |worktree| worktree.project);
        let no_repository = || {
            Error::Usage(format!("a worktree needs a git repository, and {} is in none", project.display()))
        };
        // The settings come first, since they say which folders stay off git's `PATH`.
        let settings = lair_config::load(&host, &project, &flags)?.settings;
        let git = Git::discover(&host, &project).await?.ok_or_else(no_repository)?.ready().await?;
        let name = git.folder().file_name().unwrap_or_default().to_string_lossy();
        let name = format!("{name}-{}", text::digest(&git.common_folder().await?.to_string_lossy()));
        lair_host::files::create_private_dir(&host.worktrees_dir())?;
        let folder =
            host.worktrees_dir().canonicalize().map_err(Error::io("find", &host.worktrees_dir()))?.join(name);
        let mut options = SessionOptions::default();
        options.overrides = flags;
        Ok(Self { host, git, project, folder, options, settings })
    }

    /// The workspace in that worktree. A new one begins at the checked-out commit. `tell` hears of what takes time.
    pub async fn enter(
        &self,
        name: &str,
        tell: impl Fn(&str),
        stop: &CancellationToken,
    ) -> Result<PathBuf, Error> {
        let checkout = match self.checkout(name).await? {
            Some(checkout) => checkout,
            None => {
                let checkout = self.create(name, &self.git).await?;
                let is_dirty = !self.git.bytes(&["status", "--porcelain"]).await?.is_empty();
                let rest = if is_dirty { " Your uncommitted changes are not in it." } else { "" };
                tell(&format!("Made the worktree {name} on the branch {}.{rest}", branch(name)));
                self.settings.team.setup.iter().for_each(|line| tell(&format!("Running {line}")));
                checkout
            }
        };
        self.set_up(&checkout, stop).await
    }

    /// Forks a session into a new worktree, with its files as they were after so many turns, or as they are now.
    pub async fn fork(
        &self,
        runtime: &Runtime,
        session: &SessionInfo,
        turns: Option<usize>,
        name: &str,
        stop: &CancellationToken,
    ) -> Result<SessionId, Error> {
        if self.checkout(name).await?.is_some() {
            return Err(Error::Usage(format!("there is a worktree {name} already. Choose another name")));
        }
        let earlier = turns.map(|turns| runtime.files_after(session, turns)).transpose()?.unwrap_or_default();
        let origin = match InWorktree::find(&self.host, &session.workspace) {
            Some(worktree) => self.existing(&worktree.name).await?.git().clone(),
            None => self.git.clone(),
        };
        let checkout = self.create(name, &origin).await?;
        let forking = async {
            checkout.copy_changes_of(&origin).await?;
            for (path, version) in &earlier {
                path.strip_prefix(origin.folder())
                    .map_or(Ok(()), |name| checkout.put(name, version.as_ref()))?;
            }
            Ok(runtime.fork_into(session, turns, &self.set_up(&checkout, stop).await?)?)
        };
        let forked = forking.await;
        // It holds only copies so far.
        if forked.is_err() && checkout.remove().await.is_ok() {
            self.git.delete_branch(&branch(name)).await?;
        }
        forked
    }

    pub async fn list(&self) -> Result<Vec<Worktree>, Error> {
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        let mut listed = Vec::new();
        for name in names {
            let Ok(Some(checkout)) = self.checkout(&name).await else { continue };
            let unmerged = self.unmerged(&checkout).await.unwrap_or_else(|error| vec![format!("({error})")]);
            listed.push(Worktree { branch: branch(&name), path: self.folder.join(&name), unmerged, name });
        }
        Ok(listed)
    }

    /// Unmerged work stops it, unless that may be kept as a commit on its branch. Returns whether it was.
    pub async fn remove(&self, runtime: &Runtime, name: &str, keeps_branch: bool) -> Result<bool, Error> {
        let checkout = self.existing(name).await?;
        self.require_unused(runtime, name)?;
        let (unmerged, contents) =
            (self.unmerged(&checkout).await?, checkout.contents(&self.settings.team.copy).await?);
        if !contents.left_out.is_empty() {
            let files = text::list(&contents.left_out);
            return Err(Error::Usage(format!(
                "no commit can keep {files} of the worktree {name}. Move or delete that first"
            )));
        }
        if !unmerged.is_empty() && !keeps_branch {
            return Err(Error::Usage(format!(
                "the worktree {name} has unmerged work in {}. Merge it, or keep it on its branch (--keep-branch)",
                text::list(&unmerged)
            )));
        }
        if !unmerged.is_empty() {
            let on_branch = checkout.git().run(&["symbolic-ref", "--quiet", "HEAD"]).await;
            on_branch.map_err(|_| Error::usage("the worktree is on no branch"))?;
            let kept = checkout.commit(&contents, &format!("Keep the work of {name}")).await?;
            checkout.advance_to(&kept).await?;
        }
        InWorktree::remember_checkout(&self.folder.join(name));
        checkout.remove().await?;
        // Another branch may have been checked out there, while this one kept work of its own.
        let is_kept = match self.git.resolve(&branch(name)).await? {
            Some(tip) => !self.changes_from(&tip).await?.is_empty(),
            None => return Ok(false),
        };
        if !is_kept {
            self.git.delete_branch(&branch(name)).await?;
        }
        Ok(is_kept)
    }

    fn require_unused(&self, runtime: &Runtime, name: &str) -> Result<(), Error> {
        match self.sessions(runtime, name)?.iter().find(|session| runtime.store().is_working(session.id)) {
            Some(session) => Err(Error::Usage(format!(
                "the session {} is at work in {name}. Wait for it",
                session.id.short()
            ))),
            None => Ok(()),
        }
    }

    /// The most recently used comes first.
    fn sessions(&self, runtime: &Runtime, name: &str) -> Result<Vec<SessionInfo>, Error> {
        let mut sessions = runtime.sessions(None)?;
        sessions.retain(|session| session.workspace.starts_with(self.folder.join(name)));
        Ok(sessions)
    }

    async fn unmerged(&self, checkout: &Checkout) -> Result<Vec<String>, Error> {
        let contents = checkout.contents(&self.settings.team.copy).await?;
        let changed = self.changes_from(&checkout.commit(&contents, "Compare").await?).await?;
        Ok([changed, contents.left_out].concat())
    }

    /// The files that a merge of this commit would change. It goes by content, so a squashed merge counts too.
    async fn changes_from(&self, commit: &str) -> Result<Vec<String>, Error> {
        let merge = self.git.merge("HEAD", commit).await?;
        let changed = self.git.changed_files(&["HEAD", &merge.tree]).await?;
        Ok(Vec::from_iter(BTreeSet::from_iter([changed, merge.conflicts].concat())))
    }

    async fn checkout(&self, name: &str) -> Result<Option<Checkout>, Error> {
        let is_plain = name.starts_with(char::is_alphanumeric)
            && name.chars().all(|it| it.is_alphanumeric() || "-_".contains(it));
        if !is_plain || name.len() > MAX_NAME_BYTES {
            return Err(Error::Usage(format!(
                "a worktree's name has up to {MAX_NAME_BYTES} letters, digits, - and _"
            )));
        }
        Checkout::find(&self.git, &self.folder.join(name)).await
    }

    async fn existing(&self, name: &str) -> Result<Checkout, Error> {
        self.checkout(name)
            .await?
            .ok_or_else(|| Error::Usage(format!("this repository has no worktree {name}")))
    }

    /// It takes up the branch of its name if a removed worktree has left one, and otherwise begins at `origin`'s commit.
    async fn create(&self, name: &str, origin: &Git) -> Result<Checkout, Error> {
        let start =
            origin.resolve("HEAD").await?.ok_or_else(|| Error::usage("a worktree needs a first commit"))?;
        let (path, branch) = (self.folder.join(name), branch(name));
        let path =
            path.to_str().ok_or_else(|| Error::usage("the folder for worktrees is not valid Unicode"))?;
        let onto = match self.git.resolve(&branch).await? {
            Some(_) => vec!["--force", path, &branch],
            None => vec!["-b", &branch, path, &start],
        };
        self.git
            .run_over_worktrees(&[&["worktree", "add", "--quiet", "--no-checkout"], &onto[..]].concat())
            .await?;
        let checkout = self.existing(name).await?;
        // Half a checkout would look like a wish to delete the rest.
        match checkout.fill(&self.settings.team.copy).await {
            Ok(()) => Ok(checkout),
            Err(error) => checkout.remove().await.and(Err(error)),
        }
    }

    async fn set_up(&self, checkout: &Checkout, stop: &CancellationToken) -> Result<PathBuf, Error> {
        let preparation = self.preparation();
        checkout
            .set_up(&self.host, (self.options.clone(), self.settings.clone()), &preparation, stop)
            .await?;
        Ok(preparation.folder_in(checkout.git().folder()))
    }

    fn preparation(&self) -> Preparation {
        let folder = self.project.strip_prefix(self.git.folder()).unwrap_or(Path::new(""));
        Preparation::new(&self.settings.team, folder.to_string_lossy().into_owned())
    }
}

pub fn branch(name: &str) -> String {
    format!("worktree/{name}")
}
