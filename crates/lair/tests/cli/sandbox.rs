//! What only the whole program shows: its keys, its death, and real tools at work inside the sandbox.
#![cfg(target_os = "linux")]

use std::{env, fs::File, os::unix::fs::symlink, path::PathBuf};

use lair_testkit::{Model, Step, call, json, say, shell, wait_for};
use rustix::process::Signal;

use crate::support::{Lair, Running, assert_has};

/// How a machine reaches its package registries.
const REGISTRY_VARIABLES: &str = "CARGO_HTTP_CAINFO CURL_CA_BUNDLE HTTPS_PROXY NODE_EXTRA_CA_CERTS NO_PROXY PIP_CERT \
    PIP_INDEX_URL REQUESTS_CA_BUNDLE SSL_CERT_DIR SSL_CERT_FILE https_proxy no_proxy npm_config_registry";

/// A lair that finds the installed toolchains, and with `bubblewrap` false, a `bwrap` that fails.
fn lair(bubblewrap: bool) -> Lair {
    let mut lair = Lair::new();
    let bin = lair.root.join("bin");
    std::fs::create_dir(&bin).unwrap();
    if !bubblewrap {
        symlink("/bin/false", bin.join("bwrap")).unwrap();
    }
    let toolchain = PathBuf::from(env!("CARGO")).with_file_name("");
    let inherited = env::var("PATH").unwrap();
    lair.set_env("PATH", format!("{}:{}:{inherited}", bin.display(), toolchain.display()));
    lair
}

/// Every step must succeed.
fn outputs(lair: &Lair, steps: impl IntoIterator<Item = Step>, flags: &[&str]) -> Vec<String> {
    let results = lair.task(steps.into_iter().chain([say("ok")]), flags).0.exits(0).results();
    assert!(results.iter().all(|(failed, _)| !failed), "{results:#?}");
    results.into_iter().map(|(_, text)| text).collect()
}

fn commands_die_with(lair: &Lair, flags: &[&str]) {
    for whole_group in [false, true] {
        let daemon = "exec 9> held; flock 9; (trap '' TERM HUP; setsid sleep 600 &)";
        let model = Model::new([shell(daemon), shell("exec 9> busy; flock 9; touch up; sleep 600")]);
        let running = Running::start(lair.on(&model, &["run", "Work."]).args(flags));
        wait_for("the command", || std::fs::remove_file(lair.path("up")).is_ok());
        let is_free = |name| File::open(lair.path(name)).unwrap().try_lock().is_ok();
        assert!(!is_free("held") && !is_free("busy"));
        if whole_group {
            drop(running);
        } else {
            running.signal(Signal::KILL);
            running.finish();
        }
        wait_for("the commands to die", || is_free("held") && is_free("busy"));
    }
}

#[test]
fn commands_die_with_lair_when_the_sandbox_is_off() {
    commands_die_with(&Lair::new(), &["--sandbox", "off"]);
}

#[test]
#[ignore = "needs bubblewrap and Landlock"]
fn commands_die_with_lair_in_the_sandbox() {
    commands_die_with(&lair(true), &[]);
    commands_die_with(&lair(false), &[]);
}

#[test]
#[ignore = "needs bubblewrap and Landlock"]
fn commands_find_neither_keys_nor_sessions_and_lair_leaves_nothing_behind() {
    for mut lair in [lair(true), lair(false)] {
        lair.set_env("OPENAI_API_KEY", "sk-hunter2");
        lair.configure("# hunter2");
        let look = shell("env; cat $LAIR_HOME/config.toml; printf 'in %s' $TMPDIR");
        let output = outputs(&lair, [look], &[]).remove(0);
        assert!(!output.contains("hunter2"), "{output}");
        let temp = output.split_once("in /").unwrap().1.split(char::is_whitespace).next().unwrap();
        assert!(!PathBuf::from("/").join(temp).exists());
        assert_eq!(lair.workspace.read_dir().unwrap().count(), 0);
    }
}

#[test]
#[ignore = "needs bubblewrap, python and curl"]
fn a_dev_server_answers_the_next_command() {
    let lair = lair(true);
    lair.write("index.html", "the page");
    let serve = call("run_command", json!({"command": "python3 -m http.server 8000", "background": true}));
    let fetch = shell("curl -s --retry 20 --retry-connrefused --retry-delay 1 http://localhost:8000/");
    let outputs = outputs(&lair, [serve, fetch, call("check_command", json!({"job": 1, "stop": true}))], &[]);
    assert_eq!(outputs[1], "the page");
    assert_has(&outputs[2], "GET / HTTP");
}

/// Under each back end, `install` is refused with a hint, then works with network, and then `check` works without.
fn installs(install: &str, check: &str) {
    for mut lair in [lair(true), lair(false)] {
        for name in REGISTRY_VARIABLES.split(' ') {
            env::var_os(name).into_iter().for_each(|value| lair.set_env(name, value));
        }
        for name in ["CARGO_NET_RETRY", "PIP_RETRIES", "npm_config_fetch_retries"] {
            lair.set_env(name, "0");
        }
        assert_has(&lair.task([shell(install), say("ok")], &[]).0.results()[0].1, "network: true");
        outputs(&lair, [shell(install)], &["--network"]);
        assert_has(&outputs(&lair, [shell(check)], &[])[0], "it works");
    }
}

#[test]
#[ignore = "needs bubblewrap and the cargo registry"]
fn cargo_installs_a_dependency() {
    let manifest = "[package]\nname = 'app'\nedition = '2021'\n[dependencies]\nitoa = '1'\n[workspace]";
    let main = r#"fn main() { itoa::Buffer::new(); println!("it works") }"#;
    let install =
        format!("mkdir -p src; echo \"{manifest}\" > Cargo.toml; echo '{main}' > src/main.rs; cargo fetch");
    installs(&install, "cargo run");
}

#[test]
#[ignore = "needs bubblewrap, npm and its registry"]
fn npm_installs_a_dependency() {
    let check = r#"node -e 'require("is-number"); console.log("it works")'"#;
    installs("echo {} > package.json; npm install --no-audit is-number@7", check);
}

#[test]
#[ignore = "needs bubblewrap, python and its registry"]
fn pip_installs_a_dependency() {
    let check = r#"env/bin/python -c 'import iniconfig; print("it works")'"#;
    installs("{ test -d env || python3 -m venv env; } && env/bin/pip install iniconfig", check);
}
