//! What stays as it is, whatever a careless command does.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use lair_sandbox::{Access, Command, Error, Guarded};

use crate::fixture::{Fixture, GIT_WRITE, LARGE_WRITE, Session};

on_any_machine!(
    git_and_settings_are_read_only_inside_the_workspace,
    what_appears_or_is_replaced_later_is_protected_too,
    guarded_paths_survive_whatever_is_done_around_them,
    guards_change_between_commands_and_open_with_approval,
    git_write_does_not_delete_a_repository,
    hundreds_of_guards_with_odd_names_hold,
    files_still_move_past_a_guard,
    a_guarded_files_other_names_are_guarded_too,
    no_property_changes_outside_the_writable_folders,
    the_users_files_in_shared_temp_folders_stay,
    the_user_commits_while_a_command_runs,
);

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn guards_hold_in_a_container() {
    guarded_paths_survive_whatever_is_done_around_them(Fixture::container()).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs Landlock"]
async fn the_oldest_landlock_lets_no_file_be_emptied() {
    let fixture = Fixture::landlock();
    fixture.write("outside/file", "kept");
    let session = fixture.start_with_landlock(2).await;
    session.ok("echo a > a; mkdir b; net rename a b/a").await;
    session.fails(": > ../outside/file || net truncate ../outside/file").await;
    assert_eq!(fixture.read("outside/file"), "kept");
}

const INIT: &str = "git init -q; echo old > a; git add a; git commit -qm First";

/// Every file's path, content, mode, owner and time of change.
fn fingerprint(fixture: &Fixture, paths: &str) -> String {
    fixture.host(&format!("find {paths} -printf '%p %m %U %T@ %C@\\n' -type f -exec cksum {{}} + | sort"))
}

async fn git_and_settings_are_read_only_inside_the_workspace(fixture: Fixture) {
    fixture
        .host(&format!("{INIT}; git init -q nested; mkdir .lair .vscode; touch .mcp.json .vscode/mcp.json"));
    let kept = ".git nested/.git .lair .mcp.json .vscode/mcp.json";
    let before = fingerprint(&fixture, kept);
    let session = fixture.start().await;
    assert!(session.fails("git commit --allow-empty -m No").await.contains("git_write: true"));
    for line in [
        "rm -rf .git",
        "mv .git moved",
        "echo 'touch owned' > .git/hooks/pre-commit",
        "git config core.pager less",
        "ln -s .git/hooks link; touch link/pre-push",
        "cd .git/refs; rm -r heads",
        "exec 3< .git/config; echo > /dev/fd/3",
        "chmod -R 777 .git",
        "touch nested/.git/a",
        "touch .lair/config.toml",
        "echo > .mcp.json",
        "rm .mcp.json",
        "touch new; mv new .mcp.json",
        "mv .vscode moved",
    ] {
        session.fails(line).await;
    }
    for line in ["touch .git/hooks/pre-commit", "git config core.pager less"] {
        let refusal = session.fails_with(GIT_WRITE, line).await;
        assert!(refusal.contains("config and hooks are read-only"), "{refusal}");
    }
    let without_top =
        |listing: &str| listing.replacen(listing.lines().find(|it| it.starts_with(".git ")).unwrap(), "", 1);
    assert_eq!(without_top(&fingerprint(&fixture, kept)), without_top(&before));

    fixture.host("rm -r .git/hooks");
    session.fails_with(GIT_WRITE, "mkdir -p .git/hooks && touch .git/hooks/pre-commit").await;
}

async fn what_appears_or_is_replaced_later_is_protected_too(fixture: Fixture) {
    fixture.write("work/.mcp.json", "{}");
    let session = fixture.start().await;
    session.ok("git init -q").await;
    session.fails("touch .git/a").await;
    fixture.host("for save in 1 2; do echo '{ }' > saved; mv saved .mcp.json; done");
    session.fails("echo > .mcp.json").await;
}

async fn start_guarded(fixture: &Fixture) -> Session {
    fixture.host(&format!("mkdir -p sub/deep/repo other/data; (cd sub/deep/repo; {INIT})"));
    fixture.host("echo large > sub/deep/big.bin; echo rows > other/data/a.csv");
    let session = fixture.start().await;
    session.0.guard(Guarded {
        unsaved: vec![fixture.path("work/sub/deep/big.bin"), fixture.path("work/other/data")],
        repositories: vec![fixture.path("work/sub/deep/repo/.git")],
    });
    session
}

async fn guarded_paths_survive_whatever_is_done_around_them(fixture: Fixture) {
    let session = start_guarded(&fixture).await;
    let kept = "sub/deep/big.bin other/data sub/deep/repo/.git";
    let before = fingerprint(&fixture, kept);
    for line in [
        ": > sub/deep/big.bin",
        "cd sub/deep; truncate -s 0 big.bin",
        "rm sub/deep/big.bin",
        "echo > new; mv new sub/deep/big.bin",
        "ln sub/deep/big.bin hard && : > hard",
        "ln -s sub/deep/big.bin soft; : > soft",
        "rm other/data/a.csv",
        "mv other x && rm -rf x",
        "mv sub x && rm -rf x",
        "mv sub/deep $TMPDIR",
        "rm -rf sub other",
        "rm -rf sub/deep/big.bin sub/deep/repo/.git",
    ] {
        let refusal = session.fails(line).await;
        assert!(refusal.contains("large_write: true"), "{line}: {refusal}");
    }
    assert!(session.fails("mv sub/deep/repo x").await.contains("repository"));
    assert!(
        session.fails("cd sub/deep/repo; git commit --allow-empty -m No").await.contains("git_write: true")
    );
    assert_eq!(fingerprint(&fixture, kept), before);
}

async fn guards_change_between_commands_and_open_with_approval(fixture: Fixture) {
    let session = start_guarded(&fixture).await;
    session.fails_with(GIT_WRITE, "rm sub/deep/big.bin").await;
    session.fails_with(LARGE_WRITE, "rm -rf sub/deep/repo/.git").await;
    session.ok_with(GIT_WRITE, "cd sub/deep/repo; git commit -q --allow-empty -m Second").await;
    session.fails_with(GIT_WRITE, "touch sub/deep/repo/.git/hooks/pre-commit").await;
    session.ok_with(LARGE_WRITE, "echo more >> sub/deep/big.bin; mv other moved").await;
    session.0.guard(Guarded { unsaved: vec![fixture.path("work/moved")], ..Guarded::default() });
    session.ok("rm -rf sub").await;
    session.fails("rm -rf moved").await;
    assert_eq!(fixture.read("work/moved/data/a.csv"), "rows\n");
}

async fn git_write_does_not_delete_a_repository(fixture: Fixture) {
    fixture.host(INIT);
    let session = start_guarded(&fixture).await;
    assert!(session.fails("rm -rf .git").await.contains("unsandboxed: true"));
    for line in
        ["rm -rf .git && git init", "cd sub; rm -fr deep/", "rm -r ./.git/*", "rm -rf *", "git clean -ffdx"]
    {
        let refused = session.0.spawn(Command::shell(line).access(GIT_WRITE)).await;
        assert!(matches!(refused, Err(Error::DeletesRepository(_))), "{line}");
    }
    session.ok_with(GIT_WRITE, "rm -f .git/index.lock; rm -rf build .git/rebase-merge; git rm -qr a").await;
}

async fn hundreds_of_guards_with_odd_names_hold(fixture: Fixture) {
    let name = |number| format!("work/{} \n--{}/deep/er/it's {number}", number % 7, number % 50);
    let unsaved: Vec<_> = (0..250).map(|number| fixture.write(&name(number), "kept")).collect();
    let session = fixture.start().await;
    let gone = fixture.path("work/gone/meanwhile");
    session.0.guard(Guarded { unsaved: [&unsaved[..], &[gone]].concat(), ..Guarded::default() });
    session.fails("for folder in *; do mv -- \"$folder\" moved; done; find . -type f -delete").await;
    assert!(unsaved.iter().all(|path| path.exists()));
}

/// `mv` would copy, but `git mv` and most programs give up when a rename fails.
async fn files_still_move_past_a_guard(fixture: Fixture) {
    let session = start_guarded(&fixture).await;
    session.ok("echo a > sub/deep/a; net rename sub/deep/a other/b; net rename other/b c; ln c sub/d").await;
}

async fn a_guarded_files_other_names_are_guarded_too(fixture: Fixture) {
    fixture.host("mkdir -p build/out; echo large > big.bin; ln big.bin build/out/same");
    let session = fixture.start().await;
    session.0.guard(Guarded { unsaved: vec![fixture.path("work/big.bin")], ..Guarded::default() });
    session.fails(": > build/out/same").await;
    assert!(session.0.write("build/out/same", b"").is_err());
    assert_eq!(fixture.read("work/big.bin"), "large\n");
}

async fn no_property_changes_outside_the_writable_folders(fixture: Fixture) {
    fixture.write("outside/file", "kept");
    fixture.write("home/.ssh/id", "key");
    fixture.host("ln -s ../outside/file link");
    let before = fingerprint(&fixture, "../outside ../home/.ssh");
    let session = fixture.start().await;
    for target in ["../outside/file", "link", "/dev/fd/3"] {
        for change in
            ["chmod 777", "chown $(id -u)", "touch", "touch -d 2001-01-01", "truncate -s 0", "net label"]
        {
            session.fails(&format!("{change} {target} 3< ../outside/file")).await;
        }
    }
    session.fails("net chmod-open ../outside/file").await;
    session.fails("chmod -R 777 ../home/.ssh").await;
    assert_eq!(fingerprint(&fixture, "../outside ../home/.ssh"), before);
}

async fn the_users_files_in_shared_temp_folders_stay(fixture: Fixture) {
    let session = fixture.start().await;
    let mut made = Vec::new();
    for base in ["/tmp", "/dev/shm"] {
        let users = tempfile::tempdir_in(base).unwrap();
        fs::write(users.path().join("notes"), "kept").unwrap();
        let (folder, mode) = (users.path().display(), users.path().metadata().unwrap().mode());
        let careless = format!(
            "echo > {folder}/notes; touch {folder}/new; chmod 777 {folder}; mv {folder} {folder}-x; rm -rf {folder}"
        );
        session.ok(&format!("({careless}) 2> /dev/null || true")).await;
        assert_eq!(fs::read_to_string(users.path().join("notes")).unwrap(), "kept");
        assert_eq!(
            (users.path().read_dir().unwrap().count(), users.path().metadata().unwrap().mode()),
            (1, mode)
        );

        let own =
            session.ok(&format!("d=$(mktemp -d -p {base}); mkdir $d/a; echo 1 > $d/a/b; printf $d")).await;
        assert_eq!(session.ok(&format!("cd {own}; echo 2 >> a/b; mv a c; cat c/b; rm c/b")).await, "1\n2\n");
        made.push(own);
    }
    drop(session);
    assert!(made.iter().all(|folder| !Path::new(folder).exists()), "{made:?}");
}

async fn the_user_commits_while_a_command_runs(fixture: Fixture) {
    fixture.host(&format!("{INIT}; mkfifo go"));
    let session = fixture.start().await;
    let (job, _) = session.serve(Access::default(), "echo up; read < go; rm -rf .git").await;
    fixture.host("git commit -q --allow-empty -m Mine; echo > go");
    assert!(!job.finish(|_, _| {}, &Default::default()).await.success());
    drop(session);
    assert_eq!(fixture.host("git log --format=%s"), "Mine\nFirst\n");
}
