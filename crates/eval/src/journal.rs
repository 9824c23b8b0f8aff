//! The trials of a run that has not finished, so that the same command goes on with it.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use lair_runtime::Error;
use serde::{Deserialize, Serialize};

use crate::{Trial, Variant};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub trial: Trial,
    pub task_digest: String,
    pub patch: String,
}

pub(crate) struct Journal {
    path: PathBuf,
    file: File,
}

impl Journal {
    /// Also returns what earlier commands with these variants have left.
    pub fn open(folder: &Path, variants: &[Variant]) -> Result<(Self, Vec<Entry>), Error> {
        let identity: String = variants.iter().map(Variant::identity).collect();
        let path = folder.join(format!("{}.jsonl", &blake3::hash(identity.as_bytes()).to_hex()[..16]));
        lair_host::files::create_private_dir(folder)?;
        let file = File::options().create(true).append(true).open(&path)?;
        file.try_lock().map_err(|_| Error::usage("another lair is making this same run"))?;
        // A crash may have cut a line short.
        let entries = fs::read(&path)?;
        let entries = entries.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice).collect();
        Ok((Self { path, file }, entries))
    }

    pub fn add(&mut self, entry: &Entry) -> Result<(), Error> {
        let line = format!("\n{}", serde_json::to_string(entry).map_err(Error::failed)?);
        Ok(self.file.write_all(line.as_bytes())?)
    }

    /// The same command then makes a new run.
    pub fn finish(self) -> Result<(), Error> {
        Ok(fs::remove_file(self.path)?)
    }
}
