//! Turning settings into the parts of a session, and those into an agent.

use std::{path::Path, sync::Arc, time::Duration};

use lair_agent::{
    Agent, Approve, Conversation, Hook, Hooks, Job, Limits, Log, Policy, Rules, Toolbox, Workspace,
};
use lair_config::{HookEvent, Overrides, Project, SandboxMode, Settings, agents};
use lair_protocol::{Context, Event, Provider, Stream, Tool};
use lair_relay::Relay;
use lair_sandbox::Sandbox;
use lair_tools::ShellLimits;
use tokio_util::sync::CancellationToken;

use crate::{
    Attendance, Error, Models, Runtime, SessionOptions,
    desk::Desk,
    journal::Journal,
    relay::{self, is_relay},
    undo::Undo,
    workspace::{self, Sandboxed},
};

/// How long a command that the user runs in the chat may take.
const USER_COMMAND_TIMEOUT: Duration = Duration::from_secs(30 * 60);

const PLANNING: &str = "This session is read-only: you can read, search and run commands, but change no file. \
                        Investigate, and answer with a concrete plan.";

/// What lasts as long as a session, whichever model and agent it uses.
pub(crate) struct Parts {
    pub journal: Arc<Journal>,
    pub desk: Arc<Desk>,
    pub sandbox: Arc<Sandbox>,
    pub undo: Arc<Undo>,
    pub relay: Arc<Relay>,
    pub settings: Settings,
    pub warnings: Vec<String>,
    models: Arc<Models>,
    flags: Overrides,
    attendance: Attendance,
    instructions: String,
    tools: Vec<Arc<dyn Tool>>,
    provider: Option<Arc<dyn Provider>>,
    falls_back_on_relay: bool,
}

/// What a user can change between turns.
pub(crate) struct Choice {
    /// `None` is the default model.
    pub model: Option<String>,
    pub agent: String,
}

impl Parts {
    pub fn new(
        runtime: &Runtime,
        journal: Journal,
        folder: &Path,
        options: SessionOptions,
    ) -> Result<Self, Error> {
        let SessionOptions { overrides, attendance, tools: own_tools, provider, relay } = options;
        let flags = with_remembered(overrides, &journal.conversation());
        let lair_config::Loaded { settings, mut warnings, .. } =
            lair_config::load(&runtime.host, folder, &flags)?;
        let instructions = lair_config::project_instructions(folder);
        warnings.extend(instructions.warnings);

        let sandbox = Arc::new(workspace::sandbox(&runtime.host, folder, &settings, &flags)?);
        let journal = Arc::new(journal);
        if attendance == Attendance::Chat {
            workspace::forward_ports(&sandbox, &journal);
        }
        let shell = ShellLimits {
            default_timeout: Duration::from_secs(settings.shell.timeout_seconds),
            max_output_bytes: settings.shell.max_output_bytes,
        };
        let tools = [
            lair_tools::file_tools(sandbox.clone(), journal.seen.clone()),
            lair_tools::shell_tools(sandbox.clone(), shell),
            lair_tools::user_tools(),
            own_tools,
        ];
        Ok(Self {
            undo: Undo::new(&runtime.host, &journal, &sandbox),
            desk: Desk::new(Project::new(&runtime.host, folder), attendance != Attendance::Unattended),
            falls_back_on_relay: relay.is_fallback,
            relay: relay::new(&runtime.host, &settings, &journal, &sandbox, relay),
            models: runtime.models.clone(),
            instructions: instructions.text,
            tools: tools.concat(),
            journal,
            sandbox,
            settings,
            warnings,
            flags,
            attendance,
            provider,
        })
    }

    pub async fn agent(&self, choice: Choice) -> Result<Agent, Error> {
        let settings = &self.settings;
        // Rules may name relay mode's own tools, whichever model is in use.
        let relay_tools = lair_tools::extra_file_tools(&self.sandbox, &self.journal.seen);
        let known: Vec<_> = self.tools.iter().chain(&relay_tools).map(|tool| tool.spec().name).collect();
        let names: Vec<_> = known.iter().map(String::as_str).collect();
        let lair_config::Rules { allow, ask, deny } = &settings.rules;
        let rules = Rules::parse(allow, ask, deny, &names).map_err(Error::usage)?;
        let system = self.system_prompt(&choice.agent)?;
        let provider = self.provider(choice.model).await?;
        let relay_tools = relay_tools.into_iter().filter(|_| is_relay(provider.model()));
        let tools = Toolbox::new(self.tools.iter().cloned().chain(relay_tools));
        let context = Context {
            agent: choice.agent,
            model: provider.model().to_owned(),
            system,
            tools: tools.specs(),
            read_only: self.is_read_only(),
            base_url: self.base_url_to_remember(provider.model()),
            verify: self.flags.verify.clone(),
        };
        Ok(Agent {
            provider,
            context,
            tools,
            policy: Policy { approve: self.approve(), rules },
            hooks: self.hooks(),
            limits: Limits { max_steps: settings.max_steps, max_cost: settings.max_cost },
            log: self.journal.clone(),
            user: self.desk.clone(),
            workspace: Arc::new(Sandboxed(self.sandbox.clone())),
            checkpoints: self.undo.clone(),
        })
    }

