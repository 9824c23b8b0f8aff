//! Turning settings into the services of a session, and those into an agent.

mod assemble;
mod command_tools;
pub(crate) mod delegate;
pub(crate) mod environment;
mod hooks;
mod model;
mod nested;
mod prompt;
pub(crate) mod read_result;
mod remembered;
pub mod workbench;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use lair_agent::{FinishTool, Job, Log, Secrets, Workspace};
use lair_assessment::GenerateReport;
use lair_catalog::{Bundle, Catalog};
use lair_config::{Host, Overrides, Project, Settings, provider_of};
use lair_protocol::{Approve, Describer, Mode, NoticeLevel, Provider, Stream, Tool};
use lair_relay::{Relay, is_relay};
use lair_sandbox::Sandbox;
use lair_tools::{FileTools, Jobs, ShellLimits, WebFetch};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use self::{
    command_tools::Commands,
    delegate::Delegate,
    remembered::{forget_overridden_choice, with_remembered},
};
use crate::{
    Attendance, Error, Hint, Runtime, SessionOptions, confined,
    extras::{Meter, Opened},
    journal::Journal,
    models::Models,
    relay,
    secrets::SessionSecrets,
    skills::LoadSkill,
    undo::Undo,
    user::SessionUser,
    verifier::SessionVerifier,
    workspace::{self, Sandboxed},
};

/// How long a command that the user runs in the chat may take.
const USER_COMMAND_TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// What lasts as long as a session, whichever model and agent it uses.
pub(crate) struct Services {
    pub journal: Arc<Journal>,
    pub user: Arc<SessionUser>,
    pub sandbox: Arc<Sandbox>,
    pub undo: Arc<Undo>,
    verifier: Arc<SessionVerifier>,
    pub relay: Arc<Relay>,
    pub mcp: lair_mcp::Servers,
    pub settings: Settings,
    pub catalog: Arc<Catalog>,
    pub describer: Describer,
    pub warnings: Vec<String>,
    /// The warnings that have come up since the session was opened.
    pub remarks: Mutex<Vec<String>>,
    /// The model that the user named, which wins over any agent's own.
    pub chosen_model: Mutex<Option<String>>,
    /// For the next turn.
    pub mode: Mutex<Mode>,
    pub jobs: Arc<Jobs>,
    pub secrets: SessionSecrets,
    has_started: Arc<AtomicBool>,
    is_in_worktree: bool,
    /// The file tools of the session's own agent.
    files: FileTools,
    commands: Commands,
    pub models: Arc<Models>,
    pub host: Arc<Host>,
    ports: Arc<workspace::Ports>,
    flags: Overrides,
    attendance: Attendance,
    instructions: String,
    without_instructions: bool,
    /// The tools that all agents of the session share.
    tools: Vec<Arc<dyn Tool>>,
    provider: Option<Arc<dyn Provider>>,
    meter: Option<Meter>,
    falls_back_on_relay: bool,
    spent_by_others: Option<lair_agent::SpentByOthers>,
}

