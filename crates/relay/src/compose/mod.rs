//! The messages that the chat gets. The first stands alone; later ones hold only what is new.

mod history;
mod instructions;
mod split;

use lair_protocol::{Message, Prompt};
use serde_json::json;
pub(crate) use split::split;

use self::{
    history::{news, outcomes, recap},
    instructions::{REMINDER, instructions},
};
use crate::{
    Session,
    chat_state::{ChatState, last_chat_reply},
    refusal::Refusal,
};

/// Begins every heading, and so gives away a message that is pasted back.
pub(crate) const MARK: &str = "=== lair";

/// How much a recap shows of the files that were worked on, the most recent first.
const MAX_RECAP_FILE_BYTES: usize = 24_000;

/// How the file tools refuse a file that has changed since it was shown.
const STALE: &str = "has changed on disk since";

pub(crate) struct Draft {
    pub text: String,
    pub stands_alone: bool,
    /// Whether there are pictures that it had to leave out.
    pub has_pictures: bool,
}

pub(crate) struct Composer<'a> {
    pub session: &'a dyn Session,
    pub prompt: Prompt<'a>,
    pub chat_state: &'a ChatState,
}

impl Composer<'_> {
    /// The next message, after a reply that was refused if there was one.
    pub async fn draft(&self, refusal: Option<&Refusal>) -> Draft {
        let mut sections: Vec<_> = refusal.map(Refusal::correction).into_iter().collect();
        if refusal.is_some_and(Refusal::is_the_chats_fault) {
            return Draft { text: sections.concat(), stands_alone: false, has_pictures: false };
        }
        let messages = self.prompt.messages;
        let known = last_chat_reply(messages).filter(|_| !self.chat_state.needs_recap);
        let last_reply = || messages.iter().rposition(|message| matches!(message, Message::Assistant(_)));
        let (earlier, recent) = messages.split_at(known.or_else(last_reply).unwrap_or(0));

        let mut files =
            self.files(self.chat_state.files.iter().map(String::as_str).chain(stale(recent)), recent).await;
        if known.is_none() {
            sections.extend(self.briefing(earlier, recent).await);
            files.extend(self.files_worked_on(recent).await);
        }
        sections.extend((!files.is_empty()).then(|| section("files as they are now", &files.join("\n\n"))));
        sections.extend(news(recent));
        sections.push(REMINDER.to_owned());
        Draft {
            text: sections.join("\n\n"),
            stands_alone: known.is_none(),
            has_pictures: recent.iter().any(has_picture),
        }
    }

    /// All that a new chat must know before the latest news.
    async fn briefing(&self, earlier: &[Message], recent: &[Message]) -> Vec<String> {
        let mut sections = vec![instructions(self.prompt.tools), section("your role", self.prompt.system)];
        if self.prompt.tools.iter().any(|tool| tool.name == "list_files") {
            let tree = match self.session.look("list_files", json!({"recursive": true})).await {
                Ok(tree) if tree.starts_with("Nothing found.") => "There are none yet.".to_owned(),
                Ok(tree) | Err(tree) => without_full_folders(&tree),
            };
            sections.push(section("the project's files", &tree));
        }
        let past =
            &self.prompt.messages[..earlier.len() + usize::from(!earlier.is_empty() && !recent.is_empty())];
        if !past.is_empty() {
            sections.push(section("the work so far", &recap(past)));
        }
        if self.chat_state.was_undone {
            sections.push(section("note", "If you remember work that is not listed here, I have undone it."));
        }
        sections
    }

    /// Each of `paths` once, unless `recent` already shows it.
    async fn files(&self, paths: impl Iterator<Item = &str> + Send, recent: &[Message]) -> Vec<String> {
        let mut shown: Vec<_> = paths_of(recent, &["read_file"]).collect();
        let mut files = Vec::new();
        for path in paths {
            if !shown.contains(&path) {
                shown.push(path);
                let (Ok(text) | Err(text)) = read(self.session, path).await;
                files.push(format!("--- {path}\n{text}"));
            }
        }
        files
    }

    /// Only files whose content the session has had before, so that no rule against reading one is got round.
    async fn files_worked_on(&self, recent: &[Message]) -> Vec<String> {
        let mut shown: Vec<_> = paths_of(recent, &["read_file"]).chain(stale(recent)).collect();
        shown.extend(self.chat_state.files.iter().map(String::as_str));
        let paths: Vec<_> = paths_of(self.prompt.messages, &["read_file", "write_file"]).collect();
        let (mut files, mut bytes) = (Vec::new(), 0);
        for path in paths {
            // Reading marks a file as seen, so whatever is read is shown.
            if bytes < MAX_RECAP_FILE_BYTES
                && !shown.contains(&path)
                && let Ok(text) = read(self.session, path).await
            {
                shown.push(path);
                bytes += text.len();
                files.push(format!("--- {path}\n{text}"));
            }
        }
        files
    }
}

pub(crate) async fn read(session: &dyn Session, path: &str) -> Result<String, String> {
    session.look("read_file", json!({"file_path": path})).await
}

fn section(title: &str, text: &str) -> String {
    format!("{MARK}: {title} ===\n{text}")
}

/// The files on which one of `tools` succeeded, the latest first.
fn paths_of<'a>(messages: &'a [Message], tools: &[&str]) -> impl Iterator<Item = &'a str> {
    let succeeded = outcomes(messages).rev().filter(|(_, result)| !result.is_error);
    succeeded
        .filter(|(call, _)| tools.contains(&call.name.as_str()))
        .filter_map(|(call, _)| call.text("file_path"))
}

/// The files that the chat was told to read again. Showing them unasked saves that round trip.
fn stale(messages: &[Message]) -> impl Iterator<Item = &str> {
    let refused = outcomes(messages).filter(|(call, result)| {
        result.is_error && ["edit_lines", "write_file", "delete_file"].contains(&call.name.as_str())
    });
    refused
        .filter(|(_, result)| result.content.contains(STALE))
        .filter_map(|(call, _)| call.text("file_path"))
        .filter(|path| !path.contains(STALE))
}

/// A folder's name is already in the paths below it.
fn without_full_folders(tree: &str) -> String {
    let next_lines = tree.lines().skip(1).chain([""]);
    let lines =
        tree.lines().zip(next_lines).filter(|(line, next)| !(line.ends_with('/') && next.starts_with(line)));
    lines.map(|(line, _)| line).collect::<Vec<_>>().join("\n")
}

fn has_picture(message: &Message) -> bool {
    match message {
        Message::User(message) => !message.images.is_empty(),
        Message::Tool(result) => !result.images.is_empty(),
        Message::Assistant(_) => false,
    }
}
