//! The one exporter: a transcript as a Markdown document, with nothing cut short.

use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::{Call, CallStatus, Check, Exchange, Item, Transcript};
use crate::{Action, Answer, Author, CallKind, Ending, Image, Permission, Question, Receipt, UserMessage};

/// A longer subject gets a block of its own, below its heading.
const INLINE_CHARS: usize = 100;

/// A part of the document that can be rendered by itself, so that a fence which a model left open ends with it.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Passage {
    pub markdown: String,
    /// The pictures that belong after it. A Markdown file only says that they were there.
    pub images: Vec<Image>,
}

impl Passage {
    /// The whole document.
    pub fn join(passages: &[Self]) -> String {
        let text =
            |Self { markdown, images }: &Self| markdown.clone() + &"\n\n*(a picture)*".repeat(images.len());
        passages.iter().map(text).collect::<Vec<_>>().join("\n\n") + "\n"
    }
}

impl Transcript {
    /// The document, under a `title` and a `byline` that are plain text.
    pub fn passages(&self, title: &str, byline: &str) -> Vec<Passage> {
        let text = |markdown| Passage { markdown, images: Vec::new() };
        let mut passages = vec![text(format!("# {}\n\n{}", literal(title), literal(byline)))];
        let mut last_speaker = None;
        for item in &self.items {
            let (blocks, images) = (blocks(item), images(item).to_vec());
            if blocks.is_empty() && images.is_empty() {
                continue;
            }
            if let Some(speaker) =
                speaker(item).filter(|speaker| last_speaker.replace(*speaker) != Some(speaker))
            {
                passages.push(text(format!("## {speaker}")));
            }
            passages.push(Passage { markdown: blocks.join("\n\n"), images });
        }
        passages
    }
}

impl Receipt {
    pub fn to_markdown(&self) -> String {
        let list =
            |lines: &[String]| lines.iter().map(|line| format!("- {}\n", literal(line))).collect::<String>();
        let diff =
            if self.test_diff.is_empty() { String::new() } else { fenced("diff", &self.test_diff) + "\n" };
        let mut blocks = vec![list(&self.changed_tests), diff, list(&self.lines)];
        blocks.retain(|block| !block.is_empty());
        blocks.join("\n").trim_end().to_owned()
    }
}

fn speaker(item: &Item) -> Option<&'static str> {
    match item {
        Item::Message(message) if message.author != Author::Lair => Some("User"),
        Item::Reply { .. } | Item::Call(_) => Some("Assistant"),
        _ => None,
    }
}

fn images(item: &Item) -> &[Image] {
    match item {
        Item::Message(message) => &message.images,
        Item::Call(call) => call.result.as_ref().map_or(&[], |result| &result.images),
        _ => &[],
    }
}

fn blocks(item: &Item) -> Vec<String> {
    let blocks = match item {
        Item::Message(UserMessage { author: Author::User, text, .. }) => vec![quoted(text)],
        Item::Message(UserMessage { author: Author::Shell, text, .. }) => vec![fenced("text", text)],
        Item::Message(message) => vec!["*lair told the model:*".to_owned(), fenced("text", &message.text)],
        Item::Reply { text, .. } => vec![without_thinking(text).to_owned()],
        Item::Call(call) => call_blocks(call),
        Item::Check(Check { command, output, passed }) => {
            let verdict = passed.map_or("stopped", |passed| if passed { "passed" } else { "failed" });
            [heading("Check", command, verdict), output_block(output)].concat()
        }
        Item::Receipt(receipt) => vec!["### Receipt".to_owned(), receipt.to_markdown()],
        Item::Summary { .. } => vec!["*From here on, the model saw a summary of the above.*".to_owned()],
        Item::Context { agent, model, .. } => {
            vec![format!("*Agent {} on {}*", literal(agent), literal(model))]
        }
        Item::Ending { reason: Ending::Done, .. } | Item::Notice { .. } => Vec::new(),
        Item::Ending { text, .. } => vec!["**The turn stopped**".to_owned(), fenced("text", text)],
    };
    blocks.into_iter().filter(|block| !block.is_empty()).collect()
}