impl Services {
    pub fn new(
        runtime: &Runtime,
        journal: Journal,
        owner: &str,
        folder: &Path,
        options: SessionOptions,
    ) -> Result<Self, Error> {
        let SessionOptions { overrides, attendance, tools: own_tools, provider, relay, extras } = options;
        let project = &extras.project(&runtime.host, folder);
        if !extras.flags_are_defaults && journal.is_stored() {
            forget_overridden_choice(&journal, &overrides)?;
        }
        let stored = journal.conversation().context().filter(|stored| stored.model_is_chosen);
        let named = overrides.model.clone().filter(|_| !extras.flags_are_defaults);
        let chosen_model = named.or(stored.map(|stored| stored.model.clone()));
        let flags = with_remembered(overrides.clone(), &journal.conversation(), extras.flags_are_defaults);
        let lair_config::Loaded { mut settings, mut warnings, .. } =
            extras.settings(&runtime.host, folder, &flags)?;
        extras.add_to(&mut settings);
        let sandbox = Arc::new(workspace::open_sandbox(&runtime.host, folder, &settings, &flags, &extras)?);
        let mode =
            remembered::mode(&journal.conversation(), (!extras.flags_are_defaults).then_some(&overrides));
        let context = journal.conversation().context();
        let unfinished = context.filter(|_| journal.conversation().is_unfinished());
        sandbox.set_planning(unfinished.map_or(mode.is_planning, |context| context.read_only));
        let mut instructions = if extras.without_instructions {
            lair_config::Instructions::default()
        } else if extras.is_confined {
            confined::instructions(&sandbox, folder, "")
        } else {
            lair_config::instructions(&runtime.host, folder)
        };
        warnings.append(&mut instructions.warnings);
        let catalog = Arc::new(extras.catalog(&runtime.host, folder)?);
        let follows_rules = !extras.is_confined && !extras.without_instructions;
        let rules = catalog.rules.iter().filter(|rule| follows_rules && rule.is_for_all_paths());
        // The project's instructions stay last, where a later change to them is looked for.
        let texts: Vec<_> = rules
            .map(|rule| rule.text())
            .chain([instructions.text])
            .filter(|text| !text.is_empty())
            .collect();
        instructions.text = texts.join("\n\n");
        let skipped = [&catalog.agent_warnings, &catalog.skill_warnings, &catalog.tools.warnings];
        warnings.extend(skipped.into_iter().flatten().cloned());

        let journal = Arc::new(journal);
        let secrets = SessionSecrets::new(&journal.secrets, &runtime.host, &settings, &sandbox);
        let files = FileTools {
            sandbox: sandbox.clone(),
            seen: journal.seen.clone(),
            secrets: journal.secrets.clone(),
            skills: skill_folders(&catalog),
            uses_patches: false,
        };
        workspace::pass_on_advice(&sandbox, &journal);
        let ports = Arc::default();
        if attendance == Attendance::Chat {
            workspace::forward_ports(&sandbox, &journal, Arc::clone(&ports));
        }
        let shell = ShellLimits {
            default_timeout: Duration::from_secs(settings.shell.timeout_seconds),
            max_output_bytes: settings.shell.max_output_bytes,
        };
        let opened = Opened {
            owner,
            workspace: folder,
            settings: &settings,
            store: runtime.store(),
            sandbox: &sandbox,
            flags: &overrides,
        };
        let describer = own_tools.iter().cloned().fold(runtime.describer.clone(), |describer, tool| {
            let name = tool.name();
            describer.with(move |call| (call.name == name).then(|| tool.describe(&call.arguments))?)
        });
        let jobs = Arc::new(Jobs::default());
        let tools = [
            lair_tools::shell_tools(sandbox.clone(), shell, jobs.clone()),
            lair_tools::user_tools(),
            vec![
                Arc::new(LoadSkill { catalog: catalog.clone(), sandbox: sandbox.clone() }),
                Arc::new(Delegate),
                Arc::new(WebFetch::new(sandbox.clone())),
                Arc::new(FinishTool { is_declared: false }),
                Arc::new(GenerateReport { store: runtime.store().clone(), session: journal.session() }),
            ],
            runtime.tool_sources.iter().flat_map(|source| source(&opened)).collect(),
            own_tools,
        ];
        // What the operator approved for good holds for nobody else who works in that folder.
        let approvals = (owner == lair_store::OPERATOR).then(|| Project::new(&runtime.host, project));
        let is_attended = attendance != Attendance::Unattended;
        let user = Arc::new(SessionUser {
            journal: journal.clone(),
            project: approvals,
            is_attended,
            given: Mutex::default(),
        });
        let grantor = Arc::downgrade(&user);
        sandbox.follow_grants(move || grantor.upgrade().map(|user| user.grants()).unwrap_or_default());
        let undo = Undo::new(&runtime.host, &journal, &sandbox, &settings, &extras);
        let proves = settings.proof && !extras.without_undo;
        Ok(Self {
            meter: runtime.limiter.as_ref().map_or(Ok(None), |limit| limit(&opened))?,
            commands: Commands::new(&opened, &journal, &sandbox),
            verifier: SessionVerifier::new(&runtime.host, &journal, &sandbox, &undo, proves),
            undo,
            user,
            mode: Mutex::new(mode),
            jobs,
            has_started: Arc::default(),
            is_in_worktree: extras.worktree(&runtime.host, folder).is_some(),
            spent_by_others: extras.spent_by_others.clone(),
            falls_back_on_relay: relay.is_fallback,
            relay: relay::new(&runtime.host, &settings, &journal, &files, relay),
            mcp: crate::mcp_servers(&runtime.host, &settings)?.sharing(&extras.shared_mcp),
            models: runtime.models.clone(),
            instructions: instructions.text,
            without_instructions: extras.without_instructions,
            tools: tools.concat(),
            remarks: Mutex::default(),
            host: runtime.host.clone(),
            ports,
            chosen_model: Mutex::new(chosen_model),
            secrets,
            files,
            catalog,
            describer,
            journal,
            sandbox,
            settings,
            warnings,
            flags,
            attendance,
            provider,
        })
    }

