//! Frees the disk space of projects that are gone, and of caches that have long been unused.

use std::{
    collections::HashMap,
    ffi::OsString,
    fs, io,
    os::unix::{
        ffi::{OsStrExt, OsStringExt},
        fs::MetadataExt,
    },
    path::{Path, PathBuf},
    time::Duration,
};

use lair_config::Host;
use lair_snapshots::Snapshots;

use crate::{Error, Runtime, undo::scope};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const KEPT: Duration = DAY.saturating_mul(30);

/// The folders of caches: the operator's, and those of confined users.
const KINDS: [&str; 2] = ["packages", "confined"];

/// Something that was removed.
pub struct Freed {
    /// `cache` or `snapshots`.
    pub kind: &'static str,
    /// The project that it belonged to, if that is known.
    pub project: Option<PathBuf>,
    pub bytes: u64,
}

/// The folder in which a project's commands keep their caches. One project's commands must not be able to poison the
/// packages that another builds with.
fn cache_of(host: &Host, project: &Path, is_confined: bool) -> PathBuf {
    let name = blake3::hash(project.as_os_str().as_bytes()).to_hex();
    host.cache_dir().join(KINDS[usize::from(is_confined)]).join(&name[..16])
}

/// The cache for a session. This notes whose it is and that it is in use, beside it where no command can write, and
/// once a day removes the caches that are too old. Any failure only means that cleaning knows less.
pub(crate) fn use_cache(host: &Host, project: &Path, is_confined: bool) -> PathBuf {
    // A confined user could write a `.git` file that leads to another's project, and so to that one's cache.
    let shared = if is_confined { project.to_owned() } else { lair_sandbox::repository_home(project) };
    let cache = cache_of(host, &shared, is_confined);
    // A worktree may have a folder that the main checkout lacks.
    let owner = if shared.exists() { shared } else { project.canonicalize().unwrap_or(shared) };
    let _ = cache.parent().map(lair_host::files::create_private_dir);
    let _ = fs::write(label(&cache), owner.as_os_str().as_bytes());
    let (all, cleaned) = (host.cache_dir().to_owned(), host.cache_dir().join("cleaned"));
    if age(&cleaned).is_none_or(|age| age > DAY) && fs::write(&cleaned, "").is_ok() {
        std::thread::spawn(move || {
            caches(&all).filter(|cache| is_stale(cache)).for_each(|cache| _ = remove(&cache))
        });
    }
    cache
}

impl Runtime {
    /// The snapshots of a project that was only renamed, or moved to `near`, are kept. It blocks.
    pub fn clean(&self, near: &Path) -> Result<Vec<Freed>, Error> {
        // A folder without a label is recognised by the sessions that have used it.
        let mut known = HashMap::new();
        for workspace in self.sessions(None)?.into_iter().map(|session| session.workspace) {
            let folders = [false, true].map(|is_confined| cache_of(&self.host, &workspace, is_confined));
            let snapshots = scope::stored(&self.host, &workspace).folder().to_owned();
            known.extend(folders.into_iter().chain([snapshots]).map(|folder| (folder, workspace.clone())));
        }
        let mut freed = Vec::new();
        for cache in caches(self.host.cache_dir()) {
            let labelled = fs::read(label(&cache)).ok().map(|bytes| OsString::from_vec(bytes).into());
            let project = labelled.or_else(|| known.remove(&cache));
            if project.as_deref().is_some_and(is_gone) || is_stale(&cache) {
                let bytes = size(&cache) + size(&proofs(&cache));
                remove(&cache)
                    .map_err(|error| Error::Failed(format!("cannot remove {}: {error}", cache.display())))?;
                freed.push(Freed { kind: "cache", project, bytes });
            }
        }
        for stored in Snapshots::all(&scope::data_folder(&self.host)) {
            let project = stored.workspace.clone().or_else(|| known.remove(&stored.folder));
            let bytes = size(&stored.folder);
            let is_lost = project.as_deref().is_some_and(is_gone) && !stored.has_moved(near);
            if (is_lost || stored.is_stale()) && stored.remove() {
                freed.push(Freed { kind: "snapshots", project, bytes });
            }
        }
        freed.retain(|freed| freed.bytes > 0);
        Ok(freed)
    }
}

/// Each project's cache, also one that has only its label, or that was removed in part.
fn caches(all: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let found =
        KINDS.into_iter().flat_map(|kind| entries(&all.join(kind))).map(|path| path.with_extension(""));
    found.collect::<std::collections::BTreeSet<_>>().into_iter()
}

/// Where proofs keep their copies of the project. It lies beside the cache, where no command can write.
pub(crate) fn proofs(cache: &Path) -> PathBuf {
    cache.with_extension("proofs")
}

fn label(cache: &Path) -> PathBuf {
    cache.with_extension("project")
}

fn is_stale(cache: &Path) -> bool {
    age(&label(cache)).or_else(|| age(cache)).is_none_or(|age| age > KEPT)
}

/// It is renamed first, since half a cache can be worse for a tool than none.
fn remove(cache: &Path) -> io::Result<()> {
    let doomed = cache.with_extension("removed");
    lair_sandbox::remove_folder(&doomed)?;
    if cache.exists() {
        fs::rename(cache, &doomed)?;
    }
    lair_sandbox::remove_folder(proofs(cache))?;
    let _ = fs::remove_file(label(cache));
    lair_sandbox::remove_folder(&doomed)
}

/// A folder that cannot be read may still exist, so it does not count as gone.
fn is_gone(project: &Path) -> bool {
    matches!(project.try_exists(), Ok(false))
}

fn age(path: &Path) -> Option<Duration> {
    Some(path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

fn size(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => entries(path).map(|entry| size(&entry)).sum(),
        found => found.map_or(0, |found| found.blocks() * 512),
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
