//! Taking one call to its tool, past rules, approvals, hooks and snapshots. None of this needs a model.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
use lair_protocol::text::{clip, shorten};
use lair_protocol::{
    Action, Answer, Arguments, Denied, Describer, Event, MAX_RESULT_BYTES, Permission, Question, Stream,
    Tool, ToolCall, ToolContext, ToolError, ToolOutput, ToolResult, Usage,
};
use tokio::sync::{Mutex, MutexGuard};
use tokio_util::sync::CancellationToken;

use crate::{
    Change, Checkpoints, Hooks, Log, Policy, Secrets, Toolbox, User, Workspace,
    masking::refuse_masks,
    repeats::Trace,
    requests::Refusal,
    turn::{Halt, Turn},
};

/// How long an interrupted tool has to return what it has.
const GRACE: Duration = Duration::from_millis(100);
pub(crate) const NOT_RUN: &str = "Not run: the turn stopped before this call.";
const INTERRUPTED: &str = "Interrupted by the user. It may have done part of its work.";

/// Tools, and all that stands between a call and its tool.
pub struct ToolRunner {
    pub tools: Toolbox,
    pub describer: Describer,
    pub policy: Policy,
    pub hooks: Hooks,
    pub log: Arc<dyn Log>,
    pub user: Arc<dyn User>,
    pub workspace: Arc<dyn Workspace>,
    pub secrets: Arc<dyn Secrets>,
    pub checkpoints: Arc<dyn Checkpoints>,
}

impl ToolRunner {
    /// Runs a call that no model made. The log gets no call or result.
    pub async fn call(&self, call: &ToolCall, interrupt: &CancellationToken) -> ToolResult {
        clipped(CallScope::new(self, interrupt).run(call, None).await.0, MAX_RESULT_BYTES)
    }
}

/// What the calls of one turn share while they run.
pub(crate) struct CallScope<'a> {
    pub runner: &'a ToolRunner,
    pub log: &'a dyn Log,
    pub interrupt: &'a CancellationToken,
    /// For a subagent, the scope of the user's turn, and the call there that all of this work is part of.
    pub outermost: Option<(&'a CallScope<'a>, String)>,
    /// Set once files may have changed. Of this and the fields below, only the outermost scope's is used.
    pub has_changed: AtomicBool,
    pub denied: parking_lot::Mutex<Vec<Denied>>,
    /// Held while a request is open, so that the user gets one at a time.
    pub asking: Mutex<()>,
    writing: Mutex<()>,
}

impl<'a> CallScope<'a> {
    pub fn new(runner: &'a ToolRunner, interrupt: &'a CancellationToken) -> Self {
        let (has_changed, asking, writing) = (AtomicBool::new(false), Mutex::new(()), Mutex::new(()));
        Self {
            runner,
            log: &*runner.log,
            interrupt,
            outermost: None,
            has_changed,
            denied: Default::default(),
            asking,
            writing,
        }
    }

    pub fn is_subagent(&self) -> bool {
        self.outermost.is_some()
    }

