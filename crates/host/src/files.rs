//! Bounded reads, and writes that are atomic and take turns.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use lair_protocol::text;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Origin};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// Creates a folder, and any that are missing above it, for this user alone.
pub fn create_private_dir(path: &Path) -> Result<(), Error> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(Error::file("create", path))
}

/// A whole file, or `None` if there is none.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    match read_start(path, MAX_FILE_BYTES + 1) {
        Ok(bytes) if bytes.len() as u64 > MAX_FILE_BYTES => Err(io::Error::other("it is larger than 1 MiB")),
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if is_absent(&error) => Ok(None),
        Err(error) => Err(error),
    }
    .map_err(Error::file("read", path))
}

/// A whole file as text, or `None` if there is none.
pub fn read_text(path: &Path) -> Result<Option<String>, Error> {
    let text = read(path)?.map(|bytes| text::decode(&bytes)).transpose();
    text.map_err(io::Error::other).map_err(Error::file("read", path))
}

/// At most `limit` bytes of a regular file.
pub fn read_start(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    // A pipe would block, or be empty when the settings are loaded again.
    if !fs::metadata(path)?.is_file() && path != Path::new("/dev/null") {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A file's text, without the space around it.
pub fn as_text(bytes: &[u8]) -> io::Result<String> {
    Ok(text::decode(bytes).map_err(io::Error::other)?.trim().to_owned())
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Where a file that a repository supplies really is, or `None` if there is none. `root` has no links in it.
///
/// A repository can hold a link to the user's secrets, or to a device that never ends.
pub fn resolve_within(root: &Path, path: &Path) -> io::Result<Option<PathBuf>> {
    // Most are absent, which `metadata` learns in one call, and `canonicalize` in one for each folder.
    let real = match path.metadata().and_then(|_| path.canonicalize()) {
        Err(error) if is_absent(&error) => return Ok(None),
        real => real?,
    };
    if !real.strip_prefix(root).is_ok_and(|inner| inner.iter().all(|part| part != ".git")) {
        return Err(io::Error::other("it is a link that leads out of the project"));
    }
    if !real.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok(Some(real))
}

/// The right to change the files of one folder. Locking the folder itself leaves no lock file behind.
pub struct Lock {
    folder: File,
    path: PathBuf,
}

impl Lock {
    /// Creates the folder if need be, and waits for other writers.
    pub fn folder(path: &Path) -> Result<Self, Error> {
        create_private_dir(path)?;
        let folder = File::open(path).map_err(Error::file("open", path))?;
        // NFS cannot lock a folder. Each write is still whole there.
        let _ = folder.lock();
        Ok(Self { folder, path: path.to_owned() })
    }

    /// Replaces a file of this folder in one step. It keeps its mode; a new file has 0600.
    pub fn write(&self, file: &Path, bytes: &[u8]) -> Result<(), Error> {
        let write = || {
            let mut new = tempfile::NamedTempFile::new_in(&self.path)?;
            if let Ok(old) = fs::metadata(file) {
                new.as_file().set_permissions(old.permissions())?;
            }
            new.write_all(bytes)?;
            new.as_file().sync_all()?;
            new.persist(file)?;
            self.folder.sync_all()
        };
        write().map_err(Error::file("write", file))
    }

    pub fn write_state<T: State>(&self, file: &Path, state: &T) -> Result<(), Error> {
        let json = serde_json::to_vec_pretty(&Versioned { version: T::VERSION, state });
        self.write(file, &json.map_err(io::Error::from).map_err(Error::file("write", file))?)
    }
}

/// A JSON file that only lair writes.
pub trait State: Default + Serialize + DeserializeOwned {
    const VERSION: u32;

    fn read(file: &Path) -> Result<Self, Error> {
        let Some(bytes) = read(file)? else { return Ok(Self::default()) };
        let damaged = |error: serde_json::Error| {
            Error::invalid(&Origin::file(file, error.line()), "this file is damaged. Restore or delete it")
        };
        let header: Versioned<Ignored> = serde_json::from_slice(&bytes).map_err(damaged)?;
        if header.version > Self::VERSION {
            return Err(Error::Newer(file.to_owned()));
        }
        serde_json::from_slice(&bytes).map_err(damaged)
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    state: T,
}

#[derive(Deserialize)]
struct Ignored {}
