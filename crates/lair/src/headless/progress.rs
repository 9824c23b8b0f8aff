//! A session's events as lines for a person to follow.

use std::collections::VecDeque;

use lair_protocol::{Author, Ending, Event, NoticeLevel, SessionId, ToolCall, ToolResult, Usage};

use crate::terminal::{Palette, Tone, describe, one_line};

const MAX_COLUMNS: usize = 200;

pub struct Progress {
    palette: Palette,
    replies: Replies,
    session: Option<SessionId>,
    /// Calls without a result. Only the first has been announced, so that each stands right above its result.
    calls: VecDeque<ToolCall>,
    /// A reply that may yet prove to be the final answer.
    held: String,
    is_mid_line: bool,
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
    pub fn live(palette: Palette, streams: bool, open_calls: Vec<ToolCall>) -> Self {
        let replies = if streams { Replies::Streamed } else { Replies::Interim };
        Self { replies, calls: open_calls.into(), ..Self::for_history(palette) }
    }

    pub fn for_history(palette: Palette) -> Self {
        let (session, calls, held, is_mid_line) = Default::default();
        Self { palette, replies: Replies::Recorded, session, calls, held, is_mid_line }
    }

    pub fn call(&self, call_id: &str) -> Option<&ToolCall> {
        self.calls.iter().find(|call| call.call_id == call_id)
    }

    /// The text to print for this event. It is safe for a terminal.
    pub fn render(&mut self, event: &Event) -> String {
        if let Event::TextDelta { text } = event {
            if self.replies != Replies::Streamed || text.is_empty() {
                return String::new();
            }
            self.is_mid_line = !text.ends_with('\n');
            return self.palette.paint(Tone::Normal, text);
        }
        let lines = self.lines(event);
        let ends_line = !lines.is_empty() || matches!(event, Event::AssistantMessage(_));
        if ends_line && std::mem::take(&mut self.is_mid_line) { format!("\n{lines}") } else { lines }
    }

    fn lines(&mut self, event: &Event) -> String {
        match event {
            Event::SessionStarted { session_id } => {
                self.session = Some(*session_id);
                String::new()
            }
            Event::TurnStarted { .. } => {
                self.calls.front().map(|call| self.announce(call)).unwrap_or_default()
            }
            Event::ContextSet(context) => {
                self.line(Tone::Faint, &format!("{} agent on {}", context.agent, context.model))
            }
            Event::UserMessage(message)
                if self.replies == Replies::Recorded && message.author != Author::Lair =>
            {
                format!(
                    "\n{}\n",
                    self.line(Tone::Strong, &format!("> {}", message.text.replace('\n', "\n> ")))
                )
            }
            Event::AssistantMessage(reply) => self.reply(reply.text.trim()),
            Event::ReplyDiscarded { reason } => self.palette.labelled(Tone::Warning, "retry", reason),
            Event::ToolCall(call) => {
                self.calls.push_back(call.clone());
                self.release() + &if self.calls.len() == 1 { self.announce(call) } else { String::new() }
            }
            Event::ToolOutput { call_id, text, .. }
                if self.call(call_id).is_some_and(|call| call.name == "delegate") =>
            {
                self.indented(text.lines().map(|line| (Tone::Faint, line.to_owned())).collect())
            }
            // Its progress has been shown as it happened, but is stored in its own log.
            Event::SubagentStarted { session_id, agent, .. } if self.replies == Replies::Recorded => self
                .indented(vec![(
                    Tone::Faint,
                    format!("{agent}: `lair sessions show {}`", session_id.short()),
                )]),
            Event::ToolResult(result) => self.result(result),
            Event::CheckStarted { command } => self.heading("Check", command),
            Event::CheckFinished { command, passed, output } => self.check(command, *passed, output),
            Event::Compacted { .. } => self.line(Tone::Faint, "The conversation so far has been summarised."),
            Event::Notice { level: NoticeLevel::Info, text } => self.line(Tone::Faint, text),
            Event::Notice { text, .. } => self.palette.labelled(Tone::Warning, "warning", text),
            Event::TurnFinished { reason, text, usage } => self.finish(*reason, text, usage),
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

    fn result(&mut self, result: &ToolResult) -> String {
        let position = self.calls.iter().position(|call| call.call_id == result.call_id);
        let Some(call) = position.and_then(|position| self.calls.remove(position)) else {
            return String::new();
        };
        let next = self.calls.front().map(|call| self.announce(call)).unwrap_or_default();
        self.indented(describe::result(&call, result)) + &next
    }

    fn check(&mut self, command: &str, passed: bool, output: &str) -> String {
        // The start of a check is not stored.
        let heading =
            if self.replies == Replies::Recorded { self.heading("Check", command) } else { String::new() };
        let lines =
            if passed { vec![(Tone::Good, "passed".to_owned())] } else { describe::ends(output, Tone::Bad) };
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
            _ => format!("go on with `lair resume {}`", id.short()),
        });
        cause + &self.line(Tone::Faint, &used.into_iter().chain(way_on).collect::<Vec<_>>().join(" · "))
    }

    fn announce(&self, call: &ToolCall) -> String {
        let (verb, object) = describe::call(call);
        self.heading(&verb, &object)
    }

    fn heading(&self, verb: &str, object: &str) -> String {
        let verb = self.palette.paint(Tone::Accent, &format!("• {}", one_line(verb, MAX_COLUMNS)));
        format!("{verb} {}\n", one_line(object, MAX_COLUMNS))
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
