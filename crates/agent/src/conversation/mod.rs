//! The fold from a session's events to what the model sees and what the loop does next.

mod history;

use std::{collections::HashSet, sync::Arc};

use lair_protocol::{
    Answer, Context, Event, Message, Mode, Permission, Question, Record, Remember, Stop, ToolCall,
    ToolResult, Usage, transcript::in_force,
};

pub(crate) use self::history::History;
use crate::{
    READ_RESULT,
    finish::{Finish, Status},
    size,
};

#[derive(Default)]
pub struct Conversation {
    pub(crate) history: History,
    // Undo takes back none of these.
    context: Option<Arc<Context>>,
    call_ids: HashSet<String>,
    approved: Vec<Permission>,
    mode: Option<Mode>,
    usage: Usage,
}

#[derive(Clone)]
pub(crate) struct OpenRequest {
    pub request_id: String,
    pub call_id: String,
    pub question: Question,
}

/// What the history calls for.
pub(crate) enum Next {
    Reply,
    Calls(Vec<ToolCall>),
    /// The last reply stopped at the output limit.
    Rest,
    /// The model has given this answer.
    Finish(String),
    /// The model has given up, for this reason.
    Blocked(String),
}

impl Conversation {
    /// Folds a whole log.
    pub fn replay(records: Vec<Record>) -> Self {
        let mut conversation = Self::default();
        for (is_in_force, record) in in_force(&records).into_iter().zip(records) {
            if is_in_force {
                conversation.apply(record.event);
            } else {
                conversation.tally(&record.event);
            }
        }
        conversation
    }

    /// Folds in the next event. A `rewound` event needs the whole log, and so a [`replay`](Self::replay).
    pub fn apply(&mut self, event: Event) {
        self.history.note_words(&event);
        self.tally(&event);
        self.history.apply(event);
    }

    fn tally(&mut self, event: &Event) {
        self.usage += event.usage().unwrap_or_default();
        match event {
            Event::ContextSet(context) => {
                let same_prompt =
                    |old: &Arc<Context>| old.system == context.system && old.tools == context.tools;
                // Another model may have no clearing of its own.
                let ends_clearing = |old: &Arc<Context>| {
                    old.model != context.model && !self.history.left_to_provider.is_empty()
                };
                let breaks = self.context.as_ref().is_some_and(|old| !same_prompt(old) || ends_clearing(old));
                self.history.can_read_results = context.tools.iter().any(|tool| tool.name == READ_RESULT);
                if breaks {
                    self.history.break_prefix();
                }
                self.context = Some(context.clone());
            }
            Event::ModeSet(mode) => self.mode = Some(mode.clone()),
            Event::GrantsChanged { added, revoked } => {
                self.approved.retain(|grant| !revoked.contains(grant));
                self.grant(added.clone());
            }
            Event::ToolCall(call) => _ = self.call_ids.insert(call.call_id.clone()),
            Event::RequestOpened { request_id, call_id, question, .. } => {
                let (request_id, call_id, question) = (request_id.clone(), call_id.clone(), question.clone());
                self.history.open_request = Some(OpenRequest { request_id, call_id, question });
            }
            Event::RequestAnswered { answer, .. } => {
                // An approval for always is not kept here, so that revoking it reaches old sessions too.
                let question = self.history.open_request.take().map(|request| request.question);
                if let Some(Question::Approval { permissions, grants, .. }) = question
                    && *answer == (Answer::Approve { remember: Remember::Session })
                {
                    self.grant(if grants.is_empty() { permissions } else { grants });
                }
            }
            _ => {}
        }
    }

    fn grant(&mut self, grants: Vec<Permission>) {
        self.approved.retain(|known| !grants.contains(known));
        self.approved.extend(grants);
    }

    /// What the user has granted for this session, oldest first.
    pub fn grants(&self) -> &[Permission] {
        &self.approved
    }

    /// `None` if the user has never chosen one.
    pub fn mode(&self) -> Option<Mode> {
        self.mode.clone()
    }

    pub fn context(&self) -> Option<Arc<Context>> {
        self.context.clone()
    }

    /// What the whole session has used, undone turns included.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// Whether the last turn stopped short of `done`.
    pub fn is_unfinished(&self) -> bool {
        self.history.is_unfinished
    }

    pub fn is_empty(&self) -> bool {
        self.history.messages.is_empty()
    }

    /// The size of the next request: the provider's last count, plus an estimate of what came since.
    pub fn tokens(&self) -> u64 {
        let fixed = || (0, self.context.as_deref().map_or(0, size::fixed_tokens));
        let (messages, tokens) = self.history.counted.unwrap_or_else(fixed);
        tokens.saturating_add(self.history.messages[messages..].iter().map(|it| self.tokens_of(it)).sum())
    }

    /// About how much of the window a message of this conversation takes.
    pub(crate) fn tokens_of(&self, message: &Message) -> u64 {
        if self.is_left_to_provider(message) { crate::clearing::STUB_TOKENS } else { size::tokens(message) }
    }

    pub(crate) fn is_left_to_provider(&self, message: &Message) -> bool {
        matches!(message, Message::Tool(result) if self.history.left_to_provider.contains(&result.call_id))
    }

