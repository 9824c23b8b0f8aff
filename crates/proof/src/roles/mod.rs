//! Parts a change into its code and its tests.

mod content;
mod moves;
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
    /// Whether what it does to tests may reach those that were there before. Adding whole tests does not.
    reaches_old_tests: bool,
    /// The tests that run if only this file's do. `None` if others may depend on it.
    own_tests: Option<Selection>,
}

impl Parted {
    pub fn changes_tests(&self) -> bool {
        self.old_tests != self.new
    }

    /// Whether it changes a test or a setting that was in force, and does not just add tests.
    pub fn changes_old_tests(&self) -> bool {
        self.changes_tests() && self.reaches_old_tests
    }
}

/// Every file of a change.
pub(crate) struct Change {
    pub files: Vec<Parted>,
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
        let usage = Usage { tree, scripts: &scripts, command };
        let is_new_source =
            |path: &Path| !names::is_test(path) && !names::is_setting(path) && names::is_code(path);
        let added = originals.iter().filter(|(path, old)| old.code.is_none() && is_new_source(path));
        let new_sources = added.filter_map(|(path, _)| Some(names::stem(path)?.to_owned())).collect();
        let parter =
            Parter { reach: Reach { words: scripts.words.clone(), new_sources }, scripts: &scripts, usage };

        // What git ignores is mostly build output, which the command makes again from whichever code it gets.
        let counts = |path: &Path, old: &Option<Version>| {
            let is_test = names::is_test(path) && (names::is_code(path) || exact_text(old).is_some());
            !tree.is_ignored(path) || is_test || names::is_setting(path) || scripts.files.contains(path)
        };
        let mut files = Vec::new();
        for (path, old) in
            originals.iter().filter(|(path, old)| !tree.is_borrowed(path) && counts(path, &old.code))
        {
            // Tests that an earlier change bent are put back into the baseline first.
            let start = parter.part(path, old.tests.clone(), old.code.clone()).old_tests;
            files.push(parter.part(path, start, tree.version(path)));
        }
        files.retain(|file| file.old != file.new);
        moves::follow(&mut files);
        keep_test_dependencies(&mut files);
        let has_tests_in_new_code = files
            .iter()
            .any(|file| file.old_code.is_none() && !moves::inline_tests(file, &file.old_tests).is_empty());
        Self { files, has_tests_in_new_code }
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
        let [old_text, new_text] = [&old, &new].map(|version| text(version).unwrap_or_default());
        let is_script = self.scripts.files.contains(path)
            || self.scripts.programs.contains(path) && mixed::differ_in_hiding_failures(&old_text, &new_text);
        // Go runs `TestMain` in place of a package's tests, and make reads a `GNUmakefile` in place of any other.
        let is_setting = names::is_setting(path)
            || is_script && !names::is_test(path)
            || names::name(path).ends_with("_test.go") && new_text.contains("func TestMain(")
            || names::name(path) == "GNUmakefile" && old.is_none();
        let first_text = if old.is_some() { &old_text } else { &new_text };
        let is_test = old != new && (is_setting || self.usage.is_test(path, first_text));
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
        let only_gains = exact_text(&old_tests)
            .zip(exact_text(&new))
            .is_some_and(|(old, new)| content::only_gains_tests(old, new));
        let is_new_test = is_test && old.is_none() || only_gains && names::is_code(path);
        let reaches_old_tests = is_setting || !is_new_test;
        Parted { path: path.to_owned(), old, new, old_tests, old_code, reaches_old_tests, own_tests }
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
