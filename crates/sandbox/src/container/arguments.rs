//! The command line of `docker run` and `podman run`.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use rustix::process::getuid;

use super::Engine;
use crate::confine::Grant;
use crate::confine::mounts::{Mount, mounts};
use crate::environment::Variables;
use crate::layout::{Layout, TMP};
use crate::policy::Level;
use crate::supervisor::{Invocation, Run};

const INIT: &str = include_str!("init.sh");

/// Many small images have no bash.
const SHELL: &str = r#"command -v bash >/dev/null && exec bash -c -- "$1"; exec sh -c -- "$1""#;

/// One command, and what it may do.
pub(crate) struct Job<'a> {
    pub layout: &'a Layout,
    pub level: Level,
    pub net_raw: bool,
    pub request: Run,
    /// What every command gets.
    pub env: Variables,
    pub input: &'a [u8],
}

impl Engine {
    /// `input` is a file that the container sees.
    pub(super) fn arguments(&self, name: &str, job: &Job<'_>, input: &Path) -> io::Result<Vec<OsString>> {
        let words = match &job.request.invocation {
            Invocation::Line(line) => ["sh", "-c", SHELL, "sh", line].map(String::from).into(),
            Invocation::Program { program, arguments } => [std::slice::from_ref(program), arguments].concat(),
        };
        let mut line: Vec<OsString> = ["run", "--rm", "--interactive"].map(Into::into).into();
        line.extend(self.options(name, job).into_iter().map(Into::into));

        let mounts = mounts(job.layout, job.level);
        if job.layout.can_replace_tmp() {
            line.push(bind(&job.layout.temp, Path::new(TMP), "")?.into());
        }
        // An engine takes one mount for a path, and the last is the strictest.
        let mounts: Vec<_> =
            mounts.chunk_by(|a, b| a.rule.path() == b.rule.path()).filter_map(<[_]>::last).collect();
        for mount in &mounts {
            line.push(self.mount(mount)?.into());
        }
        for (name, value) in job.env.iter().chain(&job.request.env) {
            // Any user of the machine can read a command line, so the engine passes on its own copy if it has one.
            let mut option = OsString::from("--env=");
            option.push(name);
            if !self.has_var(name, value) {
                option.extend(["=".as_ref(), value.as_os_str()]);
            }
            line.push(option);
        }
        let folder = text(job.request.folder.as_ref().map_or(&job.layout.workspace, Path::new))?;
        line.push(format!("--workdir={folder}").into());
        line.extend(["--entrypoint=/bin/sh", &self.container.image, "-c", INIT, "lair"].map(Into::into));
        line.push(input.into());
        for mount in mounts.iter().filter(|mount| job.layout.is_confined && mount.rule.grant != Grant::Hide) {
            let (path, (device, inode)) = (text(mount.rule.path())?, mount.file);
            line.extend([path.into(), format!("{device}:{inode}").into(), as_in_mount_table(path).into()]);
        }
        line.push("--".into());
        line.extend(words.into_iter().map(Into::into));
        Ok(line)
    }

    fn options(&self, name: &str, job: &Job<'_>) -> Vec<String> {
        let ((user, group), limits) = (self.user, &self.container);
        let options = [
            (true, format!("--name={name}")),
            (true, "--label=lair".into()),
            (true, "--pull=never".into()),
            (true, "--log-driver=none".into()),
            (true, format!("--user={user}:{group}")),
            // Without it, rootless Podman maps the user to a stranger, who cannot write to the workspace.
            (self.is_podman() && !getuid().is_root(), "--userns=keep-id".into()),
            (true, "--cap-drop=ALL".into()),
            (job.net_raw, "--cap-add=NET_RAW".into()),
            // Under Docker, a user gains a capability only by starting a program that is marked with it.
            (self.is_podman() || !job.net_raw, "--security-opt=no-new-privileges".into()),
            // The alternative under SELinux is to relabel the user's files.
            (true, "--security-opt=label=disable".into()),
            (true, format!("--network={}", if job.level.network { "host" } else { "none" })),
            (limits.cpus > 0.0, format!("--cpus={}", self.cpus())),
            (limits.memory_mb > 0, format!("--memory={}m", limits.memory_mb)),
            (limits.memory_mb > 0, format!("--memory-swap={}m", limits.memory_mb)),
            (limits.max_processes > 0, format!("--pids-limit={}", limits.max_processes)),
        ];
        options.into_iter().filter_map(|(applies, option)| applies.then_some(option)).collect()
    }

    /// Docker refuses a limit above what the machine has.
    fn cpus(&self) -> f64 {
        std::thread::available_parallelism()
            .map_or(f64::MAX, |count| count.get() as f64)
            .min(self.container.cpus)
    }

    fn mount(&self, mount: &Mount) -> io::Result<String> {
        let path = mount.rule.path();
        match mount.rule.grant {
            Grant::Write => bind(path, path, ""),
            Grant::Read => bind(path, path, ",readonly"),
            Grant::Hide if mount.is_folder => {
                // Podman would fill it with a copy of what it covers.
                let empty = if self.is_podman() { ",notmpcopyup" } else { "" };
                Ok(format!("--mount=type=tmpfs,{},tmpfs-mode=0555{empty}", field("target", path)?))
            }
            Grant::Hide => bind(Path::new("/dev/null"), path, ",readonly"),
        }
    }
}

fn bind(source: &Path, target: &Path, options: &str) -> io::Result<String> {
    Ok(format!("--mount=type=bind,{},{}{options}", field("source", source)?, field("target", target)?))
}

/// Engines read a mount as a line of CSV, so a comma in a folder's name must not start another field.
fn field(name: &str, path: &Path) -> io::Result<String> {
    let field = format!("{name}={}", text(path)?);
    Ok(if field.contains([',', '"', '\n']) { format!("\"{}\"", field.replace('"', "\"\"")) } else { field })
}

/// An engine would replace the odd bytes, or drop a carriage return, and so mount another path.
fn text(path: &Path) -> io::Result<&str> {
    let text = path.to_str().filter(|text| !text.contains('\r') && text.trim_end() == *text);
    text.ok_or_else(|| io::Error::other(format!("a container cannot mount {path:?}. Rename it")))
}

fn as_in_mount_table(path: &str) -> String {
    let escape = |letter| match letter {
        ' ' | '\t' | '\n' | '\\' => format!("\\{:03o}", u32::from(letter)),
        _ => letter.to_string(),
    };
    path.chars().map(escape).collect()
}
