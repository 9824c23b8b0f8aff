//! A lair with the installed toolchains, on each of the sandbox's back ends.

use std::{env, os::unix::fs::symlink, path::PathBuf, process::Command};

use lair_testkit::{Model, Step, say};

use crate::support::{LAIR, Lair, Run};

/// What a machine offers the sandbox.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Offer {
    Bubblewrap,
    Namespaces,
    Landlock,
}

pub const EVERY_OFFER: [Offer; 3] = [Offer::Bubblewrap, Offer::Namespaces, Offer::Landlock];

/// Starts its arguments in a user namespace in which no further one can be made.
const WITHOUT_NAMESPACES: &str = r#"echo 0 > /proc/sys/user/max_user_namespaces && exec "$0" "$@""#;

/// A lair that finds the installed toolchains.
pub struct Machine {
    pub lair: Lair,
    pub offer: Offer,
}

#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "most machines here are Linux's"))]
impl Machine {
    pub fn new(offer: Offer) -> Self {
        let mut lair = Lair::new();
        let bin = lair.root.join("bin");
        std::fs::create_dir(&bin).unwrap();
        if offer != Offer::Bubblewrap {
            symlink("/bin/false", bin.join("bwrap")).unwrap();
        }
        let toolchain = PathBuf::from(env!("CARGO")).with_file_name("");
        let inherited = env::var("PATH").unwrap();
        lair.set_env("PATH", format!("{}:{}:{inherited}", bin.display(), toolchain.display()));
        // Java does not read HOME.
        let java = format!("-Duser.home={}", lair.home.display());
        lair.set_env("JAVA_TOOL_OPTIONS", java);
        Self { lair, offer }
    }

    pub fn command(&self, args: &[&str]) -> Command {
        if self.offer != Offer::Landlock {
            return self.lair.with_args(args);
        }
        let mut command = self.lair.command("unshare");
        command.args(["--map-root-user", "sh", "-c", WITHOUT_NAMESPACES, LAIR]).args(args);
        command
    }

    pub fn on(&self, model: &Model, flags: &[&str]) -> Command {
        let mut command = self.command(&["run", "Work.", "--json"]);
        command.args(model.flags("vllm")).args(flags);
        command
    }

    pub fn task(&self, steps: impl IntoIterator<Item = Step>, flags: &[&str]) -> Run {
        let model = Model::new(steps.into_iter().chain([say("ok")]));
        Run::of(&mut self.on(&model, flags))
    }

    /// Every step must succeed.
    pub fn outputs(&self, steps: impl IntoIterator<Item = Step>, flags: &[&str]) -> Vec<String> {
        let results = self.task(steps, flags).exits(0).results();
        assert!(results.iter().all(|(failed, _)| !failed), "{:?}: {results:#?}", self.offer);
        results.into_iter().map(|(_, text)| text).collect()
    }

    /// Runs a line as the user would, outside any sandbox.
    pub fn as_user(&self, line: &str) -> String {
        Run::of(self.lair.command("sh").args(["-ec", line])).exits(0).stdout.clone()
    }
}
