//! A copy of the project, kept between proofs so that it and its build need only be brought up to date.

use std::{
    collections::{BTreeMap, HashMap},
    ffi::OsString,
    fs::{self, File},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, PermissionsExt, symlink},
    path::{Path, PathBuf},
    time::SystemTime,
};

use lair_sandbox::{Replica, remove_folder};
use lair_snapshots::looks_rebuilt;
use serde::{Deserialize, Serialize};

use crate::tree::{Hash, Node, Overrides, Stamp, Tree};

/// Proofs that run at the same time each take a copy of their own.
pub(crate) struct Copy {
    folder: PathBuf,
    pub manifest: Manifest,
    _lock: File,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Manifest {
    /// Of the project's files.
    pub hashes: HashMap<Stamp, Hash>,
    /// What each file of the copy held when it was written.
    written: HashMap<OsString, (Stamp, Hash)>,
}

impl Copy {
    pub fn claim(cache: &Path) -> io::Result<Self> {
        let mut number = 0;
        loop {
            let folder = cache.join(number.to_string());
            fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
            let lock = File::create(folder.join("lock"))?;
            match lock.try_lock() {
                Ok(()) => {
                    let manifest = fs::read(folder.join("manifest")).unwrap_or_default();
                    let manifest = postcard::from_bytes(&manifest).unwrap_or_default();
                    return Ok(Self { folder: folder.canonicalize()?, manifest, _lock: lock });
                }
                Err(fs::TryLockError::WouldBlock) => number += 1,
                Err(fs::TryLockError::Error(error)) => return Err(error),
            }
        }
    }

    pub fn save(&self) -> io::Result<()> {
        fs::write(
            self.folder.join("manifest"),
            postcard::to_stdvec(&self.manifest).map_err(io::Error::other)?,
        )
    }

    /// Makes the copy hold the tree with these overrides. No command may be running in it.
    pub fn lay(&mut self, tree: &Tree, overrides: &Overrides) -> io::Result<Replica> {
        // Some projects go by the name of their folder.
        let path = self.folder.join("tree").join(tree.top().file_name().unwrap_or("project".as_ref()));
        let is_new = !path.exists();
        fs::create_dir_all(&path)?;
        let replica = Replica { path, original: tree.top().to_owned(), borrowed: tree.borrowed.clone() };
        let mut missing = tree.with(overrides);
        for (path, node) in &mut missing {
            if let Node::Link(target) = node
                && !replica
                    .borrowed
                    .iter()
                    .any(|folder| replica.original.join(path) == *target && target.starts_with(folder))
            {
                *target = replica.redirect(target.as_os_str()).into();
            }
        }
        self.prune(&replica.path, Path::new(""), &mut missing)?;
        let (late, early): (Vec<_>, Vec<_>) = missing.iter().partition(|(path, node)| {
            overrides.get(*path).is_some_and(Option::is_some) && matches!(node, Node::File { .. })
        });
        for (path, node) in &early {
            self.create(&replica.path, path, node, |file| {
                let mut source = tree.open(path)?;
                io::copy(&mut source, file)?;
                // A build that the copy has kept must take the file for changed.
                if is_new { source.metadata()?.modified() } else { Ok(SystemTime::now()) }
            })?;
        }
        // A variant's own files must be newer than any build output that came from the project.
        for (path, version) in overrides.iter().filter_map(|(path, version)| Some((path, version.as_ref()?)))
        {
            let node = Node::of(version);
            if matches!(node, Node::File { .. })
                && (!early.is_empty() || late.iter().any(|(it, _)| *it == path))
            {
                let _ = fs::remove_file(replica.path.join(path));
                self.create(&replica.path, path, &node, |file| {
                    file.write_all(&version.content).map(|()| SystemTime::now())
                })?;
            }
        }
        self.save().map(|()| replica)
    }

    /// Removes what is not as it should be, but for build folders, and takes what is out of `missing`.
    fn prune(&mut self, top: &Path, folder: &Path, missing: &mut BTreeMap<PathBuf, Node>) -> io::Result<()> {
        fs::set_permissions(top.join(folder), fs::Permissions::from_mode(0o755))?;
        for entry in fs::read_dir(top.join(folder))? {
            let entry = entry?;
            let (path, metadata) = (folder.join(entry.file_name()), entry.metadata()?);
            let is_right = match missing.get(&path) {
                Some(Node::Folder) => metadata.is_dir(),
                Some(Node::Link(target)) => fs::read_link(entry.path()).is_ok_and(|found| found == *target),
                Some(Node::File { hash, mode }) => {
                    self.manifest.written.get(path.as_os_str()) == Some(&(Stamp::of(&metadata), *hash))
                        && metadata.permissions().mode() & 0o777 == *mode
                }
                // Python trusts its bytecode for a file of the same size that was written in the same second.
                None if metadata.is_dir()
                    && entry.file_name() != "__pycache__"
                    && looks_rebuilt(&entry.path()) =>
                {
                    continue;
                }
                None => false,
            };
            match (is_right, metadata.is_dir()) {
                (true, true) => self.prune(top, &path, missing)?,
                (true, false) => {}
                (false, true) => remove_folder(entry.path())?,
                (false, false) => fs::remove_file(entry.path())?,
            }
            if is_right {
                missing.remove(&path);
            } else {
                self.manifest.written.remove(path.as_os_str());
            }
        }
        Ok(())
    }

    /// `fill` returns the time that the file is to have.
    fn create(
        &mut self,
        top: &Path,
        path: &Path,
        node: &Node,
        fill: impl FnOnce(&mut File) -> io::Result<SystemTime>,
    ) -> io::Result<()> {
        match node {
            Node::Folder => fs::create_dir(top.join(path)),
            Node::Link(target) => symlink(target, top.join(path)),
            Node::File { hash, mode } => {
                let mut file = File::create_new(top.join(path))?;
                let time = fill(&mut file)?;
                file.set_modified(time)?;
                file.set_permissions(fs::Permissions::from_mode(*mode))?;
                self.manifest.written.insert(path.into(), (Stamp::of(&file.metadata()?), *hash));
                Ok(())
            }
        }
    }
}
