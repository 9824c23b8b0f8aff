//! The trials of a run that has not finished, so that the same command goes on with it.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use lair_protocol::Usage;
use lair_runtime::Error;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::{Trial, Variant};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub trial: Trial,
    pub task_digest: String,
    pub patch: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Trial(Box<Entry>),
    /// Each request has a line, so that a crash cannot make the budget forget it.
    Used(Usage),
}

pub(crate) struct Journal {
    path: PathBuf,
    file: File,
    /// What earlier commands with these variants have left.
    pub earlier: Vec<Entry>,
    used: Mutex<Usage>,
}

impl Journal {
    pub fn open(folder: &Path, variants: &[Variant]) -> Result<Self, Error> {
        let identity: String = variants.iter().map(Variant::identity).collect();
        let path = folder.join(format!("{}.jsonl", &blake3::hash(identity.as_bytes()).to_hex()[..16]));
        lair_host::files::create_private_dir(folder)?;
        let file = File::options().create(true).append(true).open(&path)?;
        file.try_lock().map_err(|_| Error::usage("another lair is making this same run"))?;
        let (mut earlier, mut used) = (Vec::new(), Usage::default());
        // A crash may have cut a line short.
        for line in fs::read(&path)?.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice) {
            match line {
                Line::Trial(entry) => earlier.push(*entry),
                Line::Used(usage) => used += usage,
            }
        }
        Ok(Self { path, file, earlier, used: Mutex::new(used) })
    }

    pub fn add(&self, entry: &Entry) -> Result<(), Error> {
        self.write(&Line::Trial(Box::new(entry.clone())))
    }

    pub fn spend(&self, usage: Usage) {
        *self.used.lock() += usage;
        // A full disk is reported when the trial itself cannot be added.
        let _ = self.write(&Line::Used(usage));
    }

    /// By all trials, in all commands.
    pub fn used(&self) -> Usage {
        *self.used.lock()
    }

    fn write(&self, line: &Line) -> Result<(), Error> {
        let line = format!("\n{}", serde_json::to_string(line).map_err(Error::failed)?);
        Ok((&self.file).write_all(line.as_bytes())?)
    }

    /// The same command then makes a new run.
    pub fn finish(&self) -> Result<(), Error> {
        Ok(fs::remove_file(&self.path)?)
    }
}