    /// Gives a warning once, and keeps it for readers who join later.
    pub fn remark(&self, text: String) {
        let mut remarks = self.remarks.lock();
        if !remarks.contains(&text) {
            remarks.push(text.clone());
            self.journal.notify(NoticeLevel::Warning, text);
        }
    }

    /// Runs a command that the user typed, and returns its output.
    pub async fn run_for_user(&self, command: &str, interrupt: &CancellationToken) -> Result<String, Error> {
        let output = |stream: Stream, text: &str| self.journal.show_output("", stream, text);
        self.secrets.search(command.split_whitespace().map(str::to_owned).collect()).await;
        // To type a command of git's is to approve it.
        let mut programs =
            command.split([';', '&', '|', '(', '\n']).filter_map(|part| part.split_whitespace().next());
        let may_write_git = programs.any(|program| ["git", "jj"].contains(&program));
        let job = Job { may_write_git, ..Job::new(command, USER_COMMAND_TIMEOUT) };
        let outcome = Sandboxed(self.sandbox.clone()).run(job, &output, interrupt).await;
        outcome.map(|outcome| outcome.report).map_err(Error::Failed)
    }

    async fn provider(&self, model: Option<String>) -> Result<Arc<dyn Provider>, Error> {
        if let Some(provider) = &self.provider {
            return Ok(provider.clone());
        }
        let model = model.or_else(|| self.models.default_model(&self.settings));
        if model.as_deref().map_or(self.falls_back_on_relay, is_relay) {
            self.relay.check().await.map_err(Error::Usage)?;
            return Ok(self.relay.clone());
        }
        let model = model.ok_or_else(|| Error::not_set_up("no model is set", Hint::SetUpModel))?;
        self.check_same_server(&model)?;
        let effort = self.mode.lock().effort.clone();
        let settings = Settings {
            reasoning_effort: effort.or(self.settings.reasoning_effort.clone()),
            ..self.settings.clone()
        };
        let provider = self.models.connect(&settings, &model).await?;
        self.models.add_fetched_keys(&self.secrets.known);
        match &self.meter {
            Some(meter) => meter(provider),
            None => Ok(provider),
        }
    }

    /// The log holds no URL with a secret in it, nor one from a file or a variable. When that is missing on a
    /// resume, the conversation and a gateway's key must not go to the provider's own service instead.
    fn check_same_server(&self, model: &str) -> Result<(), Error> {
        let stored = self.journal.conversation().context();
        let was_redirected = stored
            .is_some_and(|stored| stored.is_redirected && provider_of(&stored.model) == provider_of(model));
        if was_redirected && !self.models.is_redirected(&self.settings, model) {
            return Err(Error::Usage(format!(
                "this session reached {model} at an address that is no longer set. Give the same --base-url, --config \
                 or variable again, or name another address with --base-url"
            )));
        }
        Ok(())
    }

    pub fn is_read_only(&self) -> bool {
        self.sandbox.is_read_only()
    }

    /// The verify command. A read-only session cannot make the project's tests pass, so it runs one only if the flag
    /// asks for it.
    pub fn verify(&self) -> Option<String> {
        let command = if self.is_read_only() { &self.flags.verify } else { &self.settings.verify };
        command.clone().filter(|command| !command.trim().is_empty() && !self.mode.lock().is_planning)
    }

    fn base_url_to_remember(&self, model: &str) -> Option<String> {
        let may_hold_secret = |url: &String| lair_config::redact_url(url) != *url;
        let is_for_model = self.models.base_url_applies(&self.settings, model);
        self.flags.base_url.clone().filter(|url| is_for_model && !may_hold_secret(url))
    }

    fn approve(&self) -> Approve {
        self.settings.approve.unwrap_or(Approve::Ask)
    }
}

fn skill_folders(catalog: &Catalog) -> Arc<[PathBuf]> {
    let folders = catalog.skills().filter_map(|skill| match &skill.bundle {
        Bundle::Folder(folder) => Some(folder.clone()),
        Bundle::Embedded(_) => None,
    });
    folders.collect()
}
