//! Command tools for a client that has its own model, or none.
//!
//! Each call takes the loop's own way to its tool, past the same rules, approvals and hooks. Nobody can be asked,
//! so what needs confirmation runs only if the operator's settings allow it. The audit log is the only record.

use std::{
    path::Path,
    sync::{Arc, OnceLock},
};

use lair_agent::{Conversation, Log, LogError, Policy, ToolLimits, ToolRunner, Toolbox};
use lair_assessment::Recorder;
use lair_catalog::{CommandTool, CommandTools};
use lair_config::TargetScope;
use lair_protocol::{Approve, Arguments, Event, SessionId, Stream, ToolCall, mint_id};
use lair_sandbox::Exit;
use lair_tools::{Audit, Executor, Invocation, RunEnding};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use serde_json::json;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::Services;
use crate::{Attendance, Error, Runtime, SessionOptions, journal::Journal};

/// At most this many calls run at once. Further ones wait.
const MAX_RUNNING: usize = 4;

pub struct Workbench {
    services: Arc<Services>,
    recorder: Recorder,
    running: Semaphore,
}

/// What a call shows while it runs.
pub enum Activity<'a> {
    /// It has passed every check, and this command line starts.
    Started(&'a str),
    Output(Stream, &'a str),
}

pub struct Called {
    pub is_error: bool,
    /// What a model would be told.
    pub content: String,
    /// `None` if no program started.
    pub exit: Option<Exit>,
}

impl Called {
    /// Why it failed, without the output that the caller has seen already.
    pub fn failure(&self) -> Option<&str> {
        let last_note = self.content.lines().last().filter(|_| self.exit.is_some());
        self.is_error.then(|| last_note.map_or(&*self.content, |note| note.trim_matches(['[', ']'])))
    }
}

impl Workbench {
    /// `via` names the front end in the audit log.
    pub fn open(
        runtime: &Runtime,
        owner: &str,
        via: &'static str,
        workspace: &Path,
        mut options: SessionOptions,
    ) -> Result<Self, Error> {
        (options.attendance, options.extras.without_undo) = (Attendance::Unattended, true);
        let (store, workspace) = (runtime.store(), crate::runtime::real_folder(workspace)?);
        // This journal gets no event, and so its session is never stored.
        let journal = Journal::open(store.clone(), store.create(&workspace)?)?;
        let services = Arc::new(Services::new(runtime, journal, owner, &workspace, options)?);
        services.rules(&services.every_tool(&services.journal, false))?;
        let recorder = Recorder { via, ..services.commands.recorder.clone() };
        Ok(Self { services, recorder, running: Semaphore::new(MAX_RUNNING) })
    }

    /// Has its runs join those of a stored session, with their output, and so its report.
    pub fn for_session(mut self, session: SessionId) -> Self {
        self.recorder.session = session;
        self
    }

    pub fn scope(&self) -> &TargetScope {
        &self.recorder.scope
    }

    /// `tool` for a call that a person has confirmed, unless the settings deny whatever needs approval.
    pub fn confirmed(&self, tool: &CommandTool) -> Arc<CommandTool> {
        let needs_confirmation = tool.needs_confirmation && self.services.approve() == Approve::None;
        Arc::new(CommandTool { needs_confirmation, ..tool.clone() })
    }

    pub fn tools(&self) -> &CommandTools {
        &self.services.catalog.tools
    }

    pub fn warnings(&self) -> &[String] {
        &self.services.warnings
    }

    /// The call that a client's command line means. A line that fits no tool's template is recorded as refused.
    pub fn recognise(
        &self,
        program: &str,
        words: &[String],
    ) -> Result<(Arc<CommandTool>, Arguments), String> {
        let candidates = || self.tools().all().filter(|tool| tool.program == program);
        let call = candidates().find_map(|tool| Some((tool.clone(), lair_tools::recognise(tool, words)?)));
        call.ok_or_else(|| {
            let usages: Vec<_> = candidates().map(|tool| lair_tools::example(tool)).collect();
            let reason = match usages.as_slice() {
                [] => format!("Not run: no command tool runs {program:.80?}."),
                usages => format!(
                    "Not run: no tool allows these arguments. Write it like `{}`.",
                    usages.join("` or `")
                ),
            };
            let call = ToolCall::from_value(mint_id("call"), program.to_owned(), json!({"args": words}));
            self.recorder.refused(&call, &reason);
            reason
        })
    }

    pub async fn call(
        &self,
        tool: Arc<CommandTool>,
        arguments: Arguments,
        watch: impl Fn(Activity<'_>) + Send + Sync + 'static,
        cancel: &CancellationToken,
    ) -> Result<Called, Error> {
        let _slot = cancel.run_until_cancelled(self.running.acquire()).await;
        let call = ToolCall::from_value(mint_id("call"), tool.name.clone(), arguments.into());
        let watched = Arc::new(Watched {
            recorder: self.recorder.clone(),
            watch: Box::new(watch),
            conversation: Mutex::default(),
            exit: OnceLock::new(),
        });
        let result = self.runner(tool, &watched)?.call(&call, cancel).await;
        Ok(Called { is_error: result.is_error, content: result.content, exit: watched.exit.get().copied() })
    }

    fn runner(&self, tool: Arc<CommandTool>, watched: &Arc<Watched>) -> Result<ToolRunner, Error> {
        let services = &self.services;
        let executor = Arc::new(Executor {
            sandbox: services.sandbox.clone(),
            scope: self.recorder.scope.clone(),
            audit: watched.clone(),
            retries: None,
            max_output_bytes: services.settings.shell.max_output_bytes,
        });
        let rules = services.rules(&services.every_tool(&services.journal, false))?;
        let policy = Policy { approve: services.approve(), rules, tools: ToolLimits::default() };
        Ok(services.runner(Toolbox::new([executor.tool(tool)]), policy, watched.clone()))
    }
}

/// The log and the audit of one call. It passes the call's progress on to the caller.
struct Watched {
    recorder: Recorder,
    watch: Box<dyn Fn(Activity<'_>) + Send + Sync>,
    conversation: Mutex<Conversation>,
    exit: OnceLock<Exit>,
}

impl Audit for Watched {
    fn refused(&self, call: &ToolCall, reason: &str) {
        self.recorder.refused(call, reason);
    }

    fn started(&self, call: &ToolCall, invocation: &Invocation) -> Result<i64, String> {
        self.recorder
            .started(call, invocation)
            .inspect(|_| (self.watch)(Activity::Started(&invocation.line())))
    }

    fn ended(&self, run: i64, ending: &RunEnding) {
        if let RunEnding::Exited { exit, .. } = ending {
            self.exit.get_or_init(|| *exit);
        }
        self.recorder.ended(run, ending);
    }
}

impl Log for Watched {
    fn session(&self) -> SessionId {
        self.recorder.log.session()
    }

    fn commit(&self, events: Vec<Event>) -> Result<(), LogError> {
        events.into_iter().for_each(|event| self.conversation.lock().apply(event));
        Ok(())
    }

    fn emit(&self, event: Event) {
        if let Event::ToolOutput { stream, text, .. } = event {
            (self.watch)(Activity::Output(stream, &text));
        }
    }

    fn conversation(&self) -> MappedMutexGuard<'_, Conversation> {
        MutexGuard::map(self.conversation.lock(), |conversation| conversation)
    }
}
