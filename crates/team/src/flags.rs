//! Changes that could make a check pass without the work being right. They land, and the user is told.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    Error,
    git::{Git, fields},
};

/// How many scripts are read in search of further ones.
const MAX_SCRIPTS: usize = 20;
/// Files that tell a test runner what to run, wherever they lie.
const RUNNER_SETTINGS: [&str; 12] = [
    ".cargo/config",
    ".config/nextest.toml",
    ".lair/",
    ".mocharc",
    ".npmrc",
    ".rspec",
    "conftest.py",
    "jest.config.",
    "phpunit.xml",
    "pytest.ini",
    "tox.ini",
    "vitest.config.",
];
/// Programs, and the files that they take their commands from.
const RECIPES: [(&[&str], &[&str]); 4] = [
    (&["make"], &["Makefile", "makefile", "GNUmakefile"]),
    (&["just"], &["justfile", "Justfile"]),
    (&["rake"], &["Rakefile"]),
    (&["npm", "pnpm", "yarn", "bun"], &[NODE_MANIFEST]),
];
const NODE_MANIFEST: &str = "package.json";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = TeamFlag)]
pub struct Flag {
    pub file: String,
    pub kind: FlagKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = TeamFlagKind)]
pub enum FlagKind {
    TestChanged,
    TestDeleted,
    /// A file that a verify command runs or is configured by.
    CheckChanged,
}

impl std::fmt::Display for Flag {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let file = &self.file;
        match self.kind {
            FlagKind::TestChanged => write!(formatter, "changed existing tests in {file}"),
            FlagKind::TestDeleted => write!(formatter, "deleted the tests in {file}"),
            FlagKind::CheckChanged => {
                write!(formatter, "changed {file}, which the verify command depends on")
            }
        }
    }
}

/// The files that `commit` changes, and what the user should look at among them.
pub(crate) async fn review(
    git: &Git,
    base: &str,
    commit: &str,
    commands: &[String],
) -> Result<(Vec<String>, Vec<Flag>), Error> {
    let listed = fields(&git.diff(&["--name-status", "-z", base, commit]).await?);
    let behind = files_behind(git, base, commands).await?;
    let (mut changed, mut flags) = (Vec::new(), Vec::new());
    for [status, file] in listed.as_chunks::<2>().0 {
        let (is_new, name) = (status == "A", name_of(file));
        // A command may change folder first, as `cd web && npm test` and `make -C lib` do.
        let is_behind = behind.contains(file) || (!is_new && is_script(name) && behind.contains(name));
        let kind = match status.as_str() {
            "D" if is_test(file) => Some(FlagKind::TestDeleted),
            _ if configures_runner(file) => Some(FlagKind::CheckChanged),
            _ if !is_new && is_test(file) => Some(FlagKind::TestChanged),
            // Its dependencies change all the time.
            _ if name == NODE_MANIFEST && is_behind => {
                let is_same = text_of(git, base, file).await? == text_of(git, commit, file).await?;
                (!is_same).then_some(FlagKind::CheckChanged)
            }
            _ if is_behind && (!is_new || is_script(file)) => Some(FlagKind::CheckChanged),
            "M" | "D" if file.ends_with(".rs") => {
                let patch = git.diff(&["--unified=0", base, commit, "--", file]).await?;
                String::from_utf8_lossy(&patch)
                    .lines()
                    .any(weakens_rust_test)
                    .then_some(FlagKind::TestChanged)
            }
            _ => None,
        };
        flags.extend(kind.map(|kind| Flag { file: file.clone(), kind }));
        changed.push(file.clone());
    }
    Ok((changed, flags))
}

/// The paths that the commands name, and the scripts that those name in turn.
async fn files_behind(git: &Git, commit: &str, commands: &[String]) -> Result<HashSet<String>, Error> {
    let mut found: Vec<_> = commands.iter().flat_map(|command| named_in(command)).collect();
    let mut read = HashSet::new();
    while let Some(script) = found.iter().find(|path| is_script(path) && !read.contains(*path)).cloned() {
        let text = text_of(git, commit, &script).await?;
        // A Makefile names the sources too, and changing those is the job.
        found.extend(named_in(&text).filter(|path| is_script(path) || script == NODE_MANIFEST));
        read.insert(script);
        if read.len() == MAX_SCRIPTS {
            break;
        }
    }
    Ok(found.into_iter().collect())
}

fn named_in(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|letter: char| letter.is_whitespace() || "\"'`;&|()<>=,".contains(letter));
    words.filter(|word| !word.is_empty()).flat_map(|word| {
        let recipes = RECIPES.iter().filter(move |(programs, _)| programs.contains(&word));
        let files = recipes.flat_map(|(_, files)| files.iter().copied());
        files.chain([word.trim_start_matches("./")]).map(str::to_owned)
    })
}

/// A script's commands, or nothing if there is no such file.
async fn text_of(git: &Git, commit: &str, file: &str) -> Result<String, Error> {
    let text = lair_protocol::text::decode_lossy(
        &git.output(&["cat-file", "blob", &format!("{commit}:{file}")]).await?.stdout,
    );
    if name_of(file) != NODE_MANIFEST {
        return Ok(text);
    }
    let manifest: Value = serde_json::from_str(&text).unwrap_or_default();
    let scripts = manifest["scripts"].as_object().into_iter().flatten();
    let checks = scripts.filter(|(name, _)| !["dev", "serve", "start"].contains(&name.as_str()));
    Ok(checks.map(|(name, command)| format!("{name} {command}\n")).collect())
}

fn name_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

fn is_script(path: &str) -> bool {
    [".sh", ".bash", ".mk"].iter().any(|ending| path.ends_with(ending))
        || [".ci/", "ci/", "script/", "scripts/"].iter().any(|folder| path.starts_with(folder))
        || RECIPES.iter().any(|(_, files)| files.contains(&path))
}

fn configures_runner(path: &str) -> bool {
    RUNNER_SETTINGS.iter().any(|name| path.starts_with(name) || path.contains(&format!("/{name}")))
}

fn is_test(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let is_word = |word: &str| ["test", "tests", "spec", "e2e"].contains(&word.to_lowercase().as_str());
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let is_named =
        path.split(['/', '.', '_', '-']).any(is_word) || stem.ends_with("Test") || stem.ends_with("Tests");
    let is_prose = name.ends_with(".md") && !folders.split('/').any(|folder| folder.starts_with("test"));
    (is_named && !is_prose) || name.ends_with(".snap")
}

/// Rust keeps unit tests beside the code.
fn weakens_rust_test(line: &str) -> bool {
    let removes =
        |text: &str| text.ends_with("test]") || text.starts_with("assert") || text == "#[cfg(test)]";
    line.strip_prefix('-').is_some_and(|text| removes(text.trim()))
        || line.strip_prefix('+').is_some_and(|text| text.trim().starts_with("#[ignore"))
}

#[cfg(test)]
mod tests {
    use super::is_test;

    #[test]
    fn tests_are_told_from_other_files() {
        let tests = "tests/a.rs src/tests.rs a_test.go test_a.py a.test.ts a.spec.js src/__tests__/a.js \
                     App.Tests/A.cs FooTest.java spec/a_spec.rb src/a.snap tests/expected.md";
        tests.split(' ').for_each(|path| assert!(is_test(path), "{path}"));
        let others = "src/latest.rs contest.py SPEC.md docs/spec/api.md src/inspect.js";
        others.split(' ').for_each(|path| assert!(!is_test(path), "{path}"));
    }
}
