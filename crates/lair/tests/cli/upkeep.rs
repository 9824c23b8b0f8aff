//! Projects that move or go, a damaged database, and giving disk space back.

use std::{fs, path::PathBuf, time::SystemTime};

use lair_testkit::{Model, call, say, shell, wait_for};
use serde_json::json;

use crate::support::{Lair, Run, Running, assert_has};

const DOWNLOAD: &str = r#"pip=${PIP_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/pip}; mkdir -p "$pip" && echo x > "$pip/package""#;

fn downloads(lair: &Lair) -> Vec<PathBuf> {
    let all = ignore::WalkBuilder::new(&lair.home).standard_filters(false).build().flatten();
    all.map(|entry| entry.into_path()).filter(|path| path.ends_with("package")).collect()
}

fn download_in(lair: &Lair, folder: &str) {
    lair.write(format!("{folder}/a"), "");
    let (run, _) = lair.task([shell(DOWNLOAD), say("Done.")], &["-C", folder]);
    assert!(!run.exits(0).results()[0].0, "{:?}", run.results());
}

#[test]
fn a_session_and_its_undo_follow_a_renamed_project() {
    let lair = Lair::new();
    lair.write("old/a", "precious");
    lair.task([shell("rm a"), say("Done.")], &["-C", "old"]).0.exits(0);
    assert_undone_in_the_new_place(&lair);
}

#[test]
fn a_project_that_is_renamed_while_a_command_runs_keeps_its_undo() {
    let lair = Lair::new();
    lair.write("old/a", "precious");
    let model = Model::new([shell("rm a; until [ -e go ]; do sleep 0.02; done"), say("Done.")]);
    let running = Running::start(&mut lair.on(&model, &["run", "Work.", "-C", "old"]));
    wait_for("the command", || !lair.exists("old/a"));
    fs::rename(lair.path("old"), lair.path("new")).unwrap();
    lair.write("new/go", "");
    running.finish();
    assert_undone_in_the_new_place(&lair);
}

fn assert_undone_in_the_new_place(lair: &Lair) {
    let id = lair.run(&["sessions", "list", "--json"]).json()[0]["id"].as_str().unwrap().to_owned();
    if lair.exists("old") {
        fs::rename(lair.path("old"), lair.path("new")).unwrap();
    }
    assert!(!lair.run(&["clean"]).exits(0).stdout.contains("snapshots"));

    let model = Model::new([say("Here.")]);
    let resume =
        |flags: &[&str]| Run::of(lair.on(&model, &["resume", &id, "--message", "More."]).args(flags));
    assert_has(&resume(&[]).exits(2).stderr, "-C NEW_FOLDER");
    resume(&["-C", "new"]).exits(0);
    (0..2).for_each(|_| _ = lair.run(&["undo", "-C", "new"]).exits(0));
    assert_eq!(lair.read("new/a"), "precious");
}

#[test]
fn clean_frees_what_belonged_to_projects_that_are_gone() {
    let lair = Lair::new();
    ["gone", "kept"].into_iter().for_each(|folder| download_in(&lair, folder));
    assert_eq!(lair.run(&["clean"]).exits(0).stdout, "There is nothing to free.\n");
    fs::remove_dir_all(lair.path("gone")).unwrap();

    let report = lair.run(&["clean"]).stdout;
    assert_eq!(report.matches(lair.path("gone").to_str().unwrap()).count(), 2, "{report}");
    assert_has(&report, "Freed ");
    assert_eq!(downloads(&lair).len(), 1);
    assert_eq!(fs::read_dir(lair.lair_home.join("snapshots")).unwrap().count(), 1);
}

#[test]
fn a_cache_that_is_long_unused_goes_by_itself() {
    let lair = Lair::new();
    download_in(&lair, "old");
    let caches = lair.home.join(".cache/lair");
    let labels = fs::read_dir(caches.join("packages")).unwrap().map(|entry| entry.unwrap().path());
    for path in labels.chain([caches.join("cleaned")]) {
        fs::File::open(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    let model = Model::new([say("Never.").stall()]);
    let _running = crate::support::Running::start(&mut lair.on(&model, &["run", "Wait."]));
    wait_for("the cache to go", || downloads(&lair).is_empty());
}

#[test]
fn a_repositorys_worktrees_share_one_cache() {
    let lair = Lair::new();
    lair.write("a", "");
    lair.commit_all();
    lair.git(&["worktree", "add", "../second"]);
    [".", "../second"].into_iter().for_each(|folder| download_in(&lair, folder));
    assert_eq!(downloads(&lair).len(), 1);
}

#[test]
fn deleting_a_session_gives_its_space_back() {
    let lair = Lair::new();
    lair.write("a", "a line of some text\n".repeat(2000));
    let reads = (1..20).map(|offset| call("read_file", json!({"file_path": "a", "offset": offset})));
    lair.task(reads.chain([say("Done.")]), &[]).0.exits(0);
    let size = || fs::metadata(lair.lair_home.join("lair.db")).unwrap().len();
    let (before, list) = (size(), lair.run(&["sessions", "list", "--json"]).json());
    lair.run(&["sessions", "delete", list[0]["id"].as_str().unwrap()]).exits(0);
    assert!(size() < before / 2, "{} of {before}", size());
}

#[test]
fn doctor_finds_damage_anywhere_in_the_database() {
    let lair = Lair::new();
    lair.task([say("Done.")], &[]).0.exits(0);
    let (path, whole) = (lair.lair_home.join("lair.db"), lair.read_bytes(lair.lair_home.join("lair.db")));
    for from in [0, whole.len() / 2] {
        let mut damaged = whole.clone();
        damaged[from..].fill(b'x');
        fs::write(&path, damaged).unwrap();
        assert_has(&lair.run(&["doctor"]).exits(1).stdout, "error   database");
    }
}

#[test]
fn doctor_finds_damaged_snapshots() {
    let lair = Lair::new();
    lair.write("a", "precious");
    lair.task([shell("rm a"), say("Done.")], &[]).0.exits(0);
    let path = fs::read_dir(lair.lair_home.join("snapshots"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path()
        .join("snapshots.db");
    let mut damaged = fs::read(&path).unwrap();
    damaged[4096..].fill(b'x');
    fs::write(path, damaged).unwrap();
    assert_has(&lair.run(&["doctor"]).exits(1).stdout, "error   undo");
}
