//! A session's transcript as lines: finished ones for the scrollback, and those that still change.

mod actions;
mod calls;
mod diff;
mod reply;
mod status;

use std::time::Instant;

use lair_protocol::{
    Author, Ending, NoticeLevel, Receipt, UserMessage,
    transcript::{Item, Step, Update},
};

pub use self::status::{SPINNER_STEP, activity, status_line};
use self::{calls::Running, reply::Reply, status::clock};
use super::line::{Break, Line, Style, paragraph};

const MESSAGE_ROWS: usize = 24;
const SHELL_ROWS: usize = 100;

#[derive(Default)]
pub struct View {
    pub columns: usize,
    /// Set after an interrupt, so that the user does not wait for the rest of the reply to be laid out.
    pub is_hurried: bool,
    finished: Vec<Line>,
    /// Whether the last block was a call that took one row. Such blocks get no blank line between them.
    is_terse: bool,
    reply: Reply,
    /// The call, check or command whose output is shown live.
    running: Option<Running>,
    /// The last thing that was not shown in full.
    folded: Option<Folded>,
}

enum Folded {
    Text(String),
    Patch(String),
}

impl View {
    pub fn apply(&mut self, update: &Update, now: Instant) {
        match update {
            Update::Added { item } => self.item(item, now),
            Update::Reasoning { text } => self.reply.reasoning += text,
            Update::Text { text } if self.is_hurried => self.reply.skip(text),
            Update::Text { text } => self.reply.push(text),
            Update::ReplyDiscarded { reason } => {
                let was_shown = std::mem::take(&mut self.reply).text.has_begun();
                let void = if was_shown { "\nThe unfinished reply above is discarded." } else { "" };
                self.warn(&format!("Trying again: {reason}{void}"));
            }
            Update::Call { step: Step::Started, call } => self.running = Some(Running::call(call, now)),
            Update::Call { step: Step::Finished, call } => self.result(call, now),
            // Calls that run side by side are shown one after the other.
            Update::Output { call_id, text } => {
                if let Some(running) = self.running.as_mut().filter(|running| running.call_id == *call_id) {
                    running.push(text);
                }
            }
            Update::Waiting { waiting } => self.request(waiting),
            Update::WaitEnded { answer: Some(answer) } => self.answered(answer, now),
            Update::CheckStarted { command } => self.start("Check", command, now),
            Update::Rewound => self.running = None,
            _ => {}
        }
    }

    fn item(&mut self, item: &Item, now: Instant) {
        match item {
            Item::Message(message) => self.message(message, now),
            Item::Reply { .. } => self.end_reply(),
            Item::Check(check) => self.check(check, now),
            Item::Receipt(receipt) => self.receipt(receipt),
            Item::Summary { text } => {
                self.note("The conversation so far has been summarised. Ctrl-O shows the summary.");
                self.folded = Some(Folded::Text(text.clone()));
            }
            Item::Notice { level: NoticeLevel::Info, text } => self.note(text),
            Item::Notice { text, .. } => self.warn(text),
            Item::Ending { reason, text, .. } => self.end_turn(*reason, text, now),
            _ => {}
        }
    }

    /// The lines that are final now, and the rows that are not.
    pub fn advance(&mut self, now: Instant) -> (Vec<Line>, Vec<Line>) {
        let live = if self.reply.has_text {
            self.fold_reasoning();
            let has_begun = self.reply.text.has_begun();
            let rows = self.reply.text.advance(self.columns);
            self.reply_rows(has_begun, rows.settled);
            let gap = (!self.reply.text.has_begun()).then(Line::default);
            gap.into_iter()
                .chain(rows.tentative.iter().flat_map(|row| row.split(self.columns, Break::Anywhere)))
                .collect()
        } else {
            let rows = self
                .running
                .as_ref()
                .map_or_else(|| self.thought(), |running| running.rows(now, self.columns));
            (!rows.is_empty()).then(Line::default).into_iter().chain(rows).collect()
        };
        (std::mem::take(&mut self.finished), live)
    }

    /// Shows a command that is no call of the model's as running.
    pub fn start(&mut self, verb: &str, command: &str, now: Instant) {
        self.running = Some(Running::new(verb, command, now));
    }

    /// Call this when the session is idle, to stop showing anything as running. A call that a crash left open gets its
    /// result in the next turn.
    pub fn settle(&mut self, now: Instant) {
        self.is_hurried = false;
        if let Some(running) = self.running.take().filter(|running| running.call_id.is_empty()) {
            let heading = running.heading(Style::RED, &running.took(now), self.columns);
            self.block([heading, calls::ends(running.output(), self.columns)].concat());
        }
    }

    pub fn block(&mut self, rows: Vec<Line>) {
        if !rows.is_empty() {
            self.finished.extend([Line::default()].into_iter().chain(rows));
            self.is_terse = false;
        }
    }

    pub fn say(&mut self, label: Line, style: Style, text: &str) {
        self.block(paragraph(&label, style, text, self.columns));
    }

    pub fn note(&mut self, text: &str) {
        self.say(Line::default(), Style::FAINT, text);
    }

    pub fn warn(&mut self, text: &str) {
        self.say(Line::new(Style::YELLOW, "! "), Style::PLAIN, text);
    }

    pub fn error(&mut self, text: &str) {
        self.say(Line::new(Style::RED.and(Style::BOLD), "✗ "), Style::RED, text);
    }

    pub fn patch(&mut self, patch: &str) {
        self.block(calls::shortened(diff::rows(patch, self.columns), 2_000));
        self.folded = Some(Folded::Patch(patch.to_owned()));
    }

