//! Decides what the stand-in shows of the user's home folder, and how.
//!
//! A program's folder is rebuilt with copies of its small files, so that the program finds its state and can
//! change it. What is too large for that is a link, and so read-only, unless it is a cache: that is left out, and
//! the program fills its own.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::Policy;
use crate::files::{entries, read_small};
use crate::layout::{Layout, is_within, real_path};

/// The folders that hold other programs' folders. In the home folder itself, those are the ones with a dot.
const AREAS: &[&str] = &[
    ".cache",
    ".config",
    ".gradle",
    ".local",
    ".local/share",
    ".local/state",
    "Library",
    "Library/Caches",
    "go",
];

/// Variables that move a folder out of its usual place, each with the place that it gets in the stand-in.
const MOVED: &[(&str, &str)] = &[
    ("ANDROID_USER_HOME", ".android"),
    ("COMPOSER_HOME", ".config/composer"),
    ("DENO_DIR", ".cache/deno"),
    ("GOPATH", "go"),
    ("GRADLE_USER_HOME", ".gradle"),
    ("MAVEN_USER_HOME", ".m2"),
    ("NUGET_PACKAGES", ".cache/nuget-packages"),
    ("PIPX_HOME", ".local/share/pipx"),
    ("PNPM_HOME", ".local/share/pnpm"),
    ("POETRY_CACHE_DIR", ".cache/pypoetry"),
    ("PRE_COMMIT_HOME", ".cache/pre-commit"),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv-python"),
    ("UV_TOOL_BIN_DIR", ".local/bin"),
    ("UV_TOOL_DIR", ".local/share/uv-tools"),
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
];

/// Caches that their names do not give away.
const CACHES: &[&str] =
    &[".gradle/native", ".hex/packages", ".ivy2", ".m2/repository", ".npm", ".nuget/packages", "go/pkg"];
const CACHE_NAMES: &[&str] = &["log", "logs", "store", "temp", "tmp"];

/// These lie among the caches, but hold browsers, models and tools that the user has installed on purpose.
const INSTALLED_IN_CACHE: &[&str] = &[
    "Cypress",
    "bazelisk",
    "huggingface",
    "ms-playwright",
    "node",
    "pre-commit",
    "puppeteer",
    "selenium",
    "torch",
];

/// Gradle's list of the user's running daemons would have them do a command's work outside the sandbox. Poetry
/// would take the user's environment for its own, and fail to add to it.
const NEVER_SHOWN: &[&str] = &[".cache/pypoetry", ".gradle/daemon"];

/// A folder with one of these holds an installed program or a checkout, which works only in one piece.
const INSTALLATION_SIGNS: &[&str] = &[".git", "bin"];

/// Files with these in their names are linked, so that settings stay current and no secret is duplicated.
const SETTINGS_ENDINGS: &[&str] =
    &[".conf", ".ini", ".properties", ".toml", ".xml", ".yaml", ".yml", "config", "rc"];
const SECRET_WORDS: &[&str] =
    &[".env", ".pem", "auth", "cookie", "credential", "key", "pass", "secret", "token"];

/// The limits for one program's folder. They keep the stand-in of an untidy home small, and quick to refresh.
const MAX_LOOKED_AT: usize = 400;
const MAX_REBUILT_WHOLE: usize = 100;
const MAX_OPENED_LEVELS: u8 = 3;
const MAX_COPIED_BYTES: u64 = 2 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Item {
    Folder,
    Link {
        target: OsString,
    },
    Copy {
        source: OsString,
        changed: SystemTime,
    },
    /// Like a copy, with this text in place of the source's.
    Rewritten {
        text: String,
        changed: SystemTime,
    },
}

/// By their places in the stand-in, so a folder comes before what is in it.
pub(super) type Plan = BTreeMap<PathBuf, Item>;

pub(super) fn make(policy: &Policy, layout: &Layout, home: &Path) -> Plan {
    let moved: BTreeMap<_, _> =
        moved(policy).map(|(_, place, folder)| (place.into(), folder.into())).collect();
    let mut planner = Planner { layout, home, moved, plan: Plan::new(), looked_at: 0, copied_bytes: 0 };
    planner.area(Path::new(""), home);
    planner.plan
}

