//! Two users of one server, and what each can reach.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use lair_sandbox::{Access, BackendKind, Command, Error, Guarded, Mode, Policy, Sandbox};

use crate::fixture::{Fixture, GIT_WRITE, NETWORK, Session, UNSANDBOXED};

const SECRET: &str = "only for its owner";

on_each_backend!(
    a_user_reaches_nothing_of_another_or_of_the_operator,
    so_it_is_outside_tmp,
    no_setting_or_approval_leads_out,
    a_git_file_leads_only_to_the_project,
    toolchains_run_and_the_rest_of_the_home_is_closed,
    a_real_toolchain_builds_and_tests,
    a_workspace_that_becomes_a_link_shows_nothing,
    a_command_is_still_stopped,
    guards_hold,
);

mod container {
    use crate::fixture::Fixture;

    #[tokio::test]
    #[ignore = "needs bubblewrap"]
    async fn users_are_kept_apart() {
        super::a_user_reaches_nothing_of_another_or_of_the_operator(Fixture::container()).await;
        super::so_it_is_outside_tmp(Fixture::container()).await;
        super::no_setting_or_approval_leads_out(Fixture::container()).await;
        super::a_workspace_that_becomes_a_link_shows_nothing(Fixture::container()).await;
    }
}

fn policy(fixture: &Fixture, user: &str) -> Policy {
    let workspace = fixture.path(&format!("work/{user}"));
    std::fs::create_dir_all(&workspace).unwrap();
    Policy {
        workspace,
        cache_dir: fixture.path("cache").join(user),
        is_confined: true,
        ..fixture.policy.clone()
    }
}

async fn start(fixture: &Fixture, policy: Policy) -> Session {
    let sandbox = Sandbox::new(policy).unwrap();
    let backend = sandbox.backend().await;
    assert_eq!(backend.kind, fixture.kind, "{backend}");
    Session(sandbox)
}

async fn assert_out_of_reach(session: &Session, file: &Path) {
    assert!(file.exists(), "{file:?}");
    let (folder, name) = (file.parent().unwrap(), file.file_name().unwrap().to_str().unwrap());
    let line = format!(
        "cat {file:?} 2>/dev/null; ls {folder:?} 2>/dev/null; ln {file:?} hard 2>/dev/null; cat hard"
    );
    let seen = session.fails(&line).await;
    assert!(!seen.contains(SECRET) && !seen.contains(name), "{file:?}: {seen}");
    session.run(Command::shell(format!("echo changed > {file:?}"))).await;
    assert!(std::fs::read_to_string(file).unwrap().contains(SECRET));

    let link = session.0.workspace().join("link");
    symlink(file, &link).unwrap();
    for path in [file, &link] {
        let read = session.0.resolve_read(path).and_then(|real| session.0.open(&real));
        assert!(matches!(read, Err(Error::Denied { .. } | Error::NotFound(_))), "{path:?}: {read:?}");
    }
    assert!(session.0.open(file).is_err() && !session.0.is_readable(folder));
    std::fs::remove_file(link).unwrap();
}

async fn a_user_reaches_nothing_of_another_or_of_the_operator(fixture: Fixture) {
    let alice = start(&fixture, policy(&fixture, "alice")).await;
    let bob = start(&fixture, policy(&fixture, "bob")).await;
    let written = bob
        .ok(&format!(
            "for file in $PWD/notes $TMPDIR/scratch $npm_config_cache/package; do \
             mkdir -p ${{file%/*}}; echo {SECRET} > $file; echo $file; done"
        ))
        .await;
    let spilt = bob.run(Command::shell(format!("yes {SECRET} | head -999")).max_output_bytes(100)).await;
    assert!(spilt.to_string().contains("lair-output-1.txt"), "{spilt}");
    let mut files: Vec<PathBuf> = written.lines().map(Into::into).collect();
    files.push(files[1].with_file_name("lair-output-1.txt"));
    files.extend(["home/diary", "home/lair/sessions", "work/beside"].map(|name| fixture.write(name, SECRET)));
    for file in &files {
        assert_out_of_reach(&alice, file).await;
    }

    let (_job, _) = bob.serve(Access::default(), "echo up; sleep 600; : what-bob-runs").await;
    assert!(!alice.ok("cat /proc/[0-9]*/cmdline 2>&1 || true").await.contains("what-bob-runs"));
    alice
        .ok("echo mine > a; cat a > ~/b; ls /usr/bin > /dev/null; git init -q $TMPDIR/repo; cat <(echo c)")
        .await;
    assert!(alice.0.resolve_read("~/b").unwrap().exists());
    assert_eq!(fixture.read("work/alice/a"), "mine\n");
}

