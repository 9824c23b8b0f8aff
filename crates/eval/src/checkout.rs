//! A task's start, in a repository that has no other commit, with a sandbox from which nothing else can be reached.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use lair_proof::{Check, Files};
use lair_protocol::text::decode_lossy;
use lair_runtime::{Attendance, Error, Host, SandboxMode, SessionOptions};
use lair_sandbox::Sandbox;
use lair_team::{NO_BYTECODE, setup_command};
use tokio_util::sync::CancellationToken;

use crate::{
    history::git,
    room::{Room, Rooms},
    task::Recipe,
};

pub(crate) struct Checkout {
    pub sandbox: Arc<Sandbox>,
    pub top: PathBuf,
    /// Its caches are the checkout's own.
    pub host: Arc<Host>,
    /// For a session in it.
    pub options: SessionOptions,
    recipe: Recipe,
    _room: Room,
}

impl Checkout {
    /// The setup command has run when it returns.
    pub async fn open(
        host: &Host,
        rooms: &Rooms,
        recipe: &Recipe,
        mut options: SessionOptions,
        stop: &CancellationToken,
    ) -> Result<Self, Error> {
        let room =
            stop.run_until_cancelled(rooms.claim()).await.ok_or_else(|| Error::failed("interrupted"))??;
        let host = Arc::new(host.with_cache_dir(room.folder.join("cache")));
        // Some projects go by the name of their folder.
        let name = Path::new(&recipe.repository).file_stem().filter(|name| *name != ".git");
        let top = room.folder.join("work").join(name.unwrap_or("project".as_ref()));
        lair_host::files::create_private_dir(&top).map_err(Error::failed)?;
        git(&host, &top, &["init", "--quiet", "--template="]).await?;
        fetch(&host, &top, &recipe.repository, &recipe.start).await?;

        let below = |top: &Path| top.join(recipe.folder.clone().unwrap_or_default()).canonicalize().ok();
        let workspace = below(&top).filter(|workspace| workspace.starts_with(&top));
        let workspace =
            workspace.ok_or_else(|| Error::failed("the task's folder is not there at its start"))?;
        options.attendance = Attendance::Unattended;
        options.extras.sealed_from = Some(room.hidden.clone());
        options.extras.project = recipe.local_repository().and_then(below);
        let SessionOptions { overrides, extras, .. } = &options;
        let settings = extras.settings(&host, &workspace, overrides)?.settings;
        if matches!(settings.sandbox.mode, SandboxMode::Off | SandboxMode::ReadOnly) {
            return Err(Error::usage(
                "a trial must change files, and only the sandbox keeps the answer from it. Pass --sandbox workspace",
            ));
        }
        let sandbox = Arc::new(lair_runtime::open_sandbox(&host, &workspace, &settings, overrides, extras)?);
        sandbox.check_commands().await.map_err(Error::usage)?;
        let checkout = Self { sandbox, top, host, options, recipe: recipe.clone(), _room: room };
        checkout.set_up(stop).await.map(|()| checkout)
    }

    async fn set_up(&self, stop: &CancellationToken) -> Result<(), Error> {
        let Some(line) = &self.recipe.setup else { return Ok(()) };
        let command = setup_command(line, self.recipe.timeout());
        let finished = self.sandbox.run(command, |_, _| {}, stop).await.map_err(Error::failed)?;
        if finished.success() {
            return Ok(());
        }
        let output = crate::last_words(&finished.output.to_string());
        Err(Error::Failed(format!("the setup command failed ({}): {output}", finished.exit)))
    }

    pub fn check(&self, command: &str) -> Check {
        let check = lair_runtime::open_check(self.sandbox.clone(), command);
        Check { timeout: self.recipe.timeout(), variables: vec![NO_BYTECODE], ..check }
    }

    /// Brings in another commit, and returns its changes as they would be written. No agent may work here afterwards.
    pub async fn changes_of(&self, commit: &str) -> Result<Files, Error> {
        fetch(&self.host, &self.top, &self.recipe.repository, commit).await?;
        let names =
            self.git(&["diff", "--name-only", "-z", "--no-renames", &self.recipe.start, commit]).await?;
        let names: Vec<_> = names.split_terminator('\0').map(Path::new).collect();
        let changes = crate::files::read(&self.top, names.into_iter());
        self.git(&["checkout", "--quiet", "--force", "-B", "main", &self.recipe.start]).await?;
        Ok(changes)
    }

    /// What these files now differ in from the start, for `git apply`.
    pub async fn patch(&self, files: &Files) -> Result<String, Error> {
        let paths: Vec<_> = files.keys().filter_map(|path| path.to_str()).collect();
        for paths in paths.chunks(200) {
            self.git(&[&["update-index", "--add", "--remove", "--replace", "--"], paths].concat()).await?;
        }
        let plain = ["--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/"];
        self.git(&[&["diff", "--cached", "--binary"][..], &plain].concat()).await
    }

    async fn git(&self, arguments: &[&str]) -> Result<String, Error> {
        Ok(decode_lossy(&git(&self.host, &self.top, arguments).await?))
    }
}

/// Checks out one commit, without its history.
async fn fetch(host: &Host, top: &Path, repository: &str, commit: &str) -> Result<(), Error> {
    let fetched =
        git(host, top, &["fetch", "--quiet", "--depth=1", "--no-tags", "--", repository, commit]).await;
    fetched.map_err(|error| {
        Error::Failed(format!("cannot get {commit}, which must be a full commit id or a tag: {error}"))
    })?;
    git(host, top, &["checkout", "--quiet", "--force", "-B", "main", "FETCH_HEAD"]).await?;
    // It says where the rest of the history is.
    Ok(std::fs::remove_file(top.join(".git/FETCH_HEAD"))?)
}
