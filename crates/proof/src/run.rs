//! One run of the command, with the variables that have runners name their tests or run only some.
//!
//! Variables reach a runner behind npm, make or a script, which arguments would not.

use std::{
    borrow::Cow,
    collections::BTreeSet,
    fs,
    io::Read,
    path::{Path, PathBuf},
    time::{Duration, Instant, SystemTime},
};

use lair_protocol::{Stream, text::clip};
use lair_sandbox::{Command, Error, Exit, Replica, Sandbox};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::{
    Check,
    results::{self, Reports, Results},
    roles::names,
};

/// Beyond this, a run's middle is dropped, and with it the counts.
const MAX_OUTPUT_BYTES: usize = 32 << 20;
/// More would not fit in a variable, and would save little.
const MAX_SELECTED: usize = 200;

const HOOKS: [(&str, &str); 3] = [
    ("go-on.sh", include_str!("hooks/go-on.sh")),
    ("sitecustomize.py", include_str!("hooks/sitecustomize.py")),
    ("preload.cjs", include_str!("hooks/preload.cjs")),
];

/// Adds to the user's own values. It is one line, so that the command's line numbers stay right. Both streams go
/// into one, since runners spread their results over the two.
const PREAMBLE: &str = concat!(
    r#"export PYTHONPATH="$LAIR_PROOF_REPORTS${PYTHONPATH:+:$PYTHONPATH}" "#,
    r#"PYTEST_ADDOPTS="$PYTEST_ADDOPTS -rfEp$LAIR_PROOF_PYTEST" GOFLAGS="$GOFLAGS -test.v=true$LAIR_PROOF_GO" "#,
    r#"NODE_OPTIONS="$NODE_OPTIONS --require \"$LAIR_PROOF_REPORTS/preload.cjs\""; exec 2>&1; "#,
);

/// Has failed tests end with 0, so that the command's later steps run. A runner that does so leaves this note.
const WENT_ON: &str = "went-on";
const GO_ON: &str = concat!(
    r#"(cd "$LAIR_PROOF_REPORTS" && chmod +x go-on.sh && mkdir bin && for name in cargo dotnet go gradle mvn; do "#,
    r#"command -v $name >/dev/null && ln -s ../go-on.sh bin/$name; done; true); PATH="$LAIR_PROOF_REPORTS/bin:$PATH"; "#,
);
/// What counts as a failed test if the command fails although its runner has let it go on.
const OTHER_STEP: &str = "another step of the command";

/// The tests to run. An empty one means all. A runner that cannot choose runs all anyway.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Selection {
    files: BTreeSet<String>,
    functions: BTreeSet<String>,
}

impl Selection {
    pub fn file(path: &Path) -> Self {
        Self { files: [path.to_string_lossy().into_owned()].into(), ..Self::default() }
    }

    pub fn functions(names: impl Iterator<Item = String>) -> Self {
        Self { functions: names.collect(), ..Self::default() }
    }

    /// Only the tests that failed, if the runner can find them by name.
    pub fn failures(results: &Results) -> Option<Self> {
        let is_all = !results.has_load_errors() && results.unnamed.failed == 0;
        Self::named(results, results.failed()).filter(|_| is_all)
    }

    /// Only these tests, if the runner can find them by name.
    pub fn named<'a>(results: &Results, tests: impl Iterator<Item = &'a String>) -> Option<Self> {
        let function =
            |name: &String| Some(pattern!(r"[:. ](\w+)(\[.*\]|/\S*)?$").captures(name)?[1].to_owned());
        let functions: BTreeSet<_> = tests.map(function).collect::<Option<_>>()?;
        let can_select = results.selects_names && (1..=MAX_SELECTED).contains(&functions.len());
        can_select.then(|| Self::functions(functions.into_iter()))
    }

    pub fn is_whole(&self) -> bool {
        *self == Self::default()
    }

    fn variables(&self) -> [(&'static str, String); 4] {
        let functions = Vec::from_iter(self.functions.iter().map(String::as_str));
        let files = Vec::from_iter(self.files.iter().map(String::as_str));
        let python = files.iter().map(|file| names::name(file.as_ref())).filter(|name| name.ends_with(".py"));
        let keywords = functions.iter().copied().chain(python).collect::<Vec<_>>().join(" or ");
        let unless_empty = |list: &str, text: String| if list.is_empty() { String::new() } else { text };
        [
            ("LAIR_PROOF_PYTEST", unless_empty(&keywords, format!(" -k '{keywords}'"))),
            (
                "LAIR_PROOF_GO",
                unless_empty(&functions.concat(), format!(" -test.run=^({})$", functions.join("|"))),
            ),
            ("LAIR_PROOF_NAMES", functions.join("\n")),
            ("LAIR_PROOF_FILES", files.join("\n")),
        ]
    }
}

