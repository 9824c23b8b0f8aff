//! `--sandbox container`: what lair asks of an engine, and what it says when there is none.
#![cfg(target_os = "linux")]

use std::{fs::File, os::unix::fs::symlink};

use lair_testkit::{Model, call, json, say, shell, wait_for};
use rustix::process::Signal;

use crate::support::{Lair, Running, assert_has};

const ENGINE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../sandbox/tests/helper/engine.sh");
const CONTAINER: [&str; 2] = ["--sandbox", "container"];

/// A lair with nothing on its `PATH` but stand-ins for `engines`.
fn lair(engines: &[&str]) -> Lair {
    let mut lair = Lair::new();
    let bin = lair.root.join("bin");
    std::fs::create_dir(&bin).unwrap();
    for engine in engines {
        assert!(lair.command("cp").arg(ENGINE).arg(bin.join(engine)).status().unwrap().success());
    }
    lair.set_env("PATH", bin);
    lair.configure("[container]\nimage = 'test'");
    lair
}

/// The arguments for one command, of an engine that runs nothing.
fn arguments(lair: &Lair, engine: &str, flags: &[&str]) -> Vec<String> {
    lair.write(format!("../bin/{engine}.dry"), "");
    lair.task([shell("make test"), say("ok")], flags).0.exits(0);
    lair.read(format!("../bin/{engine}.log")).split_terminator('\0').map(Into::into).collect()
}

#[track_caller]
fn assert_all(arguments: &[String], wanted: &[&str]) {
    for wanted in wanted {
        assert!(arguments.iter().any(|argument| argument == wanted), "{wanted} is not in {arguments:#?}");
    }
}

