//! The text being written, and the keys that change it.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::layout::Layout;
use crate::{
    chat::console::{Frame, Key},
    relay::pasted_text,
};

/// A paste beyond either limit is shown as a label.
const PASTE_LINES: usize = 10;
const PASTE_BYTES: usize = 1_000;
const UNDO_STEPS: usize = 100;

#[derive(Clone, Default)]
pub struct Editor {
    text: String,
    /// The cursor's byte offset in the text.
    cursor: usize,
    /// Each label, and the text that it stands for.
    pastes: Vec<(String, String)>,
    killed: String,
    undo: Vec<(String, usize)>,
}

impl Editor {
    pub fn holding(text: &str) -> Self {
        Self { text: text.to_owned(), cursor: text.len(), ..Self::default() }
    }

    /// The text as it is shown.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn before_cursor(&self) -> &str {
        &self.text[..self.cursor]
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// The text with each paste in place of its label.
    pub fn expanded(&self) -> String {
        let mut text = self.text.clone();
        let mut labels: Vec<_> = self.labels().collect();
        labels.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
        labels.into_iter().for_each(|(range, paste)| text.replace_range(range, paste));
        text
    }

    pub fn frame(&self, placeholder: &str, columns: usize, max_rows: usize) -> Frame {
        Layout::new(&self.text, columns).frame(self.cursor, placeholder, max_rows)
    }

    pub fn paste(&mut self, text: &str) {
        let text = pasted_text(text);
        let (number, lines) = (self.pastes.len() + 1, text.lines().count());
        let label = match lines {
            _ if lines <= PASTE_LINES && text.len() <= PASTE_BYTES => {
                return self.replace(self.cursor..self.cursor, &text);
            }
            1 => format!("[paste {number}: {} characters]", text.chars().count()),
            _ => format!("[paste {number}: {lines} lines]"),
        };
        self.replace(self.cursor..self.cursor, &label);
        self.pastes.push((label, text));
    }

    /// Replaces what lies between `start` and the cursor.
    pub fn complete(&mut self, start: usize, text: &str) {
        self.replace(start..self.cursor, text);
    }

    /// Says whether the key did anything. Up and Down do nothing in the first and last row.
    pub fn press(&mut self, key: Key, columns: usize) -> bool {
        let here = self.cursor;
        match key {
            Key::Char(letter) => self.type_in(letter),
            Key::Newline => self.replace(here..here, "\n"),
            Key::Left | Key::Ctrl('b') => self.go(self.previous(here)),
            Key::Right => self.go(self.next(here)),
            Key::WordLeft => self.go(self.word_start(char::is_alphanumeric)),
            Key::WordRight => self.go(self.word_end()),
            Key::Home => self.go(self.line_start()),
            Key::End => self.go(self.line_end()),
            Key::Alt('<') => self.go(0),
            Key::Alt('>') => self.go(self.text.len()),
            Key::Up | Key::Down => match Layout::new(&self.text, columns).neighbour(here, key == Key::Up) {
                Some(offset) => self.go(offset),
                None => return false,
            },
            Key::Backspace => self.replace(self.previous(here)..here, ""),
            Key::Delete | Key::Ctrl('d') => self.replace(here..self.next(here), ""),
            Key::WordBackspace => self.kill(self.word_start(char::is_alphanumeric)..here),
            Key::WordDelete => self.kill(here..self.word_end()),
            Key::Ctrl('w') => self.kill(self.word_start(|letter| !letter.is_whitespace())..here),
            Key::Ctrl('u') => self.kill(self.line_start().min(self.previous(here))..here),
            Key::Ctrl('k') => self.kill(here..self.line_end().max(self.next(here))),
            Key::Ctrl('y') => self.replace(here..here, &self.killed.clone()),
            Key::Ctrl('t') => self.transpose(),
            Key::Ctrl('_') => (self.text, self.cursor) = self.undo.pop().unwrap_or((self.text.clone(), here)),
            _ => return false,
        }
        true
    }

    /// Undo takes back a word at a time.
    fn type_in(&mut self, letter: char) {
        if letter.is_whitespace() || self.undo.is_empty() {
            self.checkpoint();
        }
        self.text.insert(self.cursor, letter);
        self.cursor += letter.len_utf8();
    }

    fn checkpoint(&mut self) {
        if self.undo.len() == UNDO_STEPS {
            self.undo.remove(0);
        }
        self.undo.push((self.text.clone(), self.cursor));
    }

    fn replace(&mut self, range: Range<usize>, text: &str) {
        self.checkpoint();
        let range = self.whole(range);
        self.cursor = range.start + text.len();
        self.text.replace_range(range, text);
    }

