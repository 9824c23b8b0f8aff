//! Commands in a container, with bubblewrap in the engine's place.
#![cfg(target_os = "linux")]

use std::fs::File;
use std::time::Duration;

use lair_sandbox::{Access, Command, Exit};

use crate::fixture::{Fixture, GIT_WRITE, NETWORK, eventually};

const DAEMON: &str = "exec 9> held; flock 9; (trap '' TERM; env -i setsid sleep 600 &); echo up";

async fn until_released(fixture: &Fixture) {
    let held = File::open(fixture.path("work/held")).unwrap();
    eventually(|| held.try_lock().is_ok()).await;
}

#[tokio::test]
async fn only_a_command_that_asks_gets_raw_sockets_or_the_network() {
    let fixture = Fixture::container();
    fixture.write("bin/docker.dry", "");
    let session = fixture.start().await;
    let scan = Command::program("nmap", vec!["--privileged; x".into()]);
    session.run(scan.clone()).await;
    session.run(scan.net_raw(true).access(NETWORK)).await;
    let log = fixture.read("bin/docker.log");
    let (plain, raw) = log.rsplit_once("run\0--rm\0").unwrap();
    assert!(
        plain.contains("\0--network=none\0")
            && plain.contains("no-new-privileges")
            && !plain.contains("--cap-add")
    );
    assert!(raw.contains("\0--cap-drop=ALL\0--cap-add=NET_RAW\0") && raw.contains("\0--network=host\0"));
    assert!(raw.ends_with("\0--\0nmap\0--privileged; x\0"));
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn input_output_and_status_are_the_commands_own() {
    let fixture = Fixture::container();
    let session = fixture.start().await;
    let finished =
        session.run(Command::shell("cat; echo $A >&2; exit 7").stdin("in\n").env("A", "b c")).await;
    assert_eq!(
        (finished.exit, finished.output.to_string().len()),
        (Exit::Code(7), "in\nb c\n".len()),
        "{finished}"
    );
    assert_eq!(session.ok("cat; echo kept > /tmp/a").await, "");
    assert_eq!(session.ok("cat /tmp/a; ls $TMPDIR | grep -c input || true").await, "kept\n0\n");
    assert!(session.0.resolve_read("/tmp/a").unwrap().exists());
    assert_eq!(session.run(Command::program("no-such-program", Vec::new())).await.exit, Exit::Code(127));
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn the_same_paths_are_protected() {
    let mut fixture = Fixture::container();
    fixture.host("git init -q; mkdir .lair");
    fixture.write("work/data/key", "secret");
    fixture.policy.hidden.push(fixture.path("work/data"));
    let outside = fixture.write("outside/file", "secret");
    let session = fixture.start().await;
    for line in ["touch .git/a", "touch .lair/a", "cat data/key", &format!("cat {outside:?}")] {
        session.fails(line).await;
    }
    assert!(session.0.resolve_read(outside).is_err());
    session.ok_with(GIT_WRITE, "touch a; git add a; git commit -qm one").await;
    session.fails_with(GIT_WRITE, "touch .git/hooks/pre-commit").await;
    assert_eq!(fixture.host("git log --format=%an"), "Test\n");
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn every_way_of_ending_kills_all_that_is_inside() {
    let fixture = Fixture::container();
    let session = fixture.start().await;
    session.ok(DAEMON).await;
    until_released(&fixture).await;

    let (job, _) = session
        .serve(Access::default(), &format!("trap 'touch warned' TERM; {DAEMON}; sleep 600; sleep 600"))
        .await;
    job.stop().await;
    until_released(&fixture).await;
    assert!(fixture.path("work/warned").exists());

    let limit = Duration::from_secs(1);
    let finished = session.run(Command::shell(format!("{DAEMON}; sleep 600")).timeout(limit)).await;
    assert_eq!(finished.exit, Exit::TimedOut(limit));
    until_released(&fixture).await;

    let (_job, _) = session.serve(Access::default(), &format!("{DAEMON}; sleep 600")).await;
    drop(session);
    until_released(&fixture).await;
}
