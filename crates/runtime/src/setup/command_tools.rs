//! Which command tools an agent gets, and the scope that they run in.

use std::sync::Arc;

use lair_agent::{Log, Toolbox, covers};
use lair_assessment::Recorder;
use lair_catalog::{Agent as Profile, CommandTool};
use lair_sandbox::Sandbox;
use lair_store::OPERATOR;
use lair_tools::{Executor, Retries};

use super::Services;
use crate::{Error, extras::Opened, journal::Journal};

/// In an agent's file, this stands for every command tool that has targets.
const SCOPED_TOOLS: &str = "scoped_tools";

pub(super) struct Commands {
    pub recorder: Recorder,
    executor: Arc<Executor>,
}

impl Commands {
    pub fn new(opened: &Opened<'_>, journal: &Arc<Journal>, sandbox: &Arc<Sandbox>) -> Self {
        let Opened { owner, settings, store, workspace, .. } = *opened;
        // Other users of a server do not inherit the operator's scope. Each has only their own.
        let scope =
            if owner == OPERATOR { Some(&settings.scope) } else { settings.command_tools.scopes.get(owner) };
        let recorder = Recorder {
            store: store.clone(),
            log: journal.clone(),
            session: journal.session(),
            owner: owner.to_owned(),
            via: "agent",
            workspace: workspace.display().to_string(),
            scope: scope.cloned().unwrap_or_default(),
        };
        let journal = journal.clone();
        let user_messages = move || journal.conversation().user_messages();
        let executor = Executor {
            sandbox: sandbox.clone(),
            scope: recorder.scope.clone(),
            audit: Arc::new(recorder.clone()),
            retries: Some(Retries::new(settings.command_tools.retries(), user_messages)),
            max_output_bytes: settings.shell.max_output_bytes,
        };
        Self { recorder, executor: Arc::new(executor) }
    }
}

impl Services {
    /// Adds the command tools that the agent may have to `tools`, and expands `scoped_tools` in its profile.
    pub(super) fn add_command_tools(&self, tools: &mut Toolbox, profile: &mut Profile) {
        let catalog = &self.catalog.tools;
        // The built-in ones are not even read for an agent that names none.
        let is_named = |name| {
            let mut granted = profile.tools.granted.iter();
            granted.any(|entry| entry == SCOPED_TOOLS || entry != "*" && covers(entry, name))
        };
        let wanted: Vec<_> = if catalog.names().any(is_named) {
            catalog.all().collect()
        } else {
            catalog.own().iter().collect()
        };
        let (clashing, free): (Vec<&Arc<CommandTool>>, Vec<_>) =
            wanted.into_iter().partition(|tool| tools.names().contains(&tool.name.as_str()));
        for tool in clashing {
            self.remark(format!("{} was skipped: lair has a tool named {} already", tool.source, tool.name));
        }
        // Tools whose names clash are left out, or a file named `run_command.toml` would grant the real shell.
        for entries in [&mut profile.tools.granted, &mut profile.tools.refused] {
            if entries.extract_if(.., |entry| entry == SCOPED_TOOLS).count() > 0 {
                entries.extend(free.iter().filter(|tool| tool.has_targets()).map(|tool| tool.name.clone()));
            }
        }
        tools.extend(free.into_iter().map(|tool| self.commands.executor.tool(tool.clone())));
    }

    /// Refuses a rule with a pattern for a command tool. Patterns match only shell lines and paths, so it would
    /// silently guard nothing.
    pub(super) fn refuse_patterns_on_command_tools(&self) -> Result<(), Error> {
        let lair_config::Rules { allow, ask, deny, .. } = &self.settings.rules;
        let has_pattern = |rule: &&String| {
            rule.split_once('(')
                .is_some_and(|(name, _)| self.catalog.tools.names().any(|tool| tool == name.trim()))
        };
        allow.iter().chain(ask).chain(deny).find(has_pattern).map_or(Ok(()), |rule| {
            Err(Error::Usage(format!(
                "the rule {rule:?} has a pattern, but a command tool is allowed or denied as a whole. The scope limits \
                 its targets"
            )))
        })
    }
}