    pub(crate) fn is_cleared(&self, call_id: &str) -> bool {
        self.history.stubbed.contains(call_id) || self.history.left_to_provider.contains(call_id)
    }

    /// What the last request used, unless there was none since the last undo.
    pub fn last_usage(&self) -> Option<Usage> {
        self.history.last_reply().map(|reply| reply.usage)
    }

    pub(crate) fn next(&self) -> Next {
        match self.history.messages.last() {
            _ if !self.history.unanswered.is_empty() => Next::Calls(self.unanswered()),
            _ if let Some(finish) = self.finish() => match finish.status {
                Status::Blocked => Next::Blocked(finish.summary.clone()),
                _ => Next::Finish(finish.summary.clone()),
            },
            Some(Message::Assistant(reply)) if reply.stop == Stop::OutputLimit => Next::Rest,
            Some(Message::Assistant(_)) => Next::Finish(self.history.answer()),
            _ => Next::Reply,
        }
    }

    /// A model that says it is done in the same breath as a call that fails has to read that failure first.
    pub(crate) fn finish(&self) -> Option<&Finish> {
        self.history
            .finish
            .as_ref()
            .filter(|it| it.status == Status::Blocked || !self.history.has_failed_call)
    }

    /// The results of the last reply's calls, if nothing has been said since.
    pub(crate) fn last_results(&self) -> impl Iterator<Item = &ToolResult> {
        self.history.messages.iter().rev().map_while(|message| match message {
            Message::Tool(result) => Some(result),
            _ => None,
        })
    }

    pub(crate) fn messages(&self) -> Arc<Vec<Message>> {
        self.history.messages.clone()
    }

    /// The calls that have no result yet, in order and as they will run.
    pub fn unanswered(&self) -> Vec<ToolCall> {
        self.history.unanswered.iter().cloned().collect()
    }

    pub(crate) fn has_call(&self, call_id: &str) -> bool {
        self.call_ids.contains(call_id)
    }

    /// How often the user has written something, answers to questions included.
    pub fn user_messages(&self) -> usize {
        self.history.words.len()
    }

    /// Everything that the user wrote before the message at `end`.
    pub(crate) fn words_before(&self, end: usize) -> Vec<String> {
        self.history.words.iter().filter(|(place, _)| *place < end).map(|(_, text)| text.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use lair_protocol::{Reply, UserMessage};

    use super::*;

    fn replay(events: Vec<Event>) -> Conversation {
        Conversation::replay(
            events.into_iter().zip(1..).map(|(event, seq)| Record { event, seq: Some(seq) }).collect(),
        )
    }

    fn said(text: &str) -> Event {
        Event::UserMessage(UserMessage::new(text))
    }

    fn compacted(kept: usize) -> Event {
        Event::Compacted {
            summary: "summary".into(),
            kept,
            usage: Usage::default(),
            instructions: Vec::new(),
        }
    }

    fn words(events: Vec<Event>) -> Vec<String> {
        let conversation = replay(events);
        conversation.words_before(conversation.messages().len())
    }

    #[test]
    fn undo_and_redo_return_to_any_earlier_state() {
        let undo = |to_seq| Event::Rewound { to_seq, redo: false };
        let mut log = vec![said("a"), said("b"), said("c"), undo(2), undo(1)];
        assert_eq!(words(log.clone()), ["a"]);
        log.push(Event::Rewound { to_seq: 4, redo: true });
        assert_eq!(words(log.clone()), ["a", "b"]);
        log.push(said("d"));
        assert_eq!(words(log.clone()), ["a", "b", "d"]);
        log.push(undo(0));
        assert!(words(log).is_empty());
    }

    #[test]
    fn an_answer_to_a_question_is_among_the_users_words() {
        let question = Question::Question { question: "Which?".into(), context: None };
        let (request_id, call_id) = ("request".to_owned(), "call".to_owned());
        let log = vec![
            said("a"),
            Event::RequestOpened { request_id: request_id.clone(), call_id, question, subagent_call: None },
            Event::RequestAnswered { request_id, answer: Answer::Text { text: "teal".into() } },
            said("b"),
            compacted(0),
        ];
        assert_eq!(words(log), ["a", "(You asked: Which?)\nteal", "b"]);
    }

    #[test]
    fn undone_replies_still_cost_money() {
        let reply = Reply { usage: Usage { cost_usd: Some(0.5), ..Usage::default() }, ..Reply::default() };
        let conversation =
            replay(vec![Event::AssistantMessage(reply), Event::Rewound { to_seq: 0, redo: false }]);
        assert_eq!((conversation.is_empty(), conversation.usage().cost_usd), (true, Some(0.5)));
    }

    #[test]
    fn compaction_keeps_the_users_words_and_drops_signed_reasoning() {
        let signed = Event::AssistantMessage(Reply { replay: Some("signature".into()), ..Reply::default() });
        let conversation = replay(vec![said("a"), compacted(0), said("b"), signed, compacted(1)]);
        assert_eq!(conversation.words_before(2), ["a", "b"]);
        assert_eq!(conversation.messages()[1], Message::Assistant(Reply::default()));
    }
}
