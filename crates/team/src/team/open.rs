//! Making a run, or bringing one of the same name up to date.

use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
    time::SystemTime,
};

use lair_catalog::Catalog;
use lair_config::{
    Settings, provider_of,
    sections::{RoleModels, TeamSettings},
};
use lair_runtime::SessionOptions;
use lair_store::OPERATOR;

use super::{Team, control::known_failures};
use crate::{
    Error, Git, Plan, Preparation, RunId, Spec, Task,
    local::{check_can_write, secrets, stage_first},
    state::{Orders, Progress, Run},
    text,
};

/// What the user asks a team for. What is left out comes from the run so far, and else from the settings.
#[derive(Clone, Default)]
pub struct Commission {
    /// `None` is the operator.
    pub owner: Option<String>,
    /// The repository, or the folder in it where agents and commands are to start.
    pub folder: PathBuf,
    pub name: String,
    pub spec: Option<Spec>,
    /// With one, Wyrm and Wyvern have nothing to do.
    pub plan: Option<Plan>,
    /// Among its flags, `verify` is the project's command, and `max_cost` the budget of the whole run.
    pub options: SessionOptions,
    pub workers: Option<u32>,
    pub attempts: Option<u32>,
    pub attempt_seconds: Option<u64>,
    /// It runs with network, so it must come from the user and never from a model.
    pub setup: Option<String>,
    /// Ignored files for the worktrees. Likewise.
    pub copy: Vec<String>,
    /// Parts of the names of the tests that may still fail at the end.
    pub known_failures: Vec<String>,
    /// Builds nothing before [`Control::Approve`](super::Control::Approve).
    pub wants_review: bool,
    /// Makes the folder a repository if it is none, with its files as the first commit.
    pub init: bool,
}

impl Team {
    /// Checks and stores a run. No model is asked, and nothing is built, until [`start`](Self::start).
    pub async fn open(&self, mut commission: Commission) -> Result<RunId, Error> {
        commission.check()?;
        let host = self.runtime.host();
        let found = self.repository_for(&commission).await?;
        let top = found.as_ref().map_or(commission.folder.as_path(), Git::folder).to_owned();
        let folder =
            found.as_ref().map(|git| folder_below(git, &commission.folder)).transpose()?.unwrap_or_default();
        let project =
            if found.is_some() { top.join(&folder) } else { top.clone() }.components().collect::<PathBuf>();
        let settings =
            commission.options.extras.settings(host, &project, &commission.options.overrides)?.settings;
        let catalog = self.catalog(&project).await?;
        self.check_settings(&settings, &catalog, commission.plan.as_ref())?;
        if let Some(&id) =
            self.runs.ids(None, Some(&top), Some(&commission.name))?.first().filter(|_| found.is_some())
        {
            return self.reopen(id, commission, &catalog).await.map(|()| id);
        }

        let mut run = new_run(&commission, top, folder, &settings);
        commission.apply(&mut run, &catalog)?;
        if run.orders.spec.is_none() && run.orders.plan.tasks.is_empty() {
            return Err(Error::usage("a new run needs a specification, or a plan with --plan"));
        }
        if run.orders.verify.is_none() && !run.orders.needs_plan() {
            let detected = lair_config::detect(&project).test_command;
            run.orders.verify = Some(detected.ok_or_else(no_verify_command)?.to_owned());
        }
        let (git, base, left_out) = self.starting_point(found, &commission).await?;
        check_copies(&git, &run.orders.preparation.copy).await?;
        check_branches_are_free(&git, &run).await?;
        run.repository = git.folder().to_owned();
        let notes = &mut run.progress.notes;
        if !git.run(&["status", "--porcelain", "--untracked-files=no"]).await?.is_empty() {
            notes.push("The team starts from the last commit, without your uncommitted changes.".to_owned());
        }
        notes.extend(secrets::note(&left_out).map(|note| {
            note + " The setting team.copy (--copy in a terminal) gives one to the tasks of a new run."
        }));
        (run.progress.base, run.progress.tip) = (base.clone(), base);
        self.runs.insert(&run).map(|()| run.id)
    }

    /// A new project may lie inside a repository that has nothing to do with it, as one of the home folder.
    async fn repository_for(&self, commission: &Commission) -> Result<Option<Git>, Error> {
        let (host, folder) = (self.runtime.host(), &commission.folder);
        let Some(git) = Git::discover(host, folder).await? else { return Ok(None) };
        let is_new = commission.init
            && folder.canonicalize().is_ok_and(|real| real != git.folder())
            && Git::new(host, folder).bytes(&["ls-files"]).await?.is_empty();
        Ok((!is_new).then_some(git))
    }

