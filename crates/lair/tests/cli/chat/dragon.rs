use lair_testkit::{Model, call, json, say, with};

use super::screen::{IDLE, Screen};
use crate::support::{Lair, assert_has};

#[test]
fn a_team_works_while_the_chat_with_dragon_is_open_and_can_go_on_later() {
    let lair = Lair::new();
    let model = Model::new([
        call("manage_specification", json!({"action": "create", "name": "sums", "content": "Add numbers."})),
        call("approve_specification", json!({"project_name": "sums"})),
        with(|request| match request.text().contains("You are Dragon") {
            true => say("They are at it."),
            false => say("Surveying").stall(),
        }),
    ]);
    let mut screen = Screen::start(lair.on(&model, &["team", "chat", "--approve", "all"]));
    screen.expect(IDLE).enter("Build sums").expect("Add numbers.").expect("Type your answer");
    assert!(!lair.exists("sums"));

    screen.pause().press("yes").expect("❯ yes").submit().expect("They are at it.").expect(IDLE);
    model.request(3);
    screen.enter("/quit").expect("The run sums has stopped");
    screen.exits(0);

    let status = lair.run(&["team", "status", "sums", "--json"]).exits(0).json();
    assert_eq!(status["state"], "interrupted");
    lair.task([say("Something else.")], &[]);
    Screen::start(lair.on(&model, &["team", "chat", "-c"])).expect("They are at it.");
}

#[test]
fn the_chat_with_dragon_takes_no_other_agent() {
    assert_has(&Lair::new().run(&["team", "chat", "--agent", "coding"]).exits(2).stderr, "takes no --agent");
}
