//! `apply_patch` under the rules, hooks, limits, masks and undo that hold for the other file tools.

use lair_testkit::{Model, Step, call, json, say, shell};

use crate::support::{Lair, Run, assert_has};

const GPT: &str = "vllm/gpt-6.2-sol";
const UPDATE: &str = "*** Update File: a.txt\n-one\n+1";

fn patch(sections: &str) -> Step {
    call("apply_patch", json!({"patch": format!("*** Begin Patch\n{sections}\n*** End Patch")}))
}

fn project(settings: &str) -> Lair {
    let lair = Lair::new();
    lair.configure(settings);
    lair.write("a.txt", "one\n");
    lair.write("b.txt", "two\n");
    lair
}

fn run(lair: &Lair, args: &[&str], model: &str, steps: impl IntoIterator<Item = Step>) -> (Run, Model) {
    let server = Model::new(steps.into_iter().chain([say("ok")]));
    let flags = ["--json", "--model", model, "--base-url", &server.base_url("vllm")];
    let run = lair.run(&[args, &flags].concat());
    run.exits(0);
    (run, server)
}

fn results(lair: &Lair, steps: impl IntoIterator<Item = Step>) -> Vec<(bool, String)> {
    run(lair, &["run", "Go."], GPT, steps).0.results()
}

#[test]
fn the_tool_follows_the_model_through_a_session() {
    let lair = project("");
    let editors = |model: &Model| {
        ["apply_patch", "edit_file"].map(|name| model.request(0).tool_names().contains(&name))
    };
    assert_eq!(editors(&run(&lair, &["run", "Go."], GPT, [patch(UPDATE)]).1), [true, false]);
    // The next model may copy what it sees in the history.
    let (_, other) =
        run(&lair, &["resume", "--message", "More."], "vllm/m", [patch("*** Update File: a.txt\n+2")]);
    assert_eq!(editors(&other), [false, true]);
    assert_eq!(lair.read("a.txt"), "1\n2\n");
}

#[test]
fn a_rule_for_any_of_its_files_stops_the_whole_patch() {
    let lair = project("rules.deny = ['edit_file(*.lock)', 'write_file(b.txt)', '*_file(db/)']");
    let barred = [
        "*** Add File: x.lock\n+x",
        "*** Add File: b.txt\n+x",
        "*** Delete File: b.txt",
        "*** Update File: b.txt\n*** Move to: c.txt",
        "*** Update File: a.txt\n*** Move to: src/../db/a.txt",
    ];
    let mut steps = Vec::from(barred.map(|section| patch(&format!("{UPDATE}\n{section}"))));
    steps.push(patch("*** Update File: b.txt\n+3"));
    let results = results(&lair, steps);
    results[..barred.len()].iter().for_each(|(_, told)| assert_has(told, "Denied by the user's rule"));
    assert_eq!([lair.read("a.txt"), lair.read("b.txt")], ["one\n", "two\n3\n"]);
}

#[test]
fn an_agent_that_may_only_edit_creates_and_deletes_nothing() {
    let lair = project("");
    lair.write(
        lair.lair_home.join("agents/editor.md"),
        "---\ndescription: Edits\ntools: Edit(a.txt)\n---\nEdit.\n",
    );
    let steps = ["*** Delete File: a.txt", "*** Add File: c.txt\n+x", "*** Update File: b.txt\n+3", UPDATE]
        .map(patch);
    let results = run(&lair, &["run", "Go.", "--agent", "editor"], GPT, steps).0.results();
    assert_eq!(results.iter().map(|(failed, _)| *failed).collect::<Vec<_>>(), [true, true, true, false]);
}

#[test]
fn a_hook_runs_for_each_file_and_undo_takes_all_back() {
    let hook = r#"[[hooks]]
        on = "after_tool"
        tools = ["edit_file"]
        command = 'grep -q file_path && echo "$LAIR_FILE has $(cat "$LAIR_FILE")"'"#;
    let lair = project(hook);
    let told =
        &results(&lair, [patch(&format!("{UPDATE}\n*** Update File: b.txt\n*** Move to: c.txt"))])[0].1;
    assert!(
        told.contains("a.txt has 1") && told.contains("c.txt has two") && !told.contains("b.txt has"),
        "{told}"
    );
    lair.run(&["undo"]).exits(0);
    assert_eq!([lair.read("a.txt"), lair.read("b.txt")], ["one\n", "two\n"]);
    assert!(!lair.exists("c.txt"));
}

