use lair_sandbox::Mode;

use crate::fixture::{Fixture, GIT_WRITE};

on_each_backend!(
    git_works_in_a_repository,
    git_works_in_a_subfolder,
    git_works_in_a_worktree,
    git_works_in_a_submodule,
    read_only_mode_never_commits
);

const INIT: &str = "git init -q; mkdir sub; echo old > sub/a; git add .; git commit -qm First";

async fn git_works_in_a_repository(fixture: Fixture) {
    fixture.host(INIT);
    let session = fixture.start().await;
    assert_eq!(session.ok("echo new > sub/a; git status --short").await, " M sub/a\n");
    assert!(session.ok("git diff; git log").await.contains("+new"));
    session.ok_with(GIT_WRITE, "git commit -qam Second; git commit -q --amend").await;
    assert_eq!(fixture.host("git log --format=%s; git status --short"), "Second\nFirst\n");
}

async fn git_works_in_a_subfolder(fixture: Fixture) {
    fixture.host(INIT);
    commits_only_with_git_write(fixture, "work/sub").await;
}

async fn git_works_in_a_worktree(fixture: Fixture) {
    fixture.host(&format!("{INIT}; git worktree add -q ../tree"));
    commits_only_with_git_write(fixture, "tree").await;
}

async fn git_works_in_a_submodule(fixture: Fixture) {
    fixture.host(&format!("(cd ../outside; {INIT}); git init -q; git -c protocol.file.allow=always submodule -q add ../outside module"));
    commits_only_with_git_write(fixture, "work/module").await;
}

async fn read_only_mode_never_commits(mut fixture: Fixture) {
    fixture.host(INIT);
    fixture.policy.mode = Mode::ReadOnly;
    let refusal = fixture.start().await.fails_with(GIT_WRITE, "git commit --allow-empty -m Second").await;
    assert!(refusal.contains("session is read-only"), "{refusal}");
}

async fn commits_only_with_git_write(mut fixture: Fixture, workspace: &str) {
    fixture.policy.workspace = fixture.path(workspace);
    let session = fixture.start().await;
    assert!(session.ok("touch b; git status --short").await.contains("b\n"));
    assert!(session.fails("git add b").await.contains("git_write: true"));
    assert_eq!(
        session.ok_with(GIT_WRITE, "git add b; git commit -qm Second; git log -1 --format=%s").await,
        "Second\n"
    );
    session.fails_with(GIT_WRITE, "touch ../beside").await;
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn git_and_settings_are_read_only_inside_the_workspace() {
    let fixture = Fixture::bubblewrap();
    fixture.host(&format!("{INIT}; git init -q nested; mkdir .lair; touch .mcp.json"));
    let session = fixture.start().await;
    assert!(session.fails("git commit --allow-empty -m No").await.contains("git_write: true"));
    for line in [
        "mv .git moved",
        "touch nested/.git/a",
        "touch .lair/config.toml",
        "echo > .mcp.json",
        "rm .mcp.json",
    ] {
        session.fails(line).await;
    }
    for line in ["touch .git/hooks/pre-commit", "git config core.pager less"] {
        assert!(
            session.fails_with(GIT_WRITE, line).await.contains("config and hooks stay read-only"),
            "{line}"
        );
    }
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn what_appears_or_is_replaced_later_is_protected_too() {
    let fixture = Fixture::bubblewrap();
    fixture.write("work/.mcp.json", "{}");
    let session = fixture.start().await;
    session.ok("git init -q").await;
    session.fails("touch .git/a").await;
    fixture.host("for save in 1 2; do echo '{ }' > saved; mv saved .mcp.json; done");
    session.fails("echo > .mcp.json").await;
}
