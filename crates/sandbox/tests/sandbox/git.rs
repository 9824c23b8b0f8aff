use lair_sandbox::{Command, Mode};

use crate::fixture::{Fixture, GIT_WRITE};

on_any_machine!(
    git_works_in_a_repository,
    git_works_in_a_subfolder,
    git_works_in_a_worktree,
    git_works_in_a_submodule,
    read_only_mode_never_commits,
    an_approved_checkout_changes_the_projects_settings,
    an_approved_checkout_in_a_subfolder_changes_the_whole_tree,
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
    fixture.start().await.fails_with(GIT_WRITE, "touch .git/modules/module/hooks/pre-commit").await;
    commits_only_with_git_write(fixture, "work/module").await;
}

async fn read_only_mode_never_commits(mut fixture: Fixture) {
    fixture.host(INIT);
    fixture.policy.mode = Mode::ReadOnly;
    let refusal = fixture.start().await.fails_with(GIT_WRITE, "git commit --allow-empty -m Second").await;
    assert!(refusal.contains("session is read-only"), "{refusal}");
}

const BRANCHES: &str = "git branch -M main; mkdir .lair; echo a > .lair/config.toml; echo a > .mcp.json; git add .; \
    git commit -qm Settings; git switch -qc next; git rm -qr .lair; echo b > .mcp.json; echo b > sub/a; \
    git commit -qam Next; git switch -q main";

async fn an_approved_checkout_changes_the_projects_settings(fixture: Fixture) {
    fixture.host(&format!("{INIT}; {BRANCHES}"));
    let session = fixture.start().await;
    assert!(session.fails_with(GIT_WRITE, "git add . && echo > .mcp.json").await.contains("configures lair"));
    for line in ["git switch -q next", "git checkout -q main && ls", "git merge -q next"] {
        session.ok_with(GIT_WRITE, line).await;
        assert_eq!(fixture.host("git status --porcelain"), "", "{line}");
    }
    session.fails("echo > .mcp.json").await;
    assert_eq!(fixture.read("work/.mcp.json"), "b\n");
}

async fn an_approved_checkout_in_a_subfolder_changes_the_whole_tree(mut fixture: Fixture) {
    fixture.host(&format!("{INIT}; {BRANCHES}"));
    fixture.policy.workspace = fixture.path("work/sub");
    let session = fixture.start().await;
    let switched = session.run(Command::shell("git switch -q next").access(GIT_WRITE)).await;
    assert_eq!((switched.success(), fixture.host("git status --porcelain")), (true, String::new()));

    session.ok_with(GIT_WRITE, "git switch -q main && ls").await;
    assert_eq!(fixture.host("git status --porcelain"), "");
    session.fails_with(GIT_WRITE, "git add . && touch ../other").await;
}

mod lfs {
    use super::{Fixture, GIT_WRITE, INIT};

    on!(bubblewrap, ignore = "needs bubblewrap and Git LFS", status_is_free_and_commits_keep_their_files);
    on!(built_in, ignore = "needs Git LFS", status_is_free_and_commits_keep_their_files);
    on!(landlock, ignore = "needs Landlock and Git LFS", status_is_free_and_commits_keep_their_files);

    async fn status_is_free_and_commits_keep_their_files(fixture: Fixture) {
        fixture.host(&format!(
            "git lfs install --skip-repo; echo 'a filter=lfs -text' > .gitattributes; {INIT}"
        ));
        let stored = || fixture.host("find .git/lfs/objects -type f | wc -l");
        let session = fixture.start().await;
        assert_eq!(
            session.ok("echo new > sub/a; git status --short; git diff --name-only").await,
            " M sub/a\nsub/a\n"
        );
        assert_eq!(stored(), "1\n");
        session.ok_with(GIT_WRITE, "git commit -qam Second").await;
        assert_eq!(stored(), "2\n");
        session.ok("git init -q new; cd new; cp ../.gitattributes ../sub/a .; git add .; test -d .git/lfs/objects").await;
    }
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
