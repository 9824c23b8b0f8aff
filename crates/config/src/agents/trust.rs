//! What a project's agent may do only once the user has trusted its exact text: take the place of another agent,
//! and choose a provider, and so a key.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::AgentFile;
use crate::catalog::is_same;
use crate::files::{Lock, State};
use crate::{Error, Host, Scope};

/// These mean a model of the provider that is in use anyway.
const ALIASES: [&str; 4] = ["inherit", "opus", "sonnet", "haiku"];

/// What trusting one agent file allows.
#[derive(Clone, Debug)]
pub struct AgentReview {
    pub file: String,
    pub is_trusted: bool,
    /// Each completes "It may …".
    pub allows: Vec<String>,
    hash: String,
}

/// The record of one workspace's trusted agent files.
pub struct AgentTrust {
    folder: PathBuf,
    workspace: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    /// For people who look at the file.
    workspace: String,
    /// Of each file's name together with its text.
    hashes: BTreeSet<String>,
}

impl State for Record {
    const VERSION: u32 = 1;
}

impl AgentTrust {
    pub fn new(host: &Host, workspace: &Path) -> Self {
        Self { folder: host.data_dir().join("projects"), workspace: workspace.to_owned() }
    }

    /// Trusts these files as they were when they were reviewed, and no others.
    pub fn set(&self, reviews: &[AgentReview]) -> Result<(), Error> {
        let file = self.file();
        if reviews.is_empty() && !file.exists() {
            return Ok(());
        }
        let lock = Lock::folder(&self.folder)?;
        if let Err(error @ Error::Newer(_)) = Record::read(&file) {
            return Err(error);
        }
        let hashes = reviews.iter().map(|review| review.hash.clone()).collect();
        lock.write_state(&file, &Record { workspace: self.real_workspace().display().to_string(), hashes })
    }

    /// Marks the files that are trusted, and drops the others that would hide an agent.
    pub(crate) fn apply(&self, files: &mut Vec<AgentFile>, warnings: &mut Vec<String>) -> Vec<AgentReview> {
        let (project, others) =
            files.split_at(files.partition_point(|file| file.source.scope == Scope::Project));
        if project.is_empty() {
            return Vec::new();
        }
        let record = Record::read(&self.file()).inspect_err(|error| warnings.push(error.to_string()));
        let trusted = record.unwrap_or_default().hashes;
        let hidden = |file: &AgentFile| others.iter().find(|other| is_same(&other.name, &file.name));
        let hidden: Vec<_> = project.iter().map(|file| Some(hidden(file)?.source.scope)).collect();

        let (mut reviews, mut hidden) = (Vec::new(), hidden.into_iter());
        files.retain_mut(|file| {
            let Some(hidden) = hidden.next() else { return true };
            let review = review(file, hidden, &trusted);
            file.is_trusted = review.is_trusted;
            reviews.extend((!review.allows.is_empty()).then_some(review));
            let Some(scope) = hidden.filter(|_| !file.is_trusted) else { return true };
            warnings.push(format!(
                "{} was skipped: it would replace the {scope} agent {}. Read it, then run `lair agents trust`",
                file.source, file.name
            ));
            false
        });
        reviews
    }

    fn real_workspace(&self) -> PathBuf {
        self.workspace.canonicalize().unwrap_or_else(|_| self.workspace.clone())
    }

    fn file(&self) -> PathBuf {
        let name = blake3::hash(self.real_workspace().as_os_str().as_encoded_bytes()).to_hex();
        self.folder.join(format!("{:.32}.agents.json", name.as_str()))
    }
}

fn review(file: &AgentFile, hidden: Option<Scope>, trusted: &BTreeSet<String>) -> AgentReview {
    let hash = blake3::hash(format!("{}\0{}", file.source, file.text).as_bytes()).to_string();
    let replaces = hidden.map(|scope| format!("replace the {scope} agent {}", file.name));
    let model =
        file.fields().model.as_ref().filter(|model| !ALIASES.iter().any(|alias| is_same(alias, model)));
    let allows = replaces.into_iter().chain(model.map(|model| format!("use the model {model}"))).collect();
    AgentReview { file: file.source.to_string(), is_trusted: trusted.contains(&hash), allows, hash }
}
