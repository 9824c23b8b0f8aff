//! A session's transcript as lines for a person to follow.

use std::collections::HashSet;

use lair_protocol::{
    Author, Ending, NoticeLevel, Permission, Question, SessionId, Usage,
    transcript::{Call, Check, Exchange, Item, Step, Update},
};
use lair_terminal::{Palette, Tone, describe, one_line};

const MAX_COLUMNS: usize = 200;
const ERASE_LINE: &str = "\r\x1b[K";

pub struct Progress {
    palette: Palette,
    replies: Replies,
    session: Option<SessionId>,
    /// What `lair resume` must be given again.
    pub(super) resume_flags: String,
    /// The calls whose live output is shown. A subagent tells of its calls that way.
    delegations: HashSet<String>,
    /// A reply that is held back, because it may turn out to be the final answer.
    held: String,
    is_mid_line: bool,
    /// Whether the last line is a countdown, which the next text replaces.
    is_counting: bool,
}

/// How the model's own words are shown.
#[derive(PartialEq)]
enum Replies {
    Streamed,
    /// All but the final answer, which goes to standard output.
    Interim,
    /// All of them, and the user's too.
    Recorded,
}

impl Progress {
    /// With a `session`, its last line says how to go on there.
    pub fn live(palette: Palette, streams: bool, session: Option<SessionId>) -> Self {
        let replies = if streams { Replies::Streamed } else { Replies::Interim };
        Self { replies, session, ..Self::for_history(palette) }
    }

    pub fn for_history(palette: Palette) -> Self {
        let (delegations, held) = (HashSet::new(), String::new());
        Self {
            resume_flags: String::new(),
            palette,
            replies: Replies::Recorded,
            session: None,
            delegations,
            held,
            is_mid_line: false,
            is_counting: false,
        }
    }

    /// The text to print for this update. It is safe for a terminal.
    pub fn render(&mut self, update: &Update) -> String {
        let erasure = if std::mem::take(&mut self.is_counting) { ERASE_LINE } else { "" };
        let text = match *update {
            // A log cannot take a line back, and has the length of the wait in the line before.
            Update::RetryCountdown { seconds: seconds @ 1.. } if self.replies == Replies::Streamed => {
                self.is_counting = true;
                self.palette.paint(Tone::Faint, &describe::countdown(seconds))
            }
            _ => self.text(update),
        };
        format!("{erasure}{text}")
    }

    fn text(&mut self, update: &Update) -> String {
        if let Update::Text { text } = update {
            if self.replies != Replies::Streamed || text.is_empty() {
                return String::new();
            }
            self.is_mid_line = !text.ends_with('\n');
            return self.palette.paint(Tone::Normal, text);
        }
        let lines = self.lines(update);
        let ends_line = !lines.is_empty() || matches!(update, Update::Added { item: Item::Reply { .. } });
        if ends_line && std::mem::take(&mut self.is_mid_line) { format!("\n{lines}") } else { lines }
    }

    fn lines(&mut self, update: &Update) -> String {
        match update {
            Update::Added { item } => self.item(item),
            Update::Call { step, call } => self.call(*step, call),
            Update::ReplyDiscarded { reason } => self.palette.labelled(Tone::Warning, "retry", reason),
            Update::Output { call_id, text } if self.delegations.contains(call_id) => {
                self.indented(text.lines().map(|line| (Tone::Faint, line.to_owned())).collect())
            }
            Update::CheckStarted { command } => self.heading("Check", command),
            _ => String::new(),
        }
    }

    fn item(&mut self, item: &Item) -> String {
        match item {
            Item::Context { agent, model, .. } => {
                self.line(Tone::Faint, &format!("{agent} agent on {model}"))
            }
            Item::Message(message) if self.replies == Replies::Recorded && message.author != Author::Lair => {
                format!(
                    "\n{}\n",
                    self.line(Tone::Strong, &format!("> {}", message.text.replace('\n', "\n> ")))
                )
            }
            Item::Reply { text, .. } => self.reply(text.trim()),
            Item::Check(check) => self.check(check),
            Item::Receipt(receipt) => {
                self.heading("Receipt", "") + &self.indented(describe::receipt(receipt))
            }
            Item::Summary { .. } => self.line(Tone::Faint, "The conversation so far has been summarised."),
            Item::Notice { level: NoticeLevel::Info, text } => self.line(Tone::Faint, text),
            Item::Notice { text, .. } => self.palette.labelled(Tone::Warning, "warning", text),
            Item::Ending { reason, text, usage, .. } => self.finish(*reason, text, usage),
            _ => String::new(),
        }
    }

