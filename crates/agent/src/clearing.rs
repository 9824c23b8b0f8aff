//! Taking old results out of the model's history, where that costs less than sending them on.
//!
//! Each request pays a little for all that is cached. Clearing a result ends that, but what follows the result must
//! be cached anew, at over ten times the price. So results go seldom, and many at once.

use lair_protocol::{Cleared, Clearing, Event, Message, ToolResult};

use crate::{LogError, conversation::Conversation, size, turn::Turn};

/// The tool that reads a cleared result from the log.
pub const READ_RESULT: &str = "read_result";

/// The newest results stay until there are this many, and they hold this much.
const KEPT_RESULTS: usize = 10;
const KEPT_TOKENS: u64 = 10_000;
/// A smaller result is hardly longer than its stub.
const MIN_TOKENS: u64 = 80;
pub(crate) const STUB_TOKENS: u64 = 32;

/// `number` counts the session's results from 1. It is `None` for an agent that cannot read them again.
pub(crate) fn stub(number: Option<usize>) -> String {
    match number {
        Some(number) => format!("[Cleared to save room. {READ_RESULT} with number {number} has it.]"),
        None => "[Cleared to save room. Repeat the call if you need it and that is safe.]".to_owned(),
    }
}

impl Turn<'_> {
    pub(crate) fn clear_old_results(&self) -> Result<(), LogError> {
        let conversation = self.log.conversation();
        let call_ids = worth_clearing(&conversation, |result| self.is_spared(&conversation, result));
        if call_ids.is_empty() {
            return Ok(());
        }
        let by_provider = match self.agent.provider.clearing(&conversation.messages()) {
            Clearing::Stubs => false,
            Clearing::ByProvider => true,
            _ => return Ok(()),
        };
        drop(conversation);
        self.log.commit(vec![Event::ResultsCleared { call_ids, by_provider }])
    }

    /// What the provider has been left to clear. It is the same in each request until more is, so its cache holds.
    pub(crate) fn cleared_by_provider(&self) -> Option<Cleared> {
        let conversation = self.log.conversation();
        let messages = conversation.messages();
        let last = messages.iter().rposition(|message| conversation.is_left_to_provider(message))?;
        let old = &messages[..=last];
        let spared: Vec<_> = results(old).filter(|result| self.is_spared(&conversation, result)).collect();
        // A provider knows each call by the name that the model wrote.
        let calls = calls(old).filter(|call| spared.iter().any(|result| result.call_id == call.call_id));
        let mut spared_tools: Vec<_> = calls.map(|call| call.name.clone()).collect();
        spared_tools.sort();
        spared_tools.dedup();
        Some(Cleared { results: results(old).count(), spared_tools })
    }

    fn is_spared(&self, conversation: &Conversation, result: &ToolResult) -> bool {
        conversation.history.answered.contains(&result.call_id)
            || self.agent.runner.tools.get(&result.name).is_some_and(|tool| tool.gives_instructions())
    }
}

pub(crate) fn results(messages: &[Message]) -> impl Iterator<Item = &ToolResult> {
    messages
        .iter()
        .filter_map(|message| if let Message::Tool(result) = message { Some(result) } else { None })
}

pub(crate) fn calls(messages: &[Message]) -> impl Iterator<Item = &lair_protocol::ToolCall> {
    messages
        .iter()
        .flat_map(|message| if let Message::Assistant(reply) = message { &reply.calls[..] } else { &[] })
}

/// All the old results, if they free at least three quarters of what must then be cached anew. Otherwise none.
fn worth_clearing(conversation: &Conversation, is_spared: impl Fn(&ToolResult) -> bool) -> Vec<String> {
    let messages = conversation.messages();
    // What follows the last reply has been neither read nor cached.
    let cached = messages.iter().rposition(|message| matches!(message, Message::Assistant(_))).unwrap_or(0);
    let (mut newer_results, mut newer_tokens) = (0, 0);
    let (mut call_ids, mut freed, mut staying, mut rewritten) = (Vec::new(), 0, 0, 0);
    for (index, message) in messages.iter().enumerate().rev() {
        let tokens = conversation.tokens_of(message);
        let is_old = index < cached && newer_results >= KEPT_RESULTS && newer_tokens >= KEPT_TOKENS;
        match message {
            Message::Tool(result) if is_old && tokens >= MIN_TOKENS && !is_spared(result) => {
                call_ids.push(result.call_id.clone());
                freed += tokens - STUB_TOKENS;
                staying += STUB_TOKENS;
                rewritten = staying;
            }
            _ if index < cached => staying += tokens,
            _ => {}
        }
        if matches!(message, Message::Tool(_)) {
            newer_results += 1;
            newer_tokens += size::tokens(message);
        }
    }
    call_ids.reverse();
    if freed * 4 >= rewritten * 3 { call_ids } else { Vec::new() }
}

#[cfg(test)]
mod tests {
    use lair_protocol::{Reply, ToolCall};

    use super::*;

    /// The calls of a step are named by `sizes`' indices, and give that many tokens.
    fn step(conversation: &mut Conversation, name: &str, sizes: &[usize]) {
        conversation.apply(Event::AssistantMessage(Reply::default()));
        let id = |index| format!("{name}.{index}");
        for index in 0..sizes.len() {
            conversation.apply(Event::ToolCall(ToolCall { call_id: id(index), ..ToolCall::default() }));
        }
        for (index, tokens) in sizes.iter().enumerate() {
            let content = "abc".repeat(*tokens);
            conversation.apply(Event::ToolResult(ToolResult {
                call_id: id(index),
                content,
                ..Default::default()
            }));
        }
    }

    #[test]
    fn results_go_seldom_and_the_newest_stay() {
        let (mut conversation, mut times) = (Conversation::default(), 0);
        for number in 0..100 {
            step(&mut conversation, &number.to_string(), &[500]);
            let call_ids = worth_clearing(&conversation, |result| result.call_id == "3.0");
            times += usize::from(!call_ids.is_empty());
            conversation.apply(Event::ResultsCleared { call_ids, by_provider: false });
            let messages = conversation.messages();
            let whole: Vec<_> = results(&messages).map(|result| result.content.len() == 1_500).collect();
            assert!(whole.iter().rev().take(20).all(|&is_whole| is_whole) && whole.get(3) != Some(&false));
            assert!(whole.iter().filter(|&&is_whole| is_whole).count() < 42);
        }
        assert!((3..=6).contains(&times), "{times}");
    }

    #[test]
    fn a_result_that_the_model_has_not_read_is_never_old() {
        let mut conversation = Conversation::default();
        step(&mut conversation, "first", &[5_000; 30]);
        assert!(worth_clearing(&conversation, |_| false).is_empty());
        step(&mut conversation, "second", &[1]);
        assert_eq!(worth_clearing(&conversation, |_| false).len(), 21);
    }
}