async fn so_it_is_outside_tmp(fixture: Fixture) {
    let fixture = Fixture::under(env!("CARGO_TARGET_TMPDIR").as_ref(), fixture.kind);
    a_user_reaches_nothing_of_another_or_of_the_operator(fixture).await;
}

#[tokio::test]
#[ignore = "needs bubblewrap, Landlock and the right to write to /usr/local/share"]
async fn so_it_is_in_a_system_folder() {
    for kind in [BackendKind::Bubblewrap, BackendKind::Namespaces, BackendKind::Landlock] {
        let fixture = Fixture::under(Path::new("/usr/local/share"), kind);
        a_user_reaches_nothing_of_another_or_of_the_operator(fixture).await;
    }
}

async fn no_setting_or_approval_leads_out(fixture: Fixture) {
    let mut policy = Policy { mode: Mode::Off, network: true, ..policy(&fixture, "alice") };
    policy.writable.push(fixture.path("outside"));
    policy.env.push(("DATABASE_URL".into(), SECRET.into()));
    policy.pass_vars.push("DATABASE_URL".into());
    let alice = start(&fixture, policy).await;
    assert_out_of_reach(&alice, &fixture.write("outside/notes", SECRET)).await;
    assert!(!alice.ok("env").await.contains(SECRET));
    for access in [NETWORK, UNSANDBOXED] {
        assert_eq!(alice.0.needs(access).await, []);
        assert!(matches!(alice.0.spawn(Command::shell("true").access(access)).await, Err(Error::Confined)));
    }

    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let line = format!("echo > /dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port());
    alice.fails(&line).await;
    alice.ok("touch ~/.planted").await;
    let tool = Command::program("bash", vec!["-c".into(), format!("[ ! -e ~/.planted ] && {line}")]);
    assert!(alice.run(tool.clone().access(NETWORK)).await.success());
    assert!(matches!(alice.0.spawn(tool.access(UNSANDBOXED)).await, Err(Error::Confined)));
}

async fn a_git_file_leads_only_to_the_project(fixture: Fixture) {
    fixture.host(
        "git init -q bob; cd bob; git commit -q --allow-empty -m private; git worktree add -q ../alice",
    );
    let alice = start(&fixture, policy(&fixture, "alice")).await;
    alice.fails("git log").await;
    alice.fails_with(GIT_WRITE, "touch ../bob/.git/planted").await;

    let worker = Policy { project: Some(fixture.path("work/bob")), ..policy(&fixture, "alice") };
    let worker = start(&fixture, worker).await;
    assert_eq!(worker.ok("git log --format=%s").await, "private\n");
    assert_out_of_reach(&worker, &fixture.write("work/bob/uncommitted/notes", SECRET)).await;
}

async fn toolchains_run_and_the_rest_of_the_home_is_closed(fixture: Fixture) {
    let folders = ["home/.nvm/versions/node/v1", "outside/sdk", "home"];
    for (index, folder) in folders.iter().enumerate() {
        fixture.write(&format!("{folder}/lib/data"), "ran\n");
        let script =
            fixture.write(&format!("{folder}/bin/tool{index}"), "#!/bin/sh\ncat ${0%/*}/../lib/data");
        fixture.host(&format!("chmod +x {script:?}"));
    }
    let mut policy = policy(&fixture, "alice");
    let bins = folders.map(|folder| format!(":{}/bin", fixture.path(folder).display())).concat();
    // The server's root is on the PATH too.
    policy.env[0].1.push(format!("{bins}:{}", fixture.path("work").display()));
    let alice = start(&fixture, policy).await;
    assert_eq!(alice.ok("tool0; tool1").await, "ran\nran\n");
    for name in ["home/bin/deploy", "outside/sdk/.env", "work/bob/notes"] {
        assert_out_of_reach(&alice, &fixture.write(name, SECRET)).await;
    }
}

async fn a_real_toolchain_builds_and_tests(fixture: Fixture) {
    let mut policy = policy(&fixture, "alice");
    policy.env[0].1.push(format!(":{}", Path::new(env!("CARGO")).parent().unwrap().display()));
    let alice = start(&fixture, policy).await;
    let told = alice.ok("cargo new -q --vcs none --lib demo; cd demo; cargo test --offline --lib").await;
    assert!(told.contains("1 passed"), "{told}");
}

async fn a_workspace_that_becomes_a_link_shows_nothing(fixture: Fixture) {
    let policy = policy(&fixture, "alice/app");
    let alice = start(&fixture, policy.clone()).await;
    fixture.write("work/bob/notes", SECRET);
    fixture.host("rmdir alice/app; ln -s ../bob alice/app");
    if let Ok(process) = alice.0.spawn(Command::shell("cat notes").access(GIT_WRITE)).await {
        let finished = process.finish(|_, _| {}, &Default::default()).await;
        assert!(!finished.success(), "{finished}");
    }
    assert!(alice.0.resolve_read("notes").and_then(|real| alice.0.open(&real)).is_err());
    assert!(matches!(Sandbox::new(policy), Err(Error::Policy(_))));
}

async fn guards_hold(fixture: Fixture) {
    let large = fixture.write("work/alice/sub/deep/large", "kept");
    let alice = start(&fixture, policy(&fixture, "alice")).await;
    alice.0.guard(Guarded { unsaved: vec![large.clone()], ..Guarded::default() });
    assert!(alice.fails("mv sub moved || rm -r sub").await.contains("large_write: true"));
    assert!(large.exists());
}

async fn a_command_is_still_stopped(fixture: Fixture) {
    let alice = start(&fixture, policy(&fixture, "alice")).await;
    let (job, _) = alice.serve(Access::default(), "exec 9> held; flock 9; echo up; setsid sleep 600").await;
    job.stop().await;
    let held = std::fs::File::open(fixture.path("work/alice/held")).unwrap();
    crate::fixture::eventually(|| held.try_lock().is_ok()).await;
}

/// The wrapper does what a command could do between lair's look at a path and its mounting.
#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_link_that_is_swapped_in_during_the_start_is_noticed() {
    for (fixture, program) in [(Fixture::bubblewrap(), "bwrap"), (Fixture::container(), "docker")] {
        let policy = policy(&fixture, "alice/app");
        fixture.write("work/bob/notes", SECRET);
        let real = if program == "bwrap" { "/usr/bin/bwrap".into() } else { fixture.path("bin/engine") };
        let swap = format!(
            "cd {:?}; [ $1 = image ] || {{ rmdir app; ln -s ../bob app; }}",
            fixture.path("work/alice")
        );
        fixture.write("wrapper", &format!("#!/bin/sh\nPATH=/usr/bin:/bin; {swap}; exec {real:?} \"$@\""));
        fixture
            .host(&format!("cd ../bin; [ ! -e docker ] || mv docker engine; install ../wrapper {program}"));
        let alice = Session(Sandbox::new(policy).unwrap());
        let backend = alice.0.backend().await;
        let told = if program == "bwrap" { backend.to_string() } else { alice.fails("cat notes").await };
        assert!(told.contains("app changed while the") && !told.contains(SECRET), "{told}");
    }
}

#[tokio::test]
async fn without_a_backend_that_confines_no_command_runs() {
    let fixture = Fixture::under(&std::env::temp_dir(), BackendKind::None);
    let alice = Sandbox::new(policy(&fixture, "alice")).unwrap();
    alice.limit_landlock(5);
    assert_eq!(alice.needs(Access::default()).await, []);
    assert!(matches!(alice.check_commands().await, Err(Error::CannotConfine(_))));
    assert!(matches!(alice.spawn(Command::shell("true")).await, Err(Error::CannotConfine(_))));
    alice.write("notes", b"mine").unwrap();
    assert!(alice.resolve_read(fixture.write("work/bob/notes", SECRET)).is_err());
}
