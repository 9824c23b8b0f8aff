//! `lair run --best-of N`: attempts in copies of the working tree, of which the best arrives as one turn.

mod contender;

use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use futures_util::future::try_join_all;
use lair_config::{SandboxMode, Settings};
use lair_proof::{Crossing, Project};
use lair_protocol::{Ending, Record, SessionId, Usage, UserMessage, transcript::Update};
use lair_runtime::{Runtime, SessionOptions};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use self::contender::{Contender, Entry};
use crate::{
    Error, Review, Standing,
    choice::{Evidence, MAX_ATTEMPTS, choose},
    local::unattended,
    text,
};

pub struct BestOf {
    pub workspace: PathBuf,
    /// `max_cost` is the budget of all attempts together.
    pub options: SessionOptions,
    pub message: UserMessage,
    pub count: u32,
    /// The attempts take the usual model and then each of these, in turn.
    pub contenders: Vec<String>,
}

pub enum News {
    /// Of the attempt with this number, counted from 1.
    Attempt(usize, Update),
    Note(String),
    /// What a request has just used.
    Spent(Usage),
}

pub struct Contest {
    pub standings: Vec<Standing>,
    /// The new session in the user's workspace that has the winner's turn, and its log. The error says why there is
    /// none; then no file has changed.
    pub adopted: Result<(SessionId, Vec<Record>), String>,
    /// Reviews included.
    pub usage: Usage,
    /// Whether any attempt was stopped by the budget.
    pub is_over_budget: bool,
}

/// What the attempts share.
struct Arena<'a> {
    runtime: Arc<Runtime>,
    workspace: PathBuf,
    project: Arc<Project>,
    /// Holds the copies.
    folder: PathBuf,
    options: SessionOptions,
    settings: Settings,
    verify: String,
    message: UserMessage,
    /// What each session has used so far.
    used: Arc<Mutex<Vec<Usage>>>,
    tell: &'a (dyn Fn(News) + Sync),
    stop: &'a CancellationToken,
}

impl BestOf {
    pub const MAX_COUNT: u32 = MAX_ATTEMPTS;

    pub async fn run(
        self,
        runtime: Arc<Runtime>,
        tell: &(dyn Fn(News) + Sync),
        stop: &CancellationToken,
    ) -> Result<Contest, Error> {
        if !(2..=MAX_ATTEMPTS).contains(&self.count) || self.contenders.len() >= self.count as usize {
            return Err(Error::Usage(format!(
                "--best-of must be from 2 to {MAX_ATTEMPTS}, and leave room for the usual model and each contender"
            )));
        }
        let models: Vec<_> = [None].into_iter().chain(self.contenders.iter().cloned().map(Some)).collect();
        let models: Vec<_> = models.into_iter().cycle().take(self.count as usize).collect();
        let (options, arena) = (self.options.clone(), self.open(runtime, tell, stop).await?);
        let folder = arena.folder.clone();
        let _lock = tokio::task::spawn_blocking(move || claim(&folder)).await??;
        let contest = arena.hold(models, options).await;
        let folder = arena.folder.clone();
        // A copy that cannot be removed only takes up room in the cache.
        let _ = tokio::task::spawn_blocking(move || lair_sandbox::remove_folder(folder)).await;
        contest
    }

    async fn open<'a>(
        self,
        runtime: Arc<Runtime>,
        tell: &'a (dyn Fn(News) + Sync),
        stop: &'a CancellationToken,
    ) -> Result<Arena<'a>, Error> {
        let (host, Self { workspace, options, message, .. }) = (runtime.host().clone(), self);
        let workspace = workspace.canonicalize().map_err(Error::io("find", &workspace))?;
        let project = options.extras.project.clone().unwrap_or(workspace.clone());
        let mut options = unattended(options, &project);
        let settings = options.extras.settings(&host, &workspace, &options.overrides)?.settings;
        if settings.sandbox.mode == SandboxMode::ReadOnly {
            return Err(Error::usage(
                "--best-of chooses between changes, and a read-only session makes none",
            ));
        }
        let usual = || lair_config::detect(&workspace).test_command.map(str::to_owned);
        let verify = settings.verify.clone().filter(|it| !it.trim().is_empty()).or_else(usual);
        let verify = verify.ok_or_else(crate::team::no_verify_command)?;
        options.overrides.verify = Some(verify.clone());
        options.overrides.model = runtime.models().default_model(&settings);
        let project = scan(&runtime, &workspace, &settings, &options).await?;
        let folder = host.cache_dir().join("attempts").join(SessionId::random().short());
        let (project, used) = (Arc::new(project), Arc::default());
        Ok(Arena {
            runtime,
            workspace,
            project,
            folder,
            options,
            settings,
            verify,
            message,
            used,
            tell,
            stop,
        })
    }
}

