//! What the editor offers its user: agents as modes, models, and commands.

use agent_client_protocol as rpc;
use agent_client_protocol::v1::schema as acp;
use lair_protocol::Request;
use lair_relay::RELAY;
use lair_runtime::{
    Runtime, Session, SessionOptions,
    commands::{Commands, Listed, Local},
};

use super::invalid;

const AGENT: &str = "agent";
const MODEL: &str = "model";
const MODE: &str = "mode";
const WORK: &str = "work";
const PLAN: &str = "plan";

/// A choice from a menu.
pub enum Switch {
    Send(Request),
    Planning(bool),
}

pub struct Menus {
    /// Each agent's name and description.
    agents: Vec<(String, String)>,
    models: Vec<String>,
    /// The agent that the editor shows as chosen. The session's next turn will use it, with the model below.
    pub agent: String,
    model: Option<String>,
    is_planning: bool,
}

impl Menus {
    pub fn new(
        runtime: &Runtime,
        session: &Session,
        options: &SessionOptions,
    ) -> Result<Self, lair_runtime::Error> {
        let settings =
            options.extras.settings(runtime.host(), session.workspace(), &options.overrides)?.settings;
        let ready = runtime.models().known_models(&settings).into_iter().filter(|model| model.ready);
        let agents = session.catalog().agents().flatten().map(|agent| (agent.name, agent.description));
        let mut menus = Self {
            agents: agents.collect(),
            models: ready.map(|model| model.name).chain([RELAY.to_owned()]).collect(),
            agent: String::new(),
            model: None,
            is_planning: false,
        };
        menus.follow(session);
        Ok(menus)
    }

    /// Takes over the session's agent and model, and returns whether they have changed.
    pub fn follow(&mut self, session: &Session) -> bool {
        let (status, next) = (session.status(), session.state().next);
        let before = (std::mem::take(&mut self.agent), self.model.take());
        (self.agent, self.model) = (next.agent.unwrap_or(status.agent), next.model.or(status.model));
        if let Some(model) = self.model.as_ref().filter(|model| !self.models.contains(model)) {
            self.models.insert(0, model.clone());
        }
        let was_planning = std::mem::replace(&mut self.is_planning, status.is_read_only);
        before.0 != self.agent || before.1 != self.model || was_planning != self.is_planning
    }

    pub fn modes(&self) -> acp::SessionModeState {
        let mode = |(name, description): &(String, String)| {
            acp::SessionMode::new(name.clone(), name).description(description.clone())
        };
        acp::SessionModeState::new(self.agent.clone(), self.agents.iter().map(mode).collect())
    }

    /// An editor that supports config options ignores the modes, so the agents are listed here too.
    pub fn options(&self) -> Vec<acp::SessionConfigOption> {
        let choice = |name: &String| acp::SessionConfigSelectOption::new(name.clone(), name);
        let agent = |(name, description): &(String, String)| choice(name).description(description.clone());
        let agents: Vec<_> = self.agents.iter().map(agent).collect();
        let models: Vec<_> = self.models.iter().map(choice).collect();
        let modes = [(WORK, "Work"), (PLAN, "Plan, read-only")]
            .map(|(id, name)| acp::SessionConfigSelectOption::new(id, name))
            .to_vec();
        vec![
            acp::SessionConfigOption::select(AGENT, "Agent", self.agent.clone(), agents)
                .category(acp::SessionConfigOptionCategory::Mode),
            acp::SessionConfigOption::select(MODEL, "Model", self.model.clone().unwrap_or_default(), models)
                .category(acp::SessionConfigOptionCategory::Model),
            acp::SessionConfigOption::select(MODE, "Mode", if self.is_planning { PLAN } else { WORK }, modes),
        ]
    }
}

pub fn read_choice(request: &acp::SetSessionConfigOptionRequest) -> rpc::Result<Switch> {
    let unknown = || invalid(format!("the options are {AGENT}, {MODEL} and {MODE}, and each takes a name"));
    let acp::SessionConfigOptionValue::ValueId { value } = &request.value else { return Err(unknown()) };
    match (request.config_id.to_string().as_str(), value.to_string()) {
        (AGENT, agent) => Ok(Switch::Send(Request::SetAgent { agent })),
        (MODEL, model) => Ok(Switch::Send(Request::SetModel { model })),
        (MODE, mode) if mode == WORK || mode == PLAN => Ok(Switch::Planning(mode == PLAN)),
        _ => Err(unknown()),
    }
}

pub fn commands(session: &Session) -> Commands<'_> {
    Commands { catalog: session.catalog(), locals: &[Local::Undo, Local::Redo] }
}

pub fn available_commands(session: &Session) -> acp::SessionUpdate {
    let available = |Listed { name, argument, summary, .. }: Listed| {
        let input = (!argument.is_empty()).then(|| acp::UnstructuredCommandInput::new(argument));
        acp::AvailableCommand::new(name, summary).input(input.map(acp::AvailableCommandInput::Unstructured))
    };
    let commands = commands(session).list().into_iter().map(available).collect();
    acp::SessionUpdate::AvailableCommandsUpdate(acp::AvailableCommandsUpdate::new(commands))
}
