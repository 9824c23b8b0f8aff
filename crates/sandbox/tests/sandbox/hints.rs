//! A hint names the sandbox when it was in the way, and only then.

use std::net::TcpListener;

use lair_sandbox::Command;

use crate::fixture::{Fixture, GIT_WRITE, NETWORK};

on_any_machine!(ordinary_failures_get_no_hint, refusals_that_give_no_cause_get_one);

async fn ordinary_failures_get_no_hint(fixture: Fixture) {
    fixture.host("git init -q");
    let session = fixture.start().await;
    for line in [
        "echo 'FileNotFoundError: [Errno 2] No such file or directory'; false",
        "echo \"ModuleNotFoundError: No module named 'requests'\"; false",
        "echo 'npm error ERESOLVE could not resolve'; false",
        "echo 'Could not resolve \"./missing.js\"'; false",
        "touch locked; chmod 000 locked; cat locked",
        "git grep absent",
        "git switch absent",
        "cat ~/.aws/credentials ~/absent",
        "exit 7",
    ] {
        let finished = session.run(Command::shell(line)).await;
        assert_eq!((finished.success(), finished.hint), (false, None), "{line}");
    }
}

async fn refusals_that_give_no_cause_get_one(fixture: Fixture) {
    fixture.write("home/.aws/credentials", "hunter2");
    // These fail as the real ones do: `curl -s` without a word, and `gpg` for want of its folder.
    fixture.write("bin/curl", "#!/bin/sh\nnet connect-tcp ${2#http://} 2> /dev/null || exit 7");
    fixture.write("bin/gpg", "#!/bin/sh\ncat ~/.gnupg/key");
    fixture.write("home/.gnupg/key", "hunter2");
    fixture.host(
        "chmod +x ../bin/curl ../bin/gpg; git init -q; touch a; git add a; git commit -qm First; echo > a",
    );
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let fetch = format!("curl -s http://{}", server.local_addr().unwrap());
    let session = fixture.start().await;
    for (line, access, expected) in [
        ("git stash", Default::default(), "git_write: true"),
        ("git stash -q", Default::default(), "git_write: true"),
        ("git commit -S -qam Second", GIT_WRITE, "signing keys"),
        ("cat ~/.aws/credentials", Default::default(), "sandbox hides"),
        (
            "echo 'Cannot connect to the Docker daemon at unix:///run/docker.sock'; false",
            NETWORK,
            "Unix sockets",
        ),
        (&fetch, Default::default(), "network: true"),
        (&format!("{fetch} | head"), Default::default(), "network: true"),
    ] {
        let finished = session.run(Command::shell(line).access(access)).await;
        assert!(finished.hint.as_ref().is_some_and(|hint| hint.contains(expected)), "{line}: {finished}");
    }
}
