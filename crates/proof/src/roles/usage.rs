//! What the rest of the project says about a file: who uses it.

use std::{collections::HashSet, path::Path};

use lair_snapshots::Version;
use regex::Regex;

use super::{names, scripts::Scripts, text};
use crate::{run::Selection, tree::Tree};

pub(super) struct Usage<'a> {
    tree: &'a Tree,
    scripts: &'a Scripts,
    command: &'a str,
}

impl<'a> Usage<'a> {
    pub fn new(tree: &'a Tree, scripts: &'a Scripts, command: &'a str) -> Self {
        Self { tree, scripts, command }
    }

    /// Whether it is a fixture or a helper that lies among the source: tests use it, and no source does.
    pub fn serves_tests(&self, path: &Path, old: &Option<Version>) -> bool {
        let Some(content) = text(old) else { return false };
        let doubtful = names::doubtful_name(path);
        if names::is_code(path) {
            let imports_runner = pattern!(
                r"(?m)^(import|from) (pytest|unittest)\b|['\x22](node:test|vitest|chai|@jest/globals)['\x22]"
            );
            let helps = imports_runner.is_match(&content) && !content.contains("__main__")
                || doubtful.is_some() && pattern!(r"(?i)assert|expect|mock|fixture|fake").is_match(&content);
            // A helper with tests of its own is a program.
            let is_helper = |name| {
                self.tests_using(name, path)
                    .is_some_and(|tests| tests.iter().all(|it| !names::name(it).contains(name)))
            };
            return helps && doubtful.or(names::stem(path)).is_some_and(is_helper);
        }
        match doubtful {
            Some(name) => self.tests_using(name, path).is_some(),
            // A test that reads a file and runs no code is a test of that file.
            None => {
                let tests = (!names::is_prose(path) && !names::is_manifest(path))
                    .then(|| self.tests_using(names::name(path), path));
                tests.flatten().is_some_and(|tests| tests.iter().any(|test| self.runs_code(test)))
            }
        }
    }

    /// The tests that mention a name, if the command or any test does and no source does.
    fn tests_using(&self, name: &str, path: &Path) -> Option<Vec<&Path>> {
        let is_test = |other: &Path| names::is_test(other) || self.scripts.files.contains(other);
        let users: Vec<_> =
            self.mentioning(name, path, |other| names::is_code(other) || is_test(other)).collect();
        ((self.command.contains(name) || !users.is_empty()) && users.iter().all(|it| is_test(it)))
            .then_some(users)
    }

    fn runs_code(&self, test: &Path) -> bool {
        let text = self.tree.text(test).unwrap_or_default();
        let words: HashSet<_> =
            text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
        let is_source = |path: &&Path| {
            names::is_code(path) && !names::is_test(path) && !self.scripts.files.contains(*path)
        };
        let is_named = |path: &Path| {
            path.iter().filter_map(|name| names::stem(name.as_ref())).any(|name| words.contains(name))
        };
        // A test in Go shares its package with the code.
        names::name(test).ends_with(".go") || self.tree.files().filter(is_source).any(is_named)
    }

    /// The tests of a file of test cases, unless other tests use it.
    pub fn own_tests(&self, path: &Path, old: &Option<Version>) -> Option<Selection> {
        if !names::holds_cases(path) {
            return None;
        }
        if names::name(path).ends_with(".go") {
            return Some(self.tests_of_package(path, old));
        }
        let stem = names::stem(path)?;
        self.mentioning(stem, path, names::is_test).next().is_none().then(|| Selection::file(path))
    }

    /// The test files of a Go package share their helpers.
    fn tests_of_package(&self, path: &Path, old: &Option<Version>) -> Selection {
        let files =
            self.tree.files().filter(|other| other.parent() == path.parent() && names::holds_cases(other));
        let texts: Vec<_> = files.filter_map(|file| self.tree.text(file)).chain(text(old)).collect();
        let tests = texts
            .iter()
            .flat_map(|text| pattern!(r"(?m)^func ((?:Test|Example|Fuzz)\w*)").captures_iter(text));
        Selection::functions(tests.map(|found| found[1].to_owned()))
    }

    fn mentioning(
        &self,
        word: &str,
        except: &Path,
        among: impl Fn(&Path) -> bool,
    ) -> impl Iterator<Item = &Path> {
        let mention = Regex::new(&format!(r"\b{}\b", regex::escape(word))).ok();
        let mentions = move |text: String| mention.as_ref().is_some_and(|mention| mention.is_match(&text));
        let others = self.tree.files().filter(move |other| *other != except && among(other));
        others.filter(move |other| self.tree.text(other).is_some_and(&mentions))
    }
}
