//! The user's own commands around the model's calls and turns.

mod claude;
mod of_calls;
mod of_turns;

use std::{
    path::PathBuf,
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use lair_protocol::{Action, NoticeLevel, Stream, ToolCall};
use serde_json::json;

use crate::{Job, JobOutcome, Rules, runner::CallScope, saving_around, turn::Halt};

#[derive(Clone, Debug, Default)]
pub struct Hooks {
    /// A failure blocks the call.
    pub before_tool: Vec<Hook>,
    /// After a call that succeeded. Any output joins the result.
    pub after_tool: Vec<Hook>,
    /// When the model says that it is done, before `verify`. A failure goes back to the model.
    pub turn_end: Vec<Hook>,
    /// In the first turn after a session is opened. Any output goes to the model.
    pub session_start: Vec<Hook>,
    /// Whether those have run. All of a session's agents share it.
    pub has_started: Arc<AtomicBool>,
    /// A failure keeps the user's message from the model. Any output joins it.
    pub message_sent: Vec<Hook>,
    /// When lair waits for the user, or a turn has ended.
    pub notification: Vec<Hook>,
    pub before_compaction: Vec<Hook>,
    pub verify: Option<String>,
    pub when_unchanged: WhenUnchanged,
}

/// Whether a turn that changed no file is checked.
#[derive(Clone, Copy, Debug, Default)]
pub enum WhenUnchanged {
    /// As suits a task, whose model may have done nothing and claimed success.
    #[default]
    Check,
    /// As suits a server, whose messages may be tasks or talk.
    CheckUnlessPassed,
    /// As suits a chat.
    Skip,
}

#[derive(Clone, Debug)]
pub struct Hook {
    /// Tool names, in which `*` matches anything. None means every tool.
    pub tools: Vec<String>,
    /// Rules, of which a call must match one. None means every call.
    pub only_if: Vec<String>,
    pub command: String,
    pub timeout: Duration,
    /// The way to the workspace from the folder in which the command runs.
    pub way_down: PathBuf,
    /// With this, it is a hook of Claude Code's, which has an input and exit statuses of its own.
    pub claude_matcher: Option<String>,
    pub env: Vec<(&'static str, String)>,
    pub is_unsandboxed: bool,
}

/// What a hook is run for.
#[derive(Clone, Copy)]
pub(crate) enum Occasion<'a> {
    /// `part` is the call as it runs, or one of its parts. It has a `result` once it has run.
    Call {
        call: &'a ToolCall,
        part: &'a Action,
        result: Option<&'a str>,
    },
    TurnEnd {
        is_again: bool,
    },
    SessionStart {
        is_resumed: bool,
    },
    Message(&'a str),
    Notification {
        is_waiting: bool,
        text: &'a str,
    },
    Compaction {
        is_asked_for: bool,
    },
}

/// What a hook has to say.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Response {
    pub objection: Option<String>,
    /// For the model.
    pub remark: Option<String>,
    /// For the user.
    pub warning: Option<String>,
    /// The user is to decide about the call.
    pub asks: bool,
}

impl Hooks {
    /// Whether nothing runs after the model has changed a file.
    pub(crate) fn is_empty(&self) -> bool {
        self.verify.is_none()
            && [&self.before_tool, &self.after_tool, &self.turn_end].iter().all(|it| it.is_empty())
    }

    /// A subagent's part of the work need not pass by itself, and the user's session begins and ends without it.
    pub fn for_subagent(self) -> Self {
        Self { before_tool: self.before_tool, after_tool: self.after_tool, ..Self::default() }
    }
}

impl Hook {
    pub(crate) fn job(&self) -> Job<'_> {
        Job {
            env: self.env.clone(),
            works_above: !self.way_down.as_os_str().is_empty(),
            is_unsandboxed: self.is_unsandboxed,
            ..Job::new(&self.command, self.timeout)
        }
    }
}

