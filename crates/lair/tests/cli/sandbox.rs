//! What only the whole program shows: its keys, its death, and real tools at work inside the sandbox.
#![cfg(target_os = "linux")]

use std::{env, fs::File, path::PathBuf};

use lair_testkit::{Model, call, json, say, shell, wait_for};
use rustix::process::Signal;

use crate::machine::{EVERY_OFFER, Machine, Offer};
use crate::support::{REGISTRY_VARIABLES, Run, Running, assert_has};

fn commands_die_with(machine: &Machine, flags: &[&str]) {
    let lair = &machine.lair;
    for whole_group in [false, true] {
        let daemon = "exec 9> held; flock 9; (trap '' TERM HUP; setsid sleep 600 &)";
        let model = Model::new([shell(daemon), shell("exec 9> busy; flock 9; touch up; sleep 600")]);
        let running = Running::start(&mut machine.on(&model, flags));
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
    commands_die_with(&Machine::new(Offer::Bubblewrap), &["--sandbox", "off"]);
}

#[test]
#[ignore = "needs bubblewrap and Landlock"]
fn commands_die_with_lair_in_the_sandbox() {
    EVERY_OFFER.map(Machine::new).iter().for_each(|machine| commands_die_with(machine, &[]));
}

#[test]
fn a_command_that_ends_while_lair_is_stopped_has_not_timed_out() {
    let machine = Machine::new(Offer::Bubblewrap);
    machine.as_user("mkfifo go");
    // More output than a pipe holds, so that the command also has to wait for lair.
    let line = "touch up; read word < go; seq 100000";
    let model = Model::new([call("run_command", json!({"command": line, "timeout_seconds": 3})), say("ok")]);
    let running = Running::start(&mut machine.on(&model, &["--sandbox", "off"]));
    wait_for("the command", || machine.lair.exists("up"));
    running.signal(Signal::STOP);
    // Nothing shows that the limit has passed, since the one process that knows is stopped.
    machine.as_user("echo > go; sleep 3.1");
    running.signal(Signal::CONT);
    let (failed, told) = running.finish().results().remove(0);
    assert!(!failed && told.ends_with("100000\n"), "{told}");
}

#[test]
#[ignore = "needs bubblewrap and Landlock"]
fn what_a_machine_lacks_is_said_once_with_the_remedy() {
    for machine in EVERY_OFFER.map(Machine::new) {
        let advice = || {
            let notices = machine.task([shell("true"), shell("true")], &[]).events("notice");
            notices.iter().filter(|notice| notice.to_string().contains("bwrap-userns-restrict")).count()
        };
        let lacks_loopback = machine.offer == Offer::Landlock;
        assert_eq!([advice(), advice()], [usize::from(lacks_loopback), 0]);
        let doctor = Run::of(&mut machine.command(&["doctor"])).stdout;
        assert_has(&doctor, &format!("{:?}", machine.offer).to_lowercase());
        assert_eq!(doctor.contains("bwrap-userns-restrict"), lacks_loopback, "{doctor}");
    }
}

#[test]
#[ignore = "needs bubblewrap and Landlock"]
fn commands_find_neither_keys_nor_sessions_and_lair_leaves_nothing_behind() {
    for mut machine in EVERY_OFFER.map(Machine::new) {
        machine.lair.set_env("OPENAI_API_KEY", "sk-hunter2");
        machine.lair.configure("# hunter2");
        let look = shell("env; cat $LAIR_HOME/config.toml 2>&1; printf 'in %s' $TMPDIR");
        let output = machine.outputs([look], &[]).remove(0);
        assert!(!output.contains("hunter2"), "{output}");
        let temp = output.split_once("in /").unwrap().1.split(char::is_whitespace).next().unwrap();
        assert!(!PathBuf::from("/").join(temp).exists());
        assert_eq!(machine.lair.workspace.read_dir().unwrap().count(), 0);
    }
}

#[test]
#[ignore = "needs bubblewrap, python and curl"]
fn a_dev_server_answers_the_next_command() {
    let machine = Machine::new(Offer::Bubblewrap);
    machine.lair.write("index.html", "the page");
    let serve = call("run_command", json!({"command": "python3 -m http.server 8000", "background": true}));
    let fetch = shell("curl -s --retry 20 --retry-connrefused --retry-delay 1 http://localhost:8000/");
    let outputs =
        machine.outputs([serve, fetch, call("check_command", json!({"job": 1, "stop": true}))], &[]);
    assert_eq!(outputs[1], "the page");
    assert_has(&outputs[2], "GET / HTTP");
}

/// Under each back end, `install` is refused with a hint, then works with network, and then `check` works without.
fn installs(install: &str, check: &str) {
    for (offer, hint) in [(Offer::Bubblewrap, "with hosts: ["), (Offer::Landlock, "network: true")] {
        let mut machine = Machine::new(offer);
        for name in REGISTRY_VARIABLES.split(' ') {
            env::var_os(name).into_iter().for_each(|value| machine.lair.set_env(name, value));
        }
        for name in ["CARGO_NET_RETRY", "PIP_RETRIES", "npm_config_fetch_retries"] {
            machine.lair.set_env(name, "0");
        }
        assert_has(&machine.task([shell(install)], &[]).results()[0].1, hint);
        machine.outputs([shell(install)], &["--network"]);
        assert_has(&machine.outputs([shell(check)], &[])[0], "it works");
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

/// After the user has run `before`, `line` works with nothing approved, and changes none of the user's files.
fn works_unasked(offers: &[Offer], before: &str, line: &str) {
    const LISTING: &str = "cd; find . -name lair -prune -o ! -type d -printf '%p %s %T@\\n' | sort";
    for machine in offers.iter().copied().map(Machine::new) {
        machine.as_user(before);
        let listing = machine.as_user(LISTING);
        assert_has(&machine.outputs([shell(line)], &[])[0], "it works");
        assert_eq!(machine.as_user(LISTING), listing);
    }
}

/// A Maven repository in the current folder, with one artifact and too much else to be copied.
const REPOSITORY: &str = "mkdir -p org/base/1 other; (cd other; seq 500 | xargs touch); echo '<project><modelVersion>4.0.0</modelVersion>\
    <groupId>org</groupId><artifactId>base</artifactId><version>1</version><packaging>pom</packaging></project>' \
    > org/base/1/base-1.pom";

#[test]
#[ignore = "needs bubblewrap, python and Gradle"]
fn gradle_builds_with_the_users_settings_and_downloads() {
    let before = format!(
        r#"({REPOSITORY}); python3 -u -m http.server -b 127.0.0.1 0 > served 2>&1 & trap "kill $!" EXIT
        until grep -q port served; do sleep 0.1; done; touch settings.gradle
        echo "repositories {{ maven {{ url = '$(grep -om1 'http://[^)]*' served)'; allowInsecureProtocol = true }} }}
            configurations {{ needed }}; dependencies {{ needed 'org:base:1' }}
            task greet {{ doLast {{ configurations.needed.resolve(); println greeting }} }}" > build.gradle
        mkdir ~/.gradle; echo 'greeting=it works' > ~/.gradle/gradle.properties; gradle --no-daemon greet"#
    );
    works_unasked(&[Offer::Bubblewrap], &before, "gradle --quiet greet");
}

#[test]
#[ignore = "needs bubblewrap, Landlock and Maven 3.9"]
fn maven_builds_with_the_users_settings_and_downloads() {
    let before = format!(
        "(mkdir -p ~/.m2/repository; cd ~/.m2/repository; {REPOSITORY})
        echo '<settings><offline>true</offline></settings>' > ~/.m2/settings.xml
        echo '<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId><parent><groupId>org</groupId>\
        <artifactId>base</artifactId><version>1</version></parent></project>' > pom.xml"
    );
    let line = "mvn -B validate && mvn -B clean:clean | grep -q 'offline mode' && test -d ~/.m2/repository && echo it works";
    works_unasked(&[Offer::Bubblewrap, Offer::Landlock], &before, line);
}

#[test]
#[ignore = "needs bubblewrap and pnpm"]
fn pnpm_adds_to_what_the_user_has_installed() {
    let before = r#"mkdir package web; echo {} > web/package.json
        for name in a b; do echo "{\"name\": \"$name\", \"version\": \"1.0.0\"}" > package/package.json; tar czf $name.tgz package; done
        cd web; pnpm add --offline ../a.tgz"#;
    let line = "cd web && pnpm add --offline ../b.tgz && test ! -e ../.pnpm-store && echo it works";
    works_unasked(&[Offer::Bubblewrap, Offer::Namespaces], before, line);
}

#[test]
#[ignore = "needs bubblewrap, Landlock, Poetry and pre-commit"]
fn poetry_and_pre_commit_go_on_from_the_users_state() {
    let before = r#"printf '[project]\nname = "my_app"\nversion = "1"\n[tool.poetry]\npackage-mode = false' > pyproject.toml
        poetry install; echo 'print("it works")' > "$(poetry run python -c 'import site; print(site.getsitepackages()[0])')/greet.py"
        echo 'repos: [{repo: local, hooks: [{id: a, name: a, entry: "true", language: system}]}]' > .pre-commit-config.yaml
        git init -q; git add .; pre-commit run --all-files"#;
    let line = "pre-commit run --all-files && poetry run python -m greet";
    works_unasked(&[Offer::Bubblewrap, Offer::Landlock], before, line);
}

#[test]
#[ignore = "needs bubblewrap, Landlock and uv"]
fn uv_installs_a_tool() {
    let before = r#"mkdir greet-1.dist-info; echo 'main = lambda: print("it works")' > greet.py; cd greet-1.dist-info
        printf 'Metadata-Version: 2.1\nName: greet\nVersion: 1\n' > METADATA; printf 'Wheel-Version: 1.0\n' > WHEEL
        printf '[console_scripts]\ngreet = greet:main\n' > entry_points.txt; touch RECORD; cd ..
        python3 -m zipfile -c greet-1-py3-none-any.whl greet.py greet-1.dist-info"#;
    works_unasked(&EVERY_OFFER, before, "uv tool install --offline ./greet-1-py3-none-any.whl && greet");
}
