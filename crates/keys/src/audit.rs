//! A log of what was done with stored keys, one JSON object a line. It never sees a key.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use lair_host::{Error, files};
use serde::{Deserialize, Serialize};

use crate::{KeyStore, Keys, StoredKey, now};

const CURRENT: &str = "audit-v1.jsonl";
const PREVIOUS: &str = "audit-v1.old.jsonl";
/// About 4,000 records. The log is the last two files of this size.
const MAX_BYTES: u64 = 512 * 1024;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AuditRecord {
    /// RFC 3339.
    pub time: String,
    pub action: AuditAction,
    pub id: String,
    pub provider: String,
    pub store: KeyStore,
    pub success: bool,
    /// The folder that lair worked in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AuditAction {
    Create,
    Rotate,
    Read,
    Delete,
}

pub(super) fn append(
    Keys { folder, workspace, .. }: &Keys,
    action: AuditAction,
    key: &StoredKey,
    success: bool,
) -> Result<(), Error> {
    let StoredKey { id, provider, store, .. } = key.clone();
    let workspace = workspace.canonicalize().ok().map(|folder| folder.to_string_lossy().into_owned());
    let record = AuditRecord { time: now(), action, id, provider, store, success, workspace };
    let path = folder.join(CURRENT);
    let write = || {
        if fs::metadata(&path).is_ok_and(|file| file.len() > MAX_BYTES) {
            fs::rename(&path, folder.join(PREVIOUS))?;
        }
        let line = serde_json::to_string(&record)? + "\n";
        // One write in append mode, so the lines of several processes do not mix.
        OpenOptions::new().create(true).append(true).mode(0o600).open(&path)?.write_all(line.as_bytes())
    };
    write().map_err(Error::file("write", &path))
}

pub(super) fn read(folder: &Path) -> Result<Vec<AuditRecord>, Error> {
    let mut records = Vec::new();
    for name in [PREVIOUS, CURRENT] {
        let bytes = files::read(&folder.join(name))?.unwrap_or_default();
        // A full disk can leave half a line.
        records
            .extend(bytes.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()));
    }
    Ok(records)
}