#[test]
fn a_container_has_no_powers_no_network_and_the_limits_of_the_settings() {
    let mut lair = lair(&["docker"]);
    lair.configure(
        "sandbox.pass_env = ['NPM_TOKEN']\n[container]\nimage = 'test'\ncpus = 0.5\nmemory_mb = 300",
    );
    lair.set_env("NPM_TOKEN", "not-in-arguments");
    lair.set_env("UNRELATED", "1");
    lair.write(".git/HEAD", "");
    let arguments = arguments(&lair, "docker", &CONTAINER);
    let work = lair.workspace.display();
    let closed =
        ["--rm", "--pull=never", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--network=none"];
    assert_all(&arguments, &closed);
    assert_all(&arguments, &["--cpus=0.5", "--memory=300m", "--memory-swap=300m", "--pids-limit=512"]);
    assert_all(&arguments, &[&format!("--mount=type=bind,source={work},target={work}"), "--env=NPM_TOKEN"]);
    assert_all(&arguments, &[&format!("--mount=type=bind,source={work}/.git,target={work}/.git,readonly")]);
    assert_eq!(arguments.last().unwrap(), "make test");
    let line = arguments.join(" ");
    assert!(line.contains(" --user=") && !line.contains("--user=0:"), "{line}");
    for private in ["not-in-arguments", "UNRELATED", lair.lair_home.to_str().unwrap()] {
        assert!(!line.contains(private), "{private} is in {line}");
    }
}

#[test]
fn an_engine_finds_no_helper_in_the_project() {
    let mut lair = lair(&["docker"]);
    let bin = lair.root.join("bin");
    lair.write("../bin/docker", "#!/bin/sh\necho \"$PATH\" > \"$0.path\"\n");
    let path = format!("{}:{}", lair.path(".venv/bin").display(), bin.display());
    lair.set_env("PATH", path);
    lair.task([shell("true"), say("ok")], &CONTAINER);
    assert_eq!(lair.read("../bin/docker.path").trim_end(), bin.to_str().unwrap());
}

#[test]
fn podman_gets_odd_paths_quoted_and_hidden_folders_empty() {
    let mut lair = lair(&["podman", "docker"]);
    lair.lair_home = lair.path("a,\"b");
    let home = lair.lair_home.clone();
    lair.set_env("LAIR_HOME", home);
    lair.configure("[container]\nimage = 'test'\nmemory_mb = 0\nwhen_read_only = true");
    let arguments = arguments(&lair, "podman", &["--sandbox", "read-only", "--network"]);
    let work = lair.workspace.display();
    assert_all(
        &arguments,
        &[&format!("--mount=type=tmpfs,\"target={work}/a,\"\"b\",tmpfs-mode=0555,notmpcopyup")],
    );
    assert_all(
        &arguments,
        &[&format!("--mount=type=bind,source={work},target={work},readonly"), "--network=host"],
    );
    assert!(!arguments.iter().any(|argument| argument.starts_with("--memory")));
}

#[test]
fn an_untrusted_project_cannot_leave_the_container_or_choose_its_image() {
    let lair = lair(&["docker"]);
    lair.configure("sandbox.mode = 'container'\n[container]\nimage = 'test'");
    lair.write(".lair/config.toml", "sandbox.mode = 'read-only'\n[container]\nimage = 'other'");
    assert_all(&arguments(&lair, "docker", &[]), &["test"]);
}

#[test]
fn a_missing_engine_or_image_is_named_before_any_request() {
    let (stopped, unbuilt, odd) = (lair(&[]), lair(&["docker"]), lair(&["docker"]));
    symlink("/bin/false", stopped.root.join("bin/docker")).unwrap();
    unbuilt.configure("");
    odd.configure("container.image = '--privileged'");
    for (lair, complaint) in [
        (lair(&[]), "there is no podman or docker on the PATH"),
        (stopped, "docker does not work"),
        (unbuilt, "docker has no image lair-kali"),
        (odd, "not the name of an image"),
    ] {
        let (run, model) = lair.task([shell("true")], &["--sandbox", "container", "--approve", "all"]);
        assert_has(&run.exits(2).stderr, complaint);
        assert_eq!(model.request_count(), 0);
        let doctor = lair.run(&["doctor", "--sandbox", "container"]);
        assert_has(&doctor.exits(1).stdout, complaint);
    }
}

#[test]
fn an_engine_that_has_the_image_but_starts_no_container_is_not_trusted() {
    let lair = lair(&["podman"]);
    let complaint = "crun: no controller pids";
    lair.write(
        "../bin/podman",
        format!("#!/bin/sh\n[ $1 != run ] || {{ echo '{complaint}' >&2; exit 126; }}\n"),
    );
    let (run, model) = lair.task([shell("true"), say("Done.")], &CONTAINER);
    assert_has(&run.exits(2).stderr, complaint);
    assert_eq!(model.request_count(), 0);
    assert_has(&lair.run(&["doctor", "--sandbox", "container"]).exits(1).stdout, complaint);
}

#[test]
fn doctor_names_the_engine_and_the_image() {
    let lair = lair(&["docker"]);
    lair.write("../bin/docker.dry", "");
    assert_has(&lair.run(&["doctor", "--sandbox", "container"]).stdout, "container (docker, image test");
}

fn commands_die_with(lair: &Lair) {
    let model = Model::new([shell("exec 9> held; flock 9; trap '' TERM; setsid sleep 600 & touch up; wait")]);
    let running = Running::start(lair.on(&model, &["run", "Work."]).args(CONTAINER));
    wait_for("the command", || lair.exists("up"));
    let is_free = || File::open(lair.path("held")).unwrap().try_lock().is_ok();
    assert!(!is_free());
    running.signal(Signal::KILL);
    running.finish();
    wait_for("the command to die", is_free);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_container_ends_when_lair_is_killed() {
    commands_die_with(&lair(&["docker"]));
}

#[test]
#[ignore = "needs Docker or Podman, and LAIR_TEST_IMAGE set to an image that it has"]
fn a_real_engine_holds_the_policy() {
    let image = std::env::var("LAIR_TEST_IMAGE").expect("LAIR_TEST_IMAGE names an image that the engine has");
    let mut lair = Lair::new();
    lair.configure(&format!(
        "container.image = '{image}'\nrules.deny = ['read_file(private/)', 'read_file(key)']"
    ));
    for name in ["DOCKER_HOST", "XDG_RUNTIME_DIR"] {
        std::env::var(name).into_iter().for_each(|value| lair.set_env(name, value));
    }
    // Rootless Podman keeps its images there.
    let data = std::env::var("XDG_DATA_HOME").or(std::env::var("HOME").map(|home| home + "/.local/share"));
    lair.set_env("XDG_DATA_HOME", data.unwrap());
    lair.commit_all();
    lair.write("private/notes", "secret");
    lair.write("key", "secret");
    assert!(lair.command("chmod").args(["-R", "a+rwX", "."]).status().unwrap().success());
    let steps = [
        shell(
            "[ $(id -u) != 0 ] && grep -q 'CapBnd:.0*$' /proc/self/status && [ ! -e /sys/class/net/eth0 ] && touch made",
        ),
        shell("grep -x 512 /sys/fs/cgroup/pids.max && ! grep -rs secret private key"),
        shell("touch .git/planted"),
        call("run_command", json!({"command": "sleep 600", "timeout_seconds": 2})),
        say("ok"),
    ];
    let results = lair.task(steps, &CONTAINER).0.exits(0).results();
    assert_eq!(
        results.iter().map(|(failed, _)| *failed).collect::<Vec<_>>(),
        [false, false, true, true],
        "{results:#?}"
    );
    assert!(lair.exists("made"));
    commands_die_with(&lair);
}
