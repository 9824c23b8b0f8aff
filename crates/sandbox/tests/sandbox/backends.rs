//! Choosing a back end, and what must be approved with each.
#![cfg(target_os = "linux")]

use lair_protocol::Permission;
use lair_sandbox::{Access, BackendKind, Command, Error};

use crate::fixture::{Fixture, NETWORK, UNSANDBOXED};

const BOTH: Access = Access { network: true, git_write: true, large_write: false, unsandboxed: false };

#[tokio::test]
#[ignore = "needs user namespaces and Landlock"]
async fn each_back_end_that_fails_is_named_and_the_next_takes_over() {
    let refused = "namespaces: this system does not allow them: Operation not permitted (os error 1)";
    for (fixture, told, has_loopback) in [
        (Fixture::namespaces(), "namespaces (bubblewrap: broken)".to_owned(), true),
        (Fixture::landlock(), format!("landlock (bubblewrap: broken; {refused})"), false),
    ] {
        fixture.host("cd ../bin; rm bwrap; printf '#!/bin/sh\\necho broken >&2' > bwrap; chmod +x bwrap");
        let backend = fixture.sandbox().backend().await;
        assert_eq!(backend.to_string(), told);
        assert_eq!(backend.gaps().iter().all(|gap| !gap.contains("loopback")), has_loopback);
    }
}

#[tokio::test]
async fn a_bubblewrap_that_a_command_could_have_written_is_not_run() {
    let mut fixture = Fixture::built_in();
    fixture.host("printf '#!/bin/sh\\n: > \"$0.ran\"' > bwrap; chmod +x bwrap");
    fixture.policy.env = vec![("PATH".into(), format!(".:{}", fixture.path("work").display()).into())];
    assert_eq!(fixture.sandbox().backend().await.reasons[0], "bubblewrap: bwrap is not on the PATH");
    assert_eq!(fixture.list("work"), ["bwrap"]);
}

#[tokio::test]
async fn without_a_backend_only_an_unsandboxed_command_runs() {
    let fixture = Fixture::under(&std::env::temp_dir(), BackendKind::None);
    let session = fixture.start_with_landlock(0).await;
    assert_eq!(session.0.needs(Access::default()).await, [Permission::Unsandboxed]);
    assert!(matches!(session.0.spawn(Command::shell("touch a")).await, Err(Error::NoBackend(_))));
    session.ok_with(UNSANDBOXED, "touch b").await;
    assert_eq!(fixture.list("work"), ["b"]);
}

#[tokio::test]
async fn nothing_is_asked_for_that_the_policy_gives() {
    assert_eq!(Fixture::off().sandbox().needs(UNSANDBOXED).await, []);
    let mut fixture = Fixture::built_in();
    let sandbox = fixture.sandbox();
    assert_eq!(sandbox.needs(Access::default()).await, []);
    assert_eq!(sandbox.needs(BOTH).await, [Permission::Network, Permission::GitWrite]);
    assert_eq!(sandbox.needs(Access { unsandboxed: true, ..BOTH }).await, [Permission::Unsandboxed]);
    fixture.policy.network = true;
    assert_eq!(fixture.sandbox().needs(NETWORK).await, []);
}

#[tokio::test]
async fn a_helper_that_is_replaced_later_does_not_run() {
    let mut fixture = Fixture::off();
    fixture.host("cp ../bin/net helper");
    fixture.policy.helper = fixture.path("work/helper");
    let session = fixture.start().await;
    fixture.host("rm helper; cp /bin/false helper");
    assert_eq!(session.ok("echo ran").await, "ran\n");
}
