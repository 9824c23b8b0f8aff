//! bubblewrap's command line.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

use rustix::process::{getgid, getuid};

use super::view::{Binding, Step, View};
use crate::supervisor::Wrapper;

pub(crate) fn wrapper(program: &Path, view: &View) -> io::Result<Wrapper> {
    let (mut line, mut files) = (Line(vec![program.into()]), Vec::new());
    line.flags("--unshare-pid --as-pid-1 --unshare-ipc --cap-drop ALL");
    if view.has_own_network {
        line.flags("--unshare-net");
    }
    if view.overrides_modes {
        line.flags("--cap-add CAP_DAC_OVERRIDE");
    } else {
        line.flags(&format!("--unshare-user --uid {} --gid {}", getuid().as_raw(), getgid().as_raw()));
    }
    for step in &view.steps {
        match step {
            Step::Bind { from, to, how: Binding::Writable } => line.option("--bind", &[from, to]),
            Step::Bind { from, to, how: Binding::ReadOnly } => line.option("--ro-bind", &[from, to]),
            Step::Blank(path) => {
                let content = File::open("/dev/null")?;
                line.option("--ro-bind-data", &[content.as_raw_fd().to_string().as_ref(), path]);
                files.push(content);
            }
            Step::Empty(path) => line.option("--tmpfs", &[path]),
            Step::Seal(path) => line.option("--remount-ro", &[path]),
            Step::Link { target, path } => line.option("--symlink", &[target, path]),
            Step::Devices => line.flags("--dev /dev"),
            Step::Processes => line.flags("--proc /proc"),
        }
    }
    line.flags("--chdir / --");
    Ok(Wrapper { words: line.0, files })
}

struct Line(Vec<OsString>);

impl Line {
    fn flags(&mut self, words: &str) {
        self.0.extend(words.split(' ').map(Into::into));
    }

    fn option(&mut self, name: &str, paths: &[&OsStr]) {
        self.0.push(name.into());
        self.0.extend(paths.iter().map(Into::into));
    }
}
