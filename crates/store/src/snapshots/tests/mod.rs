mod coverage;
mod restoring;
mod storage;

use std::{
    collections::BTreeMap,
    fs::Permissions,
    os::unix::fs::{MetadataExt, PermissionsExt},
};

use tempfile::TempDir;

use super::*;

/// A workspace, with lair's data folder beside it.
struct Work {
    root: PathBuf,
    snapshots: Snapshots,
    _folder: TempDir,
}

impl Work {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir(root.join("work")).unwrap();
        let snapshots =
            Snapshots::new(&root.join("data"), &root.join("work"), |path| !path.ends_with("private"));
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
    fn tool_write(&self, recording: &Recording, name: impl AsRef<Path>, content: &str) {
        recording.touch(&self.path(&name)).unwrap();
        self.write(name, content);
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

    fn turn(&self, work: impl FnOnce(&Recording)) -> RecordingId {
        let recording = self.begin();
        let id = recording.id();
        work(&recording);
        recording.finish().unwrap();
        id
    }

    /// Returns what happened to each path.
    fn play(&self, ids: &[RecordingId], direction: Direction) -> String {
        let restored = self.snapshots.restore(ids, direction).unwrap();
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
        let entries = ignore::WalkBuilder::new(self.path("")).standard_filters(false).build();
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
