//! What the agent does besides talking: calls, the requests that they open, and checks.

use std::time::Instant;

use lair_protocol::{Answer, Question, Remember, ToolCall, ToolResult};

use super::{
    Folded, View,
    calls::{self, Running},
    diff,
};
use crate::{
    chat::line::{Line, Style, paragraph},
    terminal::describe,
};

impl View {
    pub(super) fn result(&mut self, result: &ToolResult, now: Instant) {
        let position = self.calls.iter().position(|call| call.call_id == result.call_id);
        let Some(call) = position.and_then(|position| self.calls.remove(position)) else { return };
        let mut done =
            Running::new(describe::call(&call), self.running.take().map_or(now, |running| running.since));
        self.running = self.calls.front().map(|next| Running::new(describe::call(next), now));
        if call.name == "ask_user" && !result.is_error {
            // The question stands right above.
            (done.verb, done.object) = ("Answered".to_owned(), String::new());
        }
        let suffix = result.diff.as_deref().map(diff::totals).unwrap_or_default().join(&done.took(now));
        let heading =
            done.heading(if result.is_error { Style::RED } else { Style::GREEN }, &suffix, self.columns);
        let rows = [heading, calls::outcome(&call, result, self.columns)].concat();
        let is_terse = rows.len() == 1;
        if is_terse && self.is_terse {
            self.finished.extend(rows)
        } else {
            self.block(rows)
        }
        self.is_terse = is_terse;
        self.folded =
            Some(result.diff.clone().map_or_else(|| Folded::Text(result.content.clone()), Folded::Patch));
    }

    /// It goes to the scrollback, where even a command taller than the screen can be read whole.
    pub(super) fn request(&mut self, call_id: &str, subagent_call: Option<&ToolCall>, question: &Question) {
        let (label, columns) = (Line::new(Style::YELLOW.and(Style::BOLD), "? "), self.columns);
        let rows = match question {
            Question::Approval { permissions, covers, .. } => {
                let own_call = self.calls.iter().find(|call| call.call_id == call_id);
                let action = subagent_call.or(own_call).map(describe::in_full);
                let needs = paragraph(&label, Style::YELLOW, &describe::needs(permissions), columns);
                let action = calls::whole(Style::BOLD, &action.unwrap_or_default(), columns);
                [[needs, action].concat(), paragraph(&Line::spaces(2), Style::PLAIN, covers, columns)]
            }
            Question::Question { question, context } => [
                paragraph(&label, Style::BOLD, question, columns),
                paragraph(&Line::spaces(2), Style::PLAIN, context.as_deref().unwrap_or_default(), columns),
            ],
            _ => return,
        };
        self.block(rows.concat());
    }

    pub(super) fn answered(&mut self, answer: &Answer, now: Instant) {
        // The time that the user took is not the command's.
        self.running.iter_mut().for_each(|running| running.since = now);
        let text = match answer {
            Answer::Approve { remember: Remember::Session } => "Allowed for this session.",
            Answer::Approve { remember: Remember::Always } => "Allowed from now on in this workspace.",
            Answer::Approve { .. } => "Allowed once.",
            _ => return,
        };
        self.finished.extend(paragraph(&Line::spaces(2), Style::FAINT, text, self.columns));
    }

    pub(super) fn check(&mut self, command: &str, passed: bool, output: &str, now: Instant) {
        let since = self.running.take().map_or(now, |running| running.since);
        let done = Running::new(("Check".to_owned(), command.to_owned()), since);
        let (style, verdict) = if passed { (Style::GREEN, " passed") } else { (Style::RED, " failed") };
        let heading = done.heading(style, &Line::new(style, verdict).join(&done.took(now)), self.columns);
        self.block([heading, calls::ends(if passed { "" } else { output }, self.columns)].concat());
        self.folded = Some(Folded::Text(output.to_owned()));
    }
}
