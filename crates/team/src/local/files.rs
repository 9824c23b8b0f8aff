//! Files going into a worktree and coming out of it. Commands have written there, so no link is followed.

use std::{
    collections::{BTreeSet, HashSet},
    ffi::OsStr,
    fs, io,
    os::unix::{ffi::OsStrExt, fs::symlink},
    path::{Path, PathBuf},
};

use super::secrets;
use crate::{Error, Git};

/// Never meant for a commit, even in a project that has no ignore file yet.
const BUILD_FOLDERS: [&str; 3] = [".venv", "__pycache__", "node_modules"];

/// What git tracks, and what is new to it and not ignored.
pub(super) struct Listing(Vec<u8>);

impl Listing {
    pub async fn of(git: &Git) -> Result<Self, Error> {
        git.bytes(&["ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"]).await.map(Self)
    }

    fn entries(&self) -> impl Iterator<Item = &[u8]> {
        self.0.split(|byte| *byte == 0)
    }

    fn new_files(&self) -> impl Iterator<Item = &Path> {
        self.entries().filter_map(|entry| entry.strip_prefix(b"? ")).map(as_path)
    }

    fn staged_files(&self) -> impl Iterator<Item = &Path> {
        let staged = self.entries().filter(|entry| !entry.starts_with(b"? "));
        staged.filter_map(|entry| entry.splitn(2, |byte| *byte == b'\t').nth(1)).map(as_path)
    }

    pub fn new_repositories(&self) -> impl Iterator<Item = &Path> {
        self.repositories().filter(|folder| self.new_files().any(|new| new == *folder))
    }

    /// git shows a new repository as a folder, and a submodule by its mode.
    fn repositories(&self) -> impl Iterator<Item = &Path> {
        let paths = self.entries().filter_map(|entry| match entry {
            [b'?', b' ', path @ .., b'/'] => Some(path),
            [_, b' ', rest @ ..] if rest.starts_with(b"160000 ") => {
                rest.splitn(2, |byte| *byte == b'\t').nth(1)
            }
            _ => None,
        });
        paths.map(as_path)
    }
}

fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// A tree that is ready to be committed.
pub(crate) struct Staged {
    pub tree: String,
    /// The files and changes that it lacks because they hold secrets.
    pub secrets: Vec<PathBuf>,
}

/// Stages every change. Build folders and new secret files stay out, and so do the `withheld` paths.
pub(super) async fn stage(git: &Git, listing: Listing, withheld: &[String]) -> Result<Staged, Error> {
    let (for_search, withheld) = (git.clone(), withheld.to_vec());
    let search = move || {
        let strays = strays(for_search.folder(), &listing, &withheld);
        let secrets = secrets::among(&for_search, outside(&strays, listing.new_files()));
        (strays, secrets)
    };
    let (strays, mut secrets) = tokio::task::spawn_blocking(search).await?;
    let left_out: Vec<_> =
        strays.iter().chain(&secrets).map(|path| format!(":(exclude,literal){}", path.display())).collect();
    let mut arguments = vec!["add", "--all", "--", "."];
    arguments.extend(left_out.iter().map(String::as_str));
    git.run(&arguments).await?;
    secrets.extend(secrets::unstage_copies(git).await?);
    Ok(Staged { tree: git.run(&["write-tree"]).await?, secrets })
}

/// Like [`stage`], in the user's own folder and for its first commit. A secret file may be staged there already.
pub(crate) async fn stage_first(git: &Git, withheld: &[String]) -> Result<Staged, Error> {
    let (for_search, listing) = (git.clone(), Listing::of(git).await?);
    let search = move || {
        let strays = strays(for_search.folder(), &listing, &[]);
        secrets::among(&for_search, outside(&strays, listing.new_files()).chain(listing.staged_files()))
    };
    let secrets = tokio::task::spawn_blocking(search).await?;
    secrets::ignore(git, &secrets).await?;
    let Staged { tree, .. } = stage(git, Listing::of(git).await?, withheld).await?;
    Ok(Staged { tree, secrets })
}

/// The outermost build folders and withheld paths that have new files.
fn strays(top: &Path, listing: &Listing, withheld: &[String]) -> BTreeSet<PathBuf> {
    let is_stray =
        |path: &Path| is_build_folder(&top.join(path)) || withheld.iter().any(|name| path == Path::new(name));
    let paths: HashSet<_> = listing.new_files().flat_map(Path::ancestors).collect();
    let strays: HashSet<_> =
        paths.into_iter().filter(|path| *path != Path::new("") && is_stray(path)).collect();
    let outermost =
        strays.iter().filter(|path| !path.ancestors().skip(1).any(|above| strays.contains(above)));
    outermost.map(PathBuf::from).collect()
}

