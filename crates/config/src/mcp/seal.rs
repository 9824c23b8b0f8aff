//! Trust in a project's server: a hash of its entry, and of the workspace's scripts that the entry names.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::files::{self, Listed};
use super::launch::Expander;
use super::written::Written;
use crate::{Error, Host, Project};

/// A database or a log that a server is pointed at changes all the time, so only these count as scripts,
/// beside files without an extension.
const CODE: &str = "bash cjs cs csx cts dart dll exs fish go jar java js jsx kts lua mjs mts php pl ps1 py pyz r rb \
                    rs sh swift ts tsx wasm zsh";
/// Programs whose arguments name a script that another file defines.
const RUNNERS: [(&str, &str); 6] = [
    ("bun", "package.json"),
    ("just", "justfile"),
    ("make", "Makefile"),
    ("npm", "package.json"),
    ("pnpm", "package.json"),
    ("yarn", "package.json"),
];

/// What the user has allowed one server.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Trust {
    hash: String,
    /// Variables that it gets although they may hold a credential.
    #[serde(default)]
    passed: BTreeSet<String>,
}

#[derive(Clone)]
pub(super) struct Seal {
    project: Project,
    /// Its name in the project's record. The user's own servers have none.
    id: Option<String>,
    entry: String,
    /// Also those that do not exist: the agent could create one.
    candidates: BTreeSet<PathBuf>,
    hash: String,
}

impl Seal {
    pub fn new(listed: &Listed, written: &Written, host: &Host, project: &Project) -> Self {
        let mut seal = Self {
            project: project.clone(),
            id: listed
                .is_projects
                .then(|| format!("{}#{}", listed.source.trim_start_matches("../"), listed.name)),
            entry: written.text.clone(),
            candidates: candidates(written, host, project.workspace()),
            hash: String::new(),
        };
        seal.hash = seal.hash_now();
        seal
    }

    pub fn workspace(&self) -> &Path {
        self.project.workspace()
    }

    pub fn is_projects(&self) -> bool {
        self.id.is_some()
    }

    /// Why a project's server that expands `credentials` may not start.
    pub fn distrust(&self, credentials: &BTreeSet<String>) -> Result<Option<String>, Error> {
        const NEXT: &str = "Read it, then run `lair trust`";
        Ok(match self.recorded()? {
            None => Some(format!("the project is not trusted. {NEXT}")),
            Some(trust) if trust.hash != self.hash => {
                Some(format!("its entry or a script that it names has changed since you trusted it. {NEXT}"))
            }
            Some(trust) => credentials.difference(&trust.passed).next().map(|name| {
                format!(
                    "it takes ${name}, which may hold a credential, and no project chooses where one is sent. \
                     To hand it over yourself, run `lair trust --pass-env {name}`"
                )
            }),
        })
    }

    pub fn check(&self) -> Result<(), String> {
        let now = self.hash_now();
        let is_trusted = match self.recorded().map_err(|error| error.to_string())? {
            Some(trust) => trust.hash == now,
            None => !self.is_projects() && now == self.hash,
        };
        if is_trusted {
            return Ok(());
        }
        let next = if self.is_projects() { "run `lair trust`" } else { "start lair again" };
        Err(match self.scripts().join(" or ") {
            scripts if now == self.hash || scripts.is_empty() => {
                format!("it is no longer trusted. To use it, {next}")
            }
            scripts => {
                format!("{scripts} has changed, and would run outside the sandbox. Read it, then {next}")
            }
        })
    }

    /// Trusts the server as it was read. What was passed to this very server stays passed.
    pub fn grant(&self, mut passed: BTreeSet<String>) -> Result<(), Error> {
        let Some(id) = &self.id else { return Ok(()) };
        passed.extend(
            self.recorded()?.into_iter().filter(|old| old.hash == self.hash).flat_map(|old| old.passed),
        );
        self.project.trust_server(id, Trust { hash: self.hash.clone(), passed })
    }

    fn recorded(&self) -> Result<Option<Trust>, Error> {
        self.id.as_ref().map_or(Ok(None), |id| self.project.server_trust(id))
    }

