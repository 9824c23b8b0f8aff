//! A session's events as the protocol's updates.

use std::{
    collections::HashMap,
    mem,
    path::{Path, PathBuf},
};

use agent_client_protocol::{
    Client,
    v1::{
        ConnectionTo,
        schema::{self as acp, SessionUpdate, ToolCallStatus, ToolCallUpdateFields as Fields},
    },
};
use lair_protocol::{
    Author, Ending, Event, NoticeLevel, Record, RelayMessage, Reply, ToolCall, ToolResult, UserMessage,
    mint_id,
};

use super::calls;
use crate::{terminal::describe, transcript::fenced};

const TAIL_BYTES: usize = 8_000;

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
    cwd: PathBuf,
    /// Those without a result, in the order in which they run.
    calls: Vec<ToolCall>,
    /// The id of the check that runs, which is shown as a call.
    check: Option<String>,
    /// The id of the call that waits for the user.
    waiting: Option<String>,
    outputs: HashMap<String, Output>,
    reply: Streamed,
    /// Whether the last update was text. Most editors join the next to it.
    follows_text: bool,
}

#[derive(Default)]
struct Output {
    tail: String,
    is_unsent: bool,
}

/// What the editor has of the reply under way.
#[derive(Default)]
struct Streamed {
    id: Option<String>,
    text: bool,
    reasoning: bool,
}

impl Updates {
    pub fn new(editor: Editor, cwd: PathBuf) -> Self {
        let (calls, check, waiting, outputs, reply, follows_text) = Default::default();
        Self { editor, cwd, calls, check, waiting, outputs, reply, follows_text }
    }

    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    pub fn call(&self, call_id: &str) -> Option<&ToolCall> {
        self.calls.iter().find(|call| call.call_id == call_id)
    }

    /// Takes on the calls that a crash left open. The next turn gives them their results.
    pub fn adopt(&mut self, calls: Vec<ToolCall>) {
        self.calls = calls;
    }

    /// Tells the history, without what was undone.
    pub fn replay(&mut self, log: &[Record]) {
        for (record, _) in log.iter().zip(lair_runtime::in_force(log)).filter(|(_, is_in_force)| *is_in_force)
        {
            match &record.event {
                Event::UserMessage(message) if message.author != Author::Lair => self.user_message(message),
                Event::TurnFinished { reason, text, .. } if *reason != Ending::Done => self.say(text),
                Event::RelayMessage(_) => {}
                event => self.show(event),
            }
        }
        self.follows_text = false;
    }

    pub fn show(&mut self, event: &Event) {
        match event {
            Event::TextDelta { text } => self.text(text),
            Event::ReasoningDelta { text } => self.reasoning(text),
            Event::AssistantMessage(reply) => self.finish_reply(reply),
            // The protocol cannot take text back.
            Event::ReplyDiscarded { reason } => {
                self.reply = Streamed::default();
                self.notice(NoticeLevel::Warning, &format!("Asking the model again: {reason}"));
            }
            Event::ToolCall(call) => {
                let status =
                    if self.calls.is_empty() { ToolCallStatus::InProgress } else { ToolCallStatus::Pending };
                self.announce(calls::announce(call, status, &self.cwd));
                self.calls.push(call.clone());
            }
            Event::ToolOutput { call_id, text, .. } => self.note_output(call_id, text),
            Event::ToolResult(result) => self.result(result),
            Event::RequestOpened { call_id, .. } => self.waiting = Some(call_id.clone()),
            Event::RequestAnswered { .. } => self.go_on(),
            Event::CheckStarted { command } => self.check = Some(self.start_check(command)),
            Event::CheckFinished { command, passed, output } => {
                let id = self.check.take().unwrap_or_else(|| self.start_check(command));
                self.conclude(
                    id,
                    Fields::new().status(calls::status(*passed)).content(vec![calls::output(output)]),
                );
            }
            Event::RelayMessage(message) => self.relay(message),
            Event::Compacted { .. } => {
                self.notice(NoticeLevel::Info, "The conversation so far has been summarised.")
            }
            Event::Notice { level, text } => self.notice(*level, text),
            Event::TurnFinished { .. } => {
                self.reply = Streamed::default();
                if let Some(id) = self.check.take() {
                    self.conclude(id, Fields::new().status(ToolCallStatus::Failed));
                }
            }
            _ => {}
        }
    }

