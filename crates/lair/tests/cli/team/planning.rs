//! From a specification, through every role.

use lair_testkit::{call, json, say};

use super::*;
use crate::support::assert_has;

const ROLES: &str = "[team.models]\nwyrm = 'vllm/wyrm'\nwyvern = 'vllm/wyvern'\nplanner = 'vllm/planner'\n\
                     kobold = 'vllm/kobold'\n[team.agent_models]\ndocumentation = 'vllm/writer'";

fn planned(id: &str, needs: &[&str], agent: &str) -> Value {
    json!({"id": id, "title": id, "description": "", "acceptance_criteria": [format!("{id} exists")],
           "depends_on": needs, "agent": agent, "plan_steps": true})
}

/// Wyrm, the Planner and the Kobolds, who each make a file named after the task.
fn usual(turn: &Turn<'_>) -> Step {
    let id = turn.brief.split("## Task ").nth(1).and_then(|rest| rest.lines().next()).unwrap_or_default();
    match (turn.name, turn.step) {
        ("wyrm", 0) => call(
            "submit_survey",
            json!({"summary": "SURVEYED", "stack": ["sh"], "agents": [], "verify": "test ! -e wrong", "setup": "touch wrong"}),
        ),
        ("planner", 0) => shell("touch wrong").and_call(
            "create_implementation_plan",
            json!({"steps": [{"title": "MAKE IT", "files_to_create": [id]}]}),
        ),
        ("kobold" | "writer", 0) => shell(format!("touch {id}"))
            .and_call("update_plan_step", json!({"step_index": 1, "status": "completed"}))
            .and_call("share_lesson", json!({"lesson": format!("LESSON of {id}")})),
        ("reviewer", _) => verdict("accept", "Fine."),
        _ => say("Done."),
    }
}

fn from_spec(lair: &Lair, model: &Model) -> Command {
    lair.configure(ROLES);
    lair.on(model, &["team", "run", "SPEC.md", "--name", "demo"])
}

#[test]
fn each_role_does_its_part_with_its_own_model_and_a_faulty_plan_goes_back_to_wyvern() {
    let lair = repository();
    lair.write("SPEC.md", "BUILD A THING");
    let model = model(|turn| match (turn.name, turn.step) {
        ("wyvern", 0) => call(
            "submit_plan",
            json!({"tasks": [planned("code", &["docs"], "coding"), planned("docs", &["code"], "coding")]}),
        ),
        ("wyvern", 1) if turn.last.contains("code → docs → code") => say("Oh well."),
        ("wyvern", 2) => say(format!(
            "```json\n{}\n```",
            json!({"tasks": [planned("code", &[], "coding"), planned("docs", &["code"], "documentation")]})
        )),
        _ => usual(&turn),
    });
    let run = Run::of(&mut from_spec(&lair, &model));
    assert_has(
        &run.exits(0).stderr,
        "Wyrm (survey) suggests `touch wrong` as the setup command. It runs only if you give it to the run (--setup",
    );
    assert_eq!(landed(&lair), "code docs");
    assert_has(&briefs(&model, "wyvern")[0], "SURVEYED");
    for part in ["docs exists", "1. MAKE IT", "`test ! -e wrong`", "LESSON of code", "BUILD A THING"] {
        assert_has(&briefs(&model, "writer")[0], part);
    }
    let status = status(&lair);
    assert_eq!(status["tasks"][0]["steps"][0]["state"], "completed");
    assert_eq!(
        [&status["sessions"][1]["role"], &status["tasks"][1]["sessions"][1]["agent"]],
        ["wyvern", "documentation"]
    );
}

#[test]
fn a_wyvern_that_makes_no_plan_fails_the_run_and_is_asked_again_next_time() {
    let lair = repository();
    lair.write("SPEC.md", "Build it.");
    let model = model(|turn| usual(&turn));
    for asked in [1, 2] {
        assert_has(&Run::of(&mut from_spec(&lair, &model)).exits(1).stderr, "made no usable plan");
        assert_eq!([briefs(&model, "wyrm").len(), briefs(&model, "wyvern").len()], [1, asked]);
    }
    assert_no_worktrees(&lair);
}

#[test]
fn the_user_reads_and_edits_the_plan_before_anything_is_built() {
    let lair = repository();
    lair.write("SPEC.md", "Build it.");
    let model = model(|turn| match (turn.name, turn.step) {
        ("wyvern", 0) => call("submit_plan", json!({"tasks": [planned("theirs", &[], "coding")]})),
        _ => usual(&turn),
    });
    assert_has(&Run::of(from_spec(&lair, &model).arg("--review")).exits(0).stdout, "demo: review.");
    lair.write("SPEC.md", "Build it well.");
    assert_has(&lair.run(&["team", "resume", "demo"]).exits(0).stdout, "demo: review.");
    assert_eq!([briefs(&model, "wyvern").len(), briefs(&model, "planner").len()], [2, 0]);
    lair.write(
        "../edited.json",
        lair.run(&["team", "plan", "demo"]).exits(0).stdout.replace("theirs", "mine"),
    );
    lair.run(&["team", "plan", "demo", "../edited.json"]).exits(0);
    lair.run(&["team", "resume", "demo"]).exits(0);
    assert_eq!(landed(&lair), "mine");
}

