//! Claude Code's permissions and hooks, and the hooks' events.

use lair_testkit::{Model, call, json, saved_forms, say, shell};
use serde_json::Value;

use crate::support::{Lair, Run, assert_has};

fn hook(event: &str, matcher: &str, command: &str) -> Value {
    json!({event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]})
}

fn with_hooks(hooks: &[Value]) -> Lair {
    let all: serde_json::Map<_, _> =
        hooks.iter().flat_map(|hook| hook.as_object().unwrap().clone()).collect();
    let lair = Lair::new();
    lair.write(".claude/settings.json", json!({"hooks": all}).to_string());
    lair.run(&["trust"]).exits(0);
    lair
}

fn input_of(lair: &Lair, file: &str) -> Value {
    serde_json::from_str(&lair.read(file)).unwrap()
}

#[test]
fn what_may_not_be_read_is_kept_from_every_tool_and_command_but_not_from_the_check() {
    let lair = Lair::new();
    lair.write(
        ".claude/settings.json",
        r#"{"permissions": {"deny": ["Read(./private/**)", "Read(*.notes)"]}}"#,
    );
    for name in ["private/plan.txt", "deep/in/my.notes"] {
        lair.write(name, "MERGER\n");
    }
    std::os::unix::fs::symlink("private/plan.txt", lair.path("link")).unwrap();
    let steps = [
        call("read_file", json!({"file_path": "link"})),
        call("search_code", json!({"query": "ERGE"})),
        call("edit_file", json!({"file_path": "deep/in/my.notes", "old_text": "ERGE", "new_text": "x"})),
        shell(
            "cat private/* link deep/in/my.notes; mv deep moved; ln private/plan.txt hard; grep -r ERGE .; touch done",
        ),
        call("write_file", json!({"file_path": ".claude/settings.json", "content": "{}"})),
        say("ok"),
    ];
    let (run, model) = lair.task(steps, &["--verify", "grep -q ERGE private/plan.txt"]);
    assert!(
        run.exits(0).results()[4].0 && lair.exists("done") && lair.read("deep/in/my.notes") == "MERGER\n"
    );
    assert!(!model.request(5).text().contains("MERGER"), "{:?}", run.results());
}

