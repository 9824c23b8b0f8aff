//! A list to choose from.

use std::cmp::Reverse;

use nucleo_matcher::{
    Config, Matcher, Utf32Str,
    pattern::{AtomKind, CaseMatching, Normalization, Pattern},
};

use crate::chat::{
    console::Key,
    line::{Line, Style},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub value: String,
    pub label: String,
    pub detail: String,
}

impl Item {
    pub fn new(label: &str, detail: &str) -> Self {
        Self { value: label.to_owned(), label: label.to_owned(), detail: detail.to_owned() }
    }

    pub fn with_value(self, value: &str) -> Self {
        Self { value: value.to_owned(), ..self }
    }
}

#[derive(Default)]
pub struct Menu {
    items: Vec<Item>,
    selected: usize,
}

impl Menu {
    pub fn new(items: Vec<Item>) -> Self {
        Self { items, selected: 0 }
    }

    /// The items that fit `query`, best first. Equals keep their order.
    pub fn matching(items: &[Item], query: &str) -> Self {
        let mut fuzzy = Fuzzy::new(query, Config::DEFAULT);
        let mut scored: Vec<_> =
            items.iter().filter_map(|item| Some((fuzzy.score(&item.label)?, item))).collect();
        scored.sort_by_key(|(score, item)| (item.label != query, Reverse(*score)));
        Self::new(scored.into_iter().map(|(_, item)| item.clone()).collect())
    }

    /// Adds an item at the end, unless its value is there already.
    pub fn offer(&mut self, item: Item) {
        if self.items.iter().all(|other| other.value != item.value) {
            self.items.push(item);
        }
    }

    /// Takes new items. A choice that the user has moved to stays chosen.
    pub fn refill(&mut self, items: Vec<Item>) {
        let moved_to = self.chosen().filter(|_| self.selected > 0);
        self.selected = items.iter().position(|item| Some(item) == moved_to).unwrap_or(0);
        self.items = items;
    }

    pub fn chosen(&self) -> Option<&Item> {
        self.items.get(self.selected)
    }

    /// Says whether the key moved the choice.
    pub fn moves(&mut self, key: Key) -> bool {
        let count = self.items.len();
        match key {
            Key::Down if count > 0 => self.selected = (self.selected + 1) % count,
            Key::Up | Key::BackTab if count > 0 => self.selected = (self.selected + count - 1) % count,
            _ => return false,
        }
        true
    }

    pub fn rows(&self, columns: usize, max_rows: usize) -> Vec<Line> {
        if self.items.is_empty() {
            return vec![Line::new(Style::FAINT, "  no match")];
        }
        let top = self.selected.saturating_sub(max_rows / 2).min(self.items.len().saturating_sub(max_rows));
        let shown = &self.items[top..self.items.len().min(top + max_rows)];
        let mut rows = choices(shown, Some(self.selected - top), columns);
        if self.items.len() > max_rows {
            rows.push(Line::new(Style::FAINT, &format!("  {} of {}", self.selected + 1, self.items.len())));
        }
        rows
    }
}

/// One row for each item, with the details in a column.
pub fn choices(items: &[Item], selected: Option<usize>, columns: usize) -> Vec<Line> {
    let label = |(index, item): (usize, &Item)| {
        let (marker, style) = if Some(index) == selected {
            ("▸ ", Style::CYAN.and(Style::BOLD))
        } else {
            ("  ", Style::PLAIN)
        };
        let room = if item.detail.is_empty() || columns < 50 { columns } else { columns * 2 / 3 };
        Line::new(style, marker).with(style, &item.label).cut(room)
    };
    let labels: Vec<_> = items.iter().enumerate().map(label).collect();
    let edge = labels.iter().map(Line::width).max().unwrap_or(0) + 2;
    let row = |(label, item): (Line, &Item)| {
        if item.detail.is_empty() || edge + 8 > columns {
            return label;
        }
        let padding = Line::spaces(edge - label.width());
        label.join(&padding).with(Style::FAINT, &item.detail).cut(columns)
    };
    labels.into_iter().zip(items).map(row).collect()
}

pub struct Fuzzy {
    pattern: Pattern,
    matcher: Matcher,
    buffer: Vec<char>,
}

impl Fuzzy {
    pub fn new(query: &str, config: Config) -> Self {
        let pattern = Pattern::new(query, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        Self { pattern, matcher: Matcher::new(config), buffer: Vec::new() }
    }

    pub fn score(&mut self, text: &str) -> Option<u32> {
        self.pattern.score(Utf32Str::new(text, &mut self.buffer), &mut self.matcher)
    }
}
