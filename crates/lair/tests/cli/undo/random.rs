//! Careless commands, the user's own edits, a second session, undo, redo and crashes, in a seeded random order.

use std::{
    fs,
    os::unix::fs::symlink,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use fastrand::Rng;
use lair_testkit::{Model, Step, call, say, shell, wait_for, with};
use rustix::process::Signal;
use serde_json::json;

use super::write;
use crate::support::{Lair, Run, Running};

const FILES: [&str; 6] =
    ["a.txt", ".env", "data/rows.csv", "src/main.c", "shop/cart.py", "shop/deep/notes.md"];
const ACTIONS: usize = 14;

/// Every version that the user wrote, except those that they wrote over themselves.
#[derive(Clone)]
struct User {
    workspace: PathBuf,
    versions: Arc<Mutex<Vec<(&'static str, String)>>>,
}

impl User {
    /// No two versions have the same length, so `lair restore --list` tells them apart.
    fn edit(&self, name: &'static str) {
        let (path, mut versions) = (self.workspace.join(name), self.versions.lock().unwrap());
        let length = versions.last().map_or(100, |(_, last)| last.len() + 1);
        let (old, new) = (fs::read_to_string(&path).unwrap_or_default(), "u".repeat(length));
        versions.retain(|version| (version.0, &version.1) != (name, &old));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        // Written in place, it would also replace whatever a command has linked to it.
        let _ = fs::remove_file(&path);
        fs::write(path, &new).unwrap();
        versions.push((name, new));
    }
}

fn careless_line(random: &mut Rng) -> String {
    let [one, other] = [(); 2].map(|()| FILES[random.usize(..FILES.len())]);
    let lines = [
        format!("rm {one}"),
        format!(": > {one}"),
        format!("mv {one} {other}"),
        format!("cp {one} {other}; chmod 600 {other}"),
        format!("ln -f {one} {other}; echo linked >> {other}"),
        "rm -rf data shop/*".to_owned(),
        "git clean -fdx".to_owned(),
        "git show HEAD:a.txt > a.txt; rm -rf .git src".to_owned(),
        "find . -name '*.*' -type f -not -path './.git/*' -exec truncate -s 3 {} +".to_owned(),
    ];
    random.choice(lines).unwrap()
}

/// A reply, before which the user may save a file.
fn step(random: &mut Rng, user: &User) -> Step {
    let [target, edited] = [(); 2].map(|()| FILES[random.usize(..FILES.len())]);
    let reply = match random.u8(..4) {
        0 => call("read_file", json!({"file_path": target}))
            .and_call("write_file", json!({"file_path": target, "content": "tool"})),
        _ => shell(careless_line(random)),
    };
    let (user, edits) = (user.clone(), random.bool());
    with(move |_| {
        if edits {
            user.edit(edited);
        }
        reply.clone()
    })
}

fn turn(lair: &Lair, steps: Vec<Step>) -> (Running, Model) {
    let model = Model::new(steps.into_iter().chain([say("Done.")]));
    (Running::start(&mut lair.on(&model, &["resume", "--message", "More."])), model)
}

/// Starts a turn, and returns once its command has done its damage and waits for `go`.
fn waiting_turn(lair: &Lair, random: &mut Rng) -> (Running, Model) {
    let _ = ["begun", "go"].map(|name| fs::remove_file(lair.path(name)));
    let line = format!("{}; touch begun; until test -e go; do sleep 0.02; done", careless_line(random));
    let started = turn(lair, vec![shell(line)]);
    wait_for("the command", || lair.exists("begun"));
    started
}

fn act(lair: &Lair, random: &mut Rng, user: &User) {
    match random.u8(..10) {
        0 => user.edit(FILES[random.usize(..FILES.len())]),
        1 | 2 => _ = lair.run(&["undo"]),
        3 => _ = lair.run(&["redo"]),
        4 => {
            let (process, _model) = waiting_turn(lair, random);
            process.signal(Signal::KILL);
            process.finish();
        }
        5 => {
            let (process, _model) = waiting_turn(lair, random);
            fs::create_dir_all(lair.path("shop")).unwrap();
            lair.task([shell("rm -rf deep"), write("new.py", "theirs"), say("Done.")], &["-C", "shop"])
                .0
                .exits(0);
            lair.write("go", "");
            process.finish().exits(0);
            lair.run(&["undo"]).exits(0);
            assert_eq!(lair.read("shop/new.py"), "theirs");
            fs::remove_file(lair.path("shop/new.py")).unwrap();
        }
        _ => {
            let (process, _model) = turn(lair, (0..3).map(|_| step(random, user)).collect());
            process.finish().exits(0);
        }
    }
}

fn assert_nothing_is_lost(seed: u64, has_bubblewrap: bool) {
    let (mut lair, mut random) = (Lair::new(), Rng::with_seed(seed));
    if !has_bubblewrap {
        let programs = lair.root.join("bin");
        fs::create_dir(&programs).unwrap();
        symlink("/bin/false", programs.join("bwrap")).unwrap();
        lair.set_env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()));
    }
    let user = User { workspace: lair.workspace.clone(), versions: Arc::default() };
    FILES.into_iter().for_each(|name| user.edit(name));
    lair.write(".gitignore", ".env\ndata/\n");
    lair.commit_all();
    lair.task([say("Ready.")], &[]).0.exits(0);
    (0..ACTIONS).for_each(|_| act(&lair, &mut random, &user));

    lair.git(&["fsck"]);
    let versions = user.versions.lock().unwrap().clone();
    let is_on_disk =
        |name: &str, content: &str| fs::read_to_string(lair.path(name)).is_ok_and(|it| it == content);
    let displaced: Vec<_> = versions.iter().filter(|(name, content)| !is_on_disk(name, content)).collect();
    assert!(!displaced.is_empty(), "seed {seed} tests nothing");
    for (name, content) in displaced {
        let Run { stdout: list, .. } = lair.run(&["restore", name, "--list"]);
        let row = list.lines().find(|row| row.contains(&format!(" {} B", content.len())));
        let row =
            row.unwrap_or_else(|| panic!("seed {seed} lost {} bytes of {name}:\n{list}", content.len()));
        lair.run(&["restore", name, "--version", row.split(' ').next().unwrap()]).exits(0);
        assert_eq!(lair.read(name), *content, "seed {seed}");
    }
}

/// `UNDO_SEEDS=100` tries more.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("UNDO_SEEDS").map_or(2, |count| count.parse().unwrap())
}

#[test]
fn no_version_of_the_users_is_lost() {
    seeds().for_each(|seed| assert_nothing_is_lost(2 * seed, true));
}

#[test]
#[cfg(target_os = "linux")]
fn no_version_of_the_users_is_lost_without_bubblewrap() {
    seeds().for_each(|seed| assert_nothing_is_lost(2 * seed + 1, false));
}
