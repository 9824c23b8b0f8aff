//! What earlier versions stored opens whole. Each dump was written by lair, and is never regenerated.

mod coverage;
mod dump;
mod home_1;
mod sessions_1;
mod writing;

use std::{os::unix::ffi::OsStrExt, path::PathBuf};

use serde_json::Value;

use crate::support::Lair;

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/stored");

/// The database of the scratch workspace's snapshots.
fn snapshots_path(lair: &Lair) -> PathBuf {
    let name = blake3::hash(lair.workspace.as_os_str().as_bytes()).to_hex();
    lair.lair_home.join("snapshots").join(&name[..32]).join("snapshots.db")
}

/// The list has each of the `stored` objects, which may have gained fields.
#[track_caller]
fn assert_whole(list: &Value, stored: &[Value]) {
    assert_eq!(list.as_array().unwrap().len(), stored.len(), "{list}");
    for (index, object) in stored.iter().enumerate() {
        for (field, value) in object.as_object().unwrap() {
            assert_eq!(&list[index][field], value, "{field} of {}", list[index]);
        }
    }
}
