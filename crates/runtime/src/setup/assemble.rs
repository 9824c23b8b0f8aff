//! From an agent's file to an agent with its model, tools and prompt.

use std::sync::Arc;

use lair_agent::{
    Agent, Finish, FinishTool, Limits, Log, Policy, READ_RESULT, Rules, ToolLimits, ToolRunner, Toolbox,
    covers,
};
use lair_catalog::Agent as Profile;
use lair_protocol::{Context, Provider, mcp};
use lair_relay::is_relay;
use lair_tools::{FileTools, WebFetch, WebSearch, prefers_patches};

use super::{
    Services,
    delegate::{self, SubagentFactory},
    environment::Surroundings,
    read_result::ReadResult,
};
use crate::{Error, confined, journal::Journal, workspace::Sandboxed};

/// An agent's place in the session: at its head, or as a subagent below others.
pub(super) struct Position {
    pub journal: Arc<Journal>,
    /// The limits on tools that it inherits from the agents above it.
    pub limits: ToolLimits,
    pub depth: u32,
}

impl Services {
    /// Without a `model`, the agent gets the one that was chosen before, its own, or that of the settings.
    pub async fn agent(self: &Arc<Self>, name: &str, model: Option<String>) -> Result<Agent, Error> {
        let profile = self.catalog.agent(name)?;
        let provider = self.provider(model.clone().or_else(|| self.model_for(&profile))).await?;
        if model.is_some() {
            *self.chosen_model.lock() = model;
        }
        let position = Position { journal: self.journal.clone(), limits: ToolLimits::default(), depth: 0 };
        self.assemble(profile, provider, position).await
    }

    pub(super) async fn assemble(
        self: &Arc<Self>,
        mut profile: Profile,
        provider: Arc<dyn Provider>,
        position: Position,
    ) -> Result<Agent, Error> {
        let settings = &self.settings;
        let mut tools = self.every_tool(&position.journal, prefers_patches(provider.model()));
        let search = WebSearch { provider: Some(provider.clone()), ..self.web_search() };
        let (can_search, has_hosts) = (search.is_available(), !settings.sandbox.hosts.is_empty());
        // A program's own tool of that name wins.
        let has_own_search = self.tools.iter().any(|tool| tool.name() == WebSearch::NAME);
        tools.extend((!has_own_search).then(|| Arc::new(search) as _));
        let rules = self.rules(&tools)?;
        self.add_command_tools(&mut tools, &mut profile);
        self.remark_on(&profile, &tools.names());

        let limits = position.limits.clone().and(&profile.tools.granted, &profile.tools.refused);
        let over_relay = is_relay(provider.model());
        let may_delegate =
            !over_relay && position.depth < delegate::MAX_DEPTH && limits.offer(delegate::NAME);
        tools.keep_named(&profile.tools.granted);
        tools.retain(|name| match name {
            delegate::NAME => may_delegate,
            Finish::NAME => true,
            WebFetch::NAME | WebSearch::NAME if over_relay || self.sandbox.is_confined() && !has_hosts => {
                false
            }
            WebSearch::NAME => (can_search || has_own_search) && limits.offer(name),
            READ_RESULT => !over_relay && limits.offer(name),
            "delete_file" | "edit_lines" => over_relay && limits.offer(name),
            _ => limits.offer(name),
        });
        let shell_note = if self.sandbox.is_confined() {
            confined::fit_shell(&self.sandbox, has_hosts, &mut tools).await
        } else {
            self.sandbox.check_commands().await.map_err(Error::usage)?;
            None
        };
        tools.extend(self.mcp_tools(&profile, &limits, &position.journal).await);
        let mut hooks = self.hooks();
        // An agent that can change no file cannot make the project's tests pass.
        hooks.verify.take_if(|_| self.flags.verify.is_none() && !tools.may_change_files());
        let has_check = position.depth == 0 && (hooks.verify.is_some() || !hooks.turn_end.is_empty());
        if has_check || profile.tools.granted.iter().any(|name| name == Finish::NAME) {
            tools.extend([Arc::new(FinishTool { is_declared: true }) as _]);
        }
        let specs = tools.specs();
        let system = self.system_prompt(&profile, &specs, &position, shell_note, hooks.verify.as_deref());
        let context = Context {
            system: self.secrets.known.mask(&system).into_owned(),
            agent: profile.name,
            model: provider.model().to_owned(),
            model_is_chosen: self.chosen_model.lock().is_some(),
            tools: specs,
            read_only: self.is_read_only(),
            effort: self.mode.lock().effort.clone(),
            base_url: self.base_url_to_remember(provider.model()),
            is_redirected: self.models.is_redirected(settings, provider.model()),
            verify: self.flags.verify.clone(),
        };
        let Position { journal, depth, .. } = position;
        let factory = SubagentFactory {
            services: self.clone(),
            journal: journal.clone(),
            provider: provider.clone(),
            limits: limits.clone(),
            depth,
        };
        let hooks = if depth == 0 { hooks } else { hooks.for_subagent() };
        let policy = Policy { approve: self.approve(), rules, tools: limits };
        let context = Arc::new(context);
        Ok(Agent {
            provider,
            environment: Arc::new(Surroundings::new(self, &journal, &context)),
            is_relayed: over_relay,
            context,
            runner: ToolRunner { hooks, ..self.runner(tools, policy, journal) },
            limits: Limits { max_steps: settings.max_steps, max_cost: settings.max_cost },
            instructions: self.clone(),
            verifier: self.verifier.clone(),
            spent_by_others: self.spent_by_others.clone(),
            subagents: may_delegate.then(|| Arc::new(factory) as _),
        })
    }

