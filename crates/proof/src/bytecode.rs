//! Python trusts its bytecode while the source has the same size and was written in the same second. After a quick
//! edit or an undo, the tests would then run code that is no longer there.

use std::{
    io::Read,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use lair_sandbox::Sandbox;

use crate::{Check, run::files_ending};

impl Check {
    /// [`run`](Self::run) does this by itself.
    pub fn remove_stale_bytecode(&self) {
        for file in files_ending(self.top(), "pyc").filter(|file| is_stale(&self.sandbox, file)) {
            // It stays where the session cannot write, and there the session has not changed its source.
            let _ = self.sandbox.discard(&file);
        }
    }
}

/// Whether Python, or pytest, would trust `file` although its source may have changed since it was compiled.
fn is_stale(sandbox: &Sandbox, file: &Path) -> bool {
    let check = || {
        let (source, compiled) = (source_of(file)?.metadata().ok()?, file.metadata().ok()?);
        if (source.ctime(), source.ctime_nsec()) < (compiled.mtime(), compiled.mtime_nsec()) {
            return None;
        }
        // The header has a magic number, flags, and then the source's time and size (PEP 552).
        let mut header = [0; 16];
        sandbox.open(file).ok()?.read_exact(&mut header).ok()?;
        let stamp = [source.mtime() as u32, source.size() as u32].map(u32::to_le_bytes);
        Some(header[8..] == *stamp.as_flattened())
    };
    check().unwrap_or(false)
}

/// `a/__pycache__/b.cpython-313.pyc` comes from `a/b.py`.
fn source_of(file: &Path) -> Option<PathBuf> {
    let cache = file.parent().filter(|folder| folder.ends_with("__pycache__"))?;
    let (module, _) = file.file_name()?.to_str()?.split_once('.')?;
    Some(cache.with_file_name(format!("{module}.py")))
}
