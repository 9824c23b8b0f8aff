//! From the log to UI messages: the chunks that a client would have got, folded as it would fold them.

use lair_protocol::{Answer, Author, Event, Record, SessionId, UserMessage, transcript::in_force};
use lair_store::{Error, Store};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    chunk::{Approvals, Chunk},
    labels::{Label, Labels, Role},
    translator::{Asked, Translator},
};

pub(crate) struct History {
    pub messages: Vec<Message>,
    /// The events of the last of the assistant's messages, from the one that began it.
    pub tail: Vec<Record>,
    /// What the turn waits for.
    pub asked: Option<Asked>,
    /// Whether the last turn has yet to end. After a crash, that does not mean that it runs.
    pub is_in_turn: bool,
    pub last_seq: u64,
    /// The `seq` of each event that began a turn.
    turns: Vec<u64>,
}

#[derive(Serialize)]
pub(crate) struct Message {
    pub id: String,
    pub role: Role,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Value>,
    pub parts: Vec<Value>,
    /// The `seq` of the event that began the message.
    #[serde(skip)]
    pub seq: u64,
    #[serde(skip)]
    pub label: Label,
}

/// The id of the assistant's message that follows the user's at `seq`.
pub(super) fn reply_id(seq: u64) -> String {
    format!("reply-{seq}")
}

/// Each message's number: one more than the last, unless it was imported with its own.
pub(crate) fn sequences(messages: &[Message]) -> impl Iterator<Item = u32> {
    messages.iter().scan(0, |last: &mut u32, message| {
        *last = message.label.sequence.unwrap_or(last.saturating_add(1));
        Some(*last)
    })
}

impl History {
    /// It blocks.
    pub fn read(store: &Store, id: SessionId, approvals: Approvals) -> Result<Self, Error> {
        let records = store.read_all(id)?;
        let mut labels = Labels::of(store, id)?.all()?.into_iter().peekable();
        let last_seq = records.last().and_then(|record| record.seq).unwrap_or(0);
        let (messages, tail, turns) = Default::default();
        let mut history = Self { messages, tail, turns, asked: None, is_in_turn: false, last_seq };
        let mut translator = Translator::new(approvals);
        for (is_in_force, record) in in_force(&records).into_iter().zip(records) {
            let seq = record.seq.unwrap_or_default();
            let is_message = matches!(record.event, Event::UserMessage(_) | Event::AssistantMessage(_));
            let due = std::iter::from_fn(|| labels.next_if(|(after, _)| is_message && *after < seq));
            let label = due.last().map(|(_, label)| label).unwrap_or_default();
            if !is_in_force {
                continue;
            }
            if history.begins_message(&record.event, seq, label) {
                translator = Translator::new(approvals);
                history.tail.clear();
            }
            history.add(record, &mut translator);
        }
        history.asked = translator.asked().cloned();
        history.messages.retain(|message| !message.parts.is_empty());
        Ok(history)
    }

    /// How many turns must be undone to take back the event `seq`.
    pub fn turns_since(&self, seq: u64) -> usize {
        self.turns.len() - self.turns.partition_point(|start| *start < seq).saturating_sub(1)
    }

    fn begins_message(&mut self, event: &Event, seq: u64, label: Label) -> bool {
        let begin = |id, role, parts, label: Label| Message {
            id,
            role,
            metadata: label.metadata.clone(),
            parts,
            seq,
            label,
        };
        match event {
            Event::UserMessage(message) if message.author == Author::User || label.sequence.is_some() => {
                let id = label.id.clone().unwrap_or_else(|| format!("message-{seq}"));
                let role = if message.author == Author::User { Role::User } else { Role::System };
                self.messages.push(begin(id, role, user_parts(message), label));
                self.messages.push(begin(reply_id(seq), Role::Assistant, Vec::new(), Label::default()));
            }
            Event::AssistantMessage(_) if label.sequence.is_some() || self.messages.is_empty() => {
                self.messages.push(begin(reply_id(seq), Role::Assistant, Vec::new(), label));
            }
            _ => return false,
        }
        true
    }

    fn add(&mut self, record: Record, translator: &mut Translator) {
        match record.event {
            Event::TurnStarted { resumed } => {
                self.is_in_turn = true;
                self.turns.extend(record.seq.filter(|_| !resumed));
            }
            Event::TurnFinished { .. } => self.is_in_turn = false,
            _ => {}
        }
        let Some(message) = self.messages.last_mut() else { return };
        if let (Event::RequestAnswered { answer, .. }, Some(asked)) = (&record.event, translator.asked()) {
            message.note_answer(&asked.part.id, answer);
        }
        translator.translate(&record.event).into_iter().for_each(|chunk| message.add(chunk));
        self.tail.push(record);
    }
}

fn user_parts(UserMessage { text, images, .. }: &UserMessage) -> Vec<Value> {
    let pictures = images.iter().map(|image| {
        let url = format!("data:{};base64,{}", image.media_type, image.data);
        json!({"type": "file", "mediaType": image.media_type, "url": url})
    });
    pictures.chain((!text.is_empty()).then(|| json!({"type": "text", "text": text}))).collect()
}

impl Message {
    pub fn note_answer(&mut self, tool_call_id: &str, answer: &Answer) {
        if let Some(part) = self.tool_part(tool_call_id).filter(|part| part["state"] == "approval-requested")
        {
            part["state"] = json!("approval-responded");
            part["approval"]["approved"] = json!(matches!(answer, Answer::Approve { .. }));
        }
    }

    /// Stored events bring each text whole, in one delta.
    fn add(&mut self, chunk: Chunk) {
        match chunk {
            Chunk::StartStep => self.parts.push(json!({"type": "step-start"})),
            Chunk::TextDelta { delta, .. } => {
                self.parts.push(json!({"type": "text", "text": delta, "state": "done"}))
            }
            Chunk::ReasoningDelta { delta, .. } => {
                self.parts.push(json!({"type": "reasoning", "text": delta, "state": "done"}))
            }
            Chunk::ToolInputAvailable { tool_call_id, tool_name, input } => {
                self.parts.push(json!({"type": format!("tool-{tool_name}"), "toolCallId": tool_call_id}));
                self.set(&tool_call_id, "input-available", Some(("input", input)));
            }
            Chunk::ToolApprovalRequest { approval_id, tool_call_id } => {
                self.set(&tool_call_id, "approval-requested", Some(("approval", json!({"id": approval_id}))))
            }
            Chunk::ToolOutputAvailable { tool_call_id, output } => {
                self.set(&tool_call_id, "output-available", Some(("output", output)))
            }
            Chunk::ToolOutputError { tool_call_id, error_text } => {
                self.set(&tool_call_id, "output-error", Some(("errorText", error_text.into())))
            }
            Chunk::ToolOutputDenied { tool_call_id } => self.set(&tool_call_id, "output-denied", None),
            _ => {}
        }
    }

    fn set(&mut self, tool_call_id: &str, state: &str, field: Option<(&str, Value)>) {
        let Some(part) = self.tool_part(tool_call_id) else { return };
        part["state"] = json!(state);
        if let Some((name, value)) = field {
            part[name] = value;
        }
    }

    fn tool_part(&mut self, tool_call_id: &str) -> Option<&mut Value> {
        self.parts.iter_mut().rfind(|part| part["toolCallId"] == tool_call_id)
    }
}