    /// A mistake in a name should show now, and not an hour into the run.
    fn check_settings(
        &self,
        settings: &Settings,
        catalog: &Catalog,
        plan: Option<&Plan>,
    ) -> Result<(), Error> {
        check_can_write(settings)?;
        catalog.agent(&settings.agent)?;
        let RoleModels { wyrm, wyvern, planner, kobold, reviewer, retry, .. } = &settings.team.models;
        let of_roles = [wyrm, wyvern, planner, kobold, reviewer, retry]
            .into_iter()
            .flatten()
            .chain(settings.team.agent_models.values());
        let of_tasks = plan.iter().flat_map(|plan| &plan.tasks).filter_map(|task| task.model.as_ref());
        let by_provider: BTreeMap<_, _> =
            of_roles.chain(of_tasks).map(|model| (provider_of(model), model)).collect();
        for model in by_provider.into_values() {
            let known = self.runtime.models().provider(settings, model);
            known.map_err(|error| Error::Usage(format!("cannot use the model {model:?}: {error}")))?;
        }
        Ok(())
    }

    async fn reopen(&self, id: RunId, commission: Commission, catalog: &Catalog) -> Result<(), Error> {
        let run = self.runs.load(id)?;
        if run.owner != commission.owner() {
            return Err(Error::Usage(format!(
                "someone else has a run {} in this repository. Choose another name",
                run.name
            )));
        }
        if self.runs.notifier.is_live(id) {
            return Err(Error::Busy(run.name));
        }
        check_copies(&self.git(&run), &commission.copy).await?;
        self.runs
            .amend(id, |run| run.check_not_cancelled().and_then(|()| commission.apply(run, catalog)))
            .map(drop)
    }

    /// The repository, the commit that the user has checked out, and the secret files that a first commit left out.
    async fn starting_point(
        &self,
        found: Option<Git>,
        commission: &Commission,
    ) -> Result<(Git, String, Vec<PathBuf>), Error> {
        let host = self.runtime.host();
        let needs_init = |fault: &str| {
            let folder = commission.folder.canonicalize().unwrap_or_else(|_| commission.folder.clone());
            Error::Usage(format!("{} {fault}. Pass --init to commit its files as a start", folder.display()))
        };
        let git = match found {
            None if commission.init => {
                Git::new(host, &commission.folder).run(&["init", "--quiet"]).await?;
                Git::discover(host, &commission.folder).await?
            }
            found => found,
        };
        let git = git.ok_or_else(|| needs_init("is not a git repository"))?.ready().await?;
        match git.resolve("HEAD").await? {
            Some(head) => Ok((git, head, Vec::new())),
            None if commission.init => {
                let staged = stage_first(&git, &commission.copy).await?;
                let first = git.commit(&staged.tree, &[], "Start the project").await?;
                git.run(&["update-ref", "HEAD", &first]).await?;
                Ok((git, first, staged.secrets))
            }
            None => Err(needs_init("has no commit yet")),
        }
    }
}

fn new_run(commission: &Commission, repository: PathBuf, folder: String, settings: &Settings) -> Run {
    let team = &settings.team;
    let orders = Orders {
        verify: settings.verify.clone(),
        preparation: Preparation::new(team, folder),
        workers: team.workers,
        attempts: team.attempts,
        attempt_seconds: team.attempt_seconds,
        budget: settings.max_cost,
        ..Orders::default()
    };
    Run {
        id: RunId::random(),
        owner: commission.owner().to_owned(),
        repository,
        name: commission.name.clone(),
        created_at: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64,
        orders,
        progress: Progress::default(),
        tasks: BTreeMap::new(),
    }
}

impl Commission {
    fn owner(&self) -> &str {
        self.owner.as_deref().unwrap_or(OPERATOR)
    }

    fn check(&mut self) -> Result<(), Error> {
        text::check_name("name", &self.name).map_err(Error::Usage)?;
        self.options.overrides.verify.take_if(|command| command.trim().is_empty());
        check_count("workers", self.workers.map(u64::from), TeamSettings::MAX_WORKERS.into())?;
        check_count("attempts", self.attempts.map(u64::from), TeamSettings::MAX_ATTEMPTS.into())?;
        check_count("seconds for an attempt", self.attempt_seconds, 24 * 60 * 60)
    }

