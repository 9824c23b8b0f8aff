//! Seatbelt's guarantees, and the system's own programs under it.
#![cfg(target_os = "macos")]

use lair_sandbox::BackendKind;

use crate::fixture::{Fixture, GIT_WRITE};

fn fixture() -> Fixture {
    Fixture::under(&std::env::temp_dir(), BackendKind::Seatbelt)
}

#[tokio::test]
async fn programs_that_ask_the_system_for_a_temp_folder_work() {
    let fixture = fixture();
    let session = fixture.start().await;
    session
        .ok("echo text > $(mktemp) && touch $(mktemp -d)/file $(getconf DARWIN_USER_CACHE_DIR)/file")
        .await;
    assert_eq!(session.ok("xcrun --find git 2>&1 >/dev/null").await, "");
    session.ok("defaults read -g >/dev/null").await;
}

#[tokio::test]
async fn only_the_workspace_changes_and_keys_are_hidden() {
    let fixture = fixture();
    fixture.host("git init -q");
    let (outside, key) = (fixture.write("outside/file", "mine"), fixture.write("home/.ssh/key", "secret"));
    let session = fixture.start().await;
    for action in ["echo x >", "rm", "chmod 600", "touch"] {
        session.fails(&format!("{action} {outside:?}")).await;
        session.fails(&format!("{action} .git/HEAD")).await;
    }
    session.fails(&format!("ln {outside:?} link && echo x > link")).await;
    session.fails(&format!("cat {key:?}")).await;
    session.fails("mv .git moved").await;
    session.ok_with(GIT_WRITE, "touch a && git add a && git commit -qm one").await;
    assert_eq!(fixture.read("outside/file"), "mine");
}

#[tokio::test]
async fn one_local_service_opens_by_itself() {
    let servers = [(); 2].map(|()| std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let [allowed, other] = servers.each_ref().map(|server| server.local_addr().unwrap().port());
    let mut fixture = fixture();
    fixture.policy.hosts.push(format!("localhost:{allowed}"));
    let session = fixture.start().await;
    session.ok(&format!("nc -z 127.0.0.1 {allowed}")).await;
    session.fails(&format!("nc -z 127.0.0.1 {other}")).await;
}
