//! What the agent does besides talking: calls, the requests that they open, and checks.

use std::time::Instant;

use lair_protocol::{
    Answer, CallKind, Permission, Question, Remember, Wait,
    transcript::{Call, Check, Waiting},
};
use lair_terminal::describe;

use super::{
    Folded, View,
    calls::{self, Running},
    diff,
};
use crate::chat::line::{Line, Style, paragraph};

impl View {
    pub(super) fn result(&mut self, call: &Call, now: Instant) {
        let Some(result) = &call.result else { return };
        let running = self.running.take_if(|running| running.call_id == call.id());
        let mut done = Running::call(call, running.map_or(now, |running| running.since));
        if call.description().kind == CallKind::Ask && !result.is_error {
            // The question has just been printed, so it is not repeated.
            (done.verb, done.object) = ("Answered".to_owned(), String::new());
        }
        let suffix = result.diff.as_deref().map(diff::totals).unwrap_or_default().join(&done.took(now));
        let heading =
            done.heading(if result.is_error { Style::RED } else { Style::GREEN }, &suffix, self.columns);
        let rows = [heading, calls::outcome(call, result, self.columns)].concat();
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
    pub(super) fn request(&mut self, Waiting { wait, action, .. }: &Waiting) {
        let Wait::Request { question, .. } = wait else { return };
        let (label, columns) = (Line::new(Style::YELLOW.and(Style::BOLD), "? "), self.columns);
        let rows = match question {
            Question::Approval { permissions, covers, .. } => {
                let action = action.as_ref().map(describe::in_full);
                let needs = paragraph(&label, Style::YELLOW, &Permission::needed(permissions), columns);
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
        // The time spent waiting for the user must not count as the command's running time.
        self.running.iter_mut().for_each(|running| running.since = now);
        let text = match answer {
            Answer::Approve { remember: Remember::Session } => "Allowed for this session.",
            Answer::Approve { remember: Remember::Always } => "Allowed from now on in this workspace.",
            Answer::Approve { .. } => "Allowed once.",
            _ => return,
        };
        self.finished.extend(paragraph(&Line::spaces(2), Style::FAINT, text, self.columns));
    }

    pub(super) fn check(&mut self, Check { command, output, passed }: &Check, now: Instant) {
        let since = self.running.take().map_or(now, |running| running.since);
        let done = Running::new("Check", command, since);
        let (style, verdict) = match passed {
            Some(true) => (Style::GREEN, " passed"),
            Some(false) => (Style::RED, " failed"),
            None => (Style::RED, " stopped"),
        };
        let heading = done.heading(style, &Line::new(style, verdict).join(&done.took(now)), self.columns);
        self.block(
            [heading, calls::ends(if *passed == Some(true) { "" } else { output }, self.columns)].concat(),
        );
        self.folded = Some(Folded::Text(output.to_owned()));
    }
}
