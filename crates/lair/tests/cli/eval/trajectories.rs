//! Sessions in Harbor's format.

use lair_testkit::{call, say, shell};
use serde_json::json;

use crate::support::{Lair, assert_has};

#[test]
fn a_trajectory_has_each_result_beside_its_call_and_embeds_subagents() {
    let lair = Lair::new();
    let delegation = call("delegate", json!({"agent": "coding", "task": "Look around."}));
    lair.task([shell("echo heron").usage(100, 10), delegation, say("Nothing."), say("Done.")], &[])
        .0
        .exits(0);
    let trajectory = lair.run(&["sessions", "export", "--format", "atif"]).exits(0).json();
    let steps = trajectory["steps"].as_array().unwrap();
    assert!(steps.iter().zip(1..).all(|(step, number)| step["step_id"] == number));
    let replies: Vec<_> = steps.iter().filter(|step| step["source"] == "agent").collect();
    let result = |reply: usize| &replies[reply]["observation"]["results"][0];
    assert_eq!(result(0)["source_call_id"], replies[0]["tool_calls"][0]["tool_call_id"]);
    assert_has(result(0)["content"].as_str().unwrap(), "heron");
    assert_eq!(replies[0]["metrics"]["prompt_tokens"], 100);
    let subagent = &trajectory["subagent_trajectories"][0];
    assert_eq!(result(1)["subagent_trajectory_ref"][0]["trajectory_id"], subagent["trajectory_id"]);
    assert_eq!(subagent["steps"].as_array().unwrap().last().unwrap()["message"], "Nothing.");
}
