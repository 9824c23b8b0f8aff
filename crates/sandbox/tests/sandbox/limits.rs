//! What commands can read and write.

use std::path::Path;

use lair_sandbox::{BackendKind, Mode};

use crate::fixture::{Fixture, NETWORK, UNSANDBOXED};

on_any_machine!(
    writes_stay_inside,
    secrets_cannot_be_read,
    histories_cannot_be_read,
    temp_files_are_shared_by_levels_and_file_tools,
    tmp_itself_works,
    read_only_mode_writes_only_temp_files,
    the_home_folder_can_be_the_workspace,
    a_repository_link_opens_nothing,
    package_managers_get_caches_and_settings,
);

mod scoped {
    use super::other_processes_are_out_of_reach;

    on_each_backend!(other_processes_are_out_of_reach);
}

async fn writes_stay_inside(mut fixture: Fixture) {
    fixture.write("extra/keep", "");
    fixture.write("outside/keep", "kept");
    fixture.policy.writable = vec![fixture.path("extra")];
    let session = fixture.start().await;
    session.ok("mkdir -p a/b; echo x > a/f; ln a/f a/b/g; touch ../extra/f; ln -s ../outside link").await;
    session
        .ok("echo > /dev/null; echo > /dev/stderr; head -c1 /dev/urandom; cat <(echo); cat ../outside/keep")
        .await;
    for line in [
        "touch ../outside/a",
        "touch link/a",
        "touch ../home/a",
        "rm link/keep",
        "echo > link/keep",
        "mv link/keep .",
    ] {
        assert!(session.fails(line).await.contains("unsandboxed: true"), "{line}");
    }
    assert!(!session.fails("a/f").await.contains("sandbox"), "a file that is not executable is no refusal");
    session.fails("ln link/keep hard && echo changed > hard").await;
    session.fails_with(NETWORK, "touch ../outside/a").await;
    assert_eq!((fixture.list("outside"), fixture.read("outside/keep")), (vec!["keep".into()], "kept".into()));
    session.ok_with(UNSANDBOXED, "touch ../outside/a").await;
}

async fn secrets_cannot_be_read(mut fixture: Fixture) {
    for name in ["home/.ssh/id", "home/lair/config.toml", "home/.netrc"] {
        fixture.write(name, "hunter2");
    }
    let variables = [
        ("CUSTOM", "hunter2-and-more"),
        ("COPY", "hunter2-and-more"),
        ("GH_TOKEN", "hunter2"),
        ("NPM_TOKEN", "ok"),
    ];
    fixture.policy.env.extend(variables.map(|(name, value)| (name.into(), value.into())));
    fixture.policy.secret_vars = vec!["CUSTOM".into()];
    fixture.policy.pass_vars = vec!["NPM_TOKEN".into(), "CUSTOM".into()];
    let session = fixture.start().await;
    session.ok("true").await;
    fixture.write("home/.aws/credentials", "hunter2");
    fixture.write("home/later", "plain");
    let output = session.ok("cat ~/.ssh/id ~/lair/* ~/.netrc ~/.aws/credentials || true; cat ~/later").await;
    assert!(!output.contains("hunter2") && output.contains("plain"), "{output}");
    for output in [session.ok("env").await, session.ok_with(UNSANDBOXED, "env").await] {
        assert!(!output.contains("hunter2") && output.contains("NPM_TOKEN=ok"), "{output}");
    }
}

async fn histories_cannot_be_read(mut fixture: Fixture) {
    let names =
        [".bash_history", ".psql_history", ".Rhistory", ".local/share/fish/fish_history", "notes/typed"];
    let files = names.map(|name| fixture.write(&format!("home/{name}"), "hunter2"));
    fixture.policy.env.push(("HISTFILE".into(), fixture.path("home/notes/typed").into()));
    let session = fixture.start().await;
    session.fails("grep -Rqs hunter2 ../home ~").await;
    assert!(files.iter().all(|file| session.0.resolve_read(file).is_err()));
}

