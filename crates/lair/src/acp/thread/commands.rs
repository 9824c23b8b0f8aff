//! What a prompt or a choice from a menu asks of the session.

use agent_client_protocol::{
    self as rpc,
    v1::schema::{self as acp, SessionUpdate},
};
use lair_protocol::{Answer, Request, UserMessage};
use lair_runtime::{Error, Rewind};

use super::{
    super::{
        invalid,
        menus::{self, Command},
        prompt, refused,
    },
    Awaited, Switch, Thread,
};
use crate::transcript::fenced;

impl Thread {
    pub(super) fn begin(&mut self, blocks: Vec<acp::ContentBlock>) -> rpc::Result<()> {
        let mut message = prompt::read(blocks, self.updates.cwd())?;
        if message.text.trim().is_empty() && message.images.is_empty() {
            return Err(invalid("the message is empty"));
        }
        self.updates.prompted();
        if self.awaited.is_some() {
            self.reply(message);
            return Ok(());
        }
        let (word, rest) = message.text.split_once(char::is_whitespace).unwrap_or((&message.text, ""));
        // Any other word after a slash, such as a path, is part of a message.
        let name = word.strip_prefix('/').unwrap_or_default();
        if let Some(command) = menus::command(name) {
            if !rest.trim().is_empty() {
                return Err(invalid(format!("{word} takes nothing after it")));
            }
            return self.run_command(command);
        }
        if let Some(skill) = menus::skills(self.session.catalog()).find(|skill| skill.name == name) {
            message.text = self.session.skill_task(skill, &skill.read_input(rest)).map_err(refused)?;
        }
        self.start(Request::Prompt(message));
        Ok(())
    }

    fn reply(&mut self, UserMessage { text, images, .. }: UserMessage) {
        if !images.is_empty() {
            self.start(Request::Prompt(UserMessage { images, ..UserMessage::default() }));
        }
        match &self.awaited {
            Some(Awaited::Answer { request_id }) => {
                self.start(Request::Answer { request_id: request_id.clone(), answer: Answer::Text { text } });
            }
            _ => self.start(Request::RelayReply { text }),
        }
    }

    fn start(&mut self, request: Request) {
        let sent = self.session.send(request);
        self.work.spawn(async { sent.await.map(|_| None) });
    }

    fn run_command(&mut self, command: Command) -> rpc::Result<()> {
        if !self.work.is_empty() {
            return Err(refused(Error::Busy));
        }
        let session = self.session.clone();
        match command {
            Command::Compact => self.start(Request::Compact),
            Command::Continue if session.status().is_unfinished => self.start(Request::Continue),
            Command::Continue => return Err(invalid("no turn is unfinished")),
            Command::Undo => self.tell(async move { Ok(rewound("Undid", session.undo().await?)) }),
            Command::Redo => self.tell(async move { Ok(rewound("Redid", session.redo().await?)) }),
            Command::Diff => self.tell(async move {
                let diff = session.diff().await?;
                Ok(match diff.patch.is_empty() && diff.warnings.is_empty() {
                    true => "The last turn changed no files.".to_owned(),
                    false => fenced("diff", &(diff.patch + &diff.warnings.join("\n"))),
                })
            }),
        }
        Ok(())
    }

    fn tell(&mut self, text: impl Future<Output = Result<String, Error>> + Send + 'static) {
        self.work.spawn(async { text.await.map(Some) });
    }

    /// A turn keeps its agent and model, so a choice during one holds from the next.
    pub(super) async fn switch(&mut self, switch: Switch) -> rpc::Result<()> {
        let request = match &switch {
            Switch::Agent(agent) => {
                Request::SetAgent { agent: self.session.catalog().agent(agent).map_err(invalid)?.name }
            }
            Switch::Model(model) => Request::SetModel { model: model.clone() },
        };
        if !self.work.is_empty() {
            self.menus.choose(&switch);
            self.deferred.push(switch);
            return Ok(());
        }
        let switched = self.session.send(request).await;
        // An agent may bring its own model, and a choice that failed is taken back.
        self.menus.follow(&self.session);
        self.updates
            .send(SessionUpdate::CurrentModeUpdate(acp::CurrentModeUpdate::new(self.menus.agent.clone())));
        self.updates
            .send(SessionUpdate::ConfigOptionUpdate(acp::ConfigOptionUpdate::new(self.menus.options())));
        switched.map(drop).map_err(refused)
    }
}

fn rewound(verb: &str, Rewind { changes, warnings, .. }: Rewind) -> String {
    match [changes, warnings].concat().join("\n") {
        lines if lines.is_empty() => format!("{verb} the turn. It changed no files."),
        lines => format!("{verb} the turn.\n\n{}", fenced("text", &lines)),
    }
}
