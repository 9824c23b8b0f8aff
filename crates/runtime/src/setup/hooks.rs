//! A session's hooks, from its settings.

use std::time::Duration;

use lair_agent::{Hook, Hooks, WhenUnchanged};
use lair_config::HookEvent;

use super::Services;
use crate::Attendance;

impl Services {
    pub(super) fn hooks(&self) -> Hooks {
        let on = |event: HookEvent| {
            self.settings.hooks.iter().filter(|hook| hook.on == event).map(|hook| self.hook(hook)).collect()
        };
        // Nobody waits for one of a team's many sessions, or for one attempt of several.
        let is_part = self.sandbox.replica().is_some()
            && self.attendance == Attendance::Unattended
            && !self.is_in_worktree;
        Hooks {
            before_tool: on(HookEvent::BeforeTool),
            after_tool: on(HookEvent::AfterTool),
            turn_end: on(HookEvent::TurnEnd),
            session_start: on(HookEvent::SessionStart),
            has_started: self.has_started.clone(),
            message_sent: on(HookEvent::MessageSent),
            notification: if is_part { Vec::new() } else { on(HookEvent::Notification) },
            before_compaction: on(HookEvent::BeforeCompaction),
            verify: self.verify(),
            when_unchanged: match self.attendance {
                Attendance::Chat => WhenUnchanged::Skip,
                Attendance::Served => WhenUnchanged::CheckUnlessPassed,
                _ => WhenUnchanged::Check,
            },
        }
    }

    fn hook(&self, hook: &lair_config::Hook) -> Hook {
        // A notification has to reach the desktop. A project's hook may name a script that the model can change.
        let is_unsandboxed =
            hook.on == HookEvent::Notification && !hook.is_projects && !self.sandbox.is_confined();
        let workspace = self.sandbox.workspace();
        let project = workspace.ancestors().nth(hook.way_down.iter().count()).unwrap_or(workspace);
        let project = (!is_unsandboxed).then(|| ("CLAUDE_PROJECT_DIR", project.display().to_string()));
        let env = project.into_iter().chain(hook.plugin.clone().map(|folder| ("CLAUDE_PLUGIN_ROOT", folder)));
        let path = is_unsandboxed.then(|| ("PATH", self.host.own_path().to_string_lossy().into_owned()));
        Hook {
            tools: hook.tools.clone(),
            only_if: hook.only_if.clone(),
            command: hook.command.clone(),
            timeout: Duration::from_secs(hook.timeout_seconds),
            way_down: hook.way_down.clone(),
            claude_matcher: hook.claude_matcher.clone(),
            env: env.filter(|_| hook.claude_matcher.is_some()).chain(path).collect(),
            is_unsandboxed,
        }
    }
}