    fn kill(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.killed = self.text[self.whole(range.clone())].to_owned();
            self.replace(range, "");
        }
    }

    fn transpose(&mut self) {
        let middle = if self.cursor == self.line_end() { self.previous(self.cursor) } else { self.cursor };
        let range = self.whole(self.previous(middle)..self.next(middle));
        if self.whole(middle..middle).is_empty() {
            let swapped = [&self.text[middle..range.end], &self.text[range.start..middle]].concat();
            self.replace(range, &swapped);
        }
    }

    fn go(&mut self, offset: usize) {
        let label = self.whole(offset..offset);
        self.cursor = if offset < self.cursor { label.start } else { label.end };
    }

    /// Widens `range` to the labels that it cuts into, since half a label would lose its paste.
    fn whole(&self, range: Range<usize>) -> Range<usize> {
        self.labels().fold(range, |range, (label, _)| {
            let cuts = |offset| label.start < offset && offset < label.end;
            let start = if cuts(range.start) { label.start } else { range.start };
            start..if cuts(range.end) { label.end } else { range.end }
        })
    }

    fn labels(&self) -> impl Iterator<Item = (Range<usize>, &str)> {
        self.pastes.iter().flat_map(|(label, paste)| {
            self.text
                .match_indices(label.as_str())
                .map(|(start, label)| (start..start + label.len(), paste.as_str()))
        })
    }

    fn previous(&self, offset: usize) -> usize {
        offset - self.text[..offset].graphemes(true).next_back().map_or(0, str::len)
    }

    fn next(&self, offset: usize) -> usize {
        offset + self.text[offset..].graphemes(true).next().map_or(0, str::len)
    }

    fn line_start(&self) -> usize {
        self.before_cursor().rfind('\n').map_or(0, |index| index + 1)
    }

    fn line_end(&self) -> usize {
        self.text[self.cursor..].find('\n').map_or(self.text.len(), |index| self.cursor + index)
    }

    fn word_start(&self, is_letter: fn(char) -> bool) -> usize {
        self.cursor - word_length(self.before_cursor().graphemes(true).rev(), is_letter)
    }

    fn word_end(&self) -> usize {
        self.cursor + word_length(self.text[self.cursor..].graphemes(true), char::is_alphanumeric)
    }
}

/// Counts the bytes up to the end of the first word.
fn word_length<'a>(cells: impl Iterator<Item = &'a str>, is_letter: fn(char) -> bool) -> usize {
    let mut is_in_word = false;
    let goes_on = |cell: &&str| {
        let was_in_word = std::mem::replace(&mut is_in_word, cell.starts_with(is_letter));
        is_in_word || !was_in_word
    };
    cells.take_while(goes_on).map(str::len).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(text: &str, keys: &[Key]) -> String {
        let mut editor = Editor::holding(text);
        keys.iter().for_each(|&key| assert!(editor.press(key, 80)));
        format!("{}|{}", editor.before_cursor(), &editor.text[editor.cursor..])
    }

    #[test]
    fn keys_act_as_in_readline() {
        assert_eq!(after("cd src/main", &[Key::WordBackspace]), "cd src/|");
        assert_eq!(after("cd src/main", &[Key::Ctrl('w'), Key::Home, Key::Ctrl('y')]), "src/main|cd ");
        assert_eq!(after("one two\nxy", &[Key::Up, Key::Ctrl('k')]), "on|\nxy");
        assert_eq!(after("teh", &[Key::Ctrl('t')]), "the|");
        assert_eq!(after("keep", &[Key::Ctrl('u'), Key::Ctrl('_')]), "keep|");
        assert_eq!(after("ae\u{301}👩‍💻", &[Key::Backspace, Key::Left]), "a|e\u{301}");
    }

    #[test]
    fn a_large_paste_is_one_unit_and_comes_back_whole() {
        let mut editor = Editor::holding("see ");
        editor.paste(&"line\r".repeat(30));
        assert_eq!(editor.text(), "see [paste 1: 30 lines]");
        [Key::Left, Key::Char('>'), Key::Right].into_iter().for_each(|key| assert!(editor.press(key, 80)));
        assert_eq!(editor.expanded(), format!("see >{}", "line\n".repeat(30)));
        editor.press(Key::Backspace, 80);
        assert_eq!(editor.expanded(), "see >");
    }

    #[test]
    fn the_cursor_stays_in_the_frame_whatever_is_pressed() {
        let mut keys =
            vec![Key::Newline, Key::Up, Key::Down, Key::Left, Key::Right, Key::WordLeft, Key::WordRight];
        keys.extend([Key::Home, Key::End, Key::Backspace, Key::Delete, Key::WordDelete]);
        keys.extend(
            "aaa  日\u{301}\u{200d}👩\t\x1b".chars().map(Key::Char).chain("wukyt_".chars().map(Key::Ctrl)),
        );
        let (mut rng, mut editor) = (fastrand::Rng::with_seed(1), Editor::default());
        for step in 0..3_000 {
            if step % 150 == 0 {
                editor = Editor::default();
                editor.paste(&"x\n".repeat(20));
            }
            editor.press(keys[rng.usize(..keys.len())], 12);
            let frame = editor.frame("", 12, 3);
            assert!(frame.cursor.0 < frame.rows.len() && frame.rows.len() <= 3);
            assert!(frame.rows.iter().all(|row| row.width() <= 12), "{:?}", editor.text);
        }
    }
}
