//! Keeping a long task inside the context window. The log stays whole; only what the model sees is summarised.

use lair_protocol::text::{BYTES_PER_TOKEN, clip};
use lair_protocol::{
    Author, Context, Event, Message, NoticeLevel, Prompt, ProviderError, ProviderErrorKind, Reply, Usage,
    UserMessage,
};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::{
    Agent, clearing,
    size::{tokens, total_tokens},
    turn::{Halt, Turn},
};

/// Shares of the window, in percent.
const COMPACT_AT: u64 = 80;
const TAIL: u64 = 20;
const LAST_STEP: u64 = 40;
const USER_WORDS: u64 = 25;
const SUMMARY: u64 = 15;
const INSTRUCTIONS: u64 = 15;
/// For a message that is too long before anything else has been said.
const FIRST_MESSAGE: u64 = 60;
/// Below this gain, a compaction would only be followed by another.
const WORTHWHILE: u64 = 10;

const MAX_TAIL_TOKENS: u64 = 20_000;
/// However small the window seems, this much of the user's words and of the summary is kept.
const MIN_KEPT_BYTES: usize = 4_000;

const INSTRUCTION: &str = "The conversation so far is about to be replaced by your summary of it. Write what you need \
    to carry on: what is finished and must not be redone, what is under way, what remains, decisions and their \
    reasons, what failed, and exact names, paths, commands and errors that still matter. The user's messages are \
    kept, so do not repeat them. Reply with the summary alone.";

fn share(window: u64, percent: u64) -> u64 {
    window / 100 * percent
}

fn bytes(tokens: u64) -> usize {
    usize::try_from(tokens.saturating_mul(BYTES_PER_TOKEN)).unwrap_or(usize::MAX)
}

impl Agent {
    /// Compacts between turns, at the user's word. Returns whether there was anything to summarise.
    pub async fn compact(&self, interrupt: &CancellationToken) -> Result<bool, String> {
        let mut events = self.settle_leftovers();
        events.extend(self.context_change().filter(|_| !self.runner.log.conversation().is_empty()));
        self.runner.log.commit(events).map_err(|error| error.0)?;
        Turn::new(self, interrupt).compact_now(true).await.map_err(|halt| halt.text)
    }
}

