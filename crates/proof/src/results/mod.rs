//! What a run says about each test. Every runner's reader gets the whole output, since a command may start several.

mod cargo;
mod go;
mod javascript;
mod junit;
mod lost;
mod python;
mod tap;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use lair_protocol::TestCounts;
use serde::{Deserialize, Serialize};

pub(crate) use lost::{CUT_SHORT, Missing};

/// The tests of one run. Two tests may have one name, so each name has counts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Results {
    pub named: BTreeMap<String, TestCounts>,
    /// The tests that the runner only counted.
    pub unnamed: TestCounts,
    /// Some tests could not be imported or compiled, and the runner does not say which.
    pub is_broken: bool,
    /// The files and classes of tests that could not be loaded.
    pub unloaded: BTreeSet<String>,
    /// The runner began, and never came to its end.
    pub is_cut_short: bool,
    /// The runner can be told to run only the tests with certain names.
    pub selects_names: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Passed,
    Failed,
    Skipped,
}

impl Status {
    /// From a runner's word for how a test went.
    fn of(word: &str) -> Self {
        match word {
            "ok" | "PASS" | "passed" => Self::Passed,
            "FAILED" | "FAIL" | "failed" => Self::Failed,
            _ => Self::Skipped,
        }
    }
}

/// What a run has left besides its output.
#[derive(Default)]
pub(crate) struct Reports {
    /// From the hook in unittest.
    pub tap: Vec<String>,
    /// From Jest and Vitest.
    pub json: Vec<String>,
    pub junit: Vec<String>,
}

impl Results {
    /// `None` if no known runner ran.
    pub fn read(output: &str, reports: &Reports) -> Option<Self> {
        let output = pattern!(r"\x1b\[[0-9;]*[A-Za-z]|\r").replace_all(output, "");
        let found = [
            python::pytest(&output),
            python::unittest(&output, &reports.tap),
            cargo::read(&output),
            go::read(&output),
            tap::read(&output),
            javascript::jest(&output, &reports.json),
            javascript::node_spec(&output),
            javascript::mocha(&output),
        ];
        let printed = Self::sum(found.into_iter().flatten());
        // A runner that both prints its tests and writes them to a file must not count twice.
        let has_names = printed.as_ref().is_some_and(|it| !it.named.is_empty() && it.unnamed.ran() == 0);
        let written = if has_names { None } else { junit::read(&reports.junit) };
        written.or(printed).or_else(|| junit::dotnet(&output))
    }

    fn sum(all: impl IntoIterator<Item = Self>) -> Option<Self> {
        all.into_iter().reduce(Self::and)
    }

    pub fn and(mut self, other: Self) -> Self {
        for (name, counts) in other.named {
            *self.named.entry(name).or_default() += counts;
        }
        self.unnamed += other.unnamed;
        self.is_broken |= other.is_broken;
        self.unloaded.extend(other.unloaded);
        self.is_cut_short |= other.is_cut_short;
        self.selects_names |= other.selects_names;
        self
    }

    fn add(&mut self, name: &str, status: Status) {
        // A test keeps its name when the lines above it move.
        let name = pattern!(r" \(line \d+\)|(\.\w+):\d+(:\d+)?\b").replace_all(name.trim(), "$1");
        let counts = self.named.entry(name.into_owned()).or_default();
        match status {
            Status::Passed => counts.passed += 1,
            Status::Failed => counts.failed += 1,
            Status::Skipped => counts.skipped += 1,
        }
    }

    /// Takes the runner's own totals, which also cover the tests that it did not name.
    fn with_totals(mut self, totals: TestCounts) -> Self {
        let named = self.counts();
        self.unnamed = TestCounts {
            passed: totals.passed.saturating_sub(named.passed),
            failed: totals.failed.saturating_sub(named.failed),
            skipped: totals.skipped.saturating_sub(named.skipped),
        };
        self
    }

