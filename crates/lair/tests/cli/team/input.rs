//! Plans and flags that cannot be used, and plans as people save them.

use lair_testkit::json;

use super::*;
use crate::support::assert_has;

#[test]
fn a_faulty_plan_is_refused_by_name_before_anything_happens() {
    let (lair, model) = (repository(), touching());
    let needs = |id, need: &str| task(id, json!({"depends_on": [need]}));
    let faulty = [
        (
            vec![needs("outside", "left"), needs("left", "right"), needs("right", "left")],
            "cycle: left → right → left",
        ),
        (vec![needs("api", "api")], "api → api"),
        (
            vec![task("schema", json!({})), needs("api", "shema")],
            r#""shema", which is not in the plan. Did you mean "schema"?"#,
        ),
        (vec![task("a", json!({"agent": "rsut"}))], "Did you mean `rust`?"),
        (tasks(&["api", "API"]), r#""API" is a duplicate"#),
        (tasks(&["../up"]), "cannot be part of a branch's name"),
        (vec![task("a", json!({"depends": ["b"]}))], r#"in the task "a": unknown field `depends`"#),
        (vec![task("a", json!({"priority": "urgent"}))], "`urgent`"),
        (vec![task("a", json!({"model": "opnai/gpt"}))], "opnai"),
        (vec![json!({"id": "a"})], "missing field `title`"),
        (vec![], "it has no tasks"),
    ];
    for (plan, message) in faulty {
        assert_has(&Run::of(&mut team_run(&lair, &model, &plan, "true")).exits(2).stderr, message);
    }
    assert_eq!(model.request_count(), 0);
    assert_eq!(lair.run(&["team", "list", "--json"]).json(), json!([]));
    assert_eq!(lair.git(&["branch", "--list", "lair*"]), "");
}

#[test]
fn what_else_cannot_work_is_refused_with_the_next_step() {
    let (lair, model) = (repository(), touching());
    lair.write("notes.txt", "not ignored");
    lair.write("empty.md", " \n");
    let refused = [
        (&["--workers", "0"][..], "from 1 to 64"),
        (&["--copy", "notes.txt"], "git does not ignore it"),
        (&["--copy", "../home"], "from the top of the repository"),
        (&["--sandbox", "read-only"], "--review"),
        (&["missing.md"], "cannot read the specification missing.md"),
        (&["empty.md"], "the specification is empty"),
    ];
    for (flags, message) in refused {
        assert_has(
            &Run::of(team_run(&lair, &model, &tasks(&["a"]), "true").args(flags)).exits(2).stderr,
            message,
        );
    }
    assert_has(
        &Run::of(&mut team_run(&lair, &model, &tasks(&["a"]), " ")).exits(2).stderr,
        "(--verify in a terminal)",
    );
    assert_has(&lair.run(&["team", "run", "--name", "demo"]).exits(2).stderr, "needs a specification");
    assert_has(&lair.run(&["team", "run", "--name", "a b"]).exits(2).stderr, "branch's name");
    lair.git(&["branch", "lair/demo"]);
    assert_has(
        &Run::of(&mut team_run(&lair, &model, &tasks(&["a"]), "true")).exits(2).stderr,
        "lair/demo is in the way",
    );
    assert_eq!(model.request_count(), 0);
}

#[test]
fn a_plan_reads_the_same_however_it_was_saved() {
    let lair = repository();
    let text = "\u{feff}{\"tasks\": [\r\n// First\r\n{\"id\": 1, \"title\": \"Café\", \"description\": \"\", \"agent\": null},\r\n\
                {\"id\": 2, \"title\": \"Two\", \"description\": \"\", \"depends_on\": [1], \"priority\": \"High\"},\r\n]}";
    lair.write("../plan.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    lair.run(&["team", "run", "--name", "demo", "--verify", "true", "--plan", "../plan.json", "--review"])
        .exits(0);
    let expected = json!({"tasks": [
        {"id": "1", "title": "Café", "description": "", "priority": "normal"},
        {"id": "2", "title": "Two", "description": "", "depends_on": ["1"], "priority": "high"},
    ]});
    assert_eq!(lair.run(&["team", "plan", "demo"]).json(), expected);
}

#[cfg(not(feature = "cluster"))]
#[test]
fn a_build_without_the_cluster_feature_says_how_to_get_it() {
    let lair = repository();
    let mut run = team_run(&lair, &touching(), &tasks(&["a"]), "true");
    let run = Run::of(run.args(["--temporal", "127.0.0.1:9", "--remote", "origin"]));
    for refused in [run, lair.run(&["worker", "--temporal", "127.0.0.1:9"])] {
        assert_has(&refused.exits(2).stderr, "--features cluster");
    }
    assert_eq!(states(&lair), "");
}
