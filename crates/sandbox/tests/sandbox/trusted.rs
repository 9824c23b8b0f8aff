use lair_sandbox::{Trusted, run_git, run_trusted};

use crate::fixture::Fixture;

#[tokio::test]
async fn a_key_command_returns_its_output_and_never_quotes_it() {
    let fixture = Fixture::off();
    let run =
        async |line| run_trusted(Trusted::KeyCommand(line), &fixture.path("work"), &fixture.policy.env).await;
    assert_eq!(run("echo key").await.unwrap(), "key\n");
    let error = run("echo hunter2; echo locked >&2; exit 1").await.unwrap_err().to_string();
    assert!(error.contains("locked") && !error.contains("hunter2"), "{error}");
    assert!(run("yes").await.unwrap_err().to_string().contains("more than 1 MiB"));
}

#[tokio::test]
async fn git_runs_no_hook() {
    let fixture = Fixture::off();
    fixture.host("git init -q; mkdir -p .git/hooks; ln -s /bin/false .git/hooks/pre-commit");
    let commit = ["commit", "--allow-empty", "-m", "Unhindered"];
    let output = run_git(&commit, &fixture.path("work"), &fixture.policy.env).await.unwrap();
    assert_eq!(output.code, Some(0), "{}", output.stderr);
}

#[tokio::test]
async fn a_sessions_git_comes_from_no_writable_folder() {
    let mut fixture = Fixture::off();
    fixture.host("git init -q -b trunk; ln -s /bin/false ../outside/git");
    let path = format!("{}:/usr/local/bin:/usr/bin:/bin", fixture.path("outside").display());
    fixture.policy.env.push(("PATH".into(), path.into()));
    fixture.policy.writable.push("../outside".into());
    let sandbox = lair_sandbox::Sandbox::new(fixture.policy.clone()).unwrap();
    assert_eq!(sandbox.git_branch().await.as_deref(), Some("trunk"));
}

#[tokio::test]
async fn neither_git_nor_its_helpers_come_from_the_project() {
    let fixture = Fixture::off();
    fixture.host("git init -q; git commit -q --allow-empty -m First; git worktree add -q ../outside/tree");
    fixture.host("mkdir -p sub .venv/bin; ln -s /bin/false .venv/bin/git; ln -s ../work/.venv ../home/venv");
    fixture.host("ln -s /bin/false .venv/bin/uname");
    for entry in ["work/.venv/bin", "./work//.venv/bin", "home/venv/bin"] {
        let path = format!("{}:/usr/local/bin:/usr/bin:/bin", fixture.path(entry).display());
        let env = [("PATH".into(), path.into()), ("HOME".into(), fixture.path("home").into())];
        for folder in ["work", "work/sub", "outside/tree"] {
            let output = run_git(&["-c", "alias.help-me=!uname", "help-me"], &fixture.path(folder), &env)
                .await
                .unwrap();
            assert_eq!(output.code, Some(0), "{entry} in {folder}: {}", output.stderr);
        }
    }
}
