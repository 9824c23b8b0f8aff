//! The part of a conversation that undo takes back: the model's messages, and what is known about them.

use std::{
    collections::{BTreeSet, HashSet, VecDeque},
    sync::Arc,
};

use lair_protocol::{
    Answer, Author, Ending, Event, Facts, Message, Question, Reply, Stop, ToolCall, ToolResult, UserMessage,
};

use super::OpenRequest;
use crate::{clearing, finish::Finish, size};

#[derive(Default)]
pub(crate) struct History {
    /// Shared with the request under way, so that no step copies it.
    pub messages: Arc<Vec<Message>>,
    pub unanswered: VecDeque<ToolCall>,
    pub open_request: Option<OpenRequest>,
    /// The unanswered calls that have started a subagent.
    pub delegated: HashSet<String>,
    /// The user's own words, answers included, each with the place of the message that has or summarises them.
    pub words: Vec<(usize, String)>,
    changed_files: BTreeSet<String>,
    /// The provider's own count of the first so many messages, prompt and tools included.
    pub counted: Option<(usize, u64)>,
    pub is_unfinished: bool,
    /// The last reply's call of `finish`, until anything more is said, and whether another of its calls failed.
    pub finish: Option<Finish>,
    pub has_failed_call: bool,
    /// Whether the last check was accepted.
    pub has_passed: bool,
    /// What the model has been told of its environment since the last compaction.
    pub facts: Facts,
    /// The instructions that the last compaction kept.
    pub instructions: Vec<String>,
    /// The calls whose results hold something that the user wrote.
    pub answered: HashSet<String>,
    /// The calls whose results were cleared: here, or by the provider.
    pub stubbed: HashSet<String>,
    pub left_to_provider: HashSet<String>,
    pub can_read_results: bool,
    /// How many results there have been, summarised ones included.
    results: usize,
}

/// The message as the model reads it, so that no provider need know of notes.
fn as_read(mut message: UserMessage) -> UserMessage {
    if !message.notes.is_empty() {
        let notes = std::mem::take(&mut message.notes).join("\n");
        message.text += &format!("\n\n<context>\n{notes}\n</context>");
    }
    message
}

impl History {
    pub(super) fn apply(&mut self, event: Event) {
        match event {
            Event::TurnStarted { .. } => self.is_unfinished = true,
            Event::TurnFinished { reason, .. } => {
                self.is_unfinished = reason != Ending::Done;
                // To go on after that is to ask the model again.
                self.finish.take_if(|_| reason == Ending::Blocked);
            }
            Event::UserMessage(message) => self.push(Message::User(as_read(message))),
            Event::AssistantMessage(reply) => {
                if reply.usage.input_tokens > 0 {
                    self.counted = Some((self.messages.len(), reply.usage.input_tokens));
                }
                self.push(Message::Assistant(reply));
            }
            Event::ToolCall(call) => {
                if let Some(Message::Assistant(reply)) = Arc::make_mut(&mut self.messages).last_mut() {
                    self.unanswered.push_back(call.as_run().into_owned());
                    reply.calls.push(call);
                }
            }
            Event::CheckFinished { passed, .. } => self.has_passed = passed,
            Event::Proof(proof) => self.has_passed = proof.is_accepted(),
            Event::SubagentStarted { call_id, .. } => _ = self.delegated.insert(call_id),
            Event::ToolResult(result) => self.answer_call(result),
            Event::Environment { facts } => self.tell(facts),
            Event::ResultsCleared { call_ids, by_provider } => self.clear(call_ids, by_provider),
            Event::Compacted { summary, kept, instructions, .. } => self.compact(summary, kept, instructions),
            _ => {}
        }
    }

    pub(super) fn note_words(&mut self, event: &Event) {
        if let Event::RequestAnswered {
            answer: Answer::Text { .. } | Answer::Deny { reason: Some(_) }, ..
        } = event
        {
            self.answered.extend(self.open_request.as_ref().map(|request| request.call_id.clone()));
        }
        let text = match (event, self.open_request.as_ref().map(|request| &request.question)) {
            (Event::UserMessage(message), _) if message.author == Author::User => message.text.clone(),
            (
                Event::RequestAnswered { answer: Answer::Text { text }, .. },
                Some(Question::Question { question, .. }),
            ) => format!("(You asked: {question})\n{text}"),
            _ => return,
        };
        self.words.push((self.messages.len(), text));
    }

    fn push(&mut self, message: Message) {
        if !matches!(message, Message::Tool(_)) {
            (self.finish, self.has_failed_call) = (None, false);
        }
        Arc::make_mut(&mut self.messages).push(message);
    }

