//! A workspace's settings files, and what the user has allowed in that workspace.
//!
//! Trust is given to a file's exact text in one workspace. It is kept in lair's data folder, out of the
//! reach of the repository and of sandboxed commands.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lair_host::files::{self, Lock, State};
use lair_protocol::Permission;
use serde::{Deserialize, Serialize};

use crate::formats::claude::{self, Remarks};
use crate::instructions::folders_up_to_root;
use crate::settings::edit::{Change, Edited};
use crate::settings::entry::Entry;
use crate::settings::load::never_in_project;
use crate::{Error, Host, Shown, formats, mcp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProjectFile {
    /// Meant to be committed.
    Shared,
    /// Meant to be ignored by git. A repository can hold one all the same, so it needs trust like the others.
    Local,
    Agentful,
    Claude,
    ClaudeLocal,
}

impl ProjectFile {
    /// In the order in which they merge.
    pub const ALL: [Self; 5] = [Self::Claude, Self::ClaudeLocal, Self::Shared, Self::Local, Self::Agentful];

    /// The path within the workspace.
    pub fn name(self) -> &'static str {
        match self {
            Self::Shared => ".lair/config.toml",
            Self::Local => ".lair/config.local.toml",
            Self::Agentful => ".agentful/providers.json",
            Self::Claude => ".claude/settings.json",
            Self::ClaudeLocal => ".claude/settings.local.json",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Project {
    workspace: PathBuf,
    /// How far it lies above the folder in which lair was started.
    levels_up: usize,
    user_file: PathBuf,
    user_home: Option<PathBuf>,
    records: PathBuf,
}

/// A project's file as it was read, once: the text that is judged is the text that is used.
pub(crate) struct Source {
    pub file: ProjectFile,
    pub entries: Vec<Entry>,
    pub is_trusted: bool,
    /// With this or any other text.
    pub was_trusted: bool,
    hash: String,
}

/// What trusting one file allows.
#[derive(Clone, Debug)]
pub struct Review {
    pub file: ProjectFile,
    pub is_trusted: bool,
    /// The values that need trust, as they are written.
    pub allows: Vec<Shown>,
    hash: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    /// For people who look at the file.
    workspace: String,
    /// The hash of each trusted file, by its name.
    trusted: BTreeMap<String, String>,
    /// By the file's name, `#` and the server's name.
    mcp_servers: BTreeMap<String, mcp::Trust>,
    /// The hash of each trusted agent file's name together with its text.
    agents: BTreeSet<String>,
    approvals: Vec<Permission>,
}

impl State for Record {
    const VERSION: u32 = 1;
}

impl Project {
    pub fn new(host: &Host, workspace: &Path) -> Self {
        let workspace = workspace.canonicalize().unwrap_or_else(|_| workspace.to_owned());
        Self {
            workspace,
            levels_up: 0,
            user_file: host.config_file(),
            user_home: host.user_home().map(Path::to_owned),
            records: host.data_dir().join("projects"),
        }
    }

    pub fn workspace(&self) -> &Path {
        &self.workspace
    }

    /// Whether the workspace is the user's home folder, where some of a project's files are the user's own.
    pub(crate) fn is_home(&self) -> bool {
        let home = self.user_home.as_ref().and_then(|home| home.canonicalize().ok());
        home.as_ref() == Some(&self.workspace)
    }

    /// Each folder from the repository's top down to the workspace. Each has its own files, and its own trust in them.
    pub fn from_the_top(&self) -> Vec<Self> {
        let above = folders_up_to_root(&self.workspace).into_iter().enumerate().skip(1).rev();
        let above = above.map(|(levels_up, workspace)| Self { workspace, levels_up, ..self.clone() });
        above.chain([self.clone()]).collect()
    }

    /// How to name one of its files from the folder in which lair was started.
    pub fn label(&self, name: &str) -> String {
        "../".repeat(self.levels_up) + name
    }

    /// What the user has approved for every session in this workspace.
    pub fn approvals(&self) -> Result<Vec<Permission>, Error> {
        Ok(Record::read(&self.record_file())?.approvals)
    }

    pub fn add_approvals(&self, permissions: &[Permission]) -> Result<(), Error> {
        self.update(|record| {
            for permission in permissions {
                if !record.approvals.contains(permission) {
                    record.approvals.push(permission.clone());
                }
            }
        })
    }

    pub fn remove_approvals(&self, permissions: &[Permission]) -> Result<(), Error> {
        self.update(|record| record.approvals.retain(|approval| !permissions.contains(approval)))
    }

    /// One review for each file that the project has.
    pub fn review(&self) -> Result<Vec<Review>, Error> {
        let mut reviews = Vec::new();
        for Source { file, entries, is_trusted, hash, .. } in self.sources(&mut Remarks::default())? {
            let mut allows = Vec::new();
            for entry in entries.iter().filter(|entry| never_in_project(entry, |_| false).is_none()) {
                if entry.variables().is_empty() {
                    entry.check(&entry.value)?;
                }
                allows.extend(entry.may_need_trust().then(|| Shown::new(entry, &entry.value)));
            }
            reviews.push(Review { file, is_trusted, allows, hash });
        }
        Ok(reviews)
    }

    /// Trusts the files as they were when they were reviewed.
    pub fn trust(&self, reviews: &[Review]) -> Result<(), Error> {
        let hashes = reviews.iter().map(|review| (review.file.name().to_owned(), review.hash.clone()));
        self.update(|record| record.trusted = hashes.collect())
    }

    /// Trusts the agent and command-tool files with these hashes, and no others.
    pub fn trust_agents(&self, hashes: impl IntoIterator<Item = String>) -> Result<(), Error> {
        self.update(|record| record.agents = hashes.into_iter().collect())
    }

    /// The hashes that [`trust_agents`](Self::trust_agents) was given.
    pub fn trusted_agents(&self) -> Result<BTreeSet<String>, Error> {
        Ok(Record::read(&self.record_file())?.agents)
    }

    pub(crate) fn server_trust(&self, id: &str) -> Result<Option<mcp::Trust>, Error> {
        Ok(Record::read(&self.record_file())?.mcp_servers.remove(id))
    }

    pub(crate) fn trust_server(&self, id: &str, trust: mcp::Trust) -> Result<(), Error> {
        self.update(|record| drop(record.mcp_servers.insert(id.to_owned(), trust)))
    }

    /// Forgets trust and approvals, and says whether there was a record of any.
    pub fn revoke(&self) -> Result<bool, Error> {
        let file = self.record_file();
        if !file.exists() {
            return Ok(false);
        }
        let _lock = Lock::folder(&self.records)?;
        // A damaged record may go, but not one that a newer lair still uses.
        if let Err(error @ Error::Newer(_)) = Record::read(&file) {
            return Err(error);
        }
        std::fs::remove_file(&file).map_err(Error::file("delete", &file)).map(|()| true)
    }

    /// Sets `key` at the user's word. Says whether the file is trusted afterwards.
    ///
    /// It is if it was before, or if nothing else in it needs trust: what the user has not seen is never trusted.
    pub fn set_value(&self, file: ProjectFile, key: &str, value: &str) -> Result<bool, Error> {
        let change = Change::set(key, value)?;
        if let Some(reason) = change.entry.as_ref().and_then(|entry| never_in_project(entry, |_| false)) {
            return Err(Error::Usage(format!("`{key}` cannot go in {}: {reason}", file.name())));
        }
        self.apply(file, &change)
    }

    pub(crate) fn apply(&self, file: ProjectFile, change: &Change) -> Result<bool, Error> {
        let edited = change.apply(&self.writable_path(file)?)?;
        self.carry_trust(file, change, &edited)
    }

    /// Removes `key`, and says whether it was there. A trusted file stays trusted.
    pub fn unset_value(&self, file: ProjectFile, key: &str) -> Result<bool, Error> {
        let change = Change::unset(key);
        let edited = change.apply(&self.writable_path(file)?)?;
        if edited.before == edited.after {
            return Ok(false);
        }
        self.carry_trust(file, &change, &edited).map(|_| true)
    }

    fn carry_trust(&self, file: ProjectFile, change: &Change, edited: &Edited) -> Result<bool, Error> {
        // The value counts too: an item may have joined a list of others.
        let given = change.entry.as_ref().map(|new| (&new.key, &new.value));
        let is_seen = |entry: &Entry| given == Some((&entry.key, &entry.value));
        let is_all_seen = formats::read_toml(Path::new(file.name()), &edited.after)
            .is_ok_and(|entries| entries.iter().all(|entry| is_seen(entry) || !entry.may_need_trust()));
        self.update(|record| {
            let is_trusted = is_all_seen || record.trusted.get(file.name()) == Some(&hash(&edited.before));
            if is_trusted {
                record.trusted.insert(file.name().to_owned(), hash(&edited.after));
            }
            is_trusted
        })
    }

    fn writable_path(&self, file: ProjectFile) -> Result<PathBuf, Error> {
        if ![ProjectFile::Shared, ProjectFile::Local].contains(&file) {
            return Err(Error::Usage(format!("lair reads {}, but does not write it", file.name())));
        }
        let path = self.workspace.join(file.name());
        files::resolve_within(&self.workspace, &path).map_err(Error::file("write", &path))?;
        let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
        if folder.is_some_and(|folder| !folder.starts_with(&self.workspace)) {
            return Err(Error::Usage(format!(
                "the folder of {} is a link that leads out of the project",
                file.name()
            )));
        }
        Ok(path)
    }

    pub(crate) fn sources(&self, remarks: &mut Remarks) -> Result<Vec<Source>, Error> {
        let mut sources = Vec::new();
        for file in ProjectFile::ALL {
            let Some((text, entries)) = self.entries(file, remarks)? else { continue };
            let (trusted, hash) =
                (Record::read(&self.record_file())?.trusted.remove(file.name()), hash(&text));
            let (is_trusted, was_trusted) = (trusted.as_ref() == Some(&hash), trusted.is_some());
            sources.push(Source { file, entries, is_trusted, was_trusted, hash });
        }
        Ok(sources)
    }

    /// A file's text, and what it sets.
    fn entries(
        &self,
        file: ProjectFile,
        remarks: &mut Remarks,
    ) -> Result<Option<(String, Vec<Entry>)>, Error> {
        let (path, home) = (self.workspace.join(file.name()), self.user_home.as_deref());
        let text = self.read(&path, &mut remarks.warnings);
        if [ProjectFile::Claude, ProjectFile::ClaudeLocal].contains(&file) {
            // In the home folder, the first of these is the user's own.
            let is_users = || file == ProjectFile::Claude && self.is_home();
            let kept = text.as_ref().ok().cloned().flatten();
            let is_there = !matches!(text, Ok(None)) && !is_users();
            return Ok(is_there
                .then(|| (kept.unwrap_or_default(), claude::read(&path, text, [home, None], remarks))));
        }
        let Some(text) = text? else { return Ok(None) };
        let entries = match file {
            ProjectFile::Agentful => formats::read_agentful(&path, &text, &mut remarks.warnings)?,
            _ => formats::read_toml(&path, &text)?,
        };
        Ok(Some((text, entries)))
    }

    pub(crate) fn read(&self, path: &Path, warnings: &mut Vec<String>) -> Result<Option<String>, Error> {
        match files::resolve_within(&self.workspace, path) {
            // With LAIR_HOME at `~/.lair`, the home folder's "project" file is the user's own.
            Ok(Some(real)) if self.user_file.canonicalize().is_ok_and(|user_file| user_file == real) => {
                Ok(None)
            }
            Ok(Some(real)) => files::read_text(&real),
            Ok(None) => Ok(None),
            Err(error) => {
                warnings.push(format!("{} was skipped: {error}", path.display()));
                Ok(None)
            }
        }
    }

    fn record_file(&self) -> PathBuf {
        let name = blake3::hash(self.workspace.as_os_str().as_encoded_bytes());
        self.records.join(format!("{name:.32}.json", name = name.to_hex().as_str()))
    }

    fn update<T>(&self, change: impl FnOnce(&mut Record) -> T) -> Result<T, Error> {
        let (lock, file) = (Lock::folder(&self.records)?, self.record_file());
        let mut record = Record::read(&file)?;
        record.workspace = self.workspace.display().to_string();
        let result = change(&mut record);
        lock.write_state(&file, &record).map(|()| result)
    }
}

fn hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_string()
}
