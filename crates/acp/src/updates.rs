//! A session's transcript as the protocol's updates.

use std::{collections::HashSet, mem, path::PathBuf};

use agent_client_protocol::{
    Client,
    v1::{
        ConnectionTo,
        schema::{self as acp, SessionUpdate, ToolCallStatus, ToolCallUpdateFields as Fields},
    },
};
use lair_protocol::{
    Author, CallKind, Description, Ending, Event, NoticeLevel, Record, RelayMessage, UserMessage, mint_id,
    transcript::{Call, CallStatus, Check, Fold, Item, Step, Update, events_in_force, fenced},
};

use super::calls;

/// The editor, as one session reaches it.
#[derive(Clone)]
pub struct Editor {
    pub connection: ConnectionTo<Client>,
    pub session: acp::SessionId,
    pub capabilities: acp::ClientCapabilities,
}

pub struct Updates {
    pub editor: Editor,
    /// The workspace, by the editor's name for it.
    pub cwd: PathBuf,
    fold: Fold,
    /// The id under which the running check is shown as a call.
    check: Option<String>,
    /// The calls that have printed more since they were last sent. An empty id stands for the check.
    unsent: HashSet<String>,
    /// The id of the reply under way, and whether the editor has any of its text.
    reply_id: Option<String>,
    has_text: bool,
    /// Whether the last update was text. Most editors join the next to it.
    follows_text: bool,
}

impl Updates {
    pub fn new(editor: Editor, cwd: PathBuf, fold: Fold) -> Self {
        let (check, unsent, reply_id) = (None, HashSet::new(), None);
        Self { editor, cwd, fold, check, unsent, reply_id, has_text: false, follows_text: false }
    }

    /// Takes in the history, without what was undone. The editor is told of it only if `is_shown`.
    pub fn replay(&mut self, log: &[Record], is_shown: bool) {
        for event in events_in_force(log) {
            for update in self.fold.apply(event).into_iter().filter(|_| is_shown) {
                match &update {
                    Update::Added { item: Item::Message(message) } if message.author != Author::Lair => {
                        self.user_message(message)
                    }
                    Update::Added { item: Item::Ending { reason, text, .. } } if *reason != Ending::Done => {
                        self.say(text)
                    }
                    update => self.show(update),
                }
            }
        }
        self.follows_text = false;
    }

    /// Shows what an event changes, and returns those changes for the caller to act on.
    pub fn follow(&mut self, event: &Event) -> Vec<Update> {
        let updates = self.fold.apply(event);
        updates.iter().for_each(|update| self.show(update));
        updates
    }

    fn show(&mut self, update: &Update) {
        match update {
            Update::Text { text } => self.text(text),
            Update::Reasoning { text } => self.reasoning(text),
            // The protocol cannot take text back.
            Update::ReplyDiscarded { reason } => {
                self.end_reply();
                self.notice(NoticeLevel::Warning, &format!("Asking the model again: {reason}"));
            }
            Update::Call { step, call } => self.call(*step, call),
            Update::Output { call_id, .. } => _ = self.unsent.insert(call_id.clone()),
            Update::CheckStarted { command } => self.check = Some(self.start_check(command)),
            Update::Added { item } => match item {
                Item::Reply { .. } | Item::Ending { .. } => self.end_reply(),
                Item::Check(check) => self.finish_check(check),
                Item::Receipt(receipt) => self.say(&receipt.to_markdown()),
                Item::Summary { .. } => {
                    self.notice(NoticeLevel::Info, "The conversation so far has been summarised.")
                }
                Item::Notice { level, text } => self.notice(*level, text),
                _ => {}
            },
            _ => {}
        }
    }

    /// A failure to send is ignored, since the editor can replay the log when it returns.
    pub fn send(&self, update: SessionUpdate) {
        let Editor { connection, session, .. } = &self.editor;
        let _ = connection.send_notification(acp::SessionNotification::new(session.clone(), update));
    }

    /// The user has written, so the next text starts a message.
    pub fn prompted(&mut self) {
        self.follows_text = false;
    }

    /// Shows a message from lair itself as a paragraph of the conversation.
    pub fn say(&mut self, markdown: &str) {
        let text = self.set_apart(markdown);
        self.send(SessionUpdate::AgentMessageChunk(chunk(text, &mint_id("msg"))));
    }

    pub fn notice(&mut self, level: NoticeLevel, text: &str) {
        if self.editor.capabilities.session.as_ref().is_none_or(|session| session.notices.is_none()) {
            return self.say(&format!("> {}", text.replace('\n', "\n> ")));
        }
        let severity =
            if level == NoticeLevel::Info { acp::NoticeSeverity::Info } else { acp::NoticeSeverity::Warning };
        self.send(SessionUpdate::Notice(acp::Notice::new(severity, text)));
    }

