//! Keys: where they come from, and where they never end up.

use std::{
    fs,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use lair_testkit::{Model, json, raw, say, shell};

use crate::support::{Lair, OnTerminal, Run, assert_has};

const KEY: &str = "sk-test-90d1e6a4b3";
const OTHER_KEY: &str = "sk-test-27f8c05e1a";

fn login(lair: &Lair, key: &str, args: &[&str]) -> Run {
    let input = tempfile::tempfile().unwrap();
    input.write_all_at(key.as_bytes(), 0).unwrap();
    Run::of(lair.with_args(&["auth", "login"]).args(args).stdin(input))
}

/// The key that a task sends to `provider`.
fn key_sent(lair: &Lair, provider: &str) -> Option<String> {
    let model = Model::new([say("Hello.")]);
    lair.run(&["run", "Hi", "-m", &format!("{provider}/m"), "--base-url", &model.url()]).exits(0);
    model.request(0).header("authorization").map(|header| header.replace("Bearer ", ""))
}

fn files_holding(folder: &Path, secret: &str) -> Vec<PathBuf> {
    let holds =
        |path: &PathBuf| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).contains(secret);
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| if path.is_dir() { files_holding(&path, secret) } else { vec![path] })
        .filter(holds)
        .collect()
}

#[test]
fn settings_come_before_the_variable_and_that_before_the_stored_key() {
    let mut lair = Lair::new();
    login(&lair, &format!("\u{feff} \"{KEY}\"\r\n"), &["deepseek", "--store", "file"]).exits(0);
    assert_eq!(key_sent(&lair, "deepseek").unwrap(), KEY);
    lair.set_env("DEEPSEEK_API_KEY", "from-variable");
    assert_eq!(key_sent(&lair, "deepseek").unwrap(), "from-variable");
    lair.configure("providers.deepseek.api_key_command = 'echo from-command; echo a note'");
    assert_eq!(key_sent(&lair, "deepseek").unwrap(), "from-command");
    assert_eq!(files_holding(&lair.root, KEY).len(), 1);

    lair.run(&["auth", "logout", "deepseek"]).exits(0);
    assert!(files_holding(&lair.root, KEY).is_empty());
}

#[test]
fn a_key_command_runs_no_program_that_lies_in_the_project() {
    let mut lair = Lair::new();
    lair.plant_on_path("head");
    lair.configure("providers.deepseek.api_key_command = 'echo from-command | head -1'");
    let (workspace, elsewhere) = (lair.path(""), lair.write(lair.root.join("elsewhere/file"), ""));
    let (workspace, elsewhere) = (workspace.to_str().unwrap(), elsewhere.parent().unwrap());
    for (folder, flags) in [
        (workspace.as_ref(), [].as_slice()),
        (elsewhere, &["-C", workspace]),
        (elsewhere, &["--writable", workspace]),
    ] {
        let model = Model::new([say("Hello.")]);
        let mut command = lair.with_args(&["run", "Hi", "-m", "deepseek/m", "--base-url", &model.url()]);
        Run::of(command.args(flags).current_dir(folder)).exits(0);
        assert_eq!(model.request(0).header("authorization").unwrap(), "Bearer from-command", "{flags:?}");
    }
}

#[test]
fn a_key_command_that_fails_says_why_without_its_output() {
    let (lair, model) = (Lair::new(), Model::new([]));
    for (command, problem) in [
        (format!("echo {KEY}; echo locked >&2; false"), "locked"),
        (":".into(), "printed nothing"),
        (KEY.into(), "not found"),
    ] {
        lair.configure(&format!("providers.vllm.api_key_command = '{command}'"));
        let run = Run::of(&mut lair.on(&model, &["run", "Hi"]));
        assert_has(&run.exits(2).stderr, problem);
        assert!(!run.stderr.contains(KEY));
    }
}

#[test]
fn a_trusted_project_selects_a_key_but_not_another_providers() {
    let (lair, model) = (Lair::new(), Model::new([]));
    login(&lair, KEY, &["deepseek", "--store", "file"]).exits(0);
    login(&lair, OTHER_KEY, &["deepseek", "--store", "file", "--id", "work"]).exits(0);
    lair.write(
        ".lair/config.toml",
        "providers.deepseek.api_key_id = 'work'\nproviders.vllm.api_key_id = 'work'",
    );
    assert_eq!(key_sent(&lair, "deepseek").unwrap(), KEY);
    lair.run(&["trust"]).exits(0);
    assert_eq!(key_sent(&lair, "deepseek").unwrap(), OTHER_KEY);
    assert_has(
        &Run::of(&mut lair.on(&model, &["run", "Hi"])).exits(2).stderr,
        "vllm has no stored key \"work\"",
    );
}

#[test]
fn a_gateway_does_not_get_the_key_of_the_provider_that_it_is_like() {
    let mut lair = Lair::new();
    lair.set_env("DEEPSEEK_API_KEY", KEY);
    lair.configure("providers.gateway = {type = 'deepseek', base_url = 'http://127.0.0.1:1'}");
    assert_eq!(key_sent(&lair, "gateway"), None);
}