impl Turn<'_> {
    pub(crate) async fn window(&self) -> Result<Option<u64>, Halt> {
        Ok(self.unless_interrupted(self.agent.provider.limits()).await?.context_window)
    }

    fn tokens_in(&self, messages: &[Message]) -> u64 {
        let conversation = self.log.conversation();
        messages.iter().map(|message| conversation.tokens_of(message)).sum()
    }

    pub(crate) async fn compact_if_full(&self) -> Result<(), Halt> {
        let messages = self.log.conversation().messages();
        // The first request has nothing to summarise, and need not wait for the server to name its window.
        if !messages.iter().any(is_reply) {
            return Ok(());
        }
        let Some(window) = self.window().await? else { return Ok(()) };
        if self.log.conversation().tokens() < share(window, COMPACT_AT) {
            return Ok(());
        }
        let start = tail_start(&messages, window);
        // The first message is the task or the last summary, and the next summary takes as much room.
        if self.tokens_in(&messages[1..start]) >= share(window, WORTHWHILE) {
            self.compact(&messages, start, window, false).await?;
        }
        Ok(())
    }

    /// Makes room after a request was refused as too long, and asks again.
    pub(crate) async fn reply_with_less(&self, mut overflow: ProviderError) -> Result<Reply, Halt> {
        if self.compact_now(false).await? {
            return Ok(self.next_reply().await??);
        }
        // With no reply to summarise, only the messages can give way. Left whole, they would fail every later turn.
        let messages = self.log.conversation().messages();
        let most = self.window().await?.map_or(usize::MAX, |window| bytes(share(window, FIRST_MESSAGE)));
        let texts: Vec<_> = messages.iter().map(text_without_pictures).collect();
        let mut size = bytes(total_tokens(&messages));
        while overflow.kind == ProviderErrorKind::ContextOverflow && size > MIN_KEPT_BYTES {
            size = (size / 2).min(most);
            let warning = format!(
                "The message is too long for the model, which gets only its two ends, {} KB in all, and no pictures. \
                 For it to see the rest, save that in a file and name the file.",
                size.div_ceil(1_000)
            );
            self.log.notify(NoticeLevel::Warning, warning);
            let (summary, usage) = (fit(&texts, size).join("\n\n"), Usage::default());
            self.log.commit(vec![Event::Compacted { summary, kept: 0, usage, instructions: Vec::new() }])?;
            match self.next_reply().await? {
                Ok(reply) => return Ok(reply),
                Err(error) => overflow = error,
            }
        }
        Err(overflow.into())
    }

    /// Compacts whatever the size. Returns whether there was anything to summarise.
    pub(crate) async fn compact_now(&self, is_asked_for: bool) -> Result<bool, Halt> {
        let messages = self.log.conversation().messages();
        if !messages.iter().any(is_reply) {
            return Ok(false);
        }
        // After an overflow, the real window is smaller than the history, whatever the model is said to hold.
        let size = self.log.conversation().tokens();
        let window = self.window().await?.map_or(size, |window| window.min(size));
        // There is only one more try, so the tail is measured against what is known to fit.
        let fits = self.log.conversation().history.counted.map_or(window, |(_, tokens)| tokens.min(window));
        self.compact(&messages, tail_start(&messages, fits), window, is_asked_for).await?;
        Ok(true)
    }

    /// Replaces the messages before `start` with a summary.
    async fn compact(
        &self,
        messages: &[Message],
        start: usize,
        window: u64,
        is_asked_for: bool,
    ) -> Result<(), Halt> {
        let hooks = &self.agent.runner.hooks.before_compaction;
        self.calls.tell_hooks(hooks, crate::hooks::Occasion::Compaction { is_asked_for }).await;
        self.log.notify(NoticeLevel::Info, "Summarising the conversation to make room.".to_owned());
        let (progress, usage) = self.summarise(&messages[..start], window).await?;
        let words = self.log.conversation().words_before(start);
        let files = self.log.conversation().history.changed_files();
        let summary = compose(&words, &progress, &files, window);
        let room = bytes(share(window, INSTRUCTIONS)).max(MIN_KEPT_BYTES);
        let instructions = whole_or_named(self.instructions_in(&messages[..start]), room);
        Ok(self.log.commit(vec![Event::Compacted {
            summary,
            kept: messages.len() - start,
            usage,
            instructions,
        }])?)
    }

    /// The instructions that calls have loaded, such as skills, oldest first. The first line of each names its call.
    fn instructions_in(&self, messages: &[Message]) -> Vec<String> {
        let mut texts = self.log.conversation().history.instructions.clone();
        let instructs =
            |name| self.agent.runner.tools.get(name).is_some_and(|tool| tool.gives_instructions());
        for result in clearing::results(messages).filter(|it| !it.is_error && instructs(&it.name)) {
            let Some(call) = clearing::calls(messages).find(|call| call.call_id == result.call_id) else {
                continue;
            };
            let arguments = Value::Object(call.as_run().arguments.clone());
            let heading =
                format!("Earlier you called {} {arguments}, and its result still holds:\n", result.name);
            texts.retain(|text| !text.starts_with(&heading));
            texts.push(heading + &result.content);
        }
        texts
    }

    /// First asks in the conversation itself, which the provider has cached. If that is too long, or the model
    /// only wants to call tools, it asks again with ever shorter transcripts and no tools.
    async fn summarise(&self, head: &[Message], window: u64) -> Result<(String, Usage), Halt> {
        let Context { system, tools, .. } = &*self.agent.context;
        let note = |text: String| Message::User(UserMessage::by(Author::Lair, text));
        let cleared = self.cleared_by_provider();
        let mut usage = Usage::default();
        let mut cause = "the model wrote no summary".to_owned();
        for percent in [None, Some(60), Some(25), Some(10)] {
            let (tools, messages) = match percent {
                None if self.tokens_in(head) > window => continue,
                None => (tools.as_slice(), [head, &[note(INSTRUCTION.to_owned())]].concat()),
                Some(percent) => {
                    let text = transcript(head, bytes(share(window, percent)));
                    (&[][..], vec![note(format!("<conversation>\n{text}</conversation>\n\n{INSTRUCTION}"))])
                }
            };
            let mut prompt = Prompt::new(self.log.session(), system, tools, &messages);
            prompt.may_call_tools = false;
            prompt.cleared = cleared.as_ref().filter(|_| percent.is_none());
            match self.request(prompt).await? {
                Ok(reply) => {
                    usage += reply.usage;
                    if !reply.text.trim().is_empty() {
                        return Ok((reply.text, usage));
                    }
                }
                Err(error) if error.kind == ProviderErrorKind::ContextOverflow => cause = error.message,
                Err(error) => return Err(error.into()),
            }
        }
        Err(Halt::failed(format!("Cannot compact the conversation: {cause}")))
    }
}

fn is_reply(message: &Message) -> bool {
    matches!(message, Message::Assistant(_))
}

/// Where the recent messages that stay as they are begin: never between a call and its result, and always after
/// the first reply, so that something is gained.
fn tail_start(messages: &[Message], window: u64) -> usize {
    let earliest = messages.iter().position(is_reply).map_or(messages.len(), |first| first + 1);
    let mut start = messages.len();
    let mut size = 0;
    for index in (earliest..messages.len()).rev() {
        size += tokens(&messages[index]);
        // The model has not yet read the last step's results, so they get more room.
        let room = if start == messages.len() {
            share(window, LAST_STEP)
        } else {
            share(window, TAIL).min(MAX_TAIL_TOKENS)
        };
        if size > room {
            break;
        }
        if !matches!(messages[index], Message::Tool(_)) {
            start = index;
        }
    }
    start
}