    pub fn has_unsent_output(&self) -> bool {
        !self.unsent.is_empty()
    }

    /// Each update replaces a call's content, so output is sent from time to time, and only its tail.
    pub fn send_output(&mut self) {
        let unsent = mem::take(&mut self.unsent);
        let calls = self.fold.open_calls().filter(|call| unsent.contains(call.id()));
        let check = self.check.as_deref().zip(self.fold.check()).filter(|_| unsent.contains(""));
        let outputs =
            calls.map(|call| (call.id(), &call.output)).chain(check.map(|(id, check)| (id, &check.output)));
        for (id, output) in outputs {
            let in_progress = Fields::new().status(ToolCallStatus::InProgress);
            self.update(id, in_progress.content(vec![calls::output(output)]));
        }
    }

    fn update(&self, call_id: &str, fields: Fields) {
        self.send(SessionUpdate::ToolCallUpdate(acp::ToolCallUpdate::new(call_id.to_owned(), fields)));
    }

    fn user_message(&mut self, message: &UserMessage) {
        let id = mint_id("msg");
        let blocks =
            [message.text.clone().into()].into_iter().chain(message.images.iter().map(calls::picture));
        blocks.for_each(|block| self.send(SessionUpdate::UserMessageChunk(chunk(block, &id))));
        self.prompted();
    }

    fn text(&mut self, text: &str) {
        let text =
            if mem::replace(&mut self.has_text, true) { text.to_owned() } else { self.set_apart(text) };
        let chunk = chunk(text, self.reply_id.get_or_insert_with(|| mint_id("msg")));
        self.send(SessionUpdate::AgentMessageChunk(chunk));
    }

    fn reasoning(&mut self, text: &str) {
        self.follows_text = false;
        let chunk = chunk(text, self.reply_id.get_or_insert_with(|| mint_id("msg")));
        self.send(SessionUpdate::AgentThoughtChunk(chunk));
    }

    fn end_reply(&mut self) {
        (self.reply_id, self.has_text) = (None, false);
    }

    fn set_apart(&mut self, text: &str) -> String {
        if mem::replace(&mut self.follows_text, true) { format!("\n\n{text}") } else { text.to_owned() }
    }

    fn announce(&mut self, call: acp::ToolCall) {
        self.follows_text = false;
        self.send(SessionUpdate::ToolCall(call));
    }

    fn call(&mut self, step: Step, call: &Call) {
        let in_progress = Fields::new().status(ToolCallStatus::InProgress);
        match step {
            Step::Queued => self.announce(calls::announce(&call.action, &self.cwd)),
            Step::Started | Step::Delegated if call.status == CallStatus::Running => {
                self.update(call.id(), in_progress)
            }
            Step::Asked => self.update(call.id(), Fields::new().status(ToolCallStatus::Pending)),
            // The approval may have shown a subagent's call in place of this one, so the call is sent again.
            Step::Answered => {
                let fields =
                    in_progress.title(calls::title(call.description())).kind(calls::kind(call.description()));
                self.update(call.id(), fields.content(Vec::new()));
            }
            Step::Finished => self.update(call.id(), calls::conclude(call, &self.cwd)),
            _ => {}
        }
    }

    fn start_check(&mut self, command: &str) -> String {
        let (id, description) = (mint_id("check"), Description::new(CallKind::Execute, "Check", command));
        let call = acp::ToolCall::new(id.clone(), calls::title(&description));
        self.announce(call.kind(calls::kind(&description)).status(ToolCallStatus::InProgress));
        id
    }

    /// The start of a check is not stored, so a replayed one starts here.
    fn finish_check(&mut self, Check { command, output, passed }: &Check) {
        let id = self.check.take().unwrap_or_else(|| self.start_check(command));
        let fields = Fields::new().status(calls::status(*passed == Some(true)));
        self.update(&id, fields.content(vec![calls::output(output)]));
    }

    pub fn relay(&mut self, message: &RelayMessage) {
        let what = if message.parts.len() == 1 { "this" } else { "these, one after the other," };
        let parts: Vec<_> = message.parts.iter().map(|part| fenced("text", &part.text)).collect();
        self.say(&format!(
            "Paste {what} into a web chat, and send its reply here.\n\n{}",
            parts.join("\n\n")
        ));
    }
}

fn chunk(content: impl Into<acp::ContentBlock>, message_id: &str) -> acp::ContentChunk {
    acp::ContentChunk::new(content.into()).message_id(acp::MessageId::new(message_id))
}
