//! Parts a change into its code and its tests.

pub(crate) mod names;
mod scripts;
mod usage;

use std::path::{Path, PathBuf};

use lair_protocol::text::decode_lossy;
use lair_snapshots::Version;

use crate::{
    Baseline,
    mixed::{self, Reach},
    run::Selection,
    tree::{Overrides, Tree},
};
use scripts::Scripts;
use usage::Usage;

/// A changed file in each of its four forms. `None` means that there is no such file.
pub(crate) struct Parted {
    pub path: PathBuf,
    pub old: Option<Version>,
    pub new: Option<Version>,
    /// The new code with the old tests.
    pub old_tests: Option<Version>,
    /// The old code with the new tests.
    pub old_code: Option<Version>,
    /// It changes how tests other than its own run, even if it is new.
    is_setting: bool,
    /// The tests that run if only this file's do. `None` if others may depend on it.
    own_tests: Option<Selection>,
}

impl Parted {
    pub fn changes_tests(&self) -> bool {
        self.old_tests != self.new
    }

    /// Whether it changes a test or a setting that was in force, and does not just add a file of tests.
    pub fn changes_old_tests(&self) -> bool {
        self.changes_tests() && (self.old.is_some() || self.is_setting)
    }
}

/// Every file of a change.
pub(crate) struct Change {
    pub files: Vec<Parted>,
    /// Whether the project had a file of tests before.
    pub had_tests: bool,
    /// Whether a new source file has tests inside it, which cannot run without it.
    pub has_tests_in_new_code: bool,
}

impl Change {
    /// `folder` is where the command starts, below the tree's top.
    pub fn new(tree: &Tree, baseline: &Baseline, command: &str, folder: &Path) -> Self {
        let originals = baseline.relative_to(tree.top());
        let read_old = |path: &Path| match originals.get(path) {
            Some(old) => text(&old.code),
            None => tree.text(path),
        };
        let scripts = Scripts::behind(command, folder, &read_old);
        let usage = Usage::new(tree, &scripts, command);
        let is_new_source =
            |path: &Path| !names::is_test(path) && !names::is_setting(path) && names::is_code(path);
        let added = originals.iter().filter(|(path, old)| old.code.is_none() && is_new_source(path));
        let new_sources = added.filter_map(|(path, _)| Some(names::stem(path)?.to_owned())).collect();
        let parter =
            Parter { reach: Reach { words: scripts.words.clone(), new_sources }, scripts: &scripts, usage };

        // What git ignores is mostly build output, which the command makes again from whichever code it gets.
        let may_hide_tests = originals.keys().any(|path| path.ends_with(".gitignore"));
        let counts = |path: &Path| {
            let is_test = names::is_test(path) && (may_hide_tests || names::is_code(path));
            !tree.is_ignored(path) || is_test || names::is_setting(path) || scripts.files.contains(path)
        };
        let mut files = Vec::new();
        for (path, old) in originals.iter().filter(|(path, _)| !tree.is_borrowed(path) && counts(path)) {
            // Tests that an earlier change bent are put back into the baseline first.
            let start = parter.part(path, old.tests.clone(), old.code.clone()).old_tests;
            files.push(parter.part(path, start, tree.version(path)));
        }
        files.retain(|file| file.old != file.new);
        keep_moved_tests(&mut files);
        keep_test_dependencies(&mut files);
        let is_old = |path: &&Path| originals.get(*path).is_none_or(|old| old.code.is_some());
        let had_tests = !scripts.files.is_empty()
            || tree.files().chain(originals.keys().map(|path| &**path)).filter(is_old).any(names::is_test);
        let has_tests_in_new_code = files
            .iter()
            .any(|file| file.old_code.is_none() && !inline_tests(&file.path, &file.old_tests).is_empty());
        Self { files, had_tests, has_tests_in_new_code }
    }

    /// The files as `pick` chooses them, where that is not how they are now.
    pub fn variant<'a>(&'a self, pick: impl Fn(&'a Parted) -> &'a Option<Version>) -> Overrides {
        let differing = self.files.iter().filter(|file| *pick(file) != file.new);
        differing.map(|file| (file.path.clone(), pick(file).clone())).collect()
    }