/// The messages as plain text of about `limit` bytes.
fn transcript(messages: &[Message], limit: usize) -> String {
    let entries: Vec<_> = messages.iter().map(entry).collect();
    clip(&fit(&entries, limit).join("\n"), limit).into_owned() + "\n"
}

fn entry(message: &Message) -> String {
    match message {
        Message::User(message) => format!("[user] {}", message.text),
        Message::Tool(result) => format!("[result of {}] {}", result.name, result.content),
        Message::Assistant(reply) => {
            reply.calls.iter().fold(format!("[you] {}", reply.text), |text, call| {
                format!("{text}\n[call] {} {}", call.name, Value::Object(call.arguments.clone()))
            })
        }
    }
}

fn text_without_pictures(message: &Message) -> String {
    match message {
        Message::User(message) if message.images.is_empty() => message.text.clone(),
        Message::User(message) => format!("{}\n[Pictures were left out for lack of room.]", message.text),
        other => entry(other),
    }
}

/// Half of an instruction could mislead. So the newest stay whole, and of those without room the first line stays.
fn whole_or_named(mut texts: Vec<String>, mut room: usize) -> Vec<String> {
    for text in texts.iter_mut().rev() {
        if text.len() > room {
            let heading = text.lines().next().unwrap_or_default();
            *text = format!(
                "{heading}\n[There is no room for it here. Repeat the call before you go on with that work.]"
            );
        }
        room = room.saturating_sub(text.len());
    }
    texts
}

/// Clips the longest texts, and only those, until all together take about `limit` bytes.
fn fit(texts: &[String], limit: usize) -> Vec<String> {
    let mut lengths: Vec<_> = texts.iter().map(String::len).collect();
    lengths.sort_unstable();
    let mut left = limit;
    let mut most = usize::MAX;
    for (index, &length) in lengths.iter().enumerate() {
        let fair = left / (lengths.len() - index);
        if length > fair {
            most = fair.max(200);
            break;
        }
        left -= length;
    }
    texts.iter().map(|text| clip(text, most).into_owned()).collect()
}

/// The message that stands for everything before the tail.
fn compose(words: &[String], progress: &str, files: &[String], window: u64) -> String {
    let room = |percent| bytes(share(window, percent)).max(MIN_KEPT_BYTES);
    let words: Vec<_> =
        fit(words, room(USER_WORDS)).iter().map(|text| format!("<user>\n{text}\n</user>\n")).collect();
    let mut text = format!(
        "The conversation up to here was summarised to save room.\n\n\
         What the user said, oldest first. It still holds:\n{}\nYour summary:\n{}\n",
        clip(&words.concat(), room(USER_WORDS) * 2),
        clip(progress.trim(), room(SUMMARY)),
    );
    if !files.is_empty() {
        text += &format!("\nFiles that you changed: {}\n", clip(&files.join(", "), MIN_KEPT_BYTES));
    }
    text
}

#[cfg(test)]
mod tests {
    use lair_protocol::ToolResult;

    use super::*;

    #[test]
    fn the_tail_never_starts_at_a_result() {
        let result = |size| Message::Tool(ToolResult { content: "x".repeat(size), ..ToolResult::default() });
        let mut messages = vec![Message::User(UserMessage::new("task"))];
        for step in 1..20 {
            messages.extend([Message::Assistant(Reply::default()), result(step * 50), result(300)]);
        }
        for window in (100..40_000).step_by(130) {
            let start = tail_start(&messages, window);
            assert!(start > 1 && messages.get(start).is_none_or(is_reply), "{window}");
            assert!(total_tokens(&messages[start..]) <= share(window, LAST_STEP), "{window}");
        }
    }

    #[test]
    fn a_skill_without_room_is_named_and_never_cut() {
        let skill = |name: &str, size| format!("{name}\n{}", "x".repeat(size));
        let kept = whole_or_named(vec![skill("old", 600), skill("small", 100), skill("new", 600)], 1_000);
        assert!(kept[0].starts_with("old\n[There is no room") && !kept[0].contains("xx"));
        assert_eq!(kept[1..], [skill("small", 100), skill("new", 600)]);
    }

    #[test]
    fn a_pasted_log_does_not_push_out_a_short_instruction() {
        let words = ["x".repeat(90_000), "Never touch vendor/.".to_owned(), "y".repeat(90_000)];
        let summary = compose(&words, "progress", &["a.rs".to_owned()], 8_000);
        assert!(
            summary.contains("Never touch vendor/.") && summary.contains("a.rs") && summary.len() < 7_000
        );
    }
}