    fn apply(&self, run: &mut Run, catalog: &Catalog) -> Result<(), Error> {
        run.orders.spec = self.spec.clone().or(run.orders.spec.take());
        if let Some(mut plan) = self.plan.clone() {
            // The same command again must not drop the task that merges the user's branch.
            let is_merge =
                |task: &&Task| run.orders.merges.contains_key(&task.id) && plan.task(&task.id).is_none();
            let merges: Vec<_> = run.orders.plan.tasks.iter().filter(is_merge).cloned().collect();
            plan.tasks.extend(merges);
            run.orders.set_plan(run.admit(plan, catalog).map_err(refused_plan)?);
        }
        let orders = &mut run.orders;
        orders.wants_review = self.wants_review;
        orders.verify = self.options.overrides.verify.clone().or(orders.verify.take());
        orders.known_failures.extend(known_failures(&self.known_failures)?);
        orders.known_failures.sort();
        orders.known_failures.dedup();
        orders.budget = self.options.overrides.max_cost.or(orders.budget);
        orders.workers = self.workers.unwrap_or(orders.workers);
        orders.attempts = self.attempts.unwrap_or(orders.attempts);
        orders.attempt_seconds = self.attempt_seconds.unwrap_or(orders.attempt_seconds);
        let Preparation { setup, copy, .. } = &mut orders.preparation;
        *setup = self.setup.clone().or(setup.take()).filter(|command| !command.trim().is_empty());
        copy.extend(self.copy.iter().cloned());
        copy.iter_mut()
            .for_each(|name| *name = name.trim_start_matches("./").trim_end_matches('/').to_owned());
        copy.sort();
        copy.dedup();
        Ok(())
    }
}

impl Run {
    /// Checks a plan that is to replace this run's. The tasks that have landed stay in it, as they were.
    pub fn admit(&self, mut plan: Plan, catalog: &Catalog) -> Result<Plan, String> {
        let mut kept: Vec<Task> = Vec::new();
        for landed in self.orders.plan.tasks.iter().filter(|task| self.has_work_on_branch(&task.id)) {
            match plan.task(&landed.id) {
                None => kept.push(landed.clone()),
                Some(task) if task.definition() == landed.definition() => {}
                Some(_) => {
                    return Err(format!(
                        "the task {:?} has landed, and cannot change. Add a task with a new id",
                        landed.id
                    ));
                }
            }
        }
        plan.tasks.splice(..0, kept);
        plan.check(catalog).map(|()| plan)
    }
}

pub(super) fn refused_plan(faults: String) -> Error {
    Error::Usage(format!(
        "the plan cannot be used:{}{faults}",
        if faults.contains('\n') { "\n" } else { " " }
    ))
}

pub(crate) fn no_verify_command() -> Error {
    Error::usage(
        "nothing says how to verify this project. Give the run a command that runs its tests (--verify in a terminal)",
    )
}

pub(super) fn check_count(what: &str, count: Option<u64>, limit: u64) -> Result<(), Error> {
    match count.filter(|count| !(1..=limit).contains(count)) {
        Some(count) => {
            Err(Error::Usage(format!("the number of {what} must be from 1 to {limit}, not {count}")))
        }
        None => Ok(()),
    }
}

/// A copy of a file that git tracks would carry the user's uncommitted work into a task's commit.
async fn check_copies(git: &Git, names: &[String]) -> Result<(), Error> {
    for name in names {
        let parts: Vec<_> = Path::new(name).components().filter(|part| *part != Component::CurDir).collect();
        let is_inside = !parts.is_empty()
            && parts.iter().all(|part| matches!(part, Component::Normal(name) if *name != ".git"));
        let path = git.folder().join(name);
        let fault = match () {
            () if !is_inside => "give its path from the top of the repository",
            () if !path.exists() => "it does not exist",
            () if path.join(".git").exists()
                || git.succeeds(&["check-ignore", "--quiet", "--", name]).await? =>
            {
                continue;
            }
            () => "git does not ignore it. Commit it, or add it to .gitignore",
        };
        return Err(Error::Usage(format!("cannot copy {name:?} into the worktrees: {fault}")));
    }
    Ok(())
}

async fn check_branches_are_free(git: &Git, run: &Run) -> Result<(), Error> {
    let listed = git
        .run(&["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/lair", "refs/heads/lair-tasks"])
        .await?;
    let needed = [run.branch(), run.task_branch("")].map(PathBuf::from);
    let is_in_the_way =
        |name: &&str| needed.iter().any(|ours| ours.starts_with(name) || Path::new(name).starts_with(ours));
    match listed.lines().find(is_in_the_way) {
        Some(name) => Err(Error::Usage(format!(
            "the branch {name} is in the way of the run {}. Rename or delete it, or name the run otherwise (--name in a terminal)",
            run.name
        ))),
        None => Ok(()),
    }
}

fn folder_below(git: &Git, folder: &Path) -> Result<String, Error> {
    let real = folder.canonicalize().map_err(Error::io("find", folder))?;
    let below = real.strip_prefix(git.folder()).unwrap_or(Path::new("")).to_str().map(str::to_owned);
    below.ok_or_else(|| Error::Usage(format!("{} has a name that is not UTF-8", real.display())))
}