impl CallScope<'_> {
    pub(crate) async fn run_hook(&self, hook: &Hook, occasion: Occasion<'_>) -> Result<Response, Halt> {
        let (job, workspace) = (hook.job(), &self.runner.workspace);
        let job = match &hook.claude_matcher {
            _ if !self.meets_condition(hook, occasion) => return Ok(Response::default()),
            Some(matcher) if !claude::matches(matcher, occasion) => return Ok(Response::default()),
            Some(_) => {
                Job { stdin: Some(claude::input(occasion, self.log, &**workspace).to_string()), ..job }
            }
            None => self.with_own_input(hook, job, occasion),
        };
        let outcome = match occasion {
            Occasion::Call { call, .. } if hook.claude_matcher.is_none() => {
                self.run_job(Some(&call.call_id), job).await?
            }
            // These also run outside a turn, where undo would not see what they change.
            Occasion::Notification { .. } | Occasion::Compaction { .. } => {
                workspace.run(Job { is_read_only: true, ..job }, &|_, _| {}, self.interrupt).await
            }
            _ => self.run_job(None, job).await?,
        };
        let outcome = outcome.unwrap_or_else(|report| JobOutcome { report, ..JobOutcome::default() });
        let response = match &hook.claude_matcher {
            Some(_) => claude::response(occasion, &outcome, workspace.root()),
            None if outcome.succeeded => Response { remark: said(&outcome.report), ..Response::default() },
            None => Response { objection: Some(outcome.report), ..Response::default() },
        };
        response.warning.iter().for_each(|warning| self.warn_of(hook, warning));
        Ok(response)
    }

    /// A hook may be a guard, so it runs if its condition cannot be read.
    fn meets_condition(&self, hook: &Hook, occasion: Occasion<'_>) -> bool {
        let (Occasion::Call { part, .. }, false) = (occasion, hook.only_if.is_empty()) else { return true };
        let names: Vec<_> = hook.only_if.iter().filter_map(|rule| rule.split('(').next()).collect();
        let real_name = |path: &str| self.runner.workspace.real_name(path);
        Rules::parse(&[], &[], &hook.only_if, &names)
            .ok()
            .is_none_or(|rules| rules.judge(part, Vec::new(), real_name).is_err())
    }

    fn warn_of(&self, hook: &Hook, text: &str) {
        self.root()
            .log
            .notify(NoticeLevel::Warning, format!("The hook `{}`: {}", hook.command, text.trim_end()));
    }

    fn with_own_input<'a>(&self, hook: &Hook, mut job: Job<'a>, occasion: Occasion<'_>) -> Job<'a> {
        let input = match occasion {
            Occasion::Call { call, part, result } => {
                let file =
                    part.description.paths.first().and_then(|path| self.runner.workspace.real_name(path));
                let file = file.map(|name| hook.way_down.join(name).display().to_string());
                // With `./`, a file's name cannot be taken for an option.
                let file = file.map(|name| if name.starts_with('-') { format!("./{name}") } else { name });
                job.env.extend(file.map(|file| ("LAIR_FILE", file)));
                job.env.push(("LAIR_TOOL", call.name.clone()));
                let mut arguments = call.arguments.clone();
                arguments.extend(part.call.arguments.clone());
                json!({"tool": call.name, "arguments": arguments, "result": result})
            }
            Occasion::TurnEnd { .. } => json!({}),
            Occasion::SessionStart { is_resumed } => json!({"resumed": is_resumed}),
            Occasion::Message(text) => json!({"text": text}),
            Occasion::Notification { is_waiting, text } => {
                job.env.push(("LAIR_MESSAGE", text.replace('\0', "")));
                json!({"waiting": is_waiting, "text": text})
            }
            Occasion::Compaction { is_asked_for } => json!({"asked_for": is_asked_for}),
        };
        Job { stdin: Some(input.to_string()), ..job }
    }

    /// Its output is shown as that of the call `shown_as`, if that is given.
    pub(crate) async fn run_job(
        &self,
        shown_as: Option<&str>,
        job: Job<'_>,
    ) -> Result<Result<JobOutcome, String>, Halt> {
        self.unless_interrupted(self.runner.secrets.search(Vec::new())).await?;
        let output = |stream: Stream, text: &str| {
            if let Some(call_id) = shown_as {
                self.log.show_output(call_id, stream, text);
            }
        };
        let (works_above, run) = (job.works_above, self.runner.workspace.run(job, &output, self.interrupt));
        let outcome = saving_around(run, works_above, &*self.runner.checkpoints, self.interrupt).await;
        if self.interrupt.is_cancelled() { Err(Halt::interrupted()) } else { outcome.map_err(Halt::failed) }
    }
}

fn said(text: &str) -> Option<String> {
    (!text.trim().is_empty()).then(|| text.to_owned())
}
