//! Planning, rewinding, jobs, and what the chat hands to other programs.

use lair_testkit::{Model, call, json, say, shell, wait_for};

use super::{
    chat,
    screen::{DOWN, IDLE, Screen},
};
use crate::support::{Lair, assert_has};

const SHIFT_TAB: &str = "\x1b[Z";

#[test]
fn a_plan_changes_nothing_until_it_is_accepted() {
    let lair = Lair::new();
    let write = call("write_file", json!({"file_path": "early", "content": "x"}));
    let (screen, model) =
        chat(&lair, [write, shell("touch sly"), say("First this."), shell("touch built"), say("Built.")]);
    screen.enter("/build").expect("no plan to accept").press("\x03").press(SHIFT_TAB).expect("planning ·");
    screen.enter("Make it").expect("/build accepts the plan");
    assert!(!lair.exists("early") && !lair.exists("sly") && model.request(0).text().contains("read-only"));
    screen
        .enter("/build quickly")
        .expect("Built.")
        .until("the working mode", |text| !text.contains("planning ·"));
    assert!(lair.exists("built") && !model.request(3).text().contains("answer with a concrete plan"));
    assert_has(&model.request(3).text(), "quickly");
}

#[test]
fn the_mode_and_the_effort_outlast_a_restart() {
    let lair = Lair::new();
    let (mut screen, model) = chat(&lair, [say("A plan."), shell("touch made"), say("Again.")]);
    screen.enter("/effort low").expect("the effort is low").enter("/plan Think").expect("/build accepts");
    screen.enter("/rename Bird count").expect("Renamed").enter("/quit");
    screen.exits(0);
    let screen = Screen::start(lair.on(&model, &["-c"]));
    screen.expect("planning ·").enter("/status").expect("Effort: low").enter("Go").expect("Again.");
    assert!(!lair.exists("made") && model.request(1).json()["reasoning_effort"] == "low");
    assert_has(&lair.run(&["sessions", "list"]).stdout, "Bird count");
}

#[test]
fn a_rewind_goes_back_with_or_without_the_files_and_offers_the_message_for_editing() {
    let lair = Lair::new();
    let write = |name: &str| call("write_file", json!({"file_path": name, "content": "x"}));
    let steps = [write("a"), say("One."), write("b"), say("Two."), write("c"), say("Three."), say("Four.")];
    let (screen, model) = chat(&lair, steps);
    screen
        .enter("Alpha")
        .expect("One.")
        .enter("Beta")
        .expect("Two.")
        .enter("Gamma")
        .expect("Three.")
        .expect(IDLE);
    screen
        .enter("/rewind")
        .expect("before which message")
        .press("Beta\r")
        .expect("How?")
        .press("\r")
        .expect("Went back");
    assert_eq!(["a", "b", "c"].map(|name| lair.exists(name)), [true, false, false]);
    screen
        .press("\x03")
        .expect(IDLE)
        .enter("/rewind")
        .expect("before which message")
        .press("\r")
        .expect("How?");
    screen
        .press(DOWN)
        .press("\r")
        .expect("No file was changed")
        .press(" again")
        .expect("Alpha again")
        .submit()
        .expect("Four.");
    assert!(lair.exists("a") && !model.request(6).text().contains("One."));
    assert_has(&model.request(6).text(), "Alpha again");
}

#[test]
fn a_running_command_goes_to_the_background_and_is_listed_and_stopped() {
    let lair = Lair::new();
    let (screen, model) = chat(&lair, [shell("touch began; sleep 600"), say("Meanwhile.")]);
    screen.enter("Serve");
    wait_for("the command", || lair.exists("began"));
    screen.press("\x02").expect("Meanwhile.").enter("/jobs").expect("1: touch began; sleep 600");
    assert_has(&model.request(1).last_text(), "Running as job 1");
    screen.enter("/jobs stop 1").expect("No job is running.");
}