/// Each variable that the user has set, its place in the stand-in, and the folder that it names.
pub(super) fn moved(policy: &Policy) -> impl Iterator<Item = (&'static str, &'static str, &Path)> {
    MOVED.iter().filter_map(|(variable, place)| {
        let folder = Path::new(policy.var(variable)?);
        let is_list = folder.as_os_str().as_encoded_bytes().contains(&b':');
        (folder.is_absolute() && !is_list).then_some((*variable, *place, folder))
    })
}

struct Planner<'a> {
    layout: &'a Layout,
    home: &'a Path,
    moved: BTreeMap<PathBuf, PathBuf>,
    plan: Plan,
    /// What the current program's folder has used up.
    looked_at: usize,
    copied_bytes: u64,
}

/// One of the user's files or folders, and its place in the stand-in.
struct Entry {
    place: PathBuf,
    source: PathBuf,
    metadata: Metadata,
}

impl Planner<'_> {
    fn area(&mut self, place: &Path, source: &Path) {
        let mut sources: BTreeMap<_, _> =
            names(source).map(|name| (place.join(&name), source.join(name))).collect();
        for (inner, folder) in &self.moved {
            match inner.ancestors().find(|step| step.parent() == Some(place)) {
                Some(step) if step == inner => drop(sources.insert(inner.clone(), folder.clone())),
                Some(step) => drop(sources.entry(step.into()).or_insert_with(|| self.home.join(step))),
                None => {}
            }
        }
        for (place, source) in sources {
            self.in_area(place, source);
        }
    }

    fn in_area(&mut self, place: PathBuf, source: PathBuf) {
        // People move whole caches to other disks, so here a link counts as what it leads to.
        let source = if source.is_symlink() { real_path(&source) } else { source };
        if self.layout.check_read(&source).is_err() || NEVER_SHOWN.iter().any(|it| place == Path::new(it)) {
            return;
        }
        let is_writable = self.layout.writable.iter().any(|folder| is_within(&source, folder));
        if AREAS.iter().any(|area| place == Path::new(area)) && !is_writable && !source.is_file() {
            self.plan.insert(place.clone(), Item::Folder);
            return self.area(&place, &source);
        }
        let Ok(metadata) = source.symlink_metadata() else { return };
        let (is_dotted, is_on_top) =
            (name_of(&place).starts_with('.'), place.parent() == Some(Path::new("")));
        let is_users =
            is_on_top && !(is_dotted && metadata.is_dir()) || place.parent() == Some("Library".as_ref());
        let entry = Entry { place, source, metadata };
        (self.looked_at, self.copied_bytes) = (0, 0);
        if is_users || self.touches_workspace(&entry.source) {
            let item = self.git_settings(&entry).unwrap_or_else(|| entry.link());
            self.plan.insert(entry.place, item);
        } else {
            self.add(&entry, MAX_OPENED_LEVELS);
        }
    }

    /// What commands may write to anyway must stay one and the same.
    fn touches_workspace(&self, source: &Path) -> bool {
        let mut own = self.layout.writable.iter().chain([&self.layout.workspace]);
        own.any(|folder| is_within(folder, source) || is_within(source, folder))
    }

    /// Adds all of an entry if it is small. Of a large folder, the top `levels` are rebuilt around links.
    fn add(&mut self, entry: &Entry, levels: u8) {
        let (mut whole, copied_before) = (Vec::new(), self.copied_bytes);
        if self.add_whole(entry, &mut whole).is_some() {
            return self.plan.extend(whole);
        }
        self.copied_bytes = copied_before;
        if is_cache(entry) {
            return;
        }
        // Large folders in `.config` are desktop applications' profiles, which no command needs to write to.
        let may_open = levels > 0 && !entry.place.starts_with(".config");
        let Some(inner) = may_open.then(|| self.list(entry, MAX_LOOKED_AT / 2)).flatten() else {
            self.plan.insert(entry.place.clone(), entry.link());
            return;
        };
        self.plan.insert(entry.place.clone(), Item::Folder);
        inner.iter().for_each(|inner| self.add(inner, levels - 1));
    }

    fn add_whole(&mut self, entry: &Entry, items: &mut Vec<(PathBuf, Item)>) -> Option<()> {
        if !entry.metadata.is_dir() || is_installation(entry) {
            items.extend(self.leaf(entry).map(|item| (entry.place.clone(), item)));
            return Some(());
        }
        items.push((entry.place.clone(), Item::Folder));
        let inner = self.list(entry, MAX_REBUILT_WHOLE.checked_sub(items.len())?)?;
        inner.iter().try_for_each(|inner| self.add_whole(inner, items))
    }

    /// What may be read in a folder, unless that is more than `limit` or than is left to look at.
    fn list(&mut self, folder: &Entry, limit: usize) -> Option<Vec<Entry>> {
        let limit = limit.min(MAX_LOOKED_AT.checked_sub(self.looked_at)?);
        let mut names: Vec<_> = names(&folder.source).take(limit + 1).collect();
        if names.len() > limit {
            return None;
        }
        self.looked_at += names.len();
        names.sort();
        let readable = names.into_iter().filter_map(|name| {
            let source = folder.source.join(&name);
            self.layout.check_read(&source).ok()?;
            Some(Entry { place: folder.place.join(name), metadata: source.symlink_metadata().ok()?, source })
        });
        Some(readable.collect())
    }

    fn leaf(&mut self, entry: &Entry) -> Option<Item> {
        let (metadata, kind) = (&entry.metadata, entry.metadata.file_type());
        if let Some(rewritten) = self.git_settings(entry) {
            return Some(rewritten);
        }
        if kind.is_file() && is_state(entry) && self.copied_bytes + metadata.len() <= MAX_COPIED_BYTES {
            self.copied_bytes += metadata.len();
            return Some(Item::Copy {
                source: entry.source.clone().into(),
                changed: metadata.modified().ok()?,
            });
        }
        (kind.is_file() || kind.is_dir() || kind.is_symlink()).then(|| entry.link())
    }

    /// Git matches `includeIf "gitdir:~/work/"` against `$HOME`. Left as it is, commits would get the wrong author.
    fn git_settings(&self, entry: &Entry) -> Option<Item> {
        const CONDITIONS: [&str; 2] = ["gitdir:", "gitdir/i:"];
        if !name_of(&entry.place).starts_with(".gitconfig") && !entry.place.starts_with(".config/git") {
            return None;
        }
        let (old, home) = (read_small(&entry.source)?, self.home.to_str()?);
        let text = CONDITIONS.iter().fold(old.clone(), |text, condition| {
            text.replace(&format!("{condition}~/"), &format!("{condition}{home}/"))
        });
        let changed = entry.source.metadata().and_then(|metadata| metadata.modified()).ok()?;
        (text != old).then_some(Item::Rewritten { text, changed })
    }
}