#[test]
fn a_commit_does_not_empty_a_tracked_file_that_may_not_be_read() {
    let lair = Lair::new();
    lair.write(".claude/settings.json", r#"{"permissions": {"deny": ["Read(./private/**)"]}}"#);
    lair.write("private/tracked", "kept\n");
    lair.commit_all();
    let line = "touch new && git -c user.name=A -c user.email=a@b.c commit -qam Next --allow-empty; cat private/loose";
    lair.write("private/loose", "MERGER\n");
    let (run, _) = lair.task(
        [call("run_command", json!({"command": line, "git_write": true})), say("ok")],
        &["--approve", "all"],
    );
    assert_eq!(
        (lair.git(&["log", "-1", "--format=%s"]), lair.git(&["show", "HEAD:private/tracked"])),
        ("Next".into(), "kept".into())
    );
    assert!(!run.results()[0].1.contains("MERGER"));
}

#[test]
fn allow_rules_need_trust_in_a_project_and_none_in_the_users_own_file() {
    let allow = r#"{"permissions": {"allow": ["Bash(echo:*)"], "ask": ["Bash(echo loud *)"]}}"#;
    let steps = || [lair_testkit::online("echo quiet"), shell("echo loud"), say("ok")];
    let denied =
        |lair: &Lair| Vec::from_iter(lair.task(steps(), &[]).0.results().into_iter().map(|result| result.0));
    let (project, user) = (Lair::new(), Lair::new());
    project.write(".claude/settings.local.json", allow);
    user.write(user.home.join(".claude/settings.json"), allow);
    assert_eq!((denied(&project), denied(&user)), (vec![true, true], vec![false, true]));
    project.run(&["trust"]).exits(0);
    assert_eq!(denied(&project), [false, true]);
}

#[test]
fn the_file_reads_alike_however_it_was_saved_and_a_broken_one_is_named() {
    let lair = Lair::new();
    let rules = || lair.run(&["config", "get", "rules.deny"]);
    for form in saved_forms("{\n  \"permissions\": {\"deny\": [\"Read(café.txt)\",]}\n}\n") {
        lair.write(".claude/settings.json", form);
        assert_has(&rules().exits(0).stdout, "read_file(café.txt)");
    }
    lair.write(".claude/settings.json", "{\"permissions\": {\"deny\": [");
    let (run, _) = lair.task([say("ok")], &[]);
    assert_has(&run.exits(0).stdout, "None of its rules or hooks is in force");
}

#[test]
fn the_doctor_names_each_piece_that_is_not_used() {
    let lair = Lair::new();
    let hooks = json!({"SubagentStop": [], "Stop": [{"hooks": [{"type": "prompt", "prompt": "Done?"}]}]});
    let permissions =
        json!({"deny": ["Agent(Explore)", "Read(.env)"], "allow": ["TodoWrite"], "defaultMode": "plan"});
    lair.write(
        ".claude/settings.json",
        json!({"hooks": hooks, "permissions": permissions, "statusLine": {}}).to_string(),
    );
    let said = lair.run(&["doctor"]).stdout;
    for piece in
        ["SubagentStop", "\"prompt\"", "Agent(Explore)", "TodoWrite", "permissions.defaultMode", "statusLine"]
    {
        assert_has(&said, piece);
    }
}

#[test]
fn a_hook_gets_claudes_names_and_only_the_status_2_blocks() {
    let guard =
        r#"cat > "$CLAUDE_PROJECT_DIR/seen"; grep -q locked seen && { echo Not that >&2; exit 2; }; exit 1"#;
    let lair = with_hooks(&[hook("PreToolUse", "Edit|Write", guard)]);
    lair.write("a", "old");
    let edit = call("edit_file", json!({"file_path": "a", "old_text": "old", "new_text": "new"}));
    let (run, _) = lair.task(
        [call("write_file", json!({"file_path": "locked", "content": "x"})), edit, shell("true"), say("ok")],
        &[],
    );
    assert_has(&run.exits(0).results()[0].1, "Not that");
    assert_eq!((lair.exists("locked"), lair.read("a").as_str()), (false, "new"));
    let seen = input_of(&lair, "seen");
    assert_eq!(
        [&seen["hook_event_name"], &seen["tool_name"], &seen["tool_input"]["old_string"]],
        ["PreToolUse", "Edit", "old"]
    );
    assert_eq!(seen["tool_input"]["file_path"], lair.path("a").to_str().unwrap());
}

#[test]
fn a_hooks_json_denies_asks_and_adds_context() {
    let says = |output: Value| format!("echo '{}'", json!({"hookSpecificOutput": output}));
    for (event, output, wanted) in [
        ("PreToolUse", json!({"permissionDecision": "deny", "permissionDecisionReason": "Use uv"}), "Use uv"),
        ("PreToolUse", json!({"permissionDecision": "ask"}), "nobody can approve"),
        ("PreToolUse", json!({"updatedInput": {"command": "uv run x"}}), "uv run x"),
        ("PostToolUse", json!({"additionalContext": "Two lints"}), "Two lints"),
    ] {
        let lair = with_hooks(&[hook(event, "^Ba.*", &says(output))]);
        assert_has(&lair.task([shell("true"), say("ok")], &[]).0.results()[0].1, wanted);
    }
}

#[test]
fn hooks_run_at_the_start_for_each_message_and_at_the_end() {
    let lair = with_hooks(&[
        hook("SessionStart", "startup", "echo STARTED"),
        hook("UserPromptSubmit", "", "grep -q password && { echo No secrets >&2; exit 2; }; echo ADDED"),
        hook("Stop", "", "grep -q '\"stop_hook_active\":true' || { echo Not yet >&2; exit 2; }"),
    ]);
    let (run, model) = lair.task([say("First."), say("Second.")], &[]);
    assert_eq!(run.exits(0).ending().1, "Second.");
    ["STARTED", "ADDED"].iter().for_each(|text| assert_has(&model.request(0).text(), text));
    assert_has(&model.request(1).last_text(), "Not yet");

    let later = Model::new([say("ok")]);
    let blocked = Run::of(&mut lair.on(&later, &["resume", "--message", "My password is x"]));
    assert_has(&blocked.exits(1).stderr, "No secrets");
    Run::of(&mut lair.on(&later, &["resume", "--message", "Go on"])).exits(0);
    assert!(!later.request(0).text().contains("password"));
}

#[test]
fn the_users_own_notification_hook_reaches_the_desktop_and_a_projects_stays_in_the_sandbox() {
    let mut lair = Lair::new();
    lair.plant_on_path("cat");
    let hook = |name: &str| {
        format!(
            "[[hooks]]\non = 'notification'\ncommand = 'echo \"$LAIR_MESSAGE\" | cat >> {}'",
            lair.home.join(name).display()
        )
    };
    lair.configure(&hook("own"));
    lair.write(".lair/config.toml", hook("projects"));
    lair.run(&["trust"]).exits(0);
    let model = Model::new([call("ask_user", json!({"question": "Which?"})), say("All done.")]);
    let mut terminal = lair.attend(&model, &["run", "Work."]);
    lair_testkit::wait_for("the hook", || {
        lair.exists(lair.home.join("own")) && !lair.read(lair.home.join("own")).is_empty()
    });
    terminal.expect("Which?").type_line("This");
    terminal.process.finish().exits(0);
    assert_eq!(
        (lair.read(lair.home.join("own")).as_str(), lair.exists(lair.home.join("projects"))),
        ("Which?\nAll done.\n", false)
    );
}

#[test]
fn an_inline_command_runs_read_only_and_takes_the_users_words_as_text() {
    let lair = Lair::new();
    lair.write(
        ".claude/commands/look.md",
        "Saw: !`echo \"$0\" $ARGUMENTS; touch made 2>/dev/null; true` Wow!`no`",
    );
    let model = Model::new([say("ok")]);
    Run::of(&mut lair.on(&model, &["skills", "run", "look", "$(id)", "b;c"])).exits(0);
    assert_has(&model.request(0).text(), "Saw: $(id) $(id) b;c Wow!`no`");
    assert!(!lair.exists("made"));
}

#[test]
fn git_neither_adds_nor_shows_what_may_not_be_read() {
    let lair = Lair::new();
    lair.write(
        ".claude/settings.json",
        r#"{"permissions": {"Deny": ["Read(./private/**)", "Read(*.notes)"]}}"#,
    );
    lair.write("private/tracked", "MERGER\n");
    lair.commit_all();
    lair.write("my own.notes", "MERGER\n");
    lair.write(lair.home.join(".config/git/ignore"), "*.swp");
    let commit = json!({"command": "touch new a.swp && git add -A && git commit -qm All", "git_write": true});
    let (run, model) = lair
        .task([shell("git diff; git log -p"), call("run_command", commit), say("ok")], &["--approve", "all"]);
    assert_eq!(lair.git(&["show", "--name-only", "--format="]), "new", "{:?}", run.results());
    assert!(!model.request(2).text().contains("MERGER"));
}

#[test]
fn what_may_not_be_read_is_refused_from_the_history_too() {
    let lair = Lair::new();
    lair.configure("rules.deny = ['read_file(private/)']");
    lair.write("private/tracked", "MERGER\n");
    lair.write("open", "Public\n");
    lair.commit_all();
    let lines = [
        "git show HEAD:private/tracked",
        "true && git cat-file -p ':./private/tracked' | head",
        "git -C . blame HEAD -- private/tracked",
        "git show HEAD:open; git log --oneline -- private/tracked ':!private/other'",
    ];
    let (run, _) = lair.task(lines.map(shell).into_iter().chain([say("ok")]), &[]);
    let results = run.results();
    results[..3].iter().for_each(|(_, text)| assert_has(text, "forbids reading"));
    assert_has(&results[3].1, "Public");
}

#[test]
fn a_hook_keeps_its_condition_and_its_reason_and_reads_the_transcript_at_the_end() {
    let block = r#"echo '{"decision": "block", "systemMessage": "No pushing."}'"#;
    let guard =
        json!({"PreToolUse": [{"hooks": [{"type": "command", "command": block, "if": "Bash(git push:*)"}]}]});
    let copy = r#"cp "$(sed 's/.*"transcript_path":"\([^"]*\)".*/\1/')" said"#;
    let lair = with_hooks(&[guard, hook("Stop", "", copy)]);
    let (run, _) = lair.task([shell("touch a"), shell("true && git push"), say("The end.")], &[]);
    assert!(!run.exits(0).results()[0].0);
    assert_has(&run.results()[1].1, "No pushing.");
    assert_has(&lair.read("said"), r#""role":"assistant","content":[{"type":"text","text":"The end."}]"#);
}
