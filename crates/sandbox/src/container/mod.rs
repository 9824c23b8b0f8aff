//! The container back end: each command gets a container of its own from Docker or Podman.
//!
//! lair's executable may not run in the image, so there is no supervisor. A few lines of shell stand in for
//! it, and the engine's standard input is their lifeline: when lair closes it, or dies, the container ends,
//! and with it every process inside.

mod arguments;
mod engine;
mod monitor;
mod trial;

use std::fs;
use std::io;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use rustix::fs::OFlags;
use rustix::process::{getgid, getuid};

pub(crate) use arguments::Job;
pub(crate) use engine::Engine;

use crate::files::open_real;
use crate::layout::Layout;

const NOBODY: u32 = 65534;

/// The container that commands run in. A limit of 0 is none.
#[derive(Clone, Debug, Default)]
pub struct Container {
    /// `podman` or `docker`. `None` takes the first that has the image.
    pub engine: Option<String>,
    pub image: String,
    /// `UID:GID`, in place of the user that lair would choose.
    pub user: Option<String>,
    pub cpus: f64,
    pub memory_mb: u32,
    pub max_processes: u32,
}

impl Container {
    /// lair's own user and group. In place of root, the workspace's owner or else nobody.
    fn user(&self, layout: &Layout) -> io::Result<(u32, u32)> {
        if let Some(user) = &self.user {
            let ids =
                user.split_once(':').and_then(|(user, group)| user.parse().ok().zip(group.parse().ok()));
            return ids
                .ok_or_else(|| io::Error::other("`container.user` must be two numbers, as in 1000:1000"));
        }
        if !getuid().is_root() {
            return Ok((getuid().as_raw(), getgid().as_raw()));
        }
        let workspace = fs::metadata(&layout.workspace)?;
        Ok(if workspace.uid() == 0 { (NOBODY, NOBODY) } else { (workspace.uid(), workspace.gid()) })
    }
}

/// Gives what root made for a container to the container's user.
fn hand_over(path: &Path, (user, group): (u32, u32)) -> io::Result<()> {
    if !getuid().is_root() {
        return Ok(());
    }
    fchown(open_real(path, OFlags::RDONLY | OFlags::NONBLOCK)?, Some(user), Some(group))
}