#[test]
fn a_message_is_written_in_the_users_editor_and_a_reply_is_copied() {
    let mut lair = Lair::new();
    lair.plant_on_path("sh");
    lair.set_env("EDITOR", "sh -c 'echo Editing; read more; echo \" $more\" >> \"$0\"'");
    let (screen, model) = chat(&lair, [say("Heron")]);
    screen
        .press("Begun")
        .pause()
        .press("\x07")
        .expect("Editing")
        .press("and ended\r")
        .expect("Begun and ended");
    screen.submit().expect("Heron").enter("/copy").expect("clipboard");
    assert!(
        model.request(0).text().contains("Begun and ended")
            && screen.bytes().contains("\x1b]52;c;SGVyb24=\x07")
    );
}

#[test]
fn the_bell_rings_only_for_a_user_who_looks_elsewhere_and_the_title_tells_the_state() {
    let lair = Lair::new();
    let (screen, _model) = chat(
        &lair,
        [
            say("One."),
            shell("until [ -e go ]; do sleep 0.05; done"),
            call("ask_user", json!({"question": "Which?"})),
        ],
    );
    // A title ends in the same character.
    let bells = || screen.bytes().matches('\x07').count() - screen.bytes().matches("\x1b]2;").count();
    screen
        .press("\x1b[I")
        .enter("First")
        .expect("One.")
        .expect(IDLE)
        .enter("Second")
        .expect("until")
        .press("\x1b[O")
        .pause();
    assert_eq!(bells(), 0);
    lair.write("go", "");
    wait_for("the title", || screen.bytes().contains("\x1b]2;Waiting for you · lair · workspace\x07"));
    assert_eq!(bells(), 1);
}

#[test]
fn a_folder_is_added_with_undo_and_the_users_own_commit_runs() {
    let lair = Lair::new();
    lair.write("a", "");
    lair.commit_all();
    let other = lair.write(lair.home.join("other/note"), "old");
    let write = call("write_file", json!({"file_path": other, "content": "new"}));
    let (screen, _model) =
        chat(&lair, [call("read_file", json!({"file_path": other})), write, say("Written.")]);
    screen
        .enter("/add-dir ~/other")
        .expect("now has write access")
        .enter("Write")
        .expect("Written.")
        .expect(IDLE);
    assert_eq!(lair.read(&other), "new");
    screen.enter("/undo").expect("Undid");
    assert_eq!(lair.read(&other), "old");
    screen.enter("!git -c user.name=A -c user.email=a@b.c commit --allow-empty -m Mine");
    wait_for("the commit", || lair.git(&["log", "-1", "--format=%s"]) == "Mine");
}

#[test]
fn a_here_document_shows_as_lines_and_a_users_own_command_wins_over_a_common_name() {
    let lair = Lair::new();
    lair.write(".claude/commands/status.md", "Report on the herons.");
    let model = Model::new([shell("cat > a <<END\nfirst\nsecond\nEND"), say("Done.")]);
    let screen = Screen::start(lair.on(&model, &[]));
    screen.expect(IDLE).enter("/status").expect("<<END\n    first\n    second").expect("Done.");
    assert_has(&model.request(0).text(), "Report on the herons.");
}

#[test]
fn a_plan_gets_no_way_out_from_earlier_approvals_jobs_or_mcp_servers() {
    let lair = crate::mcp::with_demo("", [crate::mcp::tool("write")]);
    lair.configure(&format!("rules.allow = ['unsandboxed', 'mcp__demo']\n{}", crate::mcp::DEMO));
    let steps = [
        call("run_command", json!({"command": "sh", "background": true})),
        say("Started."),
        lair_testkit::unsandboxed("touch outside"),
        call("check_command", json!({"job": 1, "input": "touch typed\n"})),
        call("mcp__demo__write", json!({})),
        say("Planned."),
    ];
    let (screen, _model) = chat(&lair, steps);
    screen.enter("Start").expect("Started.").enter("/plan").expect("can still change files");
    screen.enter("Plan").expect("Planned.");
    assert!(
        !lair.exists("outside") && !lair.exists("typed") && !lair.read("../mcp/log").contains("tools/call")
    );
}
