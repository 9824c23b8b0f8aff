//! `@file`: finding the workspace's files as a name is typed, and the files that a message names.

use std::{
    cmp::Reverse,
    path::{Path, PathBuf},
    sync::mpsc,
    thread,
};

use nucleo_matcher::Config;
use tokio::sync::watch;

use super::menu::{Fuzzy, Item};

const MAX_FILES: usize = 300_000;
/// The search reports, and looks for a newer query, after this many files.
const BATCH: usize = 2_000;
const MAX_MATCHES: usize = 50;

/// Walks and matches on a thread, which ends when this is dropped.
pub struct Search {
    queries: mpsc::Sender<String>,
    /// A query, and its best matches so far.
    matches: watch::Receiver<(String, Vec<Item>)>,
}

impl Search {
    pub fn start(workspace: &Path) -> Self {
        let ((queries, asked), (found, matches)) = (mpsc::channel(), watch::channel(Default::default()));
        let workspace = workspace.to_owned();
        thread::spawn(move || search(walk(workspace), &asked, &found));
        Self { queries, matches }
    }

    pub fn ask(&self, query: &str) {
        let _ = self.queries.send(query.to_owned());
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Option<(String, Vec<Item>)> {
        self.matches.changed().await.ok()?;
        Some(self.matches.borrow_and_update().clone())
    }
}

fn walk(workspace: PathBuf) -> impl Iterator<Item = String> {
    let mut builder = ignore::WalkBuilder::new(&workspace);
    builder.hidden(false).require_git(false).filter_entry(|entry| entry.file_name() != ".git");
    let name = move |entry: ignore::DirEntry| {
        let name = entry.path().strip_prefix(&workspace).ok()?.to_str()?;
        Some(if entry.file_type()?.is_dir() { format!("{name}/") } else { name.to_owned() })
    };
    builder.build().skip(1).flatten().filter_map(name).take(MAX_FILES)
}

fn search(
    mut walk: impl Iterator<Item = String>,
    asked: &mpsc::Receiver<String>,
    found: &watch::Sender<(String, Vec<Item>)>,
) -> Option<()> {
    let (mut files, mut query) = (Vec::new(), asked.recv().ok()?);
    'query: loop {
        let (mut fuzzy, mut best) = (Fuzzy::new(&query, Config::DEFAULT.match_paths()), Vec::new());
        for start in (0..).step_by(BATCH) {
            files.extend(walk.by_ref().take((start + BATCH).saturating_sub(files.len())));
            let batch = files.iter().skip(start).take(BATCH);
            best.extend(
                batch.filter_map(|name| Some((Reverse(fuzzy.score(name)?), name.len(), name.clone()))),
            );
            best.sort();
            best.truncate(MAX_MATCHES);
            found.send((query.clone(), best.iter().map(|(_, _, name)| item(name)).collect())).ok()?;
            if let Some(newer) = asked.try_iter().last() {
                query = newer;
                continue 'query;
            }
            if files.len() < start + BATCH {
                break;
            }
        }
        query = asked.recv().ok()?;
    }
}

/// Makes a menu item for a path. Completing a folder's name keeps the menu open.
fn item(name: &str) -> Item {
    let mention = match name {
        _ if name.contains(char::is_whitespace) => format!("@\"{name}\" "),
        _ if name.ends_with('/') => format!("@{name}"),
        _ => format!("@{name} "),
    };
    Item::new(name, "").with_value(&mention)
}

/// The names after each `@` that starts a word.
pub fn mentions(text: &str) -> impl Iterator<Item = &str> {
    let starts_word =
        |index: usize| !text[..index].ends_with(|before: char| !before.is_whitespace() && before != '(');
    text.match_indices('@').filter(move |(index, _)| starts_word(*index)).filter_map(|(index, _)| {
        let rest = &text[index + 1..];
        match rest.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => Some(
                rest.split(char::is_whitespace).next()?.trim_end_matches(['.', ',', ';', ':', '?', '!', ')']),
            ),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mentions_are_found_in_prose() {
        let found: Vec<_> = mentions("@a.png, me@b.png and (@c.png) or @\"d e.png\"?").collect();
        assert_eq!(found, ["a.png", "c.png", "d e.png"]);
    }

    #[tokio::test]
    async fn matches_come_while_a_walk_that_never_ends_goes_on() {
        let ((queries, asked), (found, matches)) = (mpsc::channel(), watch::channel(Default::default()));
        let thread =
            thread::spawn(move || search((0..).map(|number| format!("file{number}")), &asked, &found));
        let mut search = Search { queries, matches };
        search.ask("file77");
        assert_eq!(search.next().await.unwrap().1[0].value, "@file77 ");
        drop(search);
        thread.join().unwrap();
    }
}
