//! The crate as its callers use it, in a scratch home and workspace.

#![allow(clippy::unwrap_used)]

mod bad_input;
mod detection;
mod editing;
mod foreign;
mod instructions;
mod layers;
mod mcp;
mod targets;
mod trust;

use std::fs;
use std::path::PathBuf;

use lair_config::{Error, Host, Loaded, Overrides, Project, Settings, load};
use lair_testkit::{assert_has, saved_forms};

const KEY: &str = "sk-test-7be1f0c2d9";
const USER: &str = "home/lair/config.toml";
const SHARED: &str = "work/.lair/config.toml";
const LOCAL: &str = "work/.lair/config.local.toml";
const AGENTFUL: &str = "work/.agentful/providers.json";

struct Scratch {
    root: PathBuf,
    vars: Vec<(String, String)>,
    flags: Overrides,
    _folder: tempfile::TempDir,
}

impl Scratch {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir(root.join("work")).unwrap();
        let vars = [("HOME", "home"), ("LAIR_HOME", "home/lair")];
        let vars = vars.map(|(name, path)| (name.to_owned(), root.join(path).display().to_string())).into();
        Self { root, vars, flags: Overrides::default(), _folder: folder }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    fn link(&self, name: &str, target: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(self.path(target), self.path(name)).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn set_var(&mut self, name: &str, value: &str) {
        self.vars.push((name.into(), value.into()));
    }

    /// Writes a file, and passes it as `--config`.
    fn pass(&mut self, name: &str, content: impl AsRef<[u8]>) {
        self.flags.config_file = Some(self.write(name, content));
    }

    fn host(&self) -> Host {
        Host::new(self.vars.iter().map(|(name, value)| (name.into(), value.into()))).unwrap()
    }

    fn project(&self) -> Project {
        Project::new(&self.host(), &self.path("work"))
    }

    fn trust(&self) {
        self.project().trust(&self.project().review().unwrap()).unwrap();
    }

    fn try_load(&self) -> Result<Loaded, Error> {
        load(&self.host(), &self.path("work"), &self.flags)
    }

    fn load(&self) -> Loaded {
        self.try_load().unwrap()
    }

    fn settings(&self) -> Settings {
        self.load().settings
    }

    fn warnings(&self) -> String {
        self.relative(&self.load().warnings.join("\n"))
    }

    fn error(&self) -> String {
        self.relative(&self.try_load().unwrap_err().to_string())
    }

    /// What `lair config show` has to go on, one value a line.
    fn shown(&self) -> String {
        let origins = self.load().origins;
        let lines =
            origins.iter().map(|shown| format!("{} = {} ({})\n", shown.key, shown.value, shown.origin));
        self.relative(&lines.collect::<String>())
    }

    fn relative(&self, text: &str) -> String {
        text.replace(&format!("{}/", self.root.display()), "")
    }
}