    fn answer_call(&mut self, mut result: ToolResult) {
        let position = self.unanswered.iter().position(|call| call.call_id == result.call_id);
        let Some(call) = position.and_then(|position| self.unanswered.remove(position)) else { return };
        self.delegated.remove(&call.call_id);
        self.has_failed_call |= result.is_error;
        self.finish = Finish::of(&call).filter(|_| !result.is_error).or(self.finish.take());
        if let Some(diff) = result.diff.take() {
            let headers = diff.lines().zip(diff.lines().skip(1)).filter(|(old, _)| old.starts_with("--- "));
            self.changed_files
                .extend(headers.filter_map(|(_, new)| new.strip_prefix("+++ b/")).map(str::to_owned));
        }
        self.results += 1;
        self.push(Message::Tool(result));
    }

    /// The facts join a message that ends the history, since some servers refuse two in a row.
    fn tell(&mut self, facts: Facts) {
        let lines: String = facts.iter().map(|(topic, text)| format!("{topic}: {text}\n")).collect();
        let heading = if self.facts.is_empty() { "" } else { "What is different now:\n" };
        let text = format!("<environment>\n{heading}{lines}</environment>");
        self.facts.extend(facts);
        match Arc::make_mut(&mut self.messages).last_mut() {
            Some(Message::User(message)) => message.text += &format!("\n\n{text}"),
            _ => self.push(Message::User(UserMessage::by(Author::Lair, text))),
        }
    }

    fn clear(&mut self, call_ids: Vec<String>, by_provider: bool) {
        let call_ids: HashSet<_> = call_ids.into_iter().collect();
        let is_among =
            |it: &&Message| matches!(it, Message::Tool(result) if call_ids.contains(&result.call_id));
        let sizes = self.messages.iter().filter(is_among).map(size::tokens);
        let freed: u64 = sizes.map(|tokens| tokens.saturating_sub(clearing::STUB_TOKENS)).sum();
        self.counted = self.counted.map(|(messages, tokens)| (messages, tokens.saturating_sub(freed)));
        if by_provider { self.left_to_provider.extend(call_ids) } else { self.put_stubs(call_ids) }
    }

    fn put_stubs(&mut self, call_ids: HashSet<String>) {
        let newest_first =
            Arc::make_mut(&mut self.messages).iter_mut().rev().filter_map(|message| match message {
                Message::Tool(result) => Some(result),
                _ => None,
            });
        for (result, number) in newest_first.zip((1..=self.results).rev()) {
            if call_ids.contains(&result.call_id) {
                result.content = clearing::stub(self.can_read_results.then_some(number));
                result.images = Vec::new();
            }
        }
        self.stubbed.extend(call_ids);
    }

    fn compact(&mut self, summary: String, kept: usize, instructions: Vec<String>) {
        let end = self.messages.len().saturating_sub(kept);
        self.words.iter_mut().for_each(|(place, _)| *place = (*place + 1).saturating_sub(end));
        let text = instructions.iter().fold(summary, |text, more| format!("{text}\n{more}\n"));
        Arc::make_mut(&mut self.messages).splice(..end, [Message::User(UserMessage::by(Author::Lair, text))]);
        (self.instructions, self.facts) = (instructions, Facts::new());
        self.break_prefix();
    }

    /// Signed reasoning and token counts hold only for the exact text that came before them. Without that reasoning,
    /// nothing need be left to the provider.
    pub(super) fn break_prefix(&mut self) {
        self.counted = None;
        let left_to_provider = std::mem::take(&mut self.left_to_provider);
        self.put_stubs(left_to_provider);
        for message in Arc::make_mut(&mut self.messages) {
            if let Message::Assistant(reply) = message {
                reply.replay = None;
            }
        }
    }

    pub fn changed_files(&self) -> Vec<String> {
        self.changed_files.iter().cloned().collect()
    }

    pub fn last_reply(&self) -> Option<&Reply> {
        self.messages.iter().rev().find_map(|message| match message {
            Message::Assistant(reply) => Some(reply),
            _ => None,
        })
    }

    /// The text that the next reply will go on from, after the output limit has cut it off.
    pub fn cut_off_text(&self) -> String {
        cut_off_text(&self.messages)
    }

    /// The last reply's text, joined to the parts before it that the output limit cut off.
    pub fn answer(&self) -> String {
        match self.messages.split_last() {
            Some((Message::Assistant(reply), earlier)) => cut_off_text(earlier) + &reply.text,
            _ => String::new(),
        }
    }
}

/// The text of the replies at the end of `messages` that the output limit cut off.
fn cut_off_text(messages: &[Message]) -> String {
    let mut parts = Vec::new();
    for message in messages.iter().rev() {
        match message {
            Message::Assistant(reply) if reply.stop == Stop::OutputLimit => parts.push(reply.text.as_str()),
            Message::User(note) if note.author == Author::Lair => {}
            _ => break,
        }
    }
    parts.into_iter().rev().collect()
}