impl Entry {
    fn link(&self) -> Item {
        Item::Link { target: self.source.clone().into() }
    }
}

fn names(folder: &Path) -> impl Iterator<Item = OsString> + use<> {
    entries(folder).map(|entry| entry.file_name())
}

fn name_of(place: &Path) -> String {
    place.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The name of the program whose folder among the caches this lies in.
fn owner_in_caches(place: &Path) -> Option<&OsStr> {
    [".cache", "Library/Caches"].iter().find_map(|area| place.strip_prefix(area).ok())?.iter().next()
}

fn is_cache(entry: &Entry) -> bool {
    if let Some(owner) = owner_in_caches(&entry.place) {
        return !INSTALLED_IN_CACHE.iter().any(|name| owner == *name);
    }
    let name = name_of(&entry.place);
    name.contains("cache")
        || CACHE_NAMES.contains(&name.trim_start_matches('.'))
        || CACHES.iter().any(|cache| entry.place == Path::new(cache))
        || entry.source.join("CACHEDIR.TAG").exists()
}

/// A program's own folder does not count, since `~/.cargo` and its like have a `bin` beside their state.
fn is_installation(entry: &Entry) -> bool {
    let parent = entry.place.parent().unwrap_or(Path::new(""));
    let is_programs_own = parent == Path::new("") || AREAS.iter().any(|area| parent == Path::new(area));
    !is_programs_own && INSTALLATION_SIGNS.iter().any(|sign| entry.source.join(sign).exists())
}

/// Whether a file is one that a program may change in place: no program, setting or likely secret.
fn is_state(entry: &Entry) -> bool {
    let (name, mode) = (name_of(&entry.place), entry.metadata.mode());
    let is_private =
        mode & 0o077 == 0 && ![".cache", ".local/state"].iter().any(|it| entry.place.starts_with(it));
    mode & 0o111 == 0
        && !is_private
        && !SETTINGS_ENDINGS.iter().any(|ending| name.ends_with(ending))
        && !SECRET_WORDS.iter().any(|word| name.contains(word))
}