#[test]
fn a_mask_stands_for_its_secret_only_in_its_own_file() {
    let lair = project("");
    lair.write(".env", "MAIL_PASSWORD=heron-4471-wading\nPORT=1\n");
    let line = "MAIL_PASSWORD=[lair-masked:MAIL_PASSWORD]";
    let steps = [
        patch(&format!("*** Update File: .env\n-{line}\n+export {line}\n PORT=1")),
        patch(&format!("*** Add File: copy.txt\n+{line}")),
        patch("*** Update File: .env\n-export MAIL_PASSWORD=heron\n+x"),
    ];
    let (run, _) = run(&lair, &["run", "Go."], GPT, steps);
    assert_eq!(lair.read(".env"), "export MAIL_PASSWORD=heron-4471-wading\nPORT=1\n");
    assert!(!lair.exists("copy.txt") && !run.stdout.contains("4471"), "{}", run.stdout);
}

#[test]
fn a_patch_that_is_typed_as_a_command_is_judged_and_applied_as_a_patch() {
    let lair = project("rules.deny = ['edit_file(b.txt)']");
    let whole = |sections| format!("*** Begin Patch\n{sections}\n*** End Patch");
    let steps = [
        shell(format!("apply_patch <<'EOF'\n{}\nEOF", whole(UPDATE))),
        call("shell", json!({"command": ["apply_patch", whole("*** Update File: a.txt\n+it's $2")]})),
        shell(format!("apply_patch <<'EOF'\n{}\nEOF", whole("*** Delete File: b.txt"))),
    ];
    assert_has(&results(&lair, steps)[2].1, "Denied by the user's rule");
    assert_eq!(lair.read("a.txt"), "1\nit's $2\n");
}

#[test]
fn a_typed_patch_starts_from_its_commands_folder() {
    let lair = project("rules.deny = ['edit_file(my app/b.txt)']");
    lair.write("my app/a.txt", "*** Delete File: x\none\n");
    lair.write("my app/b.txt", "two\n");
    let typed = |sections| format!("apply_patch <<'EOF'\n*** Begin Patch\n{sections}\n*** End Patch\nEOF");
    let moved = "*** Update File: a.txt\n*** Move to: lib/c.txt\n *** Delete File: x\n-one\n+a && b";
    let steps = [
        shell(format!("cd 'my app' && {}", typed(moved))),
        call(
            "shell",
            json!({"workdir": "my app", "command": format!("cd lib && {}", typed("*** Add File: d\n+4"))}),
        ),
        shell(format!("cd 'my app' && {}", typed("*** Delete File: b.txt"))),
        shell(format!("cd missing && {}", typed("*** Add File: e\n+5"))),
    ];
    assert_has(&results(&lair, steps)[2].1, "Denied by the user's rule");
    assert_eq!(lair.read("my app/lib/c.txt"), "*** Delete File: x\na && b\n");
    assert_eq!([lair.read("my app/lib/d"), lair.read("a.txt")], ["4\n", "one\n"]);
    assert!(lair.exists("my app/b.txt") && !lair.exists("my app/a.txt") && !lair.exists("missing"));
}

#[test]
fn a_hook_for_edits_gets_a_patchs_text() {
    let lair = project(
        r#"[[hooks]]
on = "before_tool"
tools = ["edit_file", "write_file"]
command = '! grep -Eq "\"(content|new_text)\":\"[^\"]*FORBIDDEN"'"#,
    );
    let patch = |sections| {
        call("apply_patch", json!({"patch": format!("*** Begin Patch\n{sections}\n*** End Patch")}))
    };
    let sections =
        ["*** Add File: c\n+FORBIDDEN", "*** Update File: a.txt\n+FORBIDDEN", "*** Add File: d\n+fine"];
    results(&lair, sections.map(patch));
    assert!(lair.exists("d") && !lair.exists("c") && !lair.read("a.txt").contains("FORBIDDEN"));
}
