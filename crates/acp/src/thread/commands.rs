//! What a prompt or a choice from a menu asks of the session.

use agent_client_protocol::{
    self as rpc,
    v1::schema::{self as acp, SessionUpdate},
};
use lair_protocol::{Answer, Question, Request, UserMessage, Wait, transcript::fenced};
use lair_runtime::{
    Error, Rewind,
    commands::{Action, Local, Report},
};

use super::{
    super::{
        invalid,
        menus::{self, Switch},
        prompt, refused,
    },
    Thread,
};

impl Thread {
    pub(super) fn begin(&mut self, blocks: Vec<acp::ContentBlock>) -> rpc::Result<()> {
        let message = prompt::read(blocks, &self.updates.cwd, &self.session)?;
        if message.text.trim().is_empty() && message.images.is_empty() {
            return Err(invalid("the message is empty"));
        }
        self.updates.prompted();
        match menus::commands(&self.session).read(&self.session, &message.text).map_err(refused)? {
            Some(Action::Send(Request::Prompt(task))) => {
                self.start(Request::Prompt(UserMessage { text: task.text, ..message }))
            }
            Some(Action::Prompt(task)) => {
                let session = self.session.clone();
                self.work.spawn(async move {
                    let message = UserMessage { text: task.await?.text, ..message };
                    session.send(Request::Prompt(message)).await.map(|_| None)
                });
            }
            Some(Action::Send(request)) => self.start(request),
            Some(Action::Show(report)) => self.tell(async { report.await.map(reported) }),
            Some(Action::Local(local, _)) => self.run_local(local)?,
            // The editor shows the commands that there are, so any other word after a slash is meant as a message.
            Some(Action::Unknown(_)) | None => self.send_words(message),
        }
        Ok(())
    }

    fn send_words(&mut self, message: UserMessage) {
        let Some(reply) = self.as_reply(&message.text) else { return self.start(Request::Prompt(message)) };
        if !message.images.is_empty() {
            self.start(Request::Prompt(UserMessage { images: message.images, ..UserMessage::default() }));
        }
        self.start(reply);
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

    fn run_local(&mut self, local: Local) -> rpc::Result<()> {
        if self.is_busy() {
            return Err(refused(Error::Busy));
        }
        let session = self.session.clone();
        match local {
            Local::Undo => self.tell(async move { Ok(rewound("Undid", session.undo().await?)) }),
            Local::Redo => self.tell(async move { Ok(rewound("Redid", session.redo().await?)) }),
            _ => return Err(invalid("an editor cannot run that command")),
        }
        Ok(())
    }

    fn tell(&mut self, text: impl Future<Output = Result<String, Error>> + Send + 'static) {
        self.work.spawn(async { text.await.map(Some) });
    }

    pub(super) async fn switch(&mut self, switch: Switch) -> rpc::Result<()> {
        let switched = match switch {
            Switch::Send(request) => self.session.send(request).await.map(drop),
            Switch::Planning(is_planning) => self.session.set_planning(is_planning),
        };
        self.update_menus();
        switched.map_err(refused)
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

fn reported(Report { text, patch, warnings }: Report) -> String {
    let blocks = [("text", text), ("diff", patch), ("text", warnings.join("\n"))];
    let blocks =
        blocks.iter().filter(|(_, text)| !text.is_empty()).map(|(language, text)| fenced(language, text));
    blocks.collect::<Vec<_>>().join("\n\n")
}

fn rewound(verb: &str, Rewind { changes, warnings, .. }: Rewind) -> String {
    match [changes, warnings].concat().join("\n") {
        lines if lines.is_empty() => format!("{verb} the turn. It changed no files."),
        lines => format!("{verb} the turn.\n\n{}", fenced("text", &lines)),
    }
}