    /// Prints the last reasoning, output or diff in full.
    pub fn unfold(&mut self) {
        match self.folded.take() {
            Some(Folded::Text(text)) => self.block(calls::whole(Style::PLAIN, &text, self.columns)),
            Some(Folded::Patch(patch)) => self.block(diff::rows(&patch, self.columns)),
            None => {}
        }
    }

    fn message(&mut self, message: &UserMessage, now: Instant) {
        match message.author {
            Author::User => {
                let mut rows =
                    paragraph(&Line::new(Style::CYAN, "› "), Style::BOLD, &message.text, self.columns);
                if rows.len() > MESSAGE_ROWS {
                    self.folded = Some(Folded::Text(message.text.clone()));
                    rows = calls::shortened(rows, MESSAGE_ROWS);
                }
                rows.extend(message.images.iter().map(|_| Line::new(Style::FAINT, "  + picture attached")));
                self.block(rows);
            }
            Author::Shell => {
                let text = message.text.strip_prefix("$ ").unwrap_or(&message.text);
                let typed = self.running.as_ref().map(|running| running.object.as_str());
                let command =
                    typed.filter(|typed| text.starts_with(typed)).or(text.lines().next()).unwrap_or_default();
                let (running, output) = (Running::new("$", command, now), &text[command.len()..]);
                let output = output.strip_prefix('\n').unwrap_or(output);
                let took = self.running.take().map(|running| running.took(now)).unwrap_or_default();
                let rows = calls::shortened(calls::whole(Style::PLAIN, output, self.columns), SHELL_ROWS);
                self.block([running.heading(Style::CYAN, &took, self.columns), rows].concat());
                self.folded = Some(Folded::Text(output.to_owned()));
            }
            _ => {}
        }
    }

    fn receipt(&mut self, receipt: &Receipt) {
        let (bar, columns) = (Line::new(Style::FAINT, "┃ "), self.columns);
        let rows = |(tone, line): (_, String)| {
            Line::new(Style::from(tone), &line).wrap(columns, Break::AtWords, &bar, &bar)
        };
        self.block(lair_terminal::describe::receipt(receipt).into_iter().flat_map(rows).collect());
    }

    fn end_turn(&mut self, reason: Ending, text: &str, now: Instant) {
        let was_replying = self.reply.has_text;
        self.end_reply();
        self.settle(now);
        match reason {
            Ending::Done => return,
            Ending::Failed => self.error(text),
            _ => self.warn(text),
        }
        let lost = if was_replying { "The unfinished reply is not kept. " } else { "" };
        let hint = format!("{lost}/continue goes on from here.");
        self.finished.extend(paragraph(&Line::spaces(2), Style::FAINT, &hint, self.columns));
    }
}

#[cfg(test)]
mod tests {
    use lair_protocol::{CallKind, Describer, Description, Event, ToolCall, transcript::Fold};

    use super::*;
    use crate::chat::line::texts;

    fn shown(steps: &[Event]) -> Vec<String> {
        let (mut view, now) = (View { columns: 60, ..View::default() }, Instant::now());
        let describe =
            |call: &ToolCall| Some(Description::of(CallKind::Execute, "Run", &call.arguments, "command"));
        let mut fold = Fold::new(Describer::default().with(describe));
        let step = |event| {
            fold.apply(event).iter().for_each(|update| view.apply(update, now));
            texts(&view.advance(now).0)
        };
        steps.iter().flat_map(step).filter(|line| !line.is_empty()).collect()
    }

    fn delta(text: &str) -> Event {
        Event::TextDelta { text: text.to_owned() }
    }

    #[test]
    fn a_discarded_reply_is_named_only_if_it_reached_the_scrollback() {
        let retry = Event::ReplyDiscarded { reason: "cut".to_owned() };
        assert_eq!(shown(&[delta("half"), retry.clone()]), ["! Trying again: cut"]);
        assert_eq!(
            shown(&[delta("one\n\ntwo"), retry]),
            ["one", "! Trying again: cut", "  The unfinished reply above is discarded."]
        );
    }

    #[test]
    fn a_subagents_approval_shows_its_own_command() {
        let call = |name: &str, arguments| ToolCall::from_text("id".into(), name.into(), arguments);
        let opened = Event::RequestOpened {
            request_id: "request".into(),
            call_id: "id".into(),
            question: lair_protocol::Question::Approval {
                is_mid_call: false,
                permissions: vec![lair_protocol::Permission::Network],
                grants: Vec::new(),
                covers: String::new(),
            },
            subagent_call: Some(call("run_command", r#"{"command": "npm install"}"#)),
        };
        assert_eq!(shown(&[Event::ToolCall(call("delegate", "{}")), opened])[1], "  │ npm install");
    }

    #[test]
    fn what_an_interrupt_overtakes_is_folded() {
        let (mut view, now) = (View { columns: 60, ..View::default() }, Instant::now());
        view.apply(&Update::Text { text: "shown".into() }, now);
        view.is_hurried = true;
        view.apply(&Update::Text { text: "late\n".repeat(1_000) }, now);
        view.apply(
            &Update::Added { item: Item::Reply { text: String::new(), reasoning: String::new() } },
            now,
        );
        assert_eq!(texts(&view.advance(now).0), ["", "shown", "", "Ctrl-O shows the rest of the reply."]);
        view.unfold();
        assert_eq!(texts(&view.advance(now).0).concat().matches("late").count(), 1_000);
    }

    #[test]
    fn reasoning_is_folded_to_a_row() {
        let end = Event::AssistantMessage(lair_protocol::Reply::default());
        assert_eq!(shown(&[delta("<think>first\nsecond</think>Yes."), end]), ["∴ first …", "Yes."]);
    }
}
