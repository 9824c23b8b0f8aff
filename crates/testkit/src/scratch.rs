//! A home and a workspace that belong to one test.

use std::{
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use tempfile::TempDir;

const PATH: &str = "/usr/local/bin:/usr/bin:/bin:/opt/homebrew/bin";
const GIT_CONFIG: &str = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n";
const PATIENCE: Duration = Duration::from_secs(30);

/// A scratch home, `LAIR_HOME` and workspace, deleted when dropped.
pub struct Scratch {
    /// Holds the others, and has room for files that must lie outside them.
    pub root: PathBuf,
    pub home: PathBuf,
    /// Does not exist until something is put there.
    pub lair_home: PathBuf,
    pub workspace: PathBuf,
    env: Vec<(OsString, OsString)>,
    _folder: TempDir,
}

impl Scratch {
    /// Makes the folders inside `parent`. Tests of the sandbox should pass `env!("CARGO_TARGET_TMPDIR")`,
    /// since a sandbox treats `/tmp` unlike other folders.
    pub fn new(parent: impl AsRef<Path>) -> Self {
        fs::create_dir_all(&parent).expect("the parent folder");
        let folder = tempfile::Builder::new().prefix("lair-").tempdir_in(parent).expect("a scratch folder");
        let root = folder.path().canonicalize().expect("the scratch folder's path");
        let (home, workspace) = (root.join("home"), root.join("workspace"));
        let lair_home = home.join("lair");
        let env = [
            ("PATH", Path::new(PATH)),
            ("HOME", &home),
            ("LAIR_HOME", &lair_home),
            ("LANG", Path::new("C.UTF-8")),
            ("GIT_CONFIG_NOSYSTEM", Path::new("1")),
            // The parent may lie in a repository, which git must not find.
            ("GIT_CEILING_DIRECTORIES", &root),
        ];
        let env = env.map(|(name, value)| (name.into(), value.into())).into();
        fs::create_dir(&workspace).expect("the workspace");
        let scratch = Self { root, home, lair_home, workspace, env, _folder: folder };
        scratch.write(scratch.home.join(".gitconfig"), GIT_CONFIG);
        scratch
    }

    /// Sets a variable for every later [`command`](Self::command).
    pub fn set_env(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.env.push((name.into(), value.as_ref().into()));
    }

    /// Runs in the workspace, with no input and nothing of this process's environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.env.iter().cloned()).current_dir(&self.workspace).stdin(Stdio::null());
        command
    }

    /// Here and below, a relative `name` is in the workspace.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.workspace.join(name)
    }

    /// Writes a file and the folders above it, and returns its path.
    #[track_caller]
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        let written =
            path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, content));
        written.unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
        path
    }

    #[track_caller]
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8(self.read_bytes(name)).expect("the file is UTF-8")
    }

    #[track_caller]
    pub fn read_bytes(&self, name: impl AsRef<Path>) -> Vec<u8> {
        let path = self.path(name);
        fs::read(&path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
    }

    pub fn exists(&self, name: impl AsRef<Path>) -> bool {
        self.path(name).exists()
    }

    /// Runs git in the workspace, and returns its output without the last line break.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let output = self.command("git").args(arguments).output().expect("git is installed");
        assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    /// Commits everything, making the workspace a repository first if it is none.
    #[track_caller]
    pub fn commit_all(&self) {
        self.git(&["init", "--quiet"]);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", "Save the workspace"]);
    }
}

/// Waits until `condition` holds, and panics if it takes far longer than it should.
#[track_caller]
pub fn wait_for(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(5));
    }
}