async fn other_processes_are_out_of_reach(fixture: Fixture) {
    let mut other = std::process::Command::new("cat")
        .env("MARK", "hunter2")
        .stdin(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let session = fixture.start().await;
    session.fails(&format!("grep hunter2 /proc/{}/environ", other.id())).await;
    session.fails(&format!("kill -0 {}", other.id())).await;
    assert!(other.wait().unwrap().success());
    let own = session.ok("sleep 600 & echo $!").await;
    session.ok(&format!("kill {own}")).await;
}

async fn temp_files_are_shared_by_levels_and_file_tools(fixture: Fixture) {
    let session = fixture.start().await;
    let file = session.ok("f=$(mktemp); echo one > $f; printf $f").await;
    assert_eq!(session.ok_with(NETWORK, &format!("cat {file}")).await, "one\n");
    session.0.write(&file, b"two").unwrap();
    assert_eq!(session.ok_with(UNSANDBOXED, &format!("cat {file}")).await, "two");
    drop(session);
    assert!(!Path::new(&file).parent().unwrap().exists());
    assert!(fixture.list("work").is_empty());
}

async fn tmp_itself_works(fixture: Fixture) {
    let fixture = Fixture::under(Path::new("/var/tmp"), fixture.kind);
    let session = fixture.start().await;
    let file = session.ok("printf $(mktemp /tmp/lair-test-XXXXXXXX)").await;
    assert_eq!(Path::new(&file).exists(), fixture.kind == BackendKind::Landlock);
    session.0.write(&file, b"from a tool").unwrap();
    assert_eq!(session.ok(&format!("cat {file}; rm {file}")).await, "from a tool");
}

async fn read_only_mode_writes_only_temp_files(mut fixture: Fixture) {
    fixture.write("work/a", "text");
    fixture.policy.mode = Mode::ReadOnly;
    let session = fixture.start().await;
    assert_eq!(session.ok("cp a $TMPDIR; cat $TMPDIR/a").await, "text");
    assert!(session.fails("echo > a").await.contains("session is read-only"));
    session.fails("touch b").await;
}

async fn the_home_folder_can_be_the_workspace(mut fixture: Fixture) {
    fixture.policy.workspace = fixture.path("home");
    fixture.write("home/.config/gh/hosts.yml", "hunter2");
    fixture.write("home/lair/config.toml", "hunter2");
    fixture.write("home/project/a", "");
    let session = fixture.start().await;
    session.ok("touch project/b; echo >> .gitconfig").await;
    for line in ["grep -r hunter2 .", "echo > lair/config.toml", "mv lair moved", "mv .config moved"] {
        session.fails(line).await;
    }
    assert_eq!(session.ok("mkdir new; echo text > new/file; cat new/file; ls new").await, "text\nfile\n");
    assert_eq!(fixture.read("home/lair/config.toml"), "hunter2");
}

async fn a_repository_link_opens_nothing(fixture: Fixture) {
    fixture.write("home/.ssh/id", "hunter2");
    fixture.host("ln -s ../home/.ssh/id .mcp.json; echo 'gitdir: ../outside' > .git");
    let session = fixture.start().await;
    session.ok("ln -s ../home/.ssh .lair").await;
    session
        .fails_with(crate::fixture::GIT_WRITE, "grep hunter2 .mcp.json .lair/id || touch ../outside/a")
        .await;
}

async fn package_managers_get_caches_and_settings(fixture: Fixture) {
    fixture.write("home/.cargo/config.toml", "# a mirror\n");
    fixture.write("home/.cargo/registry/downloaded", "");
    fixture.write("home/.npmrc", "registry=https://npm.example/\n//npm.example/:_authToken=hunter2\n");
    let session = fixture.start().await;
    session.ok("test -e ${CARGO_HOME:-~/.cargo}/registry/downloaded").await;
    let line = "mkdir $CARGO_HOME/registry $npm_config_cache $PIP_CACHE_DIR $UV_CACHE_DIR; \
                cat $CARGO_HOME/config.toml $npm_config_userconfig; touch $CARGO_HOME/registry/fetched";
    assert_eq!(session.ok_with(NETWORK, line).await, "# a mirror\nregistry=https://npm.example/\n");
    session.ok("test -e $CARGO_HOME/registry/fetched").await;
    session.fails("grep hunter2 ~/.npmrc").await;
    assert_eq!(fixture.list("cache"), ["cargo", "home", "home.json", "npm", "pip", "uv"]);
}