    /// The tests of the changed files that `is_there`, or all tests if the change may reach others.
    pub fn selection(&self, is_there: impl Fn(&Parted) -> bool) -> Selection {
        let changed = self.files.iter().filter(|file| file.changes_tests());
        let own: Option<Vec<_>> = changed.map(|file| Some((file, file.own_tests.clone()?))).collect();
        own.into_iter().flatten().filter(|(file, _)| is_there(file)).map(|(_, tests)| tests).collect()
    }
}

struct Parter<'a> {
    scripts: &'a Scripts,
    reach: Reach,
    usage: Usage<'a>,
}

impl Parter<'_> {
    fn part(&self, path: &Path, old: Option<Version>, new: Option<Version>) -> Parted {
        let is_script = self.scripts.files.contains(path);
        // Go runs this function in place of a package's tests.
        let is_setting = names::is_setting(path)
            || is_script && !names::is_test(path)
            || names::name(path).ends_with("_test.go")
                && text(&new).is_some_and(|it| it.contains("func TestMain("));
        let is_test =
            old != new && (is_setting || names::is_test(path) || self.usage.serves_tests(path, &old));
        let splice = |code: &Option<Version>, tests: &Option<Version>| {
            let own = exact_text(code)?;
            let other = if tests.is_some() { exact_text(tests)? } else { blank(path)? };
            let content = match is_script && tests.is_some() {
                true => mixed::splice_script(own, other, &self.reach),
                false if is_test => return None,
                false => mixed::splice(path, own, other, &self.reach)?,
            };
            Some(Version { mode: code.as_ref()?.mode, content: content.into_bytes() })
        };
        let (old_tests, old_code) = if is_test {
            (splice(&new, &old).or_else(|| old.clone()), splice(&old, &new).or_else(|| new.clone()))
        } else {
            (splice(&new, &old).or_else(|| new.clone()), splice(&old, &new).or_else(|| old.clone()))
        };
        let own_tests = (is_test && !is_setting).then(|| self.usage.own_tests(path, &old)).flatten();
        let is_setting = is_setting || !is_test && old_tests != new && !names::is_code(path);
        Parted { path: path.to_owned(), old, new, old_tests, old_code, is_setting, own_tests }
    }
}

/// What a manifest that is not there says about tests. Source has no such form: its tests come and go with it.
fn blank(path: &Path) -> Option<&'static str> {
    match names::name(path) {
        "package.json" => Some("{}"),
        "pyproject.toml" | "setup.cfg" => Some(""),
        _ => None,
    }
}

/// Inline tests that moved to another file with their code are not put back where that code no longer is.
fn keep_moved_tests(files: &mut [Parted]) {
    let now: Vec<_> = files.iter().flat_map(|file| inline_tests(&file.path, &file.new)).collect();
    for file in files {
        let before = inline_tests(&file.path, &file.old);
        let has_left =
            |test: &String| now.contains(test) && !inline_tests(&file.path, &file.new).contains(test);
        if !before.is_empty() && before.iter().all(has_left) {
            file.old_tests = file.new.clone();
        }
    }
}

fn inline_tests(path: &Path, version: &Option<Version>) -> Vec<String> {
    let text = exact_text(version).filter(|_| names::name(path).ends_with(".rs")).unwrap_or_default();
    mixed::test_items(text).into_iter().map(|item| item.split_whitespace().collect()).collect()
}

/// New tests that need a new crate would fail on the old code for no fault of its own.
fn keep_test_dependencies(files: &mut [Parted]) {
    let needs_crates = |file: &Parted| {
        let versions = exact_text(&file.old).zip(exact_text(&file.new));
        file.path.ends_with("Cargo.toml")
            && versions.is_some_and(|(old, new)| mixed::has_other_test_dependencies(old, new))
    };
    if files.iter().any(needs_crates) {
        for file in files.iter_mut().filter(|file| needs_crates(file) || file.path.ends_with("Cargo.lock")) {
            file.old_code = file.new.clone();
        }
    }
}

pub(crate) fn text(version: &Option<Version>) -> Option<String> {
    version.as_ref().map(|version| decode_lossy(&version.content))
}

/// Only a file that can be written back byte for byte is parted.
pub(crate) fn exact_text(version: &Option<Version>) -> Option<&str> {
    str::from_utf8(&version.as_ref()?.content).ok()
}