impl FromIterator<Self> for Selection {
    fn from_iter<All: IntoIterator<Item = Self>>(all: All) -> Self {
        let mut sum = Self::default();
        for one in all {
            sum.files.extend(one.files);
            sum.functions.extend(one.functions);
        }
        // The runners take either files or functions, and read some letters of a name as a pattern.
        let is_plain = sum.files.iter().all(|file| pattern!(r"^[\w./-]+$").is_match(file));
        let is_of_one_kind = sum.files.is_empty() || sum.functions.is_empty();
        if is_plain && is_of_one_kind && sum.files.len() + sum.functions.len() <= MAX_SELECTED {
            sum
        } else {
            Self::default()
        }
    }
}

/// How a run went.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub exited_0: bool,
    pub timed_out: bool,
    /// It printed too much to be read.
    pub is_flood: bool,
    /// `None` if the runner is not known.
    pub results: Option<Results>,
    /// It failed because code could not be imported or compiled.
    pub is_broken: bool,
    /// The two ends of its output, and how it ended.
    pub report: String,
    /// What the sandbox has refused it, if that is why it failed.
    pub refusal: Option<String>,
    pub took: Duration,
    /// The runner left tests out because others had failed.
    pub gave_up: bool,
    /// It counts as having exited with 0, since only tests failed that are excused.
    pub is_excused: bool,
    /// The runner's failure did not end the command.
    pub went_on: bool,
    /// The failures that an excused test could hide: each further one of its own, and that of another step.
    pub further_faults: Vec<String>,
}

impl Outcome {
    pub fn excusing(mut self, tests: &BTreeSet<String>) -> Self {
        if !self.exited_0 && self.names_all_failures() && self.faults().all(|name| tests.contains(name)) {
            (self.exited_0, self.is_excused, self.refusal) = (true, true, None);
        }
        self
    }

    /// Whether all tests ran, some failed, and the runner has named those.
    pub fn names_all_failures(&self) -> bool {
        let is_whole = |results: &Results| {
            let went_on = !results.is_broken && !results.unloaded.is_empty() && self.ran() > 0;
            !results.is_cut_short && results.unnamed.failed == 0 && (!self.is_broken || went_on)
        };
        !(self.timed_out || self.gave_up)
            && self.results.as_ref().is_some_and(is_whole)
            && self.faults().next().is_some()
    }

    /// The tests that failed, the files of tests that could not be loaded, and any further faults.
    pub fn faults(&self) -> impl Iterator<Item = &String> {
        let unloaded = self.results.iter().flat_map(|results| &results.unloaded);
        self.failed().chain(unloaded).chain(&self.further_faults)
    }

    /// The tests that the runner has named.
    pub fn tests(&self) -> impl Iterator<Item = &String> {
        self.results.iter().flat_map(|results| results.named.keys())
    }

    pub fn failed(&self) -> impl Iterator<Item = &String> {
        self.results.iter().flat_map(Results::failed)
    }

    pub fn has_passed(&self, name: &str) -> bool {
        self.results.as_ref().is_some_and(|results| results.has_passed(name))
    }

    /// A command may try its failures again.
    pub fn has_passed_once(&self, name: &str) -> bool {
        self.exited_0 && self.results.as_ref().is_some_and(|results| results.of(name).passed > 0)
    }

