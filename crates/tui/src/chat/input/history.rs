//! What was typed before, in this chat and in earlier ones.

use std::{collections::HashSet, io};

use super::{Editor, Item};
use crate::chat::list_file::ListFile;

/// A longer entry is recalled only in this chat.
const MAX_STORED_BYTES: usize = 100_000;
const SEARCHED_CHARS: usize = 300;

#[derive(Default)]
pub struct History {
    entries: Vec<String>,
    file: Option<ListFile>,
    /// The entry being shown, and the draft that it took the place of.
    browsing: Option<(usize, Editor)>,
}

impl History {
    pub fn open(file: ListFile) -> io::Result<Self> {
        Ok(Self { entries: file.read()?, file: Some(file), browsing: None })
    }

    pub fn add(&mut self, text: &str) {
        // A draft that was set aside for an older entry must not vanish when that entry is sent.
        if let Some((_, draft)) = self.browsing.take() {
            self.add(&draft.expanded());
        }
        if text.trim().is_empty() || self.entries.last().is_some_and(|last| last == text) {
            return;
        }
        self.entries.push(text.to_owned());
        // As in a shell, a leading space keeps a line off the disk.
        if let Some(file) =
            self.file.as_ref().filter(|_| text.len() <= MAX_STORED_BYTES && !text.starts_with(' '))
        {
            // A full disk must not stop the message, which has its own errors to report.
            let _ = file.add(text);
        }
    }

    pub fn older(&mut self, editor: &mut Editor) {
        let shown = self.browsing.as_ref().map_or(self.entries.len(), |(index, _)| *index);
        if let Some(index) = shown.checked_sub(1) {
            let replaced = std::mem::replace(editor, recalled(&self.entries[index]));
            self.browsing.get_or_insert((index, replaced)).0 = index;
        }
    }

    pub fn newer(&mut self, editor: &mut Editor) {
        let Some((index, draft)) = self.browsing.take() else { return };
        match self.entries.get(index + 1) {
            Some(entry) => (*editor, self.browsing) = (recalled(entry), Some((index + 1, draft))),
            None => *editor = draft,
        }
    }

    /// Newest first, without repeats.
    pub fn items(&self) -> Vec<Item> {
        let mut seen = HashSet::new();
        let item = |text: &String| {
            Item::new(&text.chars().take(SEARCHED_CHARS).collect::<String>(), "").with_value(text)
        };
        self.entries.iter().rev().filter(|text| seen.insert(*text)).map(item).collect()
    }
}

/// An entry for editing. Only one too large to edit in comfort is collapsed, like a paste.
pub fn recalled(text: &str) -> Editor {
    if text.len() <= 10_000 {
        return Editor::holding(text);
    }
    let mut editor = Editor::default();
    editor.paste(text);
    editor
}
