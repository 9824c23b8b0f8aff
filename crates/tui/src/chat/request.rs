//! Answering an approval or a question, which may open while the user is in the middle of a message.
//!
//! No single key approves. It takes a letter or an arrow, and then Enter; text that was begun before is no answer.

use std::time::{Duration, Instant};

use lair_protocol::{Answer, Question, Remember};

use super::{
    console::Key,
    input::{Editor, Item, choices},
    line::Line,
};
use crate::headless::choice;

/// Someone who is in the middle of a message has not seen the request until they stop for this long.
const PAUSE: Duration = Duration::from_millis(500);

/// The answers to an approval, each with a label for wide screens and one for narrow ones.
const CHOICES: [(&str, &str, Option<Remember>); 4] = [
    ("y  Yes, once", "y  Once", Some(Remember::Once)),
    ("s  Yes, for this session", "s  Session", Some(Remember::Session)),
    ("a  Yes, always in this workspace", "a  Always", Some(Remember::Always)),
    ("n  No, and say why", "n  No", None),
];

pub struct OpenRequest {
    pub id: String,
    is_approval: bool,
    heard_from: Instant,
    selected: Option<usize>,
    /// The editor holds a message, not an answer.
    is_drafting: bool,
    /// While the reason for a denial is typed: the message that had been begun.
    pub set_aside: Option<Editor>,
}

#[derive(Debug, PartialEq)]
pub enum Pressed {
    /// The request has no use for the key, so it goes to the editor.
    Passed,
    Taken,
    Answered(Answer),
}

impl OpenRequest {
    pub fn new(id: String, question: &Question, editor: &Editor, now: Instant) -> Self {
        let (is_approval, is_drafting) = (matches!(question, Question::Approval { .. }), !editor.is_empty());
        Self { id, is_approval, heard_from: now + PAUSE, selected: None, is_drafting, set_aside: None }
    }

    pub fn press(&mut self, key: Key, editor: &mut Editor, now: Instant) -> Pressed {
        self.is_drafting &= !editor.is_empty();
        if self.set_aside.is_some() {
            return self.press_in_reason(key, editor);
        }
        if self.is_drafting && now < self.heard_from {
            self.heard_from = now + PAUSE;
            return Pressed::Passed;
        }
        match (key, self.selected) {
            _ if !self.is_approval => return Pressed::Passed,
            (Key::Down, selected) => {
                self.selected = Some(selected.map_or(0, |index| (index + 1).min(CHOICES.len() - 1)))
            }
            (Key::Up, Some(index)) => self.selected = Some(index.saturating_sub(1)),
            // People press Up and Enter out of habit to send a message again, so Up selects No.
            (Key::Up, None) if editor.is_empty() => self.selected = Some(CHOICES.len() - 1),
            (Key::Enter, Some(index)) => match CHOICES[index].2 {
                Some(remember) => return Pressed::Answered(Answer::Approve { remember }),
                None => self.set_aside = Some(std::mem::take(editor)),
            },
            (Key::Enter, None) if self.answer(editor) == Some(Answer::Deny { reason: None }) => {
                (*editor, self.set_aside) = (Editor::default(), Some(Editor::default()));
            }
            _ => {
                self.selected = None;
                return Pressed::Passed;
            }
        }
        Pressed::Taken
    }

    fn press_in_reason(&mut self, key: Key, editor: &mut Editor) -> Pressed {
        match key {
            Key::Enter => {
                let reason = std::mem::take(editor).expanded().trim().to_owned();
                Pressed::Answered(Answer::Deny { reason: Some(reason).filter(|reason| !reason.is_empty()) })
            }
            Key::Escape if editor.is_empty() => {
                *editor = self.set_aside.take().unwrap_or_default();
                self.is_drafting = !editor.is_empty();
                Pressed::Taken
            }
            _ => Pressed::Passed,
        }
    }

