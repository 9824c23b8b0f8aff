//! The rules as mounts, for namespaces and containers.

use std::collections::BTreeSet;
use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Grant, Rule, governing, sorted};
use crate::files::look_at;
use crate::layout::Layout;
use crate::policy::Level;

/// A rule for something that is there. Mounting on a missing path would leave a placeholder behind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mount {
    pub rule: Rule,
    pub is_folder: bool,
    /// It is only there to keep a writable folder from being renamed. Otherwise what is guarded in that folder
    /// could be moved to where the next sandbox is open.
    pub is_pin: bool,
    /// The device and inode. A mount is lost when the host replaces the file under it, so a new file calls for
    /// a new sandbox.
    pub file: (u64, u64),
    /// Inode numbers are soon reused.
    born: Option<SystemTime>,
}

pub(crate) fn mounts(layout: &Layout, level: Level) -> Vec<Mount> {
    let mut rules = super::rules(layout, level);
    // As a mount point, it cannot be swapped for a link to something else that would then be shown as writable.
    rules.extend(layout.pnpm_cover().map(|(own, _)| Rule::new(own, Grant::Write)));
    if layout.can_replace_tmp() {
        // An empty mount shows nothing, and keeps commands from changing the way to what is mounted in it.
        let grant = if layout.readable.is_some() { Grant::Hide } else { Grant::Read };
        let unnamed =
            layout.kept_in_tmp.iter().filter(|entry| rules.iter().all(|rule| rule.path() != *entry));
        rules.extend(unnamed.map(|entry| Rule::new(entry, grant)).collect::<Vec<_>>());
    }
    let mut rules = sorted(rules);
    rules.retain(|rule| rule.path().exists());
    let pins = pins(&rules);
    rules.extend(pins.iter().map(|folder| Rule::new(folder, Grant::Write)));
    let mount = |rule: Rule| {
        let metadata = linkless_metadata(rule.path())?;
        let (file, is_pin) = ((metadata.dev(), metadata.ino()), pins.contains(rule.path()));
        Some(Mount { rule, is_folder: metadata.is_dir(), is_pin, file, born: metadata.created().ok() })
    };
    sorted(rules).into_iter().filter_map(mount).collect()
}

/// The writable folders on the way to what is not writable.
pub(super) fn pins(rules: &[Rule]) -> BTreeSet<PathBuf> {
    let guarded = rules.iter().filter(|rule| rule.grant != Grant::Write);
    let parents: BTreeSet<_> = guarded.flat_map(|rule| rule.path().ancestors().skip(1)).collect();
    let is_movable = |folder: &&Path| {
        governing(rules, folder).is_some_and(|rule| rule.grant == Grant::Write && rule.path() != *folder)
    };
    parents.into_iter().filter(is_movable).map(Path::to_owned).collect()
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
    match mounts.iter().find(|mount| !mount.is_pin && !is_covered(mount) && !is_in_place(mount)) {
        Some(mount) => Err(std::io::Error::other(format!(
            "{} changed while the sandbox started",
            mount.rule.path().display()
        ))),
        None => Ok(()),
    }
}
