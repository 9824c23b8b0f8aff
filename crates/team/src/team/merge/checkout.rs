//! A fast-forward that is whole or not at all. Left to itself, git stops half way at a full disk or a failing filter.

use std::{
    ffi::OsStr,
    fs, io,
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
};

use crate::{Error, Git};

/// The files that a merge may replace. git puts a new file in an old one's place, so a second link keeps the old one,
/// and to take it back needs no free space.
struct Saved {
    folder: tempfile::TempDir,
    /// Each path, and the inode that was there.
    files: Vec<(PathBuf, Option<u64>)>,
    /// Those that were not there.
    folders: Vec<PathBuf>,
}

pub(crate) async fn fast_forward(git: &Git, commit: &str) -> Result<(), Error> {
    let changed = git.diff(&["--name-only", "-z", "HEAD", commit]).await?;
    let names = changed.split(|byte| *byte == 0).filter(|name| !name.is_empty());
    let mut paths: Vec<_> = names.map(|name| git.folder().join(OsStr::from_bytes(name))).collect();
    let index =
        PathBuf::from(git.run(&["rev-parse", "--path-format=absolute", "--git-path", "index"]).await?);
    let data = index.parent().unwrap_or(git.folder()).to_owned();
    paths.push(index);
    let saved = tokio::task::spawn_blocking(move || Saved::new(&data, paths)).await?;
    let saved = saved
        .map_err(|error| Error::Failed(format!("nothing was merged: cannot save your files: {error}")))?;

    let plain = ["--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore"];
    // If lair is killed, git finishes by itself, unless a line of progress meets the closed pipe.
    let git = git.clone().with("GIT_PROGRESS_DELAY", "86400");
    let Err(error) = git.run(&[&["merge", "--quiet"], &plain[..], &[commit]].concat()).await else {
        return Ok(());
    };
    Err(Error::Failed(match tokio::task::spawn_blocking(move || saved.restore()).await? {
        Ok(()) => format!("nothing was merged. {error}"),
        Err(trouble) => format!("the merge stopped half way. {error}\n{trouble}"),
    }))
}

impl Saved {
    fn new(data: &Path, paths: Vec<PathBuf>) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("lair-merge-").tempdir_in(data)?;
        let mut saved = Self { folder, files: Vec::new(), folders: Vec::new() };
        for path in paths {
            let found = inode(&path);
            if found.is_some() {
                let copy = saved.copy_of(saved.files.len());
                // Some file systems have no hard links.
                fs::hard_link(&path, &copy).or_else(|_| fs::copy(&path, &copy).map(drop))?;
            }
            saved.folders.extend(path.ancestors().skip(1).take_while(|it| !it.is_dir()).map(Path::to_owned));
            saved.files.push((path, found));
        }
        Ok(saved)
    }

    fn copy_of(&self, index: usize) -> PathBuf {
        self.folder.path().join(index.to_string())
    }

    /// The error is for the user.
    fn restore(mut self) -> Result<(), String> {
        let new_files = self.files.iter().filter(|(path, was)| was.is_none() && inode(path).is_some());
        let mut failed: Vec<_> =
            new_files.filter(|(path, _)| fs::remove_file(path).is_err()).map(|it| it.0.clone()).collect();
        self.folders.sort();
        self.folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
        for (index, (path, _)) in self.files.iter().enumerate().filter(|(_, (_, was))| was.is_some()) {
            let (copy, parent) = (self.copy_of(index), path.parent().unwrap_or(path));
            let put_back = || fs::rename(&copy, path).or_else(|_| fs::copy(&copy, path).map(drop));
            if inode(path) != inode(&copy) && fs::create_dir_all(parent).and_then(|()| put_back()).is_err() {
                failed.push(path.clone());
            }
        }
        let Some(first) = failed.first() else { return Ok(()) };
        let kept = self.folder.keep();
        Err(format!("{} could not be put back. The old files are in {}", first.display(), kept.display()))
    }
}

/// Of a file or a link.
fn inode(path: &Path) -> Option<u64> {
    path.symlink_metadata().ok().filter(|found| !found.is_dir()).map(|found| found.ino())
}