    /// An editor that has left misses nothing: the log has it.
    pub fn send(&self, update: SessionUpdate) {
        let Editor { connection, session, .. } = &self.editor;
        let _ = connection.send_notification(acp::SessionNotification::new(session.clone(), update));
    }

    /// The user has written, so the next text starts a message.
    pub fn prompted(&mut self) {
        self.follows_text = false;
    }

    /// Words of lair's own, as a paragraph of the conversation.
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
        self.outputs.values().any(|output| output.is_unsent)
    }

    /// Each update replaces a call's content, so output is sent from time to time, and only its tail.
    pub fn send_output(&mut self) {
        let unsent = self.outputs.iter_mut().filter(|(_, output)| output.is_unsent).map(|(id, output)| {
            output.is_unsent = false;
            (
                id.clone(),
                Fields::new().status(ToolCallStatus::InProgress).content(vec![calls::output(&output.tail)]),
            )
        });
        unsent.collect::<Vec<_>>().into_iter().for_each(|(id, fields)| self.update(id, fields));
    }

    fn update(&self, call_id: String, fields: Fields) {
        self.send(SessionUpdate::ToolCallUpdate(acp::ToolCallUpdate::new(call_id, fields)));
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
            if mem::replace(&mut self.reply.text, true) { text.to_owned() } else { self.set_apart(text) };
        let chunk = chunk(text, self.reply.id.get_or_insert_with(|| mint_id("msg")));
        self.send(SessionUpdate::AgentMessageChunk(chunk));
    }

    fn reasoning(&mut self, text: &str) {
        (self.reply.reasoning, self.follows_text) = (true, false);
        let chunk = chunk(text, self.reply.id.get_or_insert_with(|| mint_id("msg")));
        self.send(SessionUpdate::AgentThoughtChunk(chunk));
    }

    /// A stored reply has had no deltas.
    fn finish_reply(&mut self, reply: &Reply) {
        if !self.reply.reasoning && !reply.reasoning.is_empty() {
            self.reasoning(&reply.reasoning);
        }
        if !self.reply.text && !reply.text.is_empty() {
            self.text(&reply.text);
        }
        self.reply = Streamed::default();
    }

    fn set_apart(&mut self, text: &str) -> String {
        if mem::replace(&mut self.follows_text, true) { format!("\n\n{text}") } else { text.to_owned() }
    }

    fn announce(&mut self, call: acp::ToolCall) {
        self.follows_text = false;
        self.send(SessionUpdate::ToolCall(call));
    }

    fn note_output(&mut self, call_id: &str, text: &str) {
        let Some(id) = self.call(call_id).map(|call| &call.call_id).or(self.check.as_ref()) else { return };
        let Output { tail, is_unsent } = self.outputs.entry(id.clone()).or_default();
        *tail += text;
        tail.drain(..tail.ceil_char_boundary(tail.len().saturating_sub(TAIL_BYTES)));
        *is_unsent = true;
    }

    fn result(&mut self, result: &ToolResult) {
        let Some(position) = self.calls.iter().position(|call| call.call_id == result.call_id) else {
            return;
        };
        let call = self.calls.remove(position);
        self.conclude(result.call_id.clone(), calls::conclude(&call, result, &self.cwd));
        if let Some(next) = self.calls.first().filter(|_| position == 0) {
            self.update(next.call_id.clone(), Fields::new().status(ToolCallStatus::InProgress));
        }
    }

    /// A request has changed how its call is shown.
    fn go_on(&mut self) {
        let Some(call) = self.waiting.take().and_then(|id| self.call(&id)) else { return };
        let fields = Fields::new().title(calls::title(describe::call(call))).kind(calls::kind(call));
        self.update(call.call_id.clone(), fields.status(ToolCallStatus::InProgress).content(Vec::new()));
    }

    fn conclude(&mut self, id: String, fields: Fields) {
        self.outputs.remove(&id);
        self.update(id, fields);
    }

    fn start_check(&mut self, command: &str) -> String {
        let id = mint_id("check");
        let call = acp::ToolCall::new(id.clone(), calls::title(("Check".to_owned(), command.to_owned())));
        self.announce(call.kind(acp::ToolKind::Execute).status(ToolCallStatus::InProgress));
        id
    }

    fn relay(&mut self, message: &RelayMessage) {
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
