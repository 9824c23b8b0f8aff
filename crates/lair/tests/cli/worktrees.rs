//! `--worktree`, and `lair worktree`.

use lair_testkit::{Model, call, json, say, shell};

use crate::support::{Lair, Run, assert_has};

fn project() -> Lair {
    let lair = Lair::new();
    lair.write("a", "one\n");
    lair.write(".gitignore", ".env\nbuilt\n");
    lair.commit_all();
    lair
}

fn work(lair: &Lair, command: &str) -> String {
    let (run, _) = lair.task([shell(command), say("ok")], &["--worktree", "idea"]);
    run.exits(0).results().remove(0).1
}

fn unmerged(lair: &Lair) -> serde_json::Value {
    lair.run(&["worktree", "list", "--json"]).json()[0]["unmerged"].take()
}

#[test]
fn a_worktree_is_set_up_once_with_the_projects_trust_files_and_cache() {
    let lair = project();
    lair.write(".env", "MODE=test\n");
    lair.write(
        ".lair/config.toml",
        "team.setup = 'echo ran >> built'\nteam.copy = ['.env']\nrules.deny = ['run_command(rm *)']",
    );
    lair.run(&["trust"]).exits(0);
    let cache = lair.task([shell("echo $PIP_CACHE_DIR"), say("ok")], &[]).0.results().remove(0).1;
    assert_eq!(work(&lair, "grep -c MODE .env; echo $PIP_CACHE_DIR"), format!("1\n{cache}"));
    assert_eq!(work(&lair, "cat built; git branch --show-current"), "ran\nworktree/idea\n");
    assert_has(&work(&lair, "rm a"), "Denied");
    assert!(!lair.exists("built") && unmerged(&lair) == json!([]));
}

#[test]
fn work_is_merged_only_if_the_merged_result_passes_and_is_never_lost() {
    let lair = project();
    work(&lair, "echo new > b");
    lair.write("c", "mine\n");
    lair.commit_all();
    let head = lair.git(&["rev-parse", "HEAD"]);
    assert_eq!(unmerged(&lair), json!(["b"]));
    assert_has(&lair.run(&["worktree", "remove", "idea"]).exits(2).stderr, "unmerged work in b");
    let refused = lair.run(&["worktree", "merge", "idea", "--verify", "! test -e b -a -e c"]);
    assert_has(&refused.exits(1).stderr, "nothing was merged");
    assert_eq!((lair.git(&["rev-parse", "HEAD"]), lair.exists("b")), (head, false));

    lair.run(&["worktree", "merge", "idea", "--verify", "test -e b -a -e c"]).exits(0);
    assert_eq!(
        (lair.read("b"), lair.git(&["log", "-1", "--format=%s", "HEAD^2"])),
        ("new\n".into(), "Do the task.".into())
    );
    assert_eq!(work(&lair, "git status --porcelain; echo clean"), "clean\n");
    lair.run(&["worktree", "remove", "idea"]).exits(0);
    assert_eq!(
        (lair.git(&["worktree", "list"]).lines().count(), lair.git(&["branch", "--list", "worktree/*"])),
        (1, String::new())
    );
}

#[test]
fn a_conflict_or_the_users_own_edit_stops_a_merge_and_the_work_can_stay_on_its_branch() {
    let lair = project();
    work(&lair, "echo theirs > a");
    lair.write("a", "mine\n");
    lair.run(&["worktree", "merge", "idea"]).exits(1);
    lair.commit_all();
    assert_has(&lair.run(&["worktree", "merge", "idea"]).exits(1).stderr, "conflicts with your branch in a");
    lair.run(&["worktree", "remove", "idea", "--keep-branch"]).exits(0);
    assert_eq!((lair.read("a"), lair.git(&["show", "worktree/idea:a"])), ("mine\n".into(), "theirs".into()));
    assert_eq!(work(&lair, "cat a"), "theirs\n");
}

#[test]
fn what_no_commit_would_hold_stops_a_removal() {
    let lair = project();
    work(&lair, "echo TOKEN=made-up-7Hq2 > .env.local; git init -q inner; touch inner/x b");
    assert_has(&lair.run(&["worktree", "merge", "idea"]).exits(0).stderr, ".env.local");
    assert_eq!(lair.git(&["ls-files"]), ".gitignore\na\nb");
    let refused = lair.run(&["worktree", "remove", "idea", "--keep-branch"]);
    [".env.local", "inner"].iter().for_each(|name| assert_has(&refused.exits(2).stderr, name));
}

#[test]
fn an_agent_commits_in_its_worktree_and_does_not_reach_the_users_files() {
    let lair = project();
    let line = format!(
        "echo two > a; git -c user.name=A -c user.email=a@b.c commit -qam Two; cat {}",
        lair.path("a").display()
    );
    let steps = [call("run_command", json!({"command": line, "git_write": true})), say("ok")];
    let (run, _) = lair.task(steps, &["--worktree", "idea", "--approve", "all"]);
    assert!(!run.results()[0].1.contains("one"));
    assert_eq!(
        (lair.git(&["show", "worktree/idea:a"]), lair.read("a")),
        ("two".into(), "one\n".into()),
        "{:?}",
        run.results()
    );
}

#[test]
fn a_fork_into_a_worktree_has_the_files_as_they_were() {
    let lair = project();
    lair.write("mine", "uncommitted\n");
    lair.task([shell("echo first > a"), say("ok")], &[]).0.exits(0);
    let model = Model::new([
        shell("echo second > a; touch late; rm mine"),
        say("ok"),
        shell("cat a mine; ls"),
        say("ok"),
    ]);
    Run::of(&mut lair.on(&model, &["resume", "--message", "More."])).exits(0);
    let fork = lair.run(&["sessions", "fork", "--turn", "1", "--worktree", "other"]);
    let run = Run::of(
        &mut lair.on(&model, &["resume", fork.exits(0).stdout.trim(), "--message", "Look.", "--json"]),
    );
    assert_eq!(
        (run.results()[0].1.as_str(), lair.read("a").as_str()),
        ("first\nuncommitted\na\nmine\n", "second\n")
    );
}

#[test]
fn a_bad_name_or_a_folder_without_git_is_refused() {
    for (lair, name, cause) in
        [(project(), "../up", "letters, digits"), (Lair::new(), "idea", "needs a git repository")]
    {
        assert_has(&lair.task([say("ok")], &["--worktree", name]).0.exits(2).stderr, cause);
    }
}
