//! Short exchanges that have the keyboard to themselves. Each gives `None` if the user backs out.

use std::time::{Duration, Instant};

use super::{Console, Frame, Input, Key};
use crate::chat::{
    input::{Editor, Item, Menu},
    line::{Line, Style, paragraph},
    view::{SPINNER_STEP, activity},
};

/// No spinner is shown for work that ends sooner than this.
const SPINNER_DELAY: Duration = Duration::from_millis(150);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Echo {
    Shown,
    Hidden,
}

/// Whether a picker takes a typed answer that is not in its list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unlisted {
    Allowed,
    Refused,
}

impl Console {
    /// Gives the chosen item's value. Typing narrows the list.
    pub async fn pick(&mut self, title: &str, items: &[Item], unlisted: Unlisted) -> Option<String> {
        let (mut filter, mut menu) = (Editor::default(), Menu::new(items.to_vec()));
        loop {
            let size = self.size();
            let mut frame = filter.frame("Type to filter · Enter chooses · Esc cancels", size.columns, 1);
            frame.rows.extend(menu.rows(size.columns, size.rows.saturating_sub(4).clamp(1, 14)));
            self.draw(frame.below(self.heading(title)));
            match self.next().await {
                input if backs_out(&input) => return None,
                Input::Key(Key::Enter) if menu.chosen().is_some() => {
                    return menu.chosen().map(|item| item.value.clone());
                }
                Input::Key(key) if menu.moves(key) => {}
                Input::Redraw => {}
                input => {
                    edit_line(&mut filter, input, size.columns);
                    let typed = filter.expanded().trim().to_owned();
                    menu = Menu::matching(items, &typed);
                    if unlisted == Unlisted::Allowed && !typed.is_empty() {
                        menu.offer(Item::new(&typed, "as typed"));
                    }
                }
            }
        }
    }

    /// Asks for one line, which starts as `suggestion`.
    pub async fn ask(&mut self, title: &str, suggestion: &str, echo: Echo) -> Option<String> {
        let mut editor = Editor::holding(suggestion);
        loop {
            let size = self.size();
            let dots = Editor::holding(&"•".repeat(editor.expanded().chars().count().min(24)));
            let shown = if echo == Echo::Hidden { &dots } else { &editor };
            let frame = shown.frame("Enter confirms · Esc cancels", size.columns, 3);
            self.draw(frame.below(self.heading(title)));
            match self.next().await {
                input if backs_out(&input) => return None,
                Input::Key(Key::Enter) if !editor.is_empty() => {
                    return Some(editor.expanded().trim().to_owned());
                }
                input => edit_line(&mut editor, input, size.columns),
            }
        }
    }

    /// Shows `label` until the work is done. What is typed meanwhile is kept for later.
    pub async fn wait<T>(&mut self, label: &str, work: impl Future<Output = T>) -> Option<T> {
        let (started, mut work) = (Instant::now(), std::pin::pin!(work));
        loop {
            if started.elapsed() >= SPINNER_DELAY {
                let row = activity(label, started.elapsed(), self.size().columns);
                self.draw(Frame { rows: vec![Line::default(), row, Line::default()], cursor: (2, 0) });
            }
            tokio::select! {
                biased;
                outcome = &mut work => return Some(outcome),
                input = self.read() => match input {
                    Input::Closed | Input::Key(Key::Escape | Key::Ctrl('c')) => return None,
                    input => self.typed_ahead.push_back(input),
                },
                () = tokio::time::sleep(SPINNER_STEP) => {}
            }
        }
    }

    fn heading(&self, title: &str) -> Vec<Line> {
        let title = paragraph(&Line::default(), Style::BOLD, title, self.size().columns);
        [Line::default()].into_iter().chain(title).collect()
    }
}

fn backs_out(input: &Input) -> bool {
    matches!(input, Input::Closed | Input::Key(Key::Escape | Key::Ctrl('c' | 'd')))
}

fn edit_line(editor: &mut Editor, input: Input, columns: usize) {
    match input {
        Input::Paste(text) => editor.paste(text.trim()),
        Input::Key(key) if key != Key::Newline => _ = editor.press(key, columns),
        _ => {}
    }
}
