//! DraCode's WebSocket. Each of a socket's agents is a task with a session, so none of them holds up another.

mod agent;
mod frames;
mod prompts;
mod set_up;
mod turn;

use std::{collections::HashMap, sync::Arc};

use axum::{extract::State, response::Response, routing::get};
use lair_server::{
    Routes,
    access::Caller,
    app::{self, App},
    error::{ApiError, Result},
    socket::{Outbox, Socket, Upgrade},
};

use self::{
    agent::Agent,
    frames::{Command, Config, Frame, FrameSender, Status},
    set_up::SetUp,
};

const MAX_AGENTS: usize = 128;
const MAX_ID_BYTES: usize = 256;

pub(super) fn routes() -> Routes {
    Routes::new().route("/ws", get(open_socket))
}

async fn open_socket(State(app): app::State, caller: Caller, upgrade: Upgrade) -> Response {
    upgrade.accept(|socket| {
        Client { app, caller, outbox: socket.outbox.clone(), agents: HashMap::new() }.talk(socket)
    })
}

/// One socket. Its agents end with it.
struct Client {
    app: Arc<App>,
    caller: Caller,
    outbox: Outbox,
    agents: HashMap<String, Agent>,
}

impl Client {
    async fn talk(mut self, mut socket: Socket) {
        while let Some(command) = socket.next::<Command>().await {
            let sender = self.sender(command.as_ref().ok().and_then(|command| command.agent_id.clone()));
            if let Err(error) = async { self.obey(command?).await }.await {
                sender.send(Frame::error(error)).await;
            }
        }
    }

    async fn obey(&mut self, command: Command) -> Result<()> {
        let Command { command, agent_id, data, config, prompt_id } = command;
        let (id, text) = (agent_id.unwrap_or_default(), data.unwrap_or_default());
        match command.unwrap_or_default().to_lowercase().as_str() {
            "list" => {
                let providers = set_up::list(&self.app, &self.caller)?;
                // DraCode's web client knows the reply by these words.
                let message = format!("Found {} configured provider(s)", providers.len());
                let reply = Frame::new(Status::Success)
                    .message(message)
                    .data(serde_json::Value::from(providers).to_string());
                self.sender(None).send(reply).await;
                Ok(())
            }
            "connect" => self.connect(id, config.unwrap_or_default()).await,
            "disconnect" => self.disconnect(id).await,
            "reset" => self.reset(id, config).await,
            "send" => self.agent(&id)?.give_task(text),
            "prompt_response" => self.agent(&id)?.give_answer(prompt_id, text),
            other => Err(ApiError::invalid(format!("Unknown command: {other:.100}"))),
        }
    }

    async fn connect(&mut self, id: String, config: Config) -> Result<()> {
        let id = if id.is_empty() { uuid::Uuid::new_v4().to_string() } else { id };
        if id.len() > MAX_ID_BYTES {
            return Err(ApiError::invalid(format!("An agentId has up to {MAX_ID_BYTES} bytes")));
        }
        if self.agents.len() >= MAX_AGENTS && !self.agents.contains_key(&id) {
            return Err(ApiError::invalid(format!(
                "A socket has at most {MAX_AGENTS} agents. Disconnect one, or open another socket"
            )));
        }
        let set_up = SetUp::check(&self.app, &self.caller, config)?;
        let greeting = Frame::new(Status::Connected).message(format!("Connected to {}", set_up.provider));
        self.start(id, set_up, greeting).await;
        Ok(())
    }

    async fn reset(&mut self, id: String, config: Option<Config>) -> Result<()> {
        let old = &self.agent(&id)?.set_up;
        let set_up = match config {
            Some(config) => SetUp::check(&self.app, &self.caller, old.changed_by(config))?,
            None => old.clone(),
        };
        self.start(id, set_up, Frame::new(Status::Reset).message("Agent reset")).await;
        Ok(())
    }

    async fn disconnect(&mut self, id: String) -> Result<()> {
        self.agents.remove(&id).ok_or_else(no_agent)?.stop().await;
        self.sender(Some(id)).send(Frame::new(Status::Disconnected).message("Agent disconnected")).await;
        Ok(())
    }

    /// Starts an agent. Any earlier one with this id is stopped first, so that none of its frames follows the greeting.
    async fn start(&mut self, id: String, set_up: SetUp, greeting: Frame) {
        if let Some(old) = self.agents.remove(&id) {
            old.stop().await;
        }
        let sender = self.sender(Some(id.clone()));
        sender.send(greeting).await;
        self.agents.insert(id, Agent::start(self.app.clone(), self.caller.clone(), set_up, sender));
    }

    fn agent(&self, id: &str) -> Result<&Agent> {
        self.agents.get(id).ok_or_else(no_agent)
    }

    fn sender(&self, agent_id: Option<String>) -> FrameSender {
        FrameSender { outbox: self.outbox.clone(), agent_id }
    }
}

fn no_agent() -> ApiError {
    ApiError::not_found("Agent not found")
}