    pub fn has_load_errors(&self) -> bool {
        self.is_broken || !self.unloaded.is_empty()
    }

    pub fn counts(&self) -> TestCounts {
        let mut counts = self.unnamed;
        self.named.values().for_each(|more| counts += *more);
        counts
    }

    pub fn failed(&self) -> impl Iterator<Item = &String> {
        self.named.iter().filter(|(_, counts)| counts.failed > 0).map(|(name, _)| name)
    }

    /// A name for each failure of a test beyond its first, as when several of its subtests fail.
    pub fn further_failures(&self) -> impl Iterator<Item = String> {
        self.named.iter().flat_map(|(name, counts)| {
            (2..=counts.failed).map(move |number| format!("{name}, failure {number}"))
        })
    }

    pub fn of(&self, name: &str) -> TestCounts {
        self.named.get(name).copied().unwrap_or_default()
    }

    /// A runner that names only its failures has passed every test that it does not name.
    pub fn has_passed(&self, name: &str) -> bool {
        self.named.get(name).map_or(self.unnamed.passed > 0, |counts| counts.passed > 0 && counts.failed == 0)
    }
}

/// Adds up the phrases such as `3 passed` in a runner's last lines.
fn totals<'a>(summaries: impl IntoIterator<Item = &'a str>) -> TestCounts {
    let mut totals = TestCounts::default();
    for found in summaries.into_iter().flat_map(|line| pattern!(r"(\d+) ([a-z]+)").captures_iter(line)) {
        let total = match &found[2] {
            "passed" | "passing" | "xpassed" => &mut totals.passed,
            "failed" | "failing" | "error" | "errors" => &mut totals.failed,
            "skipped" | "ignored" | "pending" | "todo" | "xfailed" => &mut totals.skipped,
            _ => continue,
        };
        *total = total.saturating_add(found[1].parse().unwrap_or(0));
    }
    totals
}

/// Whether the output shows that code could not be compiled or imported.
pub(crate) fn shows_load_error(output: &str) -> bool {
    pattern!(
        r"(?m)^error: could not compile|\[(build|setup) failed\]|COMPILATION ERROR|Compilation failed|error (TS|CS)\d+|^(E +)?(ImportError|ModuleNotFoundError)\b|ERR_MODULE_NOT_FOUND|Cannot find module|does not provide an export|undefined reference to"
    )
    .is_match(output)
}

/// Whether a runner says that it stopped at a failure, as `pytest -x` and cargo do.
pub(crate) fn shows_giving_up(output: &str) -> bool {
    let goes_on = pattern!(r"(?m)^error: \d+ targets? failed").is_match(output);
    pattern!(r"(?m)^!+ stopping after \d+ failures|were not run due to test failure").is_match(output)
        || pattern!(r"(?m)^error: test failed, to rerun").is_match(output) && !goes_on
}

/// Whether the output says that there is no such test or target. `new_files` are those that the run lacked.
pub(crate) fn shows_absence<'a>(output: &str, mut new_files: impl Iterator<Item = &'a str>) -> bool {
    let no_tests = pattern!(
        r"(?i)\bno tests?\b|ERROR: not found|\d deselected in|No rule to make target|Missing script"
    );
    let no_file =
        pattern!(r"(?m)^.*(No module named|No such file|not found|Cannot find module|Could not find).*");
    no_tests.is_match(output) && !shows_load_error(output)
        || new_files.any(|name| no_file.find_iter(output).any(|line| line.as_str().contains(name)))
}

/// The output without the lines for passing tests that lair has asked the runner to add.
pub(crate) fn without_noise(output: &str) -> String {
    let noise = pattern!(
        r"(?m)^(PASSED \S.*| *--- PASS: .*|=== (RUN|PAUSE|CONT|NAME) .*|(Test results|JSON report) written to.*)\n"
    );
    noise.replace_all(output, "").into_owned()
}
