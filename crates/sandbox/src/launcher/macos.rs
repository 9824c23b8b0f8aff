//! Starts a supervisor under Seatbelt, which has neither mounts nor a loopback of its own.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::PathBuf;

use super::Launcher;
use crate::confine::seatbelt::{self, Reach};
use crate::confine::{self, Grant, Rule};
use crate::lock;
use crate::policy::Level;
use crate::supervisor::{Supervisor, Wrapper};
use crate::temp::TempFolder;

/// `mktemp`, `xcrun`, Java and Foundation ignore `$TMPDIR`, and ask the system for the user's folders under
/// `/var/folders`. With this variable they are given a subfolder of each, so the user's own files there stay read-only.
const FOLDER_SUFFIX: &str = "DIRHELPER_USER_DIR_SUFFIX";

impl Launcher {
    pub(super) fn start_seatbelt(&self, level: Level, reach: &Reach) -> io::Result<Supervisor> {
        if self.layout.is_confined {
            return Err(io::Error::other("it does not limit reading"));
        }
        let name = self.layout.temp.file_name().unwrap_or_default();
        let mut rules = confine::rules(&self.layout, level);
        rules.extend(self.make_user_folders(name)?.into_iter().map(|path| Rule::new(path, Grant::Write)));
        let words = [vec![seatbelt::PROGRAM.into()], seatbelt::arguments(&rules, reach)].concat();
        let mut setup = self.setup(level, None);
        setup.env.push((OsString::from(FOLDER_SUFFIX), name.into()));
        self.launch(Wrapper { words, files: Vec::new() }, None, &setup)
    }

    pub(super) fn reach(&self, level: Level) -> io::Result<Reach> {
        if level.network {
            return Ok(Reach::All);
        }
        let hosts = self.gate.in_use();
        let services = hosts.iter().filter(|host| host.is_loopback()).filter_map(|host| host.port());
        let mut ports: Vec<_> = services.chain([self.shared_door.address()?.port()]).collect();
        ports.sort_unstable();
        ports.dedup();
        Ok(Reach::Ports { ports, has_hosts: !hosts.is_empty() })
    }

    /// The session's temp folder is usually one of them already.
    fn make_user_folders(&self, name: &OsStr) -> io::Result<Vec<PathBuf>> {
        let mut paths: Vec<_> = user_folders().iter().map(|folder| folder.join(name)).collect();
        paths.retain(|path| *path != self.layout.temp);
        let mut held = lock(&self.user_folders);
        held.resize_with(paths.len(), || None);
        for (held, path) in held.iter_mut().zip(&paths) {
            TempFolder::ensure(held, path).map_err(io::Error::other)?;
        }
        Ok(paths)
    }
}

#[cfg(target_os = "macos")]
#[allow(unsafe_code)]
fn user_folders() -> Vec<PathBuf> {
    use std::ffi::CStr;
    use std::os::unix::ffi::OsStrExt;

    let folder = |name| {
        let mut buffer = [0_u8; libc::PATH_MAX as usize];
        // SAFETY: `confstr` writes at most as many bytes as it is told that the buffer has.
        unsafe { libc::confstr(name, buffer.as_mut_ptr().cast(), buffer.len()) };
        let path = CStr::from_bytes_until_nul(&buffer).ok()?.to_bytes();
        std::fs::canonicalize(OsStr::from_bytes(path)).ok()
    };
    let names = [libc::_CS_DARWIN_USER_DIR, libc::_CS_DARWIN_USER_CACHE_DIR, libc::_CS_DARWIN_USER_TEMP_DIR];
    names.into_iter().filter_map(folder).collect()
}

#[cfg(not(target_os = "macos"))]
fn user_folders() -> Vec<PathBuf> {
    Vec::new()
}