#[test]
fn an_edited_specification_stops_the_run_and_the_next_plan_keeps_what_landed() {
    let lair = repository();
    let spec = lair.write("SPEC.md", "Build OLD.");
    let model = model(move |turn| match (turn.name, turn.step) {
        ("wyvern", 0) if turn.brief.contains("Build OLD") => call(
            "submit_plan",
            json!({"tasks": [planned("base", &[], "coding"), planned("old", &["base"], "coding")]}),
        ),
        ("wyvern", 0) => call("submit_plan", json!({"tasks": [planned("new", &["base"], "coding")]})),
        ("kobold", 0) if turn.brief.contains("## Task old") => {
            std::fs::write(&spec, "Build NEW.").unwrap();
            usual(&turn)
        }
        _ => usual(&turn),
    });
    assert_has(&Run::of(&mut from_spec(&lair, &model)).exits(1).stdout, "The specification was edited");
    assert_eq!((status(&lair)["state"].as_str(), landed(&lair).as_str()), (Some("spec_changed"), "base"));
    Run::of(&mut from_spec(&lair, &model)).exits(0);
    assert_has(&briefs(&model, "wyvern")[1], "- base: base");
    assert_eq!((states(&lair).as_str(), landed(&lair).as_str()), ("base landed, new landed", "base new"));
}

#[test]
fn a_tasks_own_provider_is_not_reached_at_anothers_address() {
    let (lair, usual, other) = (repository(), touching(), touching());
    lair.configure(&format!("[providers.sglang]\nbase_url = '{}'", other.base_url("vllm")));
    let plan = [task("a", json!({})), task("b", json!({"model": "sglang/b"}))];
    Run::of(&mut team_run(&lair, &usual, &plan, "true")).exits(0);
    assert_eq!([briefs(&usual, "b").len(), briefs(&other, "b").len(), briefs(&other, "a").len()], [0, 1, 0]);
}

#[test]
fn five_small_tasks_take_a_request_for_each_role_and_the_report_has_what_is_open_or_missing() {
    let lair = repository();
    lair.write("SPEC.md", "Build five things, and a manual.");
    let model = model(|turn| match turn.name {
        "wyvern" => {
            let task = |id| json!({"id": id, "title": id, "description": "", "acceptance_criteria": ["It is there."]});
            call(
                "submit_plan",
                json!({"tasks": (["a", "b", "c", "d", "e"].map(task)), "open_questions": ["In French? No."]}),
            )
        }
        "kobold" => {
            let id = turn.brief.split("## Task ").nth(1).unwrap().lines().next().unwrap();
            shell(format!("touch {id}"))
                .and_call("finish", json!({"status": "done", "summary": format!("Made the file {id}.")}))
        }
        "reviewer" if turn.brief.contains("and a manual") => verdict("reject", "There is no manual."),
        _ => usual(&turn),
    });
    assert_has(
        &Run::of(from_spec(&lair, &model).arg("--review")).exits(0).stdout,
        "Open question: In French? No.",
    );
    assert_has(
        &lair.run(&["team", "resume", "demo"]).exits(0).stdout,
        "The reviewer finds the specification not met.",
    );
    assert_eq!((landed(&lair).as_str(), model.request_count()), ("a b c d e", 2 + 5 * 2 + 1));
    assert_has(&report(&lair), "- Missing, says the reviewer: There is no manual.");
    assert_has(&lair.git(&["log", "lair/demo", "--", "c"]), "Made the file c.");
}

#[test]
fn a_run_is_not_done_while_its_last_review_waits_for_credit() {
    let (lair, has_refused) = (repository(), std::sync::atomic::AtomicBool::new(false));
    lair.write("SPEC.md", "Build it.");
    let model = model(move |turn| match turn.name {
        "wyvern" => call("submit_plan", json!({"tasks": [planned("code", &[], "coding")]})),
        "reviewer"
            if !turn.brief.contains("## Task")
                && !has_refused.swap(true, std::sync::atomic::Ordering::Relaxed) =>
        {
            lair_testkit::status(402, r#"{"error": {"message": "Insufficient credits"}}"#)
        }
        _ => usual(&turn),
    });
    assert_has(
        &Run::of(&mut from_spec(&lair, &model)).exits(1).stdout,
        "demo: interrupted. 1 of 1 task landed",
    );
    lair.run(&["team", "resume", "demo"]).exits(0);
    assert_has(&report(&lair), "The reviewer finds the specification met.");
}
