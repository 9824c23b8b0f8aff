//! The crate as its callers use it, in a scratch home and workspace.

#![allow(clippy::unwrap_used)]

mod agents;
mod command_tools;
mod skills;

use std::fs;
use std::path::PathBuf;

use lair_catalog::Catalog;
use lair_config::Host;
use lair_testkit::{assert_has, saved_forms};

const KEY: &str = "sk-test-7be1f0c2d9";

struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        fs::create_dir(scratch.path("work")).unwrap();
        scratch
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn link(&self, name: &str, target: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(self.path(target), self.path(name)).unwrap();
    }

    fn host(&self) -> Host {
        let vars = [("HOME", "home"), ("LAIR_HOME", "home/lair")];
        Host::new(vars.map(|(name, folder)| (name.into(), self.path(folder).into()))).unwrap()
    }

    fn catalog(&self) -> Catalog {
        Catalog::load(&self.host(), &self.path("work"))
    }
}