fn outside<'a>(
    strays: &BTreeSet<PathBuf>,
    files: impl Iterator<Item = &'a Path>,
) -> impl Iterator<Item = &'a Path> {
    files.filter(|file| !file.ancestors().any(|path| strays.contains(path)))
}

pub(super) fn is_build_folder(path: &Path) -> bool {
    // cargo and others mark their build folders so.
    BUILD_FOLDERS.iter().any(|name| path.ends_with(name)) || path.join("CACHEDIR.TAG").exists()
}

/// Removes all that git does not track, but for the build folders, whose tools know what is out of date.
pub(super) async fn remove_outputs(git: &Git) -> Result<(), Error> {
    let listed = git.bytes(&["ls-files", "-z", "--others", "--directory"]).await?;
    let top = git.folder().to_owned();
    let remove_all = move || {
        let names = listed.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        let paths = names.map(|name| top.join(as_path(name)));
        paths.filter(|path| !is_build_folder(path)).try_for_each(|path| remove(&path))
    };
    tokio::task::spawn_blocking(remove_all).await?
}

/// Makes ordinary folders of the repositories that commands have made inside a worktree. git would commit only a
/// pointer to each, and would run programs that their settings name, outside the sandbox.
pub(super) async fn dissolve_repositories(git: &Git) -> Result<Listing, Error> {
    loop {
        let (listing, top) = (Listing::of(git).await?, git.folder().to_owned());
        let dissolve = move || {
            let nested = listing.repositories().filter(|folder| has_only_folders(&top, folder));
            let data = nested.map(|folder| top.join(folder).join(".git"));
            let found: Vec<_> = data.filter(|path| path.symlink_metadata().is_ok()).collect();
            found.iter().try_for_each(|path| remove(path)).map(|()| found.is_empty().then_some(listing))
        };
        if let Some(listing) = tokio::task::spawn_blocking(dissolve).await?? {
            return Ok(listing);
        }
    }
}

/// Copies the user's ignored files into a worktree, replacing what is there. One that is missing is skipped.
pub(super) async fn copy_in(from: &Path, to: &Path, names: &[String]) -> Result<(), Error> {
    if names.is_empty() {
        return Ok(());
    }
    let (from, to, names) = (from.to_owned(), to.to_owned(), names.to_vec());
    let copy_all = move || {
        for name in names.iter().map(Path::new) {
            let Ok(source) = from.join(name).canonicalize() else { continue };
            let (target, parent) = (to.join(name), name.parent().unwrap_or(name));
            if has_only_folders(&to, parent) {
                remove(&target)?;
                let copied = fs::create_dir_all(to.join(parent)).and_then(|()| copy(&source, &target));
                copied.map_err(Error::io("copy", &source))?;
            }
        }
        Ok(())
    };
    tokio::task::spawn_blocking(copy_all).await?
}

fn copy(source: &Path, target: &Path) -> io::Result<()> {
    let metadata = source.symlink_metadata()?;
    if metadata.is_symlink() {
        symlink(source.read_link()?, target)
    } else if metadata.is_dir() {
        fs::create_dir(target)?;
        let entries = source.read_dir()?.flatten().filter(|entry| entry.file_name() != ".git");
        entries.into_iter().try_for_each(|entry| copy(&entry.path(), &target.join(entry.file_name())))
    } else if metadata.is_file() {
        fs::copy(source, target).map(drop)
    } else {
        Ok(())
    }
}

/// Makes a folder that git has left out because it is empty.
pub(super) fn make_folder(top: &Path, folder: &Path) -> Result<(), Error> {
    let below = folder.strip_prefix(top).unwrap_or(folder);
    if !has_only_folders(top, below) {
        return Err(Error::Failed(format!(
            "{}, where the run works, is no longer a folder",
            below.display()
        )));
    }
    fs::create_dir_all(folder).map_err(Error::io("create", folder))
}

/// Whether no part of `path` is a link or a file.
pub(super) fn has_only_folders(top: &Path, path: &Path) -> bool {
    let parts = path.ancestors().filter(|part| *part != Path::new(""));
    parts.filter_map(|part| top.join(part).symlink_metadata().ok()).all(|metadata| metadata.is_dir())
}

/// Removes a file or a folder, if it is there.
pub(super) fn remove(path: &Path) -> Result<(), Error> {
    lair_proof::remove_path(path).map_err(Error::io("remove", path))
}