    pub fn has_run(&self, name: &str) -> bool {
        self.results.as_ref().is_some_and(|results| results.of(name).ran() > 0)
    }

    /// Whether no runner came to its end, as far as can be told.
    pub fn is_silent(&self) -> bool {
        !self.is_flood && self.results.as_ref().is_none_or(|results| results.is_cut_short)
    }

    pub fn ran(&self) -> u32 {
        self.results.as_ref().map_or(0, |results| results.counts().ran())
    }
}

/// A run that is to be made.
pub(crate) struct Run<'a> {
    pub check: &'a Check,
    pub sandbox: &'a Sandbox,
    /// `None` for a run in the project itself.
    pub replica: Option<&'a Replica>,
    pub selection: &'a Selection,
    pub timeout: Duration,
    /// Whether the command is to go on after failed tests.
    pub goes_on: bool,
}

impl Run<'_> {
    pub async fn make(
        &self,
        show: impl FnMut(Stream, &str),
        interrupt: &CancellationToken,
    ) -> Result<Outcome, Error> {
        let hooks = self.sandbox.temp_folder()?.join(format!("proof-{:08x}", fastrand::u32(..)));
        for (name, text) in HOOKS {
            self.sandbox.write(hooks.join(name), text.as_bytes())?;
        }
        // A copy is laid without bytecode.
        if self.replica.is_none() {
            self.check.remove_stale_bytecode();
        }
        let (began, clock) = (Instant::now(), SystemTime::now());
        let finished = self.sandbox.run(self.command(&hooks), show, interrupt).await?;
        let (took, went_on) = (began.elapsed(), self.goes_on && hooks.join(WENT_ON).exists());
        let exited_0 = finished.success() && !went_on;
        let (timed_out, is_flood) =
            (matches!(finished.exit, Exit::TimedOut(_)), finished.output.omitted_bytes > 0);
        let output = if finished.success() { finished.output.to_string() } else { finished.to_string() };
        let output =
            if is_flood { clip(&output, Command::DEFAULT_MAX_OUTPUT_BYTES) } else { Cow::from(&output) };
        let read = || Results::read(&self.relative(&output), &self.reports(&hooks, clock, exited_0));
        let results = (!is_flood).then(read).flatten();
        let has_failures = results.as_ref().is_some_and(|results| results.counts().failed > 0);
        let is_broken = results.as_ref().is_some_and(Results::has_load_errors)
            || !exited_0 && !has_failures && results::shows_load_error(&output);
        let report = results::without_noise(&output);
        let mut further_faults: Vec<_> = results.iter().flat_map(Results::further_failures).collect();
        further_faults.extend((went_on && !finished.success()).then(|| OTHER_STEP.to_owned()));
        Ok(Outcome {
            went_on,
            further_faults,
            exited_0,
            timed_out,
            is_flood,
            results,
            is_broken,
            report: clip(&report, Command::DEFAULT_MAX_OUTPUT_BYTES).into_owned(),
            refusal: finished.hint.filter(|_| !exited_0),
            took,
            gave_up: results::shows_giving_up(&output),
            is_excused: false,
        })
    }

    fn command(&self, hooks: &Path) -> Command {
        let mut line = self.check.command.clone();
        if self.check.old_failures.is_some() && !line.contains("--no-fail-fast") {
            // The stand-in for cargo adds this too, but only once failures are known, and only if cargo is on the PATH.
            line = pattern!(r"\bcargo (test|nextest run)\b")
                .replace_all(&line, "$0 --no-fail-fast")
                .into_owned();
        }
        if self.check.old_failures.is_some() {
            line = format!(r#"PYTEST_ADDOPTS="$PYTEST_ADDOPTS --continue-on-collection-errors"; {line}"#);
        }
        let mut variables = vec![("LAIR_PROOF_REPORTS", hooks.as_os_str().to_owned())];
        if self.goes_on {
            line.insert_str(0, GO_ON);
            variables.push(("LAIR_PROOF_GO_ON", hooks.join(WENT_ON).into()));
        }
        variables.extend(self.selection.variables().map(|(name, value)| (name, value.into())));
        variables.extend(self.check.variables.iter().map(|(name, value)| (*name, value.into())));
        let replicas = self.replica.into_iter().chain(self.check.sandbox.replica());
        let originals: Vec<_> = replicas.map(|replica| replica.original.as_os_str()).collect();
        if !originals.is_empty() {
            variables.push(("LAIR_PROOF_COPY", self.top().into()));
            variables.push(("LAIR_PROOF_ORIGINALS", originals.join("\n".as_ref())));
        }
        if let Some(replica) = self.replica {
            // cargo would trust a build of the old code in a folder that the project shares.
            let target =
                r#"[ -z "$CARGO_TARGET_DIR" ] || export CARGO_TARGET_DIR="$LAIR_PROOF_COPY/target"; "#;
            line = format!("{target}{}", replica.redirect(line.as_ref()).to_string_lossy());
            if replica.path.join("Cargo.toml").exists() {
                variables.push(("CARGO_TARGET_DIR", replica.path.join("target").into()));
            }
            // The packages are the project's own, and read-only here.
            variables.push(("UV_NO_SYNC", "1".into()));
        }
        let command = Command::shell(format!("{PREAMBLE}{line}"))
            .users_own()
            .directory(self.top().join(self.check.folder()));
        let command = command
            .works_above(self.check.works_above)
            .timeout(self.timeout)
            .max_output_bytes(MAX_OUTPUT_BYTES);
        variables.into_iter().fold(command, |command, (name, value)| command.env(name, value))
    }

    fn top(&self) -> &Path {
        self.replica.map_or(self.check.top(), |replica| &replica.path)
    }

    /// A test that is named by its file has the same name in the project and in the copy.
    fn relative(&self, text: &str) -> String {
        let tops = [self.top(), self.check.top()];
        tops.iter().fold(text.to_owned(), |text, top| text.replace(&format!("{}/", top.display()), "./"))
    }

    fn reports(&self, hooks: &Path, began: SystemTime, exited_0: bool) -> Reports {
        let mut reports = Reports::default();
        for path in fs::read_dir(hooks).into_iter().flatten().flatten().map(|entry| entry.path()) {
            match path.extension().and_then(|ending| ending.to_str()) {
                Some("tap") => reports.tap.extend(self.read(&path)),
                Some("json") => reports.json.extend(self.read(&path)),
                _ => {}
            }
        }
        // Gradle does not run tests again while their last results hold.
        let may_be_older = exited_0 && self.check.command.contains("gradle");
        // A file's time comes from a coarser clock.
        let since = began - Duration::from_millis(10);
        let is_fresh =
            |path: &Path| fs::metadata(path).and_then(|it| it.modified()).is_ok_and(|time| time >= since);
        let is_kept = |path: &Path| may_be_older && path.iter().any(|name| name == "test-results");
        let files = files_ending(self.top(), "xml").filter(|path| is_fresh(path) || is_kept(path));
        reports.junit.extend(files.filter_map(|path| self.read(&path)));
        reports
    }

    fn read(&self, path: &Path) -> Option<String> {
        let mut bytes = Vec::new();
        self.sandbox.open(path).ok()?.take(MAX_OUTPUT_BYTES as u64).read_to_end(&mut bytes).ok()?;
        Some(self.relative(&lair_protocol::text::decode_lossy(&bytes)))
    }
}

/// Leaves out installed packages, and the crowded parts of build folders.
pub(crate) fn files_ending(top: &Path, ending: &str) -> impl Iterator<Item = PathBuf> {
    let is_searched = |entry: &ignore::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        !matches!(&*name, ".git" | "node_modules" | "site-packages" | "incremental" | "deps" | ".fingerprint")
    };
    let walk = ignore::WalkBuilder::new(top).standard_filters(false).filter_entry(is_searched).build();
    walk.flatten()
        .map(ignore::DirEntry::into_path)
        .filter(move |path| path.extension().is_some_and(|it| it == ending))
}
