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