#[test]
fn commands_do_not_get_a_variable_that_the_settings_use_as_a_key() {
    let mut lair = Lair::new();
    lair.set_env("LAB", KEY);
    lair.set_env("TEAM", OTHER_KEY);
    lair.set_env("COLOUR", "green");
    lair.configure("[providers.vllm]\napi_key = '${LAB}'\nheaders.X-Team = 'team ${TEAM}'");
    let (run, model) = lair.task([shell("echo \"[$LAB$TEAM$COLOUR]\""), say("Done.")], &["--sandbox", "off"]);
    assert_has(&run.exits(0).results()[0].1, "[green]");
    assert_has(model.request(0).header("x-team").unwrap(), OTHER_KEY);
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_keychain_login_offers_the_other_ways_and_writes_no_key() {
    let mut lair = Lair::new();
    for _ in 0..2 {
        let run = login(&lair, KEY, &["claude"]);
        for way in ["ANTHROPIC_API_KEY", "api_key_command", "--store file"] {
            assert_has(&run.exits(1).stderr, way);
        }
        assert!(files_holding(&lair.root, KEY).is_empty());
        let dead_bus = format!("unix:path={}", lair.root.join("no-bus").display());
        lair.set_env("DBUS_SESSION_BUS_ADDRESS", dead_bus);
    }
}

#[test]
fn what_is_not_a_key_is_refused_without_being_repeated() {
    let lair = Lair::new();
    let refused = [String::new(), format!("export KEY={KEY}"), format!("{KEY}\n{KEY}"), KEY.repeat(5000)];
    let runs = refused.map(|text| login(&lair, &text, &["openai", "--store", "file"]));
    for run in runs.into_iter().chain([login(&lair, "", &["openai", KEY])]) {
        assert!(!run.exits(2).stderr.contains(KEY));
    }
    assert_eq!(lair.run(&["auth", "list", "--json"]).json(), json!([]));
}

#[test]
fn a_key_can_be_typed_and_corrected_at_the_prompt() {
    let lair = Lair::new();
    let mut terminal = OnTerminal::start(lair.with_args(&["auth", "login", "--store", "file"]));
    terminal
        .expect("Which one?")
        .type_line("deepseek")
        .expect("(not shown): ")
        .type_line(&format!("{KEY}x\x7f"));
    terminal.process.finish().exits(0);
    assert_eq!(key_sent(&lair, "deepseek").unwrap(), KEY);
}

#[test]
fn copilot_signs_in_with_the_users_own_client_id() {
    let lair = Lair::new();
    let code =
        json!({"device_code": "d", "user_code": "AB-12", "verification_uri": "/device", "interval": 0});
    let github = Model::new([])
        .route("/login/device/code", raw(code.to_string()))
        .route("/login/oauth/access_token", raw(json!({"access_token": KEY}).to_string()));
    lair.configure("providers.githubcopilot.client_id = 'my-app'");
    let run = login(&lair, "", &["copilot", "--store", "file", "--github-url", &github.url()]);
    assert_has(&run.exits(0).stderr, "AB-12");
    assert_has(&github.other_requests()[0].text(), "my-app");
    assert_eq!(key_sent(&lair, "copilot").unwrap(), KEY);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs dbus-daemon, gnome-keyring and secret-tool"]
fn keys_live_rotate_and_die_in_a_real_keychain() {
    use lair_testkit::wait_for;

    use crate::support::Running;

    let mut lair = Lair::new();
    // A socket's path has to be short.
    let sockets = tempfile::tempdir().unwrap();
    let (socket, address) =
        (sockets.path().join("bus"), format!("unix:path={}/bus", sockets.path().display()));
    let policy = r#"<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>"#;
    let config = lair.write("bus.conf", format!("<busconfig><listen>{address}</listen>{policy}</busconfig>"));
    lair.set_env("DBUS_SESSION_BUS_ADDRESS", &address);
    lair.set_env("XDG_RUNTIME_DIR", sockets.path());
    let _bus = Running::start(lair.command("dbus-daemon").args(["--nofork", "--config-file"]).arg(config));
    wait_for("the bus", || socket.exists());
    assert_has(&login(&lair, KEY, &["deepseek"]).exits(1).stderr, "--store file");

    let password = fs::File::open(lair.write("password", "test")).unwrap();
    let flags = ["--foreground", "--unlock", "--components=secrets"];
    let keyring = Running::start(lair.command("gnome-keyring-daemon").args(flags).stdin(password));
    wait_for("the keychain", || login(&lair, OTHER_KEY, &["deepseek"]).code == Some(0));
    let in_keychain =
        || Run::of(lair.command("secret-tool").args(["search", "--all", "service", "lair"])).stdout;
    assert_has(&in_keychain(), OTHER_KEY);

    assert_has(&login(&lair, KEY, &["deepseek"]).exits(0).stdout, "deleted the old one");
    assert_eq!(key_sent(&lair, "deepseek").unwrap(), KEY);
    assert!(in_keychain().contains(KEY) && !in_keychain().contains(OTHER_KEY));
    assert!(files_holding(&lair.root, KEY).is_empty());

    login(&lair, OTHER_KEY, &["openai", "--id", "work"]).exits(0);
    lair.run(&["auth", "logout", "--all"]).exits(0);
    assert_eq!(in_keychain(), "");

    // A key that cannot be deleted stays listed, so that it is not forgotten in the keychain.
    login(&lair, KEY, &["deepseek"]).exits(0);
    drop(keyring);
    lair.run(&["auth", "logout", "--all"]).exits(1);
    assert_eq!(lair.run(&["auth", "list", "--json"]).json()[0]["id"], "deepseek");
}
