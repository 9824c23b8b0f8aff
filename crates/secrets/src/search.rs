//! Finding the dotenv and key files that a call might print. Everything here blocks.

use std::{
    collections::{HashMap, VecDeque},
    fs,
    io::Read,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::Instant,
};

use lair_sandbox::Sandbox;
use rayon::prelude::*;

use crate::{Secrets, files};

const MAX_FILE_BYTES: u64 = 1 << 20;
/// How many entries a search looks at, nearest first: of the workspace, and of another folder that a call names.
const MAX_IN_WORKSPACE: usize = 500_000;
const MAX_ELSEWHERE: usize = 2_000;
/// A workspace with no more entries is searched before every call.
const SMALL_WORKSPACE: usize = 500;
/// A larger one is searched again once this many times the last search's duration has passed.
const PAUSE_FACTOR: u32 = 20;
/// When this many folders wait, they are listed on several threads. Fewer are not worth starting those.
const SIDE_BY_SIDE: usize = 128;

/// They hold what was downloaded or built, and are often larger than the project.
const SKIPPED_FOLDERS: [&str; 7] =
    [".cache", ".git", ".jj", ".venv", "__pycache__", "node_modules", "site-packages"];
/// Looked for in the home folder and in those above the workspace, which may be too large to list.
const USUAL_NAMES: [&str; 3] = [".env", ".env.local", ".envrc"];

#[derive(Default)]
pub(crate) struct History {
    /// The files that have been read, as they were then.
    read: HashMap<PathBuf, Stamp>,
    /// Before this, the workspace is not searched in full again.
    next_search: Option<Instant>,
}

/// A file's inode, size and time of change.
type Stamp = (u64, u64, i64, i64);

impl Secrets {
    /// Learns the secrets in the workspace's files, and in those that lie above it.
    pub fn search_workspace(&self, sandbox: &Sandbox) {
        // It is held throughout, so that a call beside this one waits for what the search finds.
        let mut history = self.searches.lock();
        let started = Instant::now();
        let mut found = usual_places(sandbox);
        if history.next_search.is_none_or(|next| next <= started) {
            let entries = walk(sandbox, sandbox.workspace(), MAX_IN_WORKSPACE, &mut found);
            history.next_search =
                (entries > SMALL_WORKSPACE).then(|| Instant::now() + started.elapsed() * PAUSE_FACTOR);
        } else {
            walk(sandbox, sandbox.workspace(), 0, &mut found);
            found.extend(history.read.keys().filter(|path| files::holds_variables(name_of(path))).cloned());
        }
        for path in found {
            self.read(sandbox, &path, &mut history);
        }
    }

    /// Learns the secrets in the files at the workspace's top. It is quick in a workspace of any size.
    pub fn search_top(&self, sandbox: &Sandbox) {
        // A password that is the project's name, as in many a local database, is no secret to someone who lists files.
        let entries =
            fs::read_dir(sandbox.workspace()).into_iter().flatten().flatten().map(|entry| entry.path());
        let names = entries.chain([sandbox.workspace().to_owned()]).map(|path| name_of(&path).to_owned());
        self.known.lock().public.extend(names);
        let mut found = usual_places(sandbox);
        walk(sandbox, sandbox.workspace(), 0, &mut found);
        self.read_all(sandbox, found);
    }

    /// Learns the secrets at a path that a call names. It may be any word of a command.
    pub fn search_named(&self, sandbox: &Sandbox, path: &str) {
        let path = path.replace("${HOME}", "~").replace("$HOME", "~");
        let (is_secret, path, mut found) = (files::names_secret_files(&path), Path::new(&path), Vec::new());
        let is_plain = |name: &&std::ffi::OsStr| !name.to_string_lossy().contains(['*', '?', '{', '[']);
        let plain: PathBuf = path.iter().take_while(is_plain).collect();
        if let Some(folder) = path.parent().filter(|folder| is_secret && plain.starts_with(folder)) {
            // The whole folder, since the name may be a pattern. The command may have gone home first.
            let folders = [folder.to_owned(), Path::new("~").join(folder)];
            for folder in folders.iter().filter_map(|folder| sandbox.resolve_read(folder).ok()) {
                walk(sandbox, &folder, 0, &mut found);
            }
        } else if (path.has_root() || path.starts_with("..") || path.starts_with("~"))
            && let Ok(folder) = sandbox.resolve_read(&plain)
            && sandbox.is_private(&folder)
        {
            walk(sandbox, &folder, MAX_ELSEWHERE, &mut found);
        }
        self.read_all(sandbox, found);
    }

