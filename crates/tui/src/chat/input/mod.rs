//! Writing a message: the editor, with its history and completions.

mod editor;
mod files;
mod history;
mod layout;
mod menu;

use std::path::{Path, PathBuf};

pub use self::{
    editor::Editor,
    files::mentions,
    history::History,
    menu::{Item, Menu, choices},
};
use self::{files::Search, history::recalled};
use super::{console::Key, line::Line};

pub struct Composer {
    pub editor: Editor,
    history: History,
    workspace: PathBuf,
    commands: Vec<Item>,
    popup: Option<(Source, Menu)>,
}

/// What the menu below the input offers.
enum Source {
    Commands,
    /// `start` is where the `@` stands. `is_current` says that the menu answers the name as it is typed now.
    Files {
        start: usize,
        search: Search,
        is_current: bool,
    },
    History(Vec<Item>),
}

impl Composer {
    pub fn new(history: History, workspace: &Path, commands: Vec<Item>) -> Self {
        Self { editor: Editor::default(), history, workspace: workspace.to_owned(), commands, popup: None }
    }

    pub fn move_to(&mut self, workspace: &Path, commands: Vec<Item>) {
        self.commands = commands;
        workspace.clone_into(&mut self.workspace);
    }

    /// Says whether the text is to be sent. It stays in the editor until it is taken.
    pub fn press(&mut self, key: Key, columns: usize) -> bool {
        if let Some(sends) = self.press_in_popup(key) {
            return sends;
        }
        match key {
            Key::Enter if self.editor.before_cursor().ends_with('\\') => {
                self.editor.complete(self.editor.before_cursor().len() - 1, "\n");
            }
            Key::Enter => return !self.editor.text().trim().is_empty(),
            Key::Ctrl('r') => self.popup = Some((Source::History(self.history.items()), Menu::default())),
            Key::Tab => {}
            _ if self.editor.press(key, columns) => {}
            // A recalled command must not open the menu, because the menu would take the next Up key.
            Key::Up => return self.browse(History::older),
            Key::Down => return self.browse(History::newer),
            _ => return false,
        }
        self.suggest();
        false
    }

    pub fn paste(&mut self, text: &str) {
        self.editor.paste(text);
        self.suggest();
    }

    /// Empties the editor. Its text can be recalled.
    pub fn take(&mut self) -> Editor {
        self.popup = None;
        self.history.add(&self.editor.expanded());
        std::mem::take(&mut self.editor)
    }

    /// Puts text that could not be sent back, ahead of whatever has been typed since.
    pub fn give_back(&mut self, editor: Editor) {
        self.editor = match self.editor.is_empty() {
            true => editor,
            false => recalled(&format!("{}\n{}", editor.expanded(), self.editor.expanded())),
        };
        self.popup = None;
    }

    /// Says whether there was a menu to close.
    pub fn close_popup(&mut self) -> bool {
        self.popup.take().is_some()
    }

    pub fn has_popup(&self) -> bool {
        self.popup.is_some()
    }

    pub fn is_searching(&self) -> bool {
        matches!(self.popup, Some((Source::History(_), _)))
    }

    pub fn popup_rows(&self, columns: usize, max_rows: usize) -> Option<Vec<Line>> {
        match self.popup.as_ref()? {
            (Source::Files { is_current: false, .. }, menu) if menu.chosen().is_none() => None,
            (_, menu) => Some(menu.rows(columns, max_rows)),
        }
    }

    /// Returns when the search for files has news. Safe to cancel.
    pub async fn changed(&mut self) {
        if let Some((Source::Files { start, search, is_current }, menu)) = &mut self.popup
            && let Some((query, items)) = search.next().await
        {
            *is_current = self.editor.before_cursor().get(*start + 1..) == Some(&query);
            return menu.refill(items);
        }
        std::future::pending().await
    }

    fn browse(&mut self, step: fn(&mut History, &mut Editor)) -> bool {
        step(&mut self.history, &mut self.editor);
        self.popup = None;
        false
    }

