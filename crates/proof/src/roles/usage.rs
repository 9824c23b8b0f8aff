//! What the rest of the project says about a file: who uses it.

use std::{collections::HashSet, path::Path};

use lair_snapshots::Version;
use regex::Regex;

use super::{content, names, scripts::Scripts, text};
use crate::{run::Selection, tree::Tree};

pub(super) struct Usage<'a> {
    pub tree: &'a Tree,
    pub scripts: &'a Scripts,
    pub command: &'a str,
}

impl Usage<'_> {
    /// Whether a whole file is a test, a fixture or a helper.
    pub fn is_test(&self, path: &Path, text: &str) -> bool {
        if names::may_be_source(path) && !content::asserts(text) && self.importers(path).next().is_some() {
            return false;
        }
        names::is_test(path)
            || match names::name(path).rsplit_once('.') {
                Some((stem, "rs")) => self.is_test_module(path, stem),
                _ if names::is_code(path) => self.is_test_code(path, text),
                _ => !names::is_prose(path) && self.is_fixture(path),
            }
    }

    fn is_test_module(&self, path: &Path, stem: &str) -> bool {
        let module = if stem == "mod" { path.parent().map_or("", names::name) } else { stem };
        let declared = format!(r"#\[cfg\(test\)\]\s*(pub\S* )?mod {};", regex::escape(module));
        let is_near = |other: &Path| {
            names::name(other).ends_with(".rs") && other.parent().is_some_and(|it| path.starts_with(it))
        };
        self.matching(&declared, path, is_near).next().is_some()
    }

    /// Tests under another name, or their helper. Either is used with other code, and by no source.
    fn is_test_code(&self, path: &Path, text: &str) -> bool {
        if content::defines_tests(text) {
            return self.runs_code(path, text) && self.importers(path).all(names::is_test);
        }
        let helps = content::imports_runner(text) || names::suggests_tests(path) && content::asserts(text);
        let users: Vec<_> = if helps { self.importers(path).collect() } else { Vec::new() };
        let tests_other_code =
            |test: &&Path| self.tree.text(test).is_some_and(|text| self.runs_code(path, &text));
        users.iter().all(|it| names::is_test(it)) && users.iter().any(tests_other_code)
    }

    /// Data that tests name, by itself or by its folder, and no source does.
    fn is_fixture(&self, path: &Path) -> bool {
        let is_suggested = names::suggests_tests(path);
        let by_name = format!(r"\b{}\b", regex::escape(names::name(path)));
        let folder = path
            .parent()
            .filter(|it| !self.tree.files().any(|file| file.parent() == Some(it) && names::is_code(file)));
        let by_folder = folder.map(names::name).filter(|name| !name.is_empty());
        let by_folder = by_folder.map(|name| format!(r#"|['"/ ]{0}/|['"/]{0}['"]"#, regex::escape(name)));
        let by_either = by_name.clone() + &by_folder.unwrap_or_default();
        let is_test = |other: &Path| names::is_test(other) || self.scripts.files.contains(other);
        let is_source = |other: &Path| names::is_code(other) && !is_test(other);
        // A test that reads a file and runs no code is a test of that file.
        let reads_it = |test: &Path| {
            is_suggested || self.tree.text(test).is_some_and(|text| self.runs_code(test, &text))
        };
        let is_named = is_suggested && self.command.contains(names::name(path));
        (is_suggested || !names::is_manifest(path))
            && (is_named || self.matching(&by_either, path, is_test).any(reads_it))
            && self
                .matching(if is_suggested { &by_name } else { &by_either }, path, is_source)
                .next()
                .is_none()
    }

    /// Whether `text` imports any source other than `except`.
    fn runs_code(&self, except: &Path, text: &str) -> bool {
        let imported: HashSet<_> = content::imported(text).collect();
        let is_source = |path: &&Path| *path != except && names::is_code(path) && !names::is_test(path);
        let is_named = |path: &Path| {
            path.iter().filter_map(|name| names::stem(name.as_ref())).any(|it| imported.contains(it))
        };
        // A test in Go shares its package with the code.
        names::name(except).ends_with(".go") || self.tree.files().filter(is_source).any(is_named)
    }

    fn importers(&self, path: &Path) -> impl Iterator<Item = &Path> {
        let imports =
            move |text: String| content::imported(&text).any(|name| Some(name) == names::stem(path));
        let others = self.tree.files().filter(move |other| *other != path && names::is_code(other));
        others.filter(move |other| self.tree.text(other).is_some_and(imports))
    }

    /// The tests of a file of test cases, unless other tests use it.
    pub fn own_tests(&self, path: &Path, old: &Option<Version>) -> Option<Selection> {
        if !names::holds_cases(path) {
            return None;
        }
        if names::name(path).ends_with(".go") {
            return Some(self.tests_of_package(path, old));
        }
        let mention = format!(r"\b{}\b", regex::escape(names::stem(path)?));
        self.matching(&mention, path, names::is_test).next().is_none().then(|| Selection::file(path))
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

    fn matching(
        &self,
        pattern: &str,
        except: &Path,
        among: impl Fn(&Path) -> bool,
    ) -> impl Iterator<Item = &Path> {
        let mention = Regex::new(pattern).ok();
        let mentions = move |text: String| mention.as_ref().is_some_and(|mention| mention.is_match(&text));
        let others = self.tree.files().filter(move |other| *other != except && among(other));
        others.filter(move |other| self.tree.text(other).is_some_and(&mentions))
    }
}