    /// Learns the secrets in one file, if its name promises any.
    pub fn search_file(&self, sandbox: &Sandbox, path: &Path) {
        if files::may_hold_secrets(name_of(path)) {
            self.read_all(sandbox, vec![path.to_owned()]);
        }
    }

    fn read_all(&self, sandbox: &Sandbox, paths: Vec<PathBuf>) {
        for path in paths {
            self.read(sandbox, &path, &mut self.searches.lock());
        }
    }

    /// A file that the sandbox will not open is one that no call can print.
    fn read(&self, sandbox: &Sandbox, path: &Path, history: &mut History) -> Option<()> {
        let metadata = fs::metadata(path).ok()?;
        let stamp = (metadata.ino(), metadata.len(), metadata.ctime(), metadata.ctime_nsec());
        if history.read.get(path) == Some(&stamp) {
            return None;
        }
        let file = sandbox.open(&sandbox.resolve_read(path).ok()?).ok()?;
        let mut bytes = Vec::new();
        file.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
        self.learn_file(name_of(path), &lair_protocol::text::decode_lossy(&bytes));
        history.read.insert(path.to_owned(), stamp);
        Some(())
    }
}

fn usual_places(sandbox: &Sandbox) -> Vec<PathBuf> {
    let home = sandbox.resolve_read("~").ok();
    let folders = sandbox.workspace().ancestors().skip(1).chain(home.as_deref());
    let profiles = home.iter().flat_map(|home| files::PROFILES.map(|name| home.join(name)));
    folders.flat_map(|folder| USUAL_NAMES.map(|name| folder.join(name))).chain(profiles).collect()
}

/// Lists `start`, and the folders below it until it has seen `limit` entries. It reads only names, follows no link,
/// and heeds no ignore file, since secrets are what people ignore. Returns how many entries it saw.
fn walk(sandbox: &Sandbox, start: &Path, limit: usize, found: &mut Vec<PathBuf>) -> usize {
    let list = |folder: PathBuf| Listing::of(sandbox, &folder, folder == start);
    let (mut folders, mut seen) = (VecDeque::from([start.to_owned()]), 0);
    while seen <= limit && !folders.is_empty() {
        let listings: Vec<_> = match folders.len() {
            ..SIDE_BY_SIDE => folders.drain(..1).map(list).collect(),
            _ => folders.par_drain(..SIDE_BY_SIDE).map(list).collect(),
        };
        for listing in listings {
            seen += listing.entries;
            found.extend(listing.files);
            folders.extend(listing.folders);
        }
    }
    seen
}

/// What a search takes from one folder.
#[derive(Default)]
struct Listing {
    entries: usize,
    files: Vec<PathBuf>,
    folders: Vec<PathBuf>,
}

impl Listing {
    fn of(sandbox: &Sandbox, folder: &Path, is_start: bool) -> Self {
        let (mut listing, mut is_cache) = (Self::default(), false);
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            listing.entries += 1;
            let name = entry.file_name();
            let name = name.to_str().unwrap_or_default();
            is_cache |= name == "CACHEDIR.TAG" || name == "pyvenv.cfg";
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                listing.folders.extend((!SKIPPED_FOLDERS.contains(&name)).then(|| entry.path()));
            } else if files::may_hold_secrets(name) {
                listing.files.push(entry.path());
            }
        }
        listing.folders.retain(|folder| (is_start || !is_cache) && sandbox.is_readable(folder));
        // In order, so that a value gets the same mask after a resume.
        listing.files.sort();
        listing.folders.sort();
        listing
    }
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
