//! The user's environment, as the binary found it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Error, SearchPath};

/// A git hook that starts lair passes these on, and they would lead any git to that repository's index and files.
pub const GIT_LOCATION: [&str; 6] =
    ["GIT_COMMON_DIR", "GIT_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_WORK_TREE"];

/// The environment variables, and the folders that follow from them. Making one creates no folder.
#[derive(Clone)]
pub struct Host {
    vars: BTreeMap<OsString, OsString>,
    user_home: Option<PathBuf>,
    config_dir: PathBuf,
    data_dir: PathBuf,
    cache_dir: PathBuf,
    /// Clones share it, since one session's commands could leave a program for another session's git.
    search_path: Arc<Mutex<SearchPath>>,
}

impl Host {
    pub fn new(vars: impl IntoIterator<Item = (OsString, OsString)>) -> Result<Self, Error> {
        let vars: BTreeMap<_, _> = vars.into_iter().collect();
        let path =
            |name: &str| vars.get(OsStr::new(name)).filter(|value| !value.is_empty()).map(PathBuf::from);
        let absolute = |name: &str| path(name).filter(|path| path.is_absolute());

        let user_home = absolute("HOME");
        let lair_home = path("LAIR_HOME")
            .map(|path| expand_tilde(&path, user_home.as_deref()))
            .map(|path| std::path::absolute(&path).map_err(Error::file("find LAIR_HOME at", &path)))
            .transpose()?;
        let platform = |variable: &str, unix: &str, mac: &str| {
            let in_home = if cfg!(target_os = "macos") { mac } else { unix };
            Some(absolute(variable).or_else(|| Some(user_home.as_ref()?.join(in_home)))?.join("lair"))
        };
        let own = |variable, unix| {
            lair_home.clone().or_else(|| platform(variable, unix, "Library/Application Support")).ok_or_else(
                || {
                    Error::Usage(
                        "neither HOME nor LAIR_HOME is set. Set LAIR_HOME to a folder for lair's files"
                            .into(),
                    )
                },
            )
        };

        let config_dir = own("XDG_CONFIG_HOME", ".config")?;
        let data_dir = own("XDG_DATA_HOME", ".local/share")?;
        let cache_dir = platform("XDG_CACHE_HOME", ".cache", "Library/Caches")
            .unwrap_or_else(|| data_dir.with_added_extension("cache"));
        let var = |name| vars.get(OsStr::new(name)).map(OsString::as_os_str);
        let search_path = Arc::new(Mutex::new(SearchPath::new(var("PATH"), var("HOME"))));
        Ok(Self { vars, user_home, config_dir, data_dir, cache_dir, search_path })
    }

    /// A variable's value. One that is empty, or not Unicode, counts as not set.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.vars.get(OsStr::new(name))?.to_str().filter(|value| !value.is_empty())
    }

    pub fn vars(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.vars.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    /// The variables for a program that lair itself starts, outside the sandbox.
    pub fn environment(&self) -> Vec<(OsString, OsString)> {
        let mut vars = self.vars.clone();
        vars.retain(|name, _| GIT_LOCATION.iter().all(|locating| name != locating));
        vars.insert("PATH".into(), self.own_path());
        vars.into_iter().collect()
    }

    /// The `PATH` of such a program.
    pub fn own_path(&self) -> OsString {
        self.search_path().joined()
    }

    /// Takes folders that commands may write off [that `PATH`](Self::own_path), for good.
    pub fn keep_off_path(&self, folders: impl IntoIterator<Item = PathBuf>) {
        self.search_path().leave_out(folders);
    }

    fn search_path(&self) -> MutexGuard<'_, SearchPath> {
        self.search_path.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A service or a container may have none.
    pub fn user_home(&self) -> Option<&Path> {
        self.user_home.as_deref()
    }

    pub fn config_dir(&self) -> &Path {
        &self.config_dir
    }

    /// The user's own settings.
    pub fn config_file(&self) -> PathBuf {
        self.config_dir.join("config.toml")
    }

    /// Sessions, snapshots, trust and the list of keys.
    pub fn data_dir(&self) -> &Path {
        &self.data_dir
    }

    /// The worktrees of `--worktree`. Commands need them, so they lie outside `LAIR_HOME`, and they are no cache.
    pub fn worktrees_dir(&self) -> PathBuf {
        self.data_dir.with_added_extension("worktrees")
    }

    /// The plugins that the user has added. Their hooks run in the sandbox, so they too lie outside `LAIR_HOME`.
    pub fn plugins_dir(&self) -> PathBuf {
        self.data_dir.with_added_extension("plugins")
    }

    /// Sandboxed commands write here, so it lies outside `LAIR_HOME`, which they cannot reach.
    pub fn cache_dir(&self) -> &Path {
        &self.cache_dir
    }

    /// For work that must not share caches with any other.
    pub fn with_cache_dir(&self, cache_dir: PathBuf) -> Self {
        Self { cache_dir, ..self.clone() }
    }
}

/// Leaves out the variables, which hold keys.
impl fmt::Debug for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Host").field("data_dir", &self.data_dir).finish_non_exhaustive()
    }
}

pub fn expand_tilde(path: &Path, home: Option<&Path>) -> PathBuf {
    match (path.strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}