/// Makes the folder for the copies and locks it. Those beside it that have no lock were left by a crash. It blocks.
fn claim(folder: &Path) -> Result<File, Error> {
    let others = folder.parent().into_iter().flat_map(Path::read_dir).flatten().flatten();
    for other in others.map(|entry| entry.path()) {
        if File::open(&other).is_ok_and(|lock| lock.try_lock().is_ok()) {
            let _ = lair_sandbox::remove_folder(other);
        }
    }
    lair_host::files::create_private_dir(folder)?;
    File::open(folder).and_then(|lock| lock.lock().map(|()| lock)).map_err(Error::io("lock", folder))
}

async fn scan(
    runtime: &Runtime,
    workspace: &Path,
    settings: &Settings,
    options: &SessionOptions,
) -> Result<Project, Error> {
    let (host, SessionOptions { overrides, extras, .. }) = (runtime.host(), options);
    let sandbox = Arc::new(lair_runtime::open_sandbox(host, workspace, settings, overrides, extras)?);
    let cache = host.cache_dir().canonicalize().unwrap_or_default();
    tokio::task::spawn_blocking(move || Project::scan(sandbox, &cache)).await?.map_err(Error::failed)
}

impl Arena<'_> {
    /// `options` are the user's own, for the session that takes over the winner's turn.
    async fn hold(&self, models: Vec<Option<String>>, options: SessionOptions) -> Result<Contest, Error> {
        // All are opened before any begins, so that a wrong model or key costs nothing.
        let opening = models.into_iter().zip(1..).map(|(model, number)| Contender::open(self, number, model));
        let contenders = try_join_all(opening).await?;
        let entries = Entries(self, try_join_all(contenders.into_iter().map(|it| it.attempt(self))).await?);
        let mut standings: Vec<_> = entries.1.iter().map(|entry| entry.standing.clone()).collect();
        let winner = self.stop.run_until_cancelled(choose(&mut standings, &entries)).await.transpose()?;
        let adopted = match winner.filter(|_| !self.stop.is_cancelled()) {
            None => Err("Interrupted.".to_owned()),
            Some(None) => Err("No attempt passed.".to_owned()),
            Some(Some(winner)) => self.adopt(&entries.1[winner], options).await?,
        };
        let is_over_budget = entries.1.iter().any(|entry| entry.ending == Ending::MaxCost);
        let mut usage = Usage::default();
        self.used.lock().iter().for_each(|used| usage += *used);
        Ok(Contest { standings, adopted, usage, is_over_budget })
    }

    async fn adopt(
        &self,
        winner: &Entry,
        options: SessionOptions,
    ) -> Result<Result<(SessionId, Vec<Record>), String>, Error> {
        let (top, now) =
            (self.project.top(), scan(&self.runtime, &self.workspace, &self.settings, &self.options).await?);
        let by_user = self.project.changed_in(&now);
        let (mut files, mut in_the_way, mut outside) = (Vec::new(), Vec::new(), Vec::new());
        for change in &winner.changes {
            let Ok(path) = top.join(&change.path).strip_prefix(&self.workspace).map(Path::to_owned) else {
                outside.extend((!change.is_ignored).then(|| change.path.display().to_string()));
                continue;
            };
            match by_user.contains(&change.path) {
                false => files.push((path, change.version.clone())),
                true if change.is_ignored => {}
                true => in_the_way.push(path.display().to_string()),
            }
        }
        if !outside.is_empty() {
            let (names, top) = (text::list(&outside), top.display());
            return Ok(Err(format!(
                "The winner has changed {names}, outside this folder. Run lair from {top}."
            )));
        }
        if !in_the_way.is_empty() {
            return Ok(Err(format!(
                "You have changed {} meanwhile, and so has the winner. `lair diff {}` prints its patch.",
                text::list(&in_the_way),
                winner.session.short()
            )));
        }
        let events = self.runtime.log(winner.session)?.into_iter().map(|record| record.event).collect();
        let session = self.runtime.start(&self.workspace, options)?;
        session.adopt(events, files).await?;
        Ok(Ok((session.id(), self.runtime.log(session.id())?)))
    }
}

struct Entries<'a>(&'a Arena<'a>, Vec<Entry>);

#[async_trait]
impl Evidence for Entries<'_> {
    async fn cross(&self, attempt: usize, rivals: &[usize]) -> Result<Crossing, Error> {
        (self.0.tell)(News::Note(format!(
            "Running the new tests of attempt {} on the others' code",
            attempt + 1
        )));
        let rivals: Vec<_> = rivals.iter().map(|&rival| &self.1[rival]).collect();
        self.1[attempt].cross(self.0, &rivals).await
    }

    async fn review(&self, attempt: usize) -> Result<Option<Review>, Error> {
        (self.0.tell)(News::Note(format!(
            "The tests leave a tie, so a reviewer reads attempt {}",
            attempt + 1
        )));
        self.1[attempt].review(self.0).await
    }

    fn are_the_same(&self, one: usize, other: usize) -> bool {
        self.1[one].patch == self.1[other].patch
    }
}
