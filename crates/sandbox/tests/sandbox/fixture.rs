use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use lair_sandbox::{Access, BackendKind, Command, Container, Finished, Mode, Policy, Process, Sandbox};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

pub const HELPER: &str = env!("CARGO_BIN_EXE_lair-sandbox-test-helper");
const HELPER_WITHOUT_NAMESPACES: &str = env!("CARGO_BIN_EXE_lair-sandbox-test-helper-without-namespaces");
pub const NETWORK: Access =
    Access { network: true, git_write: false, large_write: false, unsandboxed: false };
pub const GIT_WRITE: Access =
    Access { network: false, git_write: true, large_write: false, unsandboxed: false };
pub const LARGE_WRITE: Access =
    Access { network: false, git_write: false, large_write: true, unsandboxed: false };
pub const UNSANDBOXED: Access =
    Access { network: false, git_write: false, large_write: false, unsandboxed: true };

/// A scratch folder with `work`, `home`, `outside`, `cache` and `bin`, and a policy for it.
pub struct Fixture {
    pub kind: BackendKind,
    pub policy: Policy,
    root: PathBuf,
    _folder: TempDir,
}

impl Fixture {
    pub fn bubblewrap() -> Self {
        Self::under(&std::env::temp_dir(), BackendKind::Bubblewrap)
    }

    pub fn namespaces() -> Self {
        Self::under(&std::env::temp_dir(), BackendKind::Namespaces)
    }

    pub fn landlock() -> Self {
        Self::under(&std::env::temp_dir(), BackendKind::Landlock)
    }

    pub fn built_in() -> Self {
        static HAS_NAMESPACES: LazyLock<bool> = LazyLock::new(|| {
            let probe = || {
                let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
                runtime.block_on(Fixture::namespaces().sandbox().backend()).kind == BackendKind::Namespaces
            };
            std::thread::spawn(probe).join().unwrap()
        });
        if *HAS_NAMESPACES { Self::namespaces() } else { Self::landlock() }
    }

    pub fn container() -> Self {
        Self::under(&std::env::temp_dir(), BackendKind::Container)
    }

    pub fn off() -> Self {
        let mut fixture = Self::under(&std::env::temp_dir(), BackendKind::Off);
        fixture.policy.mode = Mode::Off;
        fixture
    }

    pub fn under(base: &Path, kind: BackendKind) -> Self {
        let folder = tempfile::tempdir_in(base).unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["work", "home/lair", "outside", "bin"] {
            fs::create_dir_all(root.join(name)).unwrap();
        }
        fs::write(root.join("home/.gitconfig"), "[user]\nname = Test\nemail = test@example.com\n").unwrap();
        symlink(HELPER, root.join("bin/net")).unwrap();
        if kind != BackendKind::Bubblewrap {
            symlink("/bin/false", root.join("bin/bwrap")).unwrap();
        }
        // Naming the helper's folder keeps it in sight if the build lies in /tmp.
        let build = Path::new(HELPER).parent().unwrap();
        let path = format!("{}/bin:/usr/local/bin:/usr/bin:/bin:{}", root.display(), build.display());
        let lacks_namespaces = matches!(kind, BackendKind::Landlock | BackendKind::None);
        let policy = Policy {
            user_home: Some(root.join("home")),
            hidden: vec![root.join("home/lair")],
            cache_dir: root.join("cache"),
            env: vec![("PATH".into(), path.into()), ("HOME".into(), root.join("home").into())],
            helper: if lacks_namespaces { HELPER_WITHOUT_NAMESPACES } else { HELPER }.into(),
            ..Policy::new(root.join("work"))
        };
        let mut fixture = Self { kind, policy, root, _folder: folder };
        if kind == BackendKind::Container {
            fixture.host(concat!(
                "cp '",
                env!("CARGO_MANIFEST_DIR"),
                "/tests/helper/engine.sh' ../bin/docker"
            ));
            let (engine, image) = (Some("docker".into()), "test".into());
            fixture.policy.container = Some(Container { engine, image, ..Container::default() });
        }
        fixture
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, content: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn list(&self, name: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(name)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Runs a line as the user would, outside any sandbox.
    pub fn host(&self, line: &str) -> String {
        let mut shell = std::process::Command::new("/bin/sh");
        shell.args(["-ec", line]).current_dir(self.path("work")).env_clear().envs(self.policy.env.clone());
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn sandbox(&self) -> Sandbox {
        Sandbox::new(self.policy.clone()).unwrap()
    }

    /// A session that is known to use this fixture's back end.
    pub async fn start(&self) -> Session {
        self.start_with_landlock(u32::MAX).await
    }

    pub async fn start_with_landlock(&self, abi: u32) -> Session {
        let sandbox = self.sandbox();
        sandbox.limit_landlock(abi);
        let backend = sandbox.backend().await;
        assert_eq!(backend.kind, self.kind, "{backend}");
        Session(sandbox)
    }
}

pub struct Session(pub Sandbox);

impl Session {
    pub async fn run(&self, command: Command) -> Finished {
        self.0.run(command, |_, _| {}, &CancellationToken::new()).await.unwrap()
    }

    pub async fn ok(&self, line: &str) -> String {
        self.ok_with(Access::default(), line).await
    }

    pub async fn ok_with(&self, access: Access, line: &str) -> String {
        let finished = self.run(Command::shell(format!("set -e; {line}")).access(access)).await;
        assert!(finished.success(), "{line}\n{finished}");
        finished.output.to_string()
    }

    pub async fn fails(&self, line: &str) -> String {
        self.fails_with(Access::default(), line).await
    }

    /// Returns what a model would read.
    pub async fn fails_with(&self, access: Access, line: &str) -> String {
        let finished = self.run(Command::shell(line).access(access)).await;
        assert!(!finished.success(), "{line}\n{finished}");
        finished.to_string()
    }

    /// Starts a command, and waits for its first line.
    pub async fn serve(&self, access: Access, line: &str) -> (Process, String) {
        let process = self.0.spawn(Command::shell(line).access(access)).await.unwrap();
        let mut first = String::new();
        eventually(|| {
            first += &process.take_output().head;
            first.contains('\n')
        })
        .await;
        (process, first.trim().to_owned())
    }
}

pub async fn eventually(mut condition: impl FnMut() -> bool) {
    for _ in 0..3000 {
        if condition() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("it never happened");
}