    /// Runs a command that the user typed, and returns its output.
    pub async fn run_for_user(&self, command: &str, interrupt: &CancellationToken) -> Result<String, Error> {
        let output = |stream: Stream, text: &str| {
            self.journal.emit(Event::ToolOutput { call_id: String::new(), stream, text: text.to_owned() });
        };
        let job = Job { command, timeout: USER_COMMAND_TIMEOUT, env: Vec::new(), stdin: None };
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
        let model = model.ok_or_else(|| {
            Error::usage(
                "no model is set. Name one with -m PROVIDER/MODEL, set a key such as ANTHROPIC_API_KEY or \
                 OPENAI_API_KEY, or run `lair auth login`. With no key, `lair relay new TASK` works through any web chat",
            )
        })?;
        self.models.connect(&self.settings, &model).await.map_err(Error::usage)
    }

    /// A session keeps the prompt that it began with, even if AGENTS.md changes, so that provider caches hit.
    fn system_prompt(&self, agent: &str) -> Result<String, Error> {
        let stored = self.journal.conversation().context();
        if let Some(stored) =
            stored.filter(|stored| stored.agent == agent && stored.read_only == self.is_read_only())
        {
            return Ok(stored.system.clone());
        }
        let mut facts =
            format!("Paths and commands start at the workspace. The system is {}.", std::env::consts::OS);
        if self.is_read_only() {
            facts = format!("{facts} {PLANNING}");
        } else if let Some(command) = self.verify() {
            facts = format!("{facts} When you finish, `{command}` is run and must pass.");
        }
        Ok([agents::find(agent)?.prompt.trim(), &facts, &self.instructions]
            .join("\n\n")
            .trim_end()
            .to_owned())
    }

    fn is_read_only(&self) -> bool {
        self.settings.sandbox.mode == SandboxMode::ReadOnly
    }

    /// A plan cannot make the project's tests pass, so only the flag asks for a check of one.
    fn verify(&self) -> Option<String> {
        let command = if self.is_read_only() { &self.flags.verify } else { &self.settings.verify };
        command.clone().filter(|command| !command.trim().is_empty())
    }

    fn base_url_to_remember(&self, model: &str) -> Option<String> {
        let may_hold_secret = |url: &String| lair_config::redact_url(url) != *url || url.contains('?');
        let is_for_model = self.models.base_url_applies(&self.settings, model);
        self.flags.base_url.clone().filter(|url| is_for_model && !may_hold_secret(url))
    }

    fn approve(&self) -> Approve {
        match self.settings.approve {
            Some(lair_config::Approve::All) => Approve::All,
            Some(lair_config::Approve::None) => Approve::None,
            Some(lair_config::Approve::Ask) | None => Approve::Ask,
        }
    }

    fn hooks(&self) -> Hooks {
        let on = |event: HookEvent| {
            let hooks = self.settings.hooks.iter().filter(|hook| hook.on == event);
            hooks
                .map(|hook| Hook {
                    tools: hook.tools.clone(),
                    command: hook.command.clone(),
                    timeout: Duration::from_secs(hook.timeout_seconds),
                })
                .collect()
        };
        Hooks {
            before_tool: on(HookEvent::BeforeTool),
            after_tool: on(HookEvent::AfterTool),
            turn_end: on(HookEvent::TurnEnd),
            verify: self.verify(),
            skip_when_unchanged: self.attendance == Attendance::Chat,
        }
    }
}

/// A resumed session goes on with its model, agent and check unless told otherwise. Flags that widen access are
/// never remembered, and a plan that is not finished stays read-only.
fn with_remembered(mut flags: Overrides, conversation: &Conversation) -> Overrides {
    let Some(context) = conversation.context() else { return flags };
    if context.read_only && conversation.is_unfinished() {
        flags.sandbox.get_or_insert(SandboxMode::ReadOnly);
    }
    let provider = |model: &str| model.split('/').next().map(str::to_owned);
    if provider(flags.model.get_or_insert_with(|| context.model.clone())) == provider(&context.model) {
        flags.base_url = flags.base_url.or_else(|| context.base_url.clone());
    }
    flags.agent = flags.agent.or_else(|| Some(context.agent.clone()));
    flags.verify = flags.verify.or_else(|| context.verify.clone());
    flags
}