    pub(super) fn runner(&self, tools: Toolbox, policy: Policy, log: Arc<dyn Log>) -> ToolRunner {
        ToolRunner {
            tools,
            policy,
            log,
            describer: self.describer.clone(),
            hooks: self.hooks(),
            user: self.user.clone(),
            workspace: Arc::new(Sandboxed(self.sandbox.clone())),
            secrets: Arc::new(self.secrets.clone()),
            checkpoints: self.undo.clone(),
        }
    }

    /// Rules are for all agents and models, so they may name a tool that this one lacks.
    pub(super) fn rules(&self, tools: &Toolbox) -> Result<Rules, Error> {
        self.refuse_patterns_on_command_tools()?;
        let lair_config::Rules { allow, ask, deny, from_above } = &self.settings.rules;
        let names: Vec<_> = tools.names().into_iter().chain(self.catalog.tools.names()).collect();
        let mut rules = Rules::parse(allow, ask, deny, &names).map_err(Error::usage)?;
        from_above
            .iter()
            .for_each(|(rule, way_down)| rules.start_above(rule, self.sandbox.workspace(), way_down));
        Ok(rules)
    }

    /// Every tool that an agent may have, except command tools. Each log gets its own file tools, since each agent has
    /// seen different files.
    pub(super) fn every_tool(&self, journal: &Arc<Journal>, uses_patches: bool) -> Toolbox {
        let files = FileTools { seen: journal.seen.clone(), uses_patches, ..self.files.clone() };
        let mut tools = Toolbox::new(files.all());
        tools.extend([Arc::new(ReadResult(journal.clone())) as _, Arc::new(self.web_search()) as _]);
        tools.extend(self.tools.clone());
        tools
    }

    fn web_search(&self) -> WebSearch {
        let (connections, searxng) = (self.models.connections().clone(), self.settings.searxng_url.clone());
        WebSearch { session: self.journal.session(), connections, searxng, provider: None }
    }

    fn remark_on(&self, profile: &Profile, tools: &[&str]) {
        profile.remarks.iter().for_each(|remark| self.remark(remark.clone()));
        let entries = profile.tools.granted.iter().chain(&profile.tools.refused);
        for name in entries.filter_map(|entry| entry.split('(').next()) {
            if !name.starts_with(mcp::PREFIX) && !tools.iter().any(|tool| covers(name, tool)) {
                self.remark(format!(
                    "The agent {} names the tool {name}, which lair does not have",
                    profile.name
                ));
            }
        }
    }
}