    pub fn pasted(&mut self) {
        self.selected = None;
        self.is_drafting |= self.is_approval;
    }

    /// The answer that the editor's text gives, if it is one.
    pub fn answer(&self, editor: &Editor) -> Option<Answer> {
        match self.is_approval {
            _ if self.is_drafting => None,
            true => choice(editor.expanded().trim()),
            false => Some(Answer::Text { text: editor.expanded().trim().to_owned() }),
        }
    }

    pub fn rows(&self, editor: &Editor, columns: usize) -> Vec<Line> {
        if !self.is_approval || self.set_aside.is_some() {
            return Vec::new();
        }
        let typed = self.answer(editor).and_then(|answer| {
            let remember = if let Answer::Approve { remember } = answer { Some(remember) } else { None };
            CHOICES.iter().position(|choice| choice.2 == remember)
        });
        let items = CHOICES.map(|(long, short, _)| Item::new(if columns < 36 { short } else { long }, ""));
        [vec![Line::default()], choices(&items, self.selected.or(typed), columns)].concat()
    }

    pub fn hint(&self, editor: &Editor) -> &'static str {
        match (self.is_approval, self.is_drafting && !editor.is_empty()) {
            _ if self.set_aside.is_some() => "Why not? Enter denies, with or without a reason",
            (true, true) if self.selected.is_none() => "Enter sends your message · ↓ chooses an answer",
            (true, _) => "Arrows or a letter, then Enter · Esc stops the turn",
            (false, true) => "Enter sends your message; then type the answer",
            (false, false) => "Type your answer · Esc stops the turn",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Presses each key so many milliseconds after an approval has opened over `draft`.
    fn answer(draft: &str, keys: &[(u64, Key)]) -> Option<Answer> {
        let (mut editor, opened) = (Editor::holding(draft), Instant::now());
        let mut request =
            OpenRequest::new("r".into(), &Question::approval(vec![], vec![], false), &editor, opened);
        keys.iter().find_map(|&(delay, key)| {
            match request.press(key, &mut editor, opened + Duration::from_millis(delay)) {
                Pressed::Answered(answer) => Some(answer),
                Pressed::Passed if key == Key::Enter => request.answer(&std::mem::take(&mut editor)),
                Pressed::Passed => editor.press(key, 80).then_some(None).flatten(),
                Pressed::Taken => None,
            }
        })
    }

    #[test]
    fn enter_alone_answers_nothing() {
        assert_eq!(answer("", &[(50, Key::Enter), (900, Key::Enter), (5_000, Key::Enter)]), None);
        assert_eq!(answer("", &[(900, Key::Up), (950, Key::Enter)]), None);
    }

    #[test]
    fn keys_already_on_their_way_answer_nothing() {
        assert_eq!(answer("ye", &[(900, Key::Char('s')), (1_000, Key::Enter), (2_000, Key::Enter)]), None);
        assert_eq!(answer("a\nb", &[(400, Key::Up), (800, Key::Down), (1_200, Key::Enter)]), None);
    }

    #[test]
    fn a_deliberate_choice_answers() {
        let approve = |remember| Some(Answer::Approve { remember });
        assert_eq!(answer("", &[(1, Key::Char('y')), (2, Key::Enter)]), approve(Remember::Once));
        assert_eq!(answer("", &[(1, Key::Down), (2, Key::Enter)]), approve(Remember::Once));
        assert_eq!(answer("", &[(900, Key::Char('a')), (950, Key::Enter)]), approve(Remember::Always));
        assert_eq!(
            answer("draft", &[(900, Key::Down), (950, Key::Down), (990, Key::Enter)]),
            approve(Remember::Session)
        );
        let denial = [Key::Char('n'), Key::Enter, Key::Char('x'), Key::Enter].map(|key| (900, key));
        assert_eq!(answer("", &denial), Some(Answer::Deny { reason: Some("x".into()) }));
    }
}