fn call_blocks(call: &Call) -> Vec<String> {
    let description = call.description();
    let status = match call.status {
        CallStatus::Queued => "not started",
        CallStatus::Running => "no result yet",
        CallStatus::Waiting => "waiting for the user",
        CallStatus::Done => "",
        CallStatus::Failed => "failed",
        CallStatus::Denied => "denied",
    };
    let diff = call.result.as_ref().and_then(|result| result.diff.as_deref());
    // An edit is told by its diff. Without one, only its arguments say what was tried.
    let has_more =
        description.kind == CallKind::Other || description.kind == CallKind::Edit && diff.is_none();
    let is_subject_shown =
        description.kind != CallKind::Other && call.exchanges.iter().all(|it| !asks(it, call));
    let mut blocks =
        heading(&description.verb, if is_subject_shown { &description.subject } else { "" }, status);
    if has_more && !call.action.call.arguments.is_empty() {
        blocks.push(fenced("json", &format!("{:#}", Value::Object(call.action.call.arguments.clone()))));
    }
    blocks.extend(call.exchanges.iter().flat_map(exchange_blocks));
    let is_told = description.kind == CallKind::Record
        || description.kind == CallKind::Ask && !call.exchanges.is_empty();
    match (&call.result, &description.markdown) {
        (Some(result), _) if result.is_error => blocks.extend(output_block(&result.content)),
        (_, Some(markdown)) => blocks.push(markdown.trim().to_owned()),
        (Some(result), None) if !is_told => blocks.extend(output_block(&result.content)),
        _ => {}
    }
    blocks.extend(diff.map(|diff| fenced("diff", diff)));
    blocks
}

/// Whether the exchange repeats the call's subject as its question.
fn asks(exchange: &Exchange, call: &Call) -> bool {
    matches!(&exchange.question, Question::Question { question, .. } if *question == call.description().subject)
}

fn exchange_blocks(exchange: &Exchange) -> Vec<String> {
    let mut blocks = match &exchange.question {
        Question::Question { question, context } => {
            [question].into_iter().chain(context).map(|text| quoted(text)).collect()
        }
        Question::Approval { permissions, .. } => vec![literal(&Permission::needed(permissions))],
    };
    if let (Some(Action { description, .. }), Question::Approval { .. }) =
        (&exchange.subagent_action, &exchange.question)
    {
        blocks.push(fenced("text", &format!("{} {}", description.verb, description.subject)));
    }
    blocks.extend(match &exchange.answer {
        None => Vec::new(),
        Some(Answer::Text { text }) => vec!["**The user answered:**".to_owned(), quoted(text)],
        Some(Answer::Approve { .. }) => vec!["**The user allowed it.**".to_owned()],
        // The call's result has the reason.
        Some(Answer::Deny { .. }) => vec!["**It was declined.**".to_owned()],
    });
    blocks
}

fn heading(verb: &str, subject: &str, status: &str) -> Vec<String> {
    let (verb, subject) = (literal(verb), subject.trim());
    let status = if status.is_empty() { String::new() } else { format!(" ({status})") };
    if subject.is_empty() {
        vec![format!("### {verb}{status}")]
    } else if subject.contains(['\n', '\r', '`']) || subject.chars().count() > INLINE_CHARS {
        vec![format!("### {verb}{status}"), fenced("text", subject)]
    } else {
        vec![format!("### {verb} `{subject}`{status}")]
    }
}

fn output_block(output: &str) -> Vec<String> {
    if output.trim().is_empty() { Vec::new() } else { vec![fenced("text", output)] }
}

/// Some servers send a model's reasoning as the start of its text.
fn without_thinking(text: &str) -> &str {
    let after = text.trim_start().strip_prefix("<think>").and_then(|rest| rest.split_once("</think>"));
    after.map_or(text, |(_, answer)| answer).trim()
}

/// In a quote, a heading or an unclosed fence ends with the text that has it.
pub fn quoted(text: &str) -> String {
    text.trim().lines().map(|line| format!("> {line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

/// `text` on one line, with nothing in it that Markdown would act on.
pub fn literal(text: &str) -> String {
    let mut literal = String::new();
    for character in text.chars() {
        if "\\`*_[]<>&#~".contains(character) {
            literal.push('\\');
        }
        literal.push(if matches!(character, '\n' | '\r') { ' ' } else { character });
    }
    literal
}

/// A code block whose fence is longer than any inside it.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}
