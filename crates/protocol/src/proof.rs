//! What is known about a change once its verify command has run, and the receipt that tells a person.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Ending,
    text::{at_most, shorten},
};

/// How many names a line of the receipt has.
const NAMES: usize = 5;

/// What lair saw when it ran the tests. Nothing in it is a model's claim, except for the reasons.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Proof {
    pub verdict: Verdict,
    /// The tests before the change, if the runner's output can be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<TestCounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<TestCounts>,
    /// The tests that fail on the old code and pass on the new.
    pub fixed: Vec<String>,
    /// The tests that ran before, and do not run on the new code even as they were.
    pub lost: Vec<String>,
    /// Each existing test, runner setting or check script whose change the pass depends on.
    pub changed_tests: Vec<ChangedTest>,
    /// Those changes, as a patch.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub test_diff: String,
    /// The tests that ran before, and have been renamed, removed or skipped.
    pub removed: Vec<String>,
    /// The tests that fail now.
    pub failing: Vec<String>,
    /// The tests that failed and then passed on the same files. They prove nothing.
    pub flaky: Vec<String>,
    /// With `lair prove --hunks`, the changes of source that no test notices, as `FILE:LINES`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unnoticed: Option<Vec<String>>,
    /// Whatever else a reader should know, such as why a run could not be made.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The command passes, also with the tests as they were, and with the new tests it fails on the old code.
    Proven,
    /// It passes, also with the tests as they were, but cannot tell the old code from the new.
    Passes,
    /// It exits with 0, and its runner ran no test, before or after.
    NoTests,
    /// It passes only because existing tests, or what runs them, were changed.
    TestsChanged,
    /// It passes, but the further runs could not be made.
    Unproven,
    /// It fails, or tests are lost although none was changed.
    #[default]
    Failed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct TestCounts {
    pub passed: u32,
    pub failed: u32,
    pub skipped: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChangedTest {
    pub file: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// A call that a rule, the user or the lack of a user refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Denied {
    pub call_id: String,
    pub name: String,
    /// What the call would have done, such as `Run git push`.
    pub summary: String,
}

/// A turn changed files, and no command checked them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Unchecked {
    /// How such a project is usually tested.
    pub usual_command: Option<String>,
}

impl Unchecked {
    pub(crate) fn line(&self, reason: Ending) -> String {
        if reason == Ending::Blocked {
            return "Unchecked: the model changed files before it stopped.".to_owned();
        }
        let offer = self
            .usual_command
            .as_ref()
            .map(|command| format!(" To check each change, set verify to `{command}`."));
        format!("Unchecked: no verify command is set.{}", offer.unwrap_or_default())
    }
}

impl TestCounts {
    pub fn ran(self) -> u32 {
        self.passed.saturating_add(self.failed)
    }
}

impl std::ops::AddAssign for TestCounts {
    fn add_assign(&mut self, other: Self) {
        self.passed = self.passed.saturating_add(other.passed);
        self.failed = self.failed.saturating_add(other.failed);
        self.skipped = self.skipped.saturating_add(other.skipped);
    }
}

impl std::fmt::Display for TestCounts {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} passed", self.passed)?;
        let mut others =
            [(self.failed, "failed"), (self.skipped, "skipped")].into_iter().filter(|(count, _)| *count > 0);
        others.try_for_each(|(count, word)| write!(formatter, ", {count} {word}"))
    }
}

/// What a person reads at the end of a turn. Every text is plain, and may come from a model or a test.
#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct Receipt {
    /// `None` if no verify command ran.
    pub verdict: Option<Verdict>,
    /// The changed tests with their reasons, which come before anything else.
    pub changed_tests: Vec<String>,
    pub test_diff: String,
    /// The verdict first, if there is one.
    pub lines: Vec<String>,
}

impl Receipt {
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Adds a line that lists `names`, unless there are none.
    pub fn list(&mut self, label: &str, names: &[String]) {
        let names: Vec<_> = names.iter().map(|name| shorten(name, 200).into_owned()).collect();
        if !names.is_empty() {
            self.lines.push(format!("{label}: {}", at_most(names, NAMES).join(", ")));
        }
    }

    pub fn to_text(&self) -> String {
        let diff = self.test_diff.lines().map(str::to_owned).collect();
        [self.changed_tests.clone(), diff, self.lines.clone()].concat().join("\n")
    }
}

impl Proof {
    /// Whether the work may end on it: the command passes, and each change of a test that it rests on has a reason.
    pub fn is_accepted(&self) -> bool {
        self.verdict != Verdict::Failed && self.unexplained().next().is_none()
    }

    /// Why it is not accepted although the command exits with 0, as the end of a sentence about that command.
    pub fn fault_in_pass(&self) -> Option<String> {
        let listed = |names: Vec<String>| at_most(names, NAMES).join(", ");
        let files = listed(self.unexplained().map(str::to_owned).collect());
        match self.verdict {
            Verdict::Failed if !self.lost.is_empty() => {
                Some(format!("no longer runs {}", listed(self.lost.clone())))
            }
            _ if files.is_empty() => None,
            Verdict::Unproven => Some(format!("may pass only because of changes to {files}")),
            _ => Some(format!("passes only because of changes to {files}")),
        }
    }

    /// The changed tests that have no reason.
    fn unexplained(&self) -> impl Iterator<Item = &str> {
        self.changed_tests.iter().filter(|test| test.reason.is_none()).map(|test| test.file.as_str())
    }

    pub fn receipt(&self) -> Receipt {
        let changed = |ChangedTest { file, reason }: &ChangedTest| {
            format!("Changed {file}: {}", reason.as_deref().unwrap_or("no reason was given"))
        };
        let mut receipt = Receipt {
            verdict: Some(self.verdict),
            changed_tests: self.changed_tests.iter().map(changed).collect(),
            test_diff: self.test_diff.clone(),
            lines: vec![self.headline().to_owned()],
        };
        receipt.lines.extend(match (self.before, self.after) {
            (Some(before), Some(after)) => Some(format!("Tests: {after} (before: {before})")),
            (None, Some(after)) => Some(format!("Tests: {after}")),
            _ if self.verdict == Verdict::Failed => None,
            _ => Some(
                "No counts: lair cannot read this runner's output, and went by exit statuses.".to_owned(),
            ),
        });
        receipt.list("Proved by", &self.fixed);
        receipt.list("Failing", &self.failing);
        receipt.list("Lost", &self.lost);
        receipt.list("Renamed, removed or skipped", &self.removed);
        receipt.list("Flaky", &self.flaky);
        receipt.lines.extend(self.notes.iter().cloned());
        receipt.lines.extend(self.unnoticed.iter().flatten().map(|hunk| format!("No test notices: {hunk}")));
        receipt.lines.extend(
            self.unnoticed.iter().filter(|it| it.is_empty()).map(|_| "A test notices each hunk.".to_owned()),
        );
        receipt
    }

    fn headline(&self) -> &'static str {
        match self.verdict {
            Verdict::Proven => "Proven: the tests pass as they were, and fail without the change.",
            Verdict::Passes => "Passes: the tests pass as they were, but none needs the change.",
            Verdict::NoTests => "No tests: the command exits with 0, but it ran no test.",
            Verdict::TestsChanged => "Tests changed: the command passes only with the changes above.",
            Verdict::Unproven => "Unproven: the command passes, and that is all that is known.",
            Verdict::Failed if self.lost.is_empty() => "Failed: the command does not pass.",
            Verdict::Failed => "Failed: the change keeps tests from running.",
        }
    }
}