    fn existing(&self) -> impl Iterator<Item = &PathBuf> {
        let is_inside = |path: &Path| path.starts_with(self.workspace());
        self.candidates.iter().filter(move |path| {
            path.is_file() && (is_inside(path) || path.canonicalize().is_ok_and(|real| is_inside(&real)))
        })
    }

    fn scripts(&self) -> Vec<String> {
        self.existing()
            .map(|path| path.strip_prefix(self.workspace()).unwrap_or(path).display().to_string())
            .collect()
    }

    fn hash_now(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        hasher.update(self.entry.as_bytes());
        for path in self.existing() {
            let content =
                File::open(path).and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
            hasher.update(
                format!("\0{}\0{:?}", path.display(), content.ok().map(|hash| hash.to_string())).as_bytes(),
            );
        }
        hasher.finalize().to_string()
    }
}

/// The paths at which the entry would find code.
fn candidates(written: &Written, host: &Host, workspace: &Path) -> BTreeSet<PathBuf> {
    let mut expander = Expander::new(host, workspace);
    let folder = expander.folder(written).unwrap_or_else(|_| workspace.to_owned());
    let texts = written.command.iter().chain(written.env.values());
    let texts: Vec<_> = texts.map(|text| expander.word(text).unwrap_or_default()).collect();
    // A path may also be part of `--require=x.js`, or of a line for `sh -c`.
    let parts =
        texts.iter().flat_map(|text| text.split(|c: char| c.is_whitespace() || "=;&|<>()\"'".contains(c)));
    let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
    let is_code = |word: &&str| {
        Path::new(word)
            .extension()
            .is_none_or(|end| CODE.split(' ').any(|code| end.eq_ignore_ascii_case(code)))
    };
    let words = texts.iter().map(String::as_str).chain(parts.iter().copied()).filter(is_code);
    let mut names: Vec<_> =
        texts.first().map(String::as_str).into_iter().chain(words).map(str::to_owned).collect();
    for pair in parts.windows(2) {
        match pair {
            ["-m", module] => names
                .extend([".py", "/__main__.py", "/__init__.py"].map(|end| module.replace('.', "/") + end)),
            ["node", main] => {
                names.extend([".js", "/index.js", "/package.json"].map(|end| format!("{main}{end}")))
            }
            [program, _] => names.extend(
                RUNNERS.iter().filter(|(runner, _)| runner == program).map(|(_, file)| (*file).into()),
            ),
            _ => {}
        }
    }
    let env_file =
        written.env_file.iter().flat_map(|file| expander.word(file)).map(|file| workspace.join(file));
    names.iter().map(|name| folder.join(name).components().collect()).chain(env_file).collect()
}

/// What trusting one of a project's servers allows.
pub struct ServerReview {
    pub name: String,
    pub source: String,
    pub is_trusted: bool,
    /// What it runs or connects to, and with what.
    pub details: Vec<String>,
    seal: Seal,
    variables: BTreeSet<String>,
}

/// One review for each server of the project that could start.
pub fn review(host: &Host, project: &Project) -> Result<Vec<ServerReview>, Error> {
    let mut reviews = Vec::new();
    for listed in files::of_project(project, &mut Vec::new()) {
        let Some(written) = listed.written.as_ref().ok().filter(|written| !written.is_disabled) else {
            continue;
        };
        let seal = Seal::new(&listed, written, host, project);
        let mut details = written.details();
        details
            .extend(seal.scripts().iter().map(|script| format!("for as long as {script} does not change")));
        let is_trusted = seal.distrust(&BTreeSet::new())?.is_none();
        let variables = written.variables();
        reviews.push(ServerReview {
            name: listed.name,
            source: listed.source,
            is_trusted,
            details,
            seal,
            variables,
        });
    }
    Ok(reviews)
}

/// Trusts the servers as they were when they were reviewed. Each gets those of `passed` that it names.
pub fn trust(reviews: &[ServerReview], passed: &[String]) -> Result<(), Error> {
    reviews.iter().try_for_each(|review| {
        review.seal.grant(passed.iter().filter(|name| review.variables.contains(*name)).cloned().collect())
    })
}