    /// The scope of the user's turn.
    pub fn root(&self) -> &CallScope<'a> {
        self.outermost.as_ref().map_or(self, |(root, _)| root)
    }

    /// The call of the user's turn that this scope's call is part of.
    pub fn root_call(&self, call_id: &str) -> String {
        self.outermost.as_ref().map_or(call_id, |(_, call_id)| call_id).to_owned()
    }

    pub async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Result<T, Halt> {
        self.interrupt.run_until_cancelled(work).await.ok_or_else(Halt::interrupted)
    }

    /// The call's result, and its trace unless it only waited for something else. Without a `turn`, it cannot delegate.
    pub async fn run(&self, call: &ToolCall, turn: Option<&Turn<'_>>) -> (ToolResult, Option<Trace>) {
        // Argument checks, rules, approvals and hooks are about the tool that would act.
        let action = self.runner.describer.action(call);
        let (mut result, trace) = match self.admit(&action).await {
            Ok((tool, arguments, change)) => {
                let was_waiting = tool.is_waiting(&arguments);
                let mut result =
                    result_of(call, self.execute(&action, &*tool, &arguments, change, turn).await);
                let trace = (!was_waiting).then(|| Trace::of(call, &result, |line| tool.is_incidental(line)));
                self.run_after_hooks(&action, &mut result).await;
                (result, trace)
            }
            Err(refusal) => {
                self.runner.tools.get(&action.call.name).inspect(|tool| tool.refused(&action.call, &refusal));
                let result = failure(call, refusal);
                let trace = Trace::of(call, &result, |_| false);
                (result, Some(trace))
            }
        };
        self.mask(&mut result);
        (result, trace)
    }

    /// Everything that stands between a call and its tool. The error is what the model is told.
    async fn admit(&self, action: &Action) -> Result<(Arc<dyn Tool>, Arguments, Option<Change>), String> {
        let (tool, arguments) = self.runner.tools.resolve(&action.call)?;
        refuse_masks(&*tool, &action.call)?;
        match self.pass_guards(action, &*tool, &arguments).await {
            Ok(change) if !self.interrupt.is_cancelled() => Ok((tool, arguments, change)),
            Ok(_) | Err(Refusal::Stopped) => Err(NOT_RUN.to_owned()),
            Err(Refusal::Denied(reason)) => {
                self.note_denial(action);
                Err(reason)
            }
        }
    }

    /// Takes a well-formed call past rules, approvals, hooks and undo, and returns how it may change files.
    async fn pass_guards(
        &self,
        action: &Action,
        tool: &dyn Tool,
        arguments: &Arguments,
    ) -> Result<Option<Change>, Refusal> {
        let needs = self.unless_interrupted(tool.needs(arguments)).await?;
        let change = Change::of(tool, &needs);
        self.approve(action, needs).await?;
        if change.is_some() {
            self.prepare_for_jobs(action).await?;
        }
        self.unless_interrupted(self.find_secrets(action)).await?;
        self.run_before_hooks(action).await?;
        if let Some(change) = change {
            self.begin_change(action, change).await?;
        }
        Ok(change)
    }

    fn note_denial(&self, Action { call, description }: &Action) {
        let summary =
            format!("{} {}", description.verb, description.subject.lines().next().unwrap_or_default());
        let summary = shorten(summary.trim_end(), 200).into_owned();
        self.root().denied.lock().push(Denied {
            call_id: call.call_id.clone(),
            name: call.name.clone(),
            summary,
        });
    }

    async fn execute(
        &self,
        action: &Action,
        tool: &dyn Tool,
        arguments: &Arguments,
        change: Option<Change>,
        turn: Option<&Turn<'_>>,
    ) -> Result<ToolOutput, ToolError> {
        let context = CallContext { scope: self, turn, action, change, has_answer: AtomicBool::new(false) };
        if tool.delegates() {
            // The subagent gives its own calls their time, and must then close its log.
            return tool.run(arguments, &context).await;
        }
        let _alone = self.turn_to_write(action, tool).await;
        let out_of_time = async {
            self.interrupt.cancelled().await;
            tokio::time::sleep(GRACE).await;
        };
        let outcome = tokio::select! {
            biased;
            outcome = tool.run(arguments, &context) => outcome,
            () = out_of_time => Err(ToolError(INTERRUPTED.to_owned())),
        };
        if let Some(change) = change {
            self.runner.checkpoints.after(change).await;
        }
        self.find_new_secrets(action).await;
        // A password that the user gives in answer to a question is meant for the model.
        if !context.has_answer.load(Ordering::Relaxed) {
            self.runner
                .secrets
                .learn(outcome.as_ref().map_or_else(|error| &error.0, |output| &output.content));
        }
        outcome
    }

    /// An edit reads a file and writes it back, so two at once could lose one of them.
    async fn turn_to_write(&self, action: &Action, tool: &dyn Tool) -> Option<MutexGuard<'_, ()>> {
        let is_edit = !action.description.paths.is_empty() && !tool.is_read_only();
        if is_edit { Some(self.root().writing.lock().await) } else { None }
    }
}

pub(crate) fn clipped(mut result: ToolResult, limit: usize) -> ToolResult {
    if result.content.len() > limit {
        result.content = clip(&result.content, limit).into_owned();
    }
    result
}

fn result_of(call: &ToolCall, outcome: Result<ToolOutput, ToolError>) -> ToolResult {
    let (is_error, output) = match outcome {
        Ok(output) => (false, output),
        Err(ToolError(text)) => (true, ToolOutput::text(text)),
    };
    let ToolOutput { content, images, diff, .. } = output;
    ToolResult { call_id: call.call_id.clone(), name: call.name.clone(), is_error, content, images, diff }
}

pub(crate) fn failure(call: &ToolCall, text: impl Into<String>) -> ToolResult {
    result_of(call, Err(ToolError(text.into())))
}

struct CallContext<'a> {
    scope: &'a CallScope<'a>,
    turn: Option<&'a Turn<'a>>,
    action: &'a Action,
    has_answer: AtomicBool,
    change: Option<Change>,
}

#[async_trait]
impl ToolContext for CallContext<'_> {
    fn call_id(&self) -> &str {
        &self.action.call.call_id
    }

    fn output(&self, stream: Stream, text: &str) {
        self.scope.log.show_output(self.call_id(), stream, text);
    }

    async fn ask(&self, question: &str, context: Option<&str>) -> Option<String> {
        if !self.scope.runner.user.is_present() {
            return None;
        }
        let question =
            Question::Question { question: question.to_owned(), context: context.map(str::to_owned) };
        self.has_answer.store(true, Ordering::Relaxed);
        // What the user changes while the question is open is not the call's doing.
        if let Some(change) = self.change {
            self.scope.runner.checkpoints.after(change).await;
        }
        let answer = self.scope.ask(&self.action.call, question).await;
        if let Some(change) = self.change {
            self.scope.try_to_save(change).await.ok()?;
        }
        match answer {
            Ok(Answer::Text { text }) => Some(text),
            _ => None,
        }
    }

    async fn approve(&self, permission: Permission) -> bool {
        self.scope.approve_more(self.action, permission).await
    }

    fn charge(&self, usage: Usage) {
        self.turn.inspect(|turn| turn.charge(usage));
        // If the log cannot be written, the next commit ends the turn.
        let _ = self.scope.log.commit(vec![Event::ToolSpent { call_id: self.call_id().to_owned(), usage }]);
    }

    async fn delegate(&self, agent: Option<&str>, task: &str) -> Result<ToolOutput, ToolError> {
        let turn = self.turn.ok_or_else(|| ToolError("There is no agent to delegate to.".to_owned()))?;
        turn.delegate(&self.action.call.call_id, agent, task).await
    }

    fn interrupted(&self) -> &CancellationToken {
        self.scope.interrupt
    }
}
