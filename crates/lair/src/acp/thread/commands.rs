//! What a prompt or a choice from a menu asks of the session.

use agent_client_protocol::{
    self as rpc,
    v1::schema::{self as acp, SessionUpdate},
};
use lair_protocol::{Answer, Question, Request, UserMessage, Wait, transcript::fenced};
use lair_runtime::{Error, Rewind};

use super::{
    super::{
        invalid,
        menus::{self, Command},
        prompt, refused,
    },
    Thread,
};

impl Thread {
    pub(super) fn begin(&mut self, blocks: Vec<acp::ContentBlock>) -> rpc::Result<()> {
        let mut message = prompt::read(blocks, self.updates.cwd(), &self.session)?;
        if message.text.trim().is_empty() && message.images.is_empty() {
            return Err(invalid("the message is empty"));
        }
        self.updates.prompted();
        let (word, rest) = message.text.split_once(char::is_whitespace).unwrap_or((&message.text, ""));
        // Any other word after a slash, such as a path, is part of a message.
        let name = word.strip_prefix('/').unwrap_or_default();
        if let Some(command) = menus::command(name) {
            if !rest.trim().is_empty() {
                return Err(invalid(format!("{word} takes nothing after it")));
            }
            return self.run_command(command);
        }
        if let Some(reply) = self.as_reply(&message.text) {
            if !message.images.is_empty() {
                self.start(Request::Prompt(UserMessage { images: message.images, ..UserMessage::default() }));
            }
            self.start(reply);
            return Ok(());
        }
        if let Some(skill) = menus::skills(self.session.catalog()).find(|skill| skill.name == name) {
            message.text = self.session.skill_task(skill, &skill.read_input(rest)).map_err(refused)?;
        }
        self.start(Request::Prompt(message));
        Ok(())
    }

    /// What `text` stands for if the session waits for something that the user types.
    fn as_reply(&self, text: &str) -> Option<Request> {
        let text = text.to_owned();
        match self.session.state().wait? {
            Wait::Request { request_id, question: Question::Question { .. }, .. }
                if self.asking.is_empty() =>
            {
                Some(Request::Answer { request_id, answer: Answer::Text { text } })
            }
            Wait::Relay(_) if self.session.is_working() => Some(Request::RelayReply { text }),
            _ => None,
        }
    }

    fn start(&mut self, request: Request) {
        let sent = self.session.send(request);
        self.work.spawn(async { sent.await.map(|_| None) });
    }

    fn run_command(&mut self, command: Command) -> rpc::Result<()> {
        if self.is_busy() {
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

    pub(super) async fn switch(&mut self, request: Request) -> rpc::Result<()> {
        let switched = self.session.send(request).await;
        self.update_menus();
        switched.map(drop).map_err(refused)
    }

    /// An agent may bring its own model, so one choice can change both menus.
    pub(super) fn update_menus(&mut self) {
        if self.menus.follow(&self.session) {
            let mode = acp::CurrentModeUpdate::new(self.menus.agent.clone());
            self.updates.send(SessionUpdate::CurrentModeUpdate(mode));
            self.updates
                .send(SessionUpdate::ConfigOptionUpdate(acp::ConfigOptionUpdate::new(self.menus.options())));
        }
    }
}

fn rewound(verb: &str, Rewind { changes, warnings, .. }: Rewind) -> String {
    match [changes, warnings].concat().join("\n") {
        lines if lines.is_empty() => format!("{verb} the turn. It changed no files."),
        lines => format!("{verb} the turn.\n\n{}", fenced("text", &lines)),
    }
}