    /// `None` if the menu has no use for the key.
    fn press_in_popup(&mut self, key: Key) -> Option<bool> {
        let (source, menu) = self.popup.as_mut()?;
        let is_history = matches!(source, Source::History(_));
        if menu.moves(if is_history && key == Key::Ctrl('r') { Key::Down } else { key }) {
            return Some(false);
        }
        if !matches!(key, Key::Enter | Key::Tab) {
            return None;
        }
        let Some(value) = menu.chosen().map(|item| item.value.clone()) else {
            return is_history.then_some(false);
        };
        let mut sends = false;
        match source {
            Source::History(_) => self.editor = recalled(&value),
            Source::Commands => {
                sends = key == Key::Enter;
                self.editor = Editor::holding(&format!("{value} "));
            }
            // The menu still shows the matches of an older query, so its choice is not what the user means.
            Source::Files { is_current: false, .. } => return (key == Key::Tab).then_some(false),
            Source::Files { start, .. } => {
                let is_whole = self.editor.before_cursor().get(*start..) == Some(value.trim_end());
                if is_whole && key == Key::Enter {
                    return None;
                }
                self.editor.complete(*start, &value);
            }
        }
        self.popup = None;
        if !is_history {
            self.suggest();
        }
        Some(sends)
    }

    fn suggest(&mut self) {
        let (text, before) = (self.editor.text(), self.editor.before_cursor());
        let word = before.rsplit(char::is_whitespace).next().unwrap_or_default();
        self.popup = match (self.popup.take(), word.strip_prefix('@')) {
            (Some((Source::History(items), _)), _) => {
                let menu = Menu::matching(&items, text);
                Some((Source::History(items), menu))
            }
            (popup, Some(query)) => {
                let (search, menu) = match popup {
                    Some((Source::Files { search, .. }, menu)) => (search, menu),
                    _ => (Search::start(&self.workspace), Menu::default()),
                };
                search.ask(query);
                Some((Source::Files { start: before.len() - word.len(), search, is_current: false }, menu))
            }
            _ if text.starts_with('/') && word == text => {
                // Commands are matched by prefix and not fuzzily, since Enter runs the first match and a typo must not
                // run /undo.
                let fitting = self.commands.iter().filter(|item| item.value.starts_with(text)).cloned();
                let mut items: Vec<_> = fitting.collect();
                items.sort_by_key(|item| item.value != text);
                (!items.is_empty()).then(|| (Source::Commands, Menu::new(items)))
            }
            _ => None,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn composer(past: &[&str]) -> Composer {
        let mut history = History::default();
        past.iter().for_each(|text| history.add(text));
        Composer::new(history, Path::new("."), vec![Item::new("/compact", ""), Item::new("/cost", "")])
    }

    fn type_in(composer: &mut Composer, text: &str, keys: &[Key]) -> bool {
        let keys = text.chars().map(Key::Char).chain(keys.iter().copied());
        keys.fold(false, |_, key| composer.press(key, 80))
    }

    #[test]
    fn a_draft_survives_a_walk_through_the_history() {
        let mut composer = composer(&["first", "/cost"]);
        type_in(&mut composer, "draft", &[Key::Up, Key::Up, Key::Up]);
        assert_eq!(composer.editor.text(), "first");
        type_in(&mut composer, "", &[Key::Down, Key::Down]);
        assert_eq!(composer.editor.text(), "draft");
    }

    #[test]
    fn a_search_fills_the_editor_and_sends_nothing() {
        let mut composer = composer(&["fix the parser", "add tests"]);
        composer.press(Key::Ctrl('r'), 80);
        assert!(!type_in(&mut composer, "pars", &[Key::Enter]));
        assert_eq!(composer.editor.text(), "fix the parser");
    }

    #[test]
    fn enter_runs_the_chosen_command() {
        let mut composer = composer(&[]);
        assert!(type_in(&mut composer, "/co", &[Key::Down, Key::Enter]));
        assert_eq!(composer.editor.text(), "/cost ");
    }

    #[test]
    fn a_trailing_backslash_starts_a_line() {
        let mut composer = composer(&[]);
        assert!(!type_in(&mut composer, "one\\", &[Key::Enter]));
        assert_eq!(composer.editor.text(), "one\n");
    }
}