    /// A call is announced when it starts, so that each stands right above its result.
    fn call(&mut self, step: Step, call: &Call) -> String {
        let is_recorded = self.replies == Replies::Recorded;
        match (step, &call.subagent, call.exchanges.last()) {
            (Step::Started, ..) => {
                self.release() + &self.heading(&call.description().verb, &call.description().subject)
            }
            (Step::Finished, ..) => self.indented(describe::result(call)),
            // A subagent's progress is stored in its own log.
            (Step::Delegated, Some(subagent), _) if is_recorded => {
                let hint =
                    format!("{}: `lair sessions show {}`", subagent.agent, subagent.session_id.short());
                self.indented(vec![(Tone::Faint, hint)])
            }
            (Step::Delegated, ..) => {
                self.delegations.insert(call.id().to_owned());
                String::new()
            }
            (Step::Asked, _, Some(Exchange { question: Question::Approval { permissions, .. }, .. }))
                if is_recorded =>
            {
                self.indented(vec![(Tone::Warning, Permission::needed(permissions))])
            }
            _ => String::new(),
        }
    }

    fn reply(&mut self, text: &str) -> String {
        let earlier = self.release();
        match self.replies {
            Replies::Streamed => {}
            Replies::Interim => self.held = text.to_owned(),
            Replies::Recorded => return self.line(Tone::Normal, text),
        }
        earlier
    }

    fn release(&mut self) -> String {
        let held = std::mem::take(&mut self.held);
        self.line(Tone::Normal, &held)
    }

    fn check(&mut self, Check { command, output, passed }: &Check) -> String {
        // The start of a check is not stored.
        let heading =
            if self.replies == Replies::Recorded { self.heading("Check", command) } else { String::new() };
        let lines = match passed {
            Some(true) => vec![(Tone::Good, "passed".to_owned())],
            _ => describe::ends(output, Tone::Bad),
        };
        heading + &self.indented(lines)
    }

    fn finish(&mut self, reason: Ending, text: &str, usage: &Usage) -> String {
        let cause = match reason {
            Ending::Done => String::new(),
            Ending::Failed => self.release() + &self.palette.labelled(Tone::Bad, "error", text),
            _ => self.release() + &self.line(Tone::Warning, text),
        };
        let used = (usage.input_tokens > 0).then(|| describe::usage(usage));
        let way_on = self.session.map(|id| match reason {
            Ending::Done => format!("session {}", id.short()),
            _ => format!("go on with `lair resume {}{}`", id.short(), self.resume_flags),
        });
        cause + &self.line(Tone::Faint, &used.into_iter().chain(way_on).collect::<Vec<_>>().join(" · "))
    }

    fn heading(&self, verb: &str, object: &str) -> String {
        let verb = self.palette.paint(Tone::Accent, &format!("• {}", one_line(verb, MAX_COLUMNS)));
        let lines = object.trim().lines().map(|line| one_line(line, MAX_COLUMNS)).collect();
        format!("{verb} {}", lair_protocol::text::at_most(lines, 12).join("\n    ")).trim_end().to_owned()
            + "\n"
    }

    fn indented(&self, lines: Vec<(Tone, String)>) -> String {
        // Tabs become spaces in every line alike, so that a diff's lines stay aligned.
        let cut = |tone, text: String| {
            one_line(
                &text.replace('\t', "    "),
                if tone == Tone::Normal { usize::MAX } else { MAX_COLUMNS * 2 },
            )
        };
        lines
            .into_iter()
            .map(|(tone, text)| format!("    {}\n", self.palette.paint(tone, &cut(tone, text))))
            .collect()
    }

    fn line(&self, tone: Tone, text: &str) -> String {
        if text.is_empty() { String::new() } else { self.palette.paint(tone, text) + "\n" }
    }
}
