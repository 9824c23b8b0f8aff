//! The rules as mounts, for bubblewrap and containers.

use std::collections::BTreeSet;
use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Grant, Rule, sorted};
use crate::Access;
use crate::files::look_at;
use crate::layout::Layout;

/// A rule for something that is there. Mounting on a missing path would leave a placeholder behind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mount {
    pub rule: Rule,
    pub is_folder: bool,
    /// The device and inode. A mount is lost when the host replaces the file under it, so a new file calls for
    /// a new sandbox.
    pub file: (u64, u64),
    /// Inode numbers are soon reused.
    born: Option<SystemTime>,
}

pub(crate) fn mounts(layout: &Layout, level: Access) -> Vec<Mount> {
    let mut rules = super::rules(layout, level);
    if layout.can_replace_tmp() {
        // An empty mount shows nothing, and keeps commands from changing the way to what is mounted in it.
        let grant = if layout.readable.is_some() { Grant::Hide } else { Grant::Read };
        let unnamed =
            layout.kept_in_tmp.iter().filter(|entry| rules.iter().all(|rule| rule.path() != *entry));
        rules.extend(unnamed.map(|entry| Rule::new(entry, grant)).collect::<Vec<_>>());
    }
    // A mount point cannot be renamed. Otherwise what is guarded could be moved to where the next sandbox is open.
    let guarded = rules.iter().filter(|rule| rule.grant != Grant::Write && rule.path().exists());
    let parents: BTreeSet<_> = guarded.flat_map(|rule| rule.path().ancestors().skip(1)).collect();
    let pins: Vec<_> = parents
        .into_iter()
        .filter(|parent| layout.check_write(parent).is_ok())
        .map(|parent| Rule::new(parent, Grant::Write))
        .collect();
    rules.extend(pins);
    let mount = |rule: Rule| {
        let metadata = linkless_metadata(rule.path())?;
        let file = (metadata.dev(), metadata.ino());
        Some(Mount { rule, is_folder: metadata.is_dir(), file, born: metadata.created().ok() })
    };
    sorted(rules).into_iter().filter_map(mount).collect()
}

/// A link that has appeared on a layout's path was made by a command, and must not steer a mount.
fn linkless_metadata(path: &Path) -> Option<Metadata> {
    File::from(look_at(path).ok()?).metadata().ok().filter(|metadata| !metadata.is_symlink())
}

/// Run inside the sandbox. A mount follows links, and a command may have swapped one in since lair looked.
#[cfg(target_os = "linux")]
pub(crate) fn verify(mounts: &[Mount]) -> std::io::Result<()> {
    use rustix::fs::{AtFlags, StatxAttributes, StatxFlags, makedev, statx};

    let is_in_place = |mount: &Mount| {
        let found =
            look_at(mount.rule.path()).and_then(|file| statx(file, "", AtFlags::EMPTY_PATH, StatxFlags::INO));
        found.is_ok_and(|found| {
            let file = (makedev(found.stx_dev_major, found.stx_dev_minor), found.stx_ino);
            found.stx_attributes.contains(StatxAttributes::MOUNT_ROOT) && file == mount.file
        })
    };
    let is_covered = |mount: &Mount| {
        mounts.iter().any(|other| other.rule.grant == Grant::Hide && other.rule.path() == mount.rule.path())
    };
    match mounts.iter().find(|mount| !is_covered(mount) && !is_in_place(mount)) {
        Some(mount) => Err(std::io::Error::other(format!(
            "{} changed while the sandbox started",
            mount.rule.path().display()
        ))),
        None => Ok(()),
    }
}
