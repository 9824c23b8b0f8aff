mod coverage;
mod ownership;
mod repositories;
mod restoring;
mod storage;
mod versions;

use std::{
    collections::BTreeMap,
    fs::Permissions,
    os::unix::fs::{MetadataExt, PermissionsExt},
    process::{Command, Stdio},
};

use tempfile::TempDir;

use super::{model::Item, *};

/// A workspace, with lair's data folder beside it.
struct Work {
    root: PathBuf,
    snapshots: Snapshots,
    _folder: TempDir,
}

fn git_in(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    git.env("GIT_CONFIG_NOSYSTEM", "1").stdout(Stdio::piped());
    git
}

fn scope() -> Scope {
    let is_hidden = |path: &Path| path.ends_with("private");
    Scope {
        is_hidden: Some(Arc::new(is_hidden)),
        git: Some(Arc::new(|folder| Some(git_in(folder)))),
        ..Scope::default()
    }
}

/// Lets the clock move past what file systems can tell apart.
fn pause() {
    std::thread::sleep(std::time::Duration::from_millis(60));
}

fn command(recording: &mut Recording, work: impl FnOnce()) -> Unsaved {
    let unsaved = recording.before_command(GitAccess::Any, || false).unwrap();
    work();
    recording.after_command(GitAccess::Any).unwrap();
    unsaved
}

impl Work {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir(root.join("work")).unwrap();
        let snapshots = Snapshots::new(&root.join("data"), &root.join("work"), scope());
        let work = Self { root, snapshots, _folder: folder };
        files.iter().for_each(|(name, content)| work.write(name, content));
        work
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join("work").join(name)
    }

    fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Writes as a file tool does.
    fn tool_write(&self, recording: &mut Recording, name: impl AsRef<Path>, content: &str) {
        recording.before_write(&self.path(&name)).unwrap();
        self.write(name, content);
        recording.after_writes().unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|_| "(none)".into())
    }

    fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).or_else(|_| fs::remove_dir_all(self.path(name))).unwrap();
    }

    fn chmod(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), Permissions::from_mode(mode)).unwrap();
    }

    fn begin(&self) -> Recording {
        self.snapshots.begin(|| false).unwrap()
    }

    fn record(&self, work: impl FnOnce(&mut Recording)) -> RecordingId {
        let mut recording = self.begin();
        let id = recording.id();
        work(&mut recording);
        recording.finish().unwrap();
        id
    }

    /// A turn of one command.
    fn turn(&self, work: impl FnOnce()) -> RecordingId {
        self.record(|recording| _ = command(recording, work))
    }

    fn shell(&self, line: &str) {
        let identity = ["AUTHOR", "COMMITTER"]
            .map(|role| format!("GIT_{role}_NAME=test GIT_{role}_EMAIL=test@localhost"));
        let mut shell = Command::new("sh");
        shell.current_dir(self.path("")).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        let output = shell
            .args(["-ec", &format!("export GIT_CONFIG_NOSYSTEM=1 {}; {line}", identity.join(" "))])
            .output()
            .unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    }

    /// What the sandbox would have to guard in a turn's first command.
    fn unsaved(&self) -> String {
        let Unsaved { files, repositories } = command(&mut self.begin(), || {});
        let names = files.iter().chain(&repositories).map(|path| path.strip_prefix(self.path("")).unwrap());
        names.map(|path| path.display().to_string()).collect::<Vec<_>>().join(" ")
    }

    fn copies(&self) -> i64 {
        self.vault().get("SELECT count(*) FROM chunks", []).unwrap().unwrap()
    }

    /// Returns what happened to each path.
    fn play(&self, ids: &[RecordingId], direction: Direction) -> String {
        let restored = self.snapshots.restore(ids, direction, |_| false).unwrap();
        let name = |path: &Path| path.strip_prefix(self.path("")).unwrap_or(path).display().to_string();
        let paths = restored.paths.iter().map(|(path, done)| format!("{} {:?}", name(path), done.outcome));
        let gaps = restored.gaps.paths.iter().map(|(path, gap)| format!("{} {gap:?}", name(path)));
        paths.chain(gaps).collect::<Vec<_>>().join(", ")
    }

    fn undo(&self, id: RecordingId) -> String {
        self.play(&[id], Direction::Undo)
    }

    fn redo(&self, id: RecordingId) -> String {
        self.play(&[id], Direction::Redo)
    }

    /// The type, mode and content of everything in the workspace.
    fn state(&self) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
        let entries = ignore::WalkBuilder::new(self.path(""))
            .standard_filters(false)
            .filter_entry(|it| it.file_name() != ".git")
            .build();
        let describe = |path: PathBuf| {
            let target = fs::read_link(&path).map(|target| target.into_os_string().into_encoded_bytes());
            let content = target.or_else(|_| fs::read(&path)).unwrap_or_default();
            (path.clone(), (fs::symlink_metadata(path).unwrap().mode(), content))
        };
        entries.map(|entry| describe(entry.unwrap().into_path())).collect()
    }

    fn vault(&self) -> Vault {
        Vault::open(&self.snapshots.folder, &|| false).unwrap()
    }
}
