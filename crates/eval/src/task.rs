//! A task, and its folder.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use lair_host::{expand_tilde, files::read_text};
use lair_proof::Files;
use lair_runtime::Error;
use serde::{Deserialize, Serialize};

use crate::files;

const TEXT: &str = "task.md";
const RECIPE: &str = "task.toml";
const TESTS: &str = "tests";
const PASSING: &str = "passing.txt";
const DEFAULT_SECONDS: u64 = 600;

#[derive(Clone, Debug, Default)]
pub(crate) struct Task {
    pub name: String,
    /// All that the agent is told.
    pub text: String,
    pub recipe: Recipe,
    /// The hidden tests.
    pub tests: Files,
    /// The tests that passed at the start, and must go on passing.
    pub passing: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Recipe {
    /// A URL, or a path from the task's folder.
    pub repository: String,
    pub start: String,
    /// Where the agent and the commands start, below the repository's top.
    pub folder: Option<PathBuf>,
    pub setup: Option<String>,
    /// Without it, a trial only gives a patch.
    pub verify: Option<String>,
    /// For one run of either command.
    pub timeout_seconds: Option<u64>,
    #[serde(default)]
    pub must_pass: Vec<String>,
    /// The tests' files that must be gone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removes: Vec<PathBuf>,
}

impl Recipe {
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.unwrap_or(DEFAULT_SECONDS).clamp(1, 86_400))
    }

    pub fn local_repository(&self) -> Option<&Path> {
        Some(Path::new(&self.repository)).filter(|path| path.is_absolute())
    }
}

/// The names of the tasks in a folder, in order.
pub(crate) fn names(folder: &Path) -> Result<Vec<String>, Error> {
    let unreadable = |error| Error::Usage(format!("cannot read the tasks in {}: {error}", folder.display()));
    let entries = fs::read_dir(folder).map_err(unreadable)?.flatten().filter(|entry| entry.path().is_dir());
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
    names.sort();
    Ok(names)
}

impl Task {
    pub fn read(all: &Path, name: &str, home: Option<&Path>) -> Result<Self, Error> {
        let folder = all.join(name);
        let optional = |file: &str| read_text(&folder.join(file)).map_err(Error::failed);
        let needed = |file: &str| {
            let text = optional(file)?.filter(|text| !text.trim().is_empty());
            text.ok_or_else(|| Error::Failed(format!("{file} is missing or empty")))
        };
        let mut recipe =
            parse(&needed(RECIPE)?).map_err(|cause| Error::Failed(format!("{RECIPE}: {cause}")))?;
        recipe.repository = locate(&recipe.repository, &folder, home)?;
        let mut tests = files::read_all(&folder.join(TESTS))?;
        tests.extend(std::mem::take(&mut recipe.removes).into_iter().map(|path| (path, None)));
        let passing = optional(PASSING)?.unwrap_or_default();
        let passing =
            passing.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect();
        Ok(Self { name: name.to_owned(), text: needed(TEXT)?.trim().to_owned(), recipe, tests, passing })
    }

    /// The folder appears whole or not at all, and never replaces another.
    pub fn write(&self, all: &Path) -> Result<(), Error> {
        let draft = tempfile::tempdir_in(all)?;
        let removes =
            self.tests.iter().filter(|(_, version)| version.is_none()).map(|(path, _)| path.clone());
        let recipe = Recipe { removes: removes.collect(), ..self.recipe.clone() };
        fs::write(
            draft.path().join(RECIPE),
            toml_edit::ser::to_string_pretty(&recipe).map_err(Error::failed)?,
        )?;
        fs::write(draft.path().join(TEXT), format!("{}\n", self.text.trim()))?;
        if !self.passing.is_empty() {
            fs::write(draft.path().join(PASSING), self.passing.join("\n") + "\n")?;
        }
        let tests = self.tests.iter().map(|(path, version)| (Path::new(TESTS).join(path), version.clone()));
        files::write(draft.path(), &tests.collect())?;
        Ok(fs::rename(draft.path(), all.join(&self.name))?)
    }

    /// It changes with any edit, so that a resumed run knows which results still hold.
    pub fn digest(&self) -> String {
        blake3::hash(format!("{self:?}").as_bytes()).to_hex()[..16].to_owned()
    }
}

/// A repository on this machine becomes its real path, in whichever form git would take it, so that it can be hidden.
fn locate(repository: &str, folder: &Path, home: Option<&Path>) -> Result<String, Error> {
    let url = url::Url::parse(repository)
        .ok()
        .and_then(|url| url.to_file_path().ok().filter(|_| url.scheme() == "file"));
    let is_remote = url.is_none() && repository.split('/').next().is_some_and(|start| start.contains(':'));
    match folder.join(url.unwrap_or_else(|| expand_tilde(repository.as_ref(), home))).canonicalize() {
        Ok(local) => Ok(local.to_string_lossy().into_owned()),
        Err(_) if is_remote && !repository.starts_with("file:") => Ok(repository.to_owned()),
        Err(error) => {
            Err(Error::Failed(format!("{RECIPE}: cannot open the repository {repository}: {error}")))
        }
    }
}

fn parse(text: &str) -> Result<Recipe, String> {
    let recipe: Recipe = toml_edit::de::from_str(text).map_err(|error| {
        let line =
            error.span().and_then(|span| text.get(..span.start)).map(|before| before.split('\n').count());
        format!("line {}: {}", line.unwrap_or(1), error.message().trim())
    })?;
    if let Some(path) = recipe.folder.iter().chain(&recipe.removes).find(|path| !files::is_plain(path)) {
        return Err(format!("{} must be a path inside the repository", path.display()));
    }
    if recipe.verify.as_ref().is_some_and(|command| command.trim().is_empty()) {
        return Err("`verify` is empty".to_owned());
    }
    Ok(recipe)
}
