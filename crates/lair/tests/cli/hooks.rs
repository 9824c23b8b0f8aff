//! The user's commands around tool calls and at the end of a turn.

use lair_testkit::{call, json, say, shell};

use crate::support::{Lair, assert_has};

#[test]
fn a_hook_after_an_edit_gets_the_file_as_data_and_the_model_gets_its_output() {
    let lair = Lair::new();
    lair.configure(
        r#"[[hooks]]
        on = "after_tool"
        tools = ["write_file"]
        command = 'echo "lint: $(cat "$LAIR_FILE")"; touch ../escaped'"#,
    );
    let write = call("write_file", json!({"file_path": "-$(touch injected) a", "content": "heron"}));
    let results = lair.task([write, shell("echo plain"), say("ok")], &[]).0.exits(0).results();
    assert_has(&results[0].1, "lint: heron");
    assert_eq!(results[1].1.trim(), "plain");
    assert!(!lair.exists("injected") && !lair.exists("../escaped"));
}

#[test]
fn a_hook_before_a_call_can_block_it() {
    let lair = Lair::new();
    lair.configure(
        "[[hooks]]\non = 'before_tool'\ncommand = 'if grep -q secret; then echo not that one; false; fi'",
    );
    let results =
        lair.task([shell("touch secret"), shell("touch fine"), say("ok")], &[]).0.exits(0).results();
    assert_has(&results[0].1, "not that one");
    assert_eq!((lair.exists("secret"), lair.exists("fine")), (false, true));
}

#[test]
fn a_failing_hook_at_the_end_of_a_turn_goes_back_to_the_model() {
    let lair = Lair::new();
    lair.configure("[[hooks]]\non = 'turn_end'\ncommand = 'cat notes'");
    let (run, model) = lair.task([say("Done."), shell("touch notes"), say("Now done.")], &[]);
    assert_eq!(run.exits(0).ending().1, "Now done.");
    assert_has(&model.request(1).text(), "No such file");
}
