//! Agent files, and the instructions in a project's folders.

use lair_testkit::{Model, call, json, say, shell};

use crate::support::{Lair, assert_has};

#[test]
fn a_tool_limit_holds_when_the_model_calls_anyway() {
    let lair = Lair::new();
    lair.write(".claude/agents/look.md", "---\ntools: Read, Bash(ls:*)\ncolor: blue\n---\nYou only look.");
    lair.configure("rules.deny = ['write_file(x)', 'render_svg']");
    let write = call("write_file", json!({"file_path": "made", "content": ""}));
    let steps = [write, shell("ls; touch made"), shell("ls .claude"), say("ok")];
    let (run, model) = lair.task(steps, &["--agent", "look", "--approve", "all"]);
    assert_eq!(run.exits(0).results().iter().map(|result| result.0).collect::<Vec<_>>(), [true, true, false]);
    assert_eq!(model.request(0).tool_names(), ["read_file", "run_command", "check_command"]);
    assert!(!lair.exists("made") && !model.request(0).text().contains("code-review"));
}

#[test]
fn only_an_agent_that_asks_for_it_can_render() {
    let lair = Lair::new();
    lair.write("a.svg", r#"<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>"#);
    for (agent, fails) in [("coding", true), ("svg", false)] {
        let (run, _) =
            lair.task([call("render_svg", json!({"file_path": "a.svg"})), say("ok")], &["--agent", agent]);
        assert_eq!(run.exits(0).results()[0].0, fails);
    }
}

#[test]
fn an_agents_model_loses_to_the_flag_and_a_project_needs_trust_to_choose_a_provider() {
    let (lair, usual, other) = (Lair::new(), Model::new([say("ok")]), Model::new([say("ok")]));
    lair.configure(&format!(
        "model = 'vllm/usual'\nproviders.vllm.base_url = '{}'\nproviders.sglang.base_url = '{}'",
        usual.base_url("vllm"),
        other.base_url("sglang")
    ));
    lair.write(".lair/agents/far.md", "---\nmodel: sglang/far\n---\nGo.");
    lair.write(".lair/agents/near.md", "---\nmodel: vllm/near\n---\nGo.");
    lair.write(".lair/agents/alias.md", "---\nmodel: sonnet\n---\nGo.");
    let model_of = |args: &[&str]| {
        let run = lair.run(&[&["run", "Work.", "--json", "--agent"], args].concat());
        run.exits(0).events("context_set")[0]["model"].as_str().unwrap().to_owned()
    };
    assert_eq!(
        [&["far"], &["near"], &["alias"]].map(|args| model_of(args)),
        ["vllm/usual", "vllm/near", "vllm/usual"]
    );
    assert_eq!(other.request_count(), 0);

    assert_has(&lair.run(&["trust"]).exits(0).stdout, "use the model sglang/far");
    assert_eq!([model_of(&["far"]), model_of(&["far", "-m", "vllm/flag"])], ["sglang/far", "vllm/flag"]);
    lair.run(&["trust", "--revoke"]).exits(0);
    assert_eq!(model_of(&["far"]), "vllm/usual");
}

#[test]
fn an_alias_means_that_size_of_model_at_anthropic() {
    let (mut lair, model) = (Lair::new(), Model::new([say("ok")]));
    lair.set_env("ANTHROPIC_API_KEY", "sk-test");
    lair.configure(&format!("providers.anthropic.base_url = '{}'", model.url()));
    lair.write(".claude/agents/quick.md", "---\nmodel: haiku\n---\nGo.");
    lair.run(&["run", "Work.", "--agent", "quick"]).exits(0);
    assert_has(model.request(0).json()["model"].as_str().unwrap(), "claude-haiku");
}

#[test]
fn a_broken_file_is_named_and_the_task_goes_on() {
    let lair = Lair::new();
    lair.write(".claude/agents/broken.md", [0; 64]);
    lair.write("Cargo.toml", "");
    let (run, _) = lair.task([say("ok")], &[]);
    assert_has(&run.exits(0).events("notice")[0].to_string(), "broken.md was skipped");
    assert_has(&lair.task([say("ok")], &["--agent", "broken"]).0.exits(2).stderr, "it is not text");
    assert_has(&lair.run(&["agents", "list"]).exits(0).stderr, "broken.md");
    let report = lair.run(&["doctor"]).stdout;
    ["broken.md", "Rust", "`cargo test`", "built-in"].iter().for_each(|part| assert_has(&report, part));
}

fn times_told(model: &Model) -> usize {
    model.requests().last().unwrap().text().matches("WEB-RULE").count()
}

#[test]
fn a_folders_instructions_come_once_when_the_agent_works_there() {
    let lair = Lair::new();
    lair.write("web/AGENTS.md", "WEB-RULE");
    lair.write("web/src/a.js", "");
    lair.write("api/AGENTS.md", "API-RULE");
    lair.write("node_modules/x/AGENTS.md", "FOREIGN-RULE");
    let read = || call("read_file", json!({"file_path": "web/src/a.js"}));
    let steps =
        [shell("ls node_modules/x"), read().and_call("list_files", json!({"directory": "web"})), say("ok")];
    let (_, model) = lair.task(steps.into_iter().chain([read(), shell("cd api && ls"), say("ok")]), &[]);
    assert!(!model.request(1).text().contains("-RULE") && !model.request(2).text().contains("API-RULE"));
    assert_eq!(times_told(&model), 1);

    lair.run(&["resume", "--message", "Again."]).exits(0);
    assert_eq!(times_told(&model), 1);
    assert_has(&model.request(5).text(), "API-RULE");
}

#[test]
fn a_folder_may_be_named_by_a_pattern_a_missing_file_or_in_quotes() {
    let lair = Lair::new();
    for folder in ["glob", "gone", "two words"] {
        lair.write(format!("{folder}/AGENTS.md"), format!("RULE of {folder}"));
    }
    lair.write("gone/old.txt", "");
    let (_, model) = lair.task([shell("ls glob/*.py 'two words'; rm gone/old.txt"), say("ok")], &[]);
    assert_eq!(model.request(1).text().matches("RULE of").count(), 3);
}

#[test]
fn a_folders_instructions_come_again_after_undo_or_compaction() {
    let lair = Lair::new();
    lair.write("web/AGENTS.md", "WEB-RULE");
    let steps = [shell("ls web"), say("ok"), shell("ls web"), say("ok")];
    let (_, model) = lair.task(steps, &[]);
    lair.run(&["undo"]).exits(0);
    lair.run(&["resume", "--message", "Again."]).exits(0);
    assert_eq!((model.request(2).text().contains("WEB-RULE"), times_told(&model)), (false, 1));

    let filler = (1..9).map(|step| shell(format!("seq {step}000 {step}900")));
    let steps = [shell("ls web")].into_iter().chain(filler).chain([shell("ls web"), say("ok")]);
    let steps = std::sync::Mutex::new(steps.collect::<Vec<_>>().into_iter());
    let answer =
        lair_testkit::with(move |request| match request.text().contains("replaced by your summary") {
            true => say("Summary."),
            false => steps.lock().unwrap().next().unwrap(),
        });
    let (run, model) = lair.task([answer], &["--context-window", "9000"]);
    assert!(!run.exits(0).events("compacted").is_empty());
    let notes =
        run.events("user_message").iter().filter(|note| note.to_string().contains("WEB-RULE")).count();
    assert_eq!((notes, times_told(&model)), (2, 1));
}
