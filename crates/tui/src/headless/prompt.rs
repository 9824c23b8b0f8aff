//! Answering questions and approvals with a line typed at the terminal.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, IsTerminal},
    os::fd::AsFd,
    sync::Arc,
    thread,
};

use lair_protocol::{Action, Answer, Permission, Question, Remember, Request};
use lair_terminal::{self as terminal, Palette, Tone, describe};
use tokio::sync::mpsc::UnboundedSender;

const CHOICES: &str =
    "Allow? [y]es, for this [s]ession, [a]lways in this workspace, or [n]o with an optional reason: ";

pub struct Keyboard(Arc<File>);

impl Keyboard {
    /// The terminal, if a person is there to see a question and type an answer.
    pub fn find(stdin_is_taken: bool) -> Option<Self> {
        let terminal = match io::stdin().is_terminal() {
            true => io::stdin().as_fd().try_clone_to_owned().map(File::from),
            false if stdin_is_taken => File::open("/dev/tty"),
            false => return None,
        };
        terminal.ok().filter(|_| io::stderr().is_terminal()).map(|file| Self(Arc::new(file)))
    }

    pub fn terminal(&self) -> Arc<File> {
        self.0.clone()
    }

    /// Shows the request, and sends its answer when one is typed. It does not wait, since an interrupt may come first.
    pub fn ask(
        &self,
        request_id: String,
        question: Question,
        action: Option<&Action>,
        requests: UnboundedSender<Request>,
    ) {
        terminal::write_err(&introduction(&question, action));
        let terminal = self.0.clone();
        thread::spawn(move || {
            let answer = read_answer(&question, BufReader::new(&*terminal).lines().map_while(Result::ok));
            // The turn may be over by now.
            let _ = requests.send(Request::Answer { request_id, answer });
        });
    }
}

fn introduction(question: &Question, action: Option<&Action>) -> String {
    let palette = Palette::for_stderr();
    match question {
        Question::Approval { permissions, covers, .. } => {
            let action = action.map(describe::in_full).unwrap_or_default();
            let action: String = action.split('\n').map(|line| format!("  │ {line}\n")).collect();
            format!(
                "\n{}{}\n",
                palette.paint(Tone::Strong, &action),
                palette.paint(Tone::Warning, &format!("{}\n{covers}", Permission::needed(permissions)))
            )
        }
        Question::Question { question, context } => {
            let context =
                context.iter().map(|text| palette.paint(Tone::Faint, text) + "\n").collect::<String>();
            format!("\n{context}{}\n", palette.paint(Tone::Strong, question))
        }
        _ => String::new(),
    }
}

fn read_answer(question: &Question, mut lines: impl Iterator<Item = String>) -> Answer {
    let is_approval = matches!(question, Question::Approval { .. });
    loop {
        terminal::write_err(if is_approval { CHOICES } else { "> " });
        let answer = match lines.next().as_deref().map(str::trim) {
            None => Some(Answer::Deny { reason: None }),
            Some("") => None,
            Some(line) if is_approval => choice(line),
            Some(line) => Some(Answer::Text { text: line.to_owned() }),
        };
        if let Some(answer) = answer {
            return answer;
        }
    }
}

/// Only a whole word approves: "a smaller version, please" must not mean always.
pub fn choice(line: &str) -> Option<Answer> {
    let (word, rest) = line.split_once([' ', ',', ':']).unwrap_or((line, ""));
    let reason = Some(rest.trim()).filter(|reason| !reason.is_empty());
    match (word.to_lowercase().as_str(), reason) {
        ("y" | "yes", None) => Some(Answer::Approve { remember: Remember::Once }),
        ("s" | "session", None) => Some(Answer::Approve { remember: Remember::Session }),
        ("a" | "always", None) => Some(Answer::Approve { remember: Remember::Always }),
        ("n" | "no", reason) => Some(Answer::Deny { reason: reason.map(str::to_owned) }),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_never_approves() {
        assert_eq!(choice("Y"), Some(Answer::Approve { remember: Remember::Once }));
        assert_eq!(
            choice("no, use the mirror"),
            Some(Answer::Deny { reason: Some("use the mirror".into()) })
        );
        assert_eq!((choice("a smaller version, please"), choice("yikes")), (None, None));
    }
}
