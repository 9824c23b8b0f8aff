//! What the chat does to its terminal.

use std::time::Duration;

use lair_testkit::{Model, call, json, say, shell, wait_for};
use rustix::process::{Signal, WaitOptions, waitpid};

use super::{
    chat,
    screen::{IDLE, Screen},
};
use crate::support::{Lair, assert_has};

#[test]
fn without_a_terminal_it_points_to_run() {
    assert_has(&Lair::new().run(&[]).exits(2).stderr, "lair run");
}

#[test]
fn a_long_reply_reaches_the_scrollback_once() {
    let reply: String = (1..=60).map(|number| format!("- item {number} of the **list**\n")).collect();
    let lair = Lair::new();
    let (screen, _model) = chat(&lair, [say(reply).drip(900, Duration::from_millis(2))]);
    screen.enter("Go").expect("item 60").expect(IDLE);
    let items: String = (1..=60).map(|number| format!("- item {number} of the list\n")).collect();
    assert_has(&screen.text(), &format!("› Go\n\n{items}\n❯ {IDLE}"));
    assert!(!screen.bytes().contains("\x1b[?1049h"));
}

#[test]
fn code_and_diffs_are_coloured_unless_that_is_refused() {
    let edit = json!({"file_path": "a.txt", "content": "fresh\n"});
    let steps = || [call("write_file", edit.clone()), say("```rust\nfn main() {}\n```")];
    let lair = Lair::new();
    let (screen, _model) = chat(&lair, steps());
    screen.enter("Go").expect("fn main() {}\n```").expect(IDLE);
    assert_eq!([screen.colour_of("+fresh"), screen.colour_of("fn main")], [2, 5].map(vt100::Color::Idx));

    let mut lair = Lair::new();
    lair.set_env("NO_COLOR", "1");
    let (screen, _model) = chat(&lair, steps());
    screen.enter("Go").expect("fn main() {}");
    let is_style = |sequence: &str| {
        sequence.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').starts_with('m')
    };
    assert!(!screen.bytes().split("\x1b[").any(is_style));
}

#[test]
fn control_sequences_are_shown_as_text() {
    let lair = Lair::new();
    lair.write("name\x1b]0;file\x07", "");
    let (screen, _model) =
        chat(&lair, [shell(r"printf '\033]0;tool\007'"), say("\x1b]0;model\x07 &#27;]0;entity")]);
    screen.paste("\x1b]0;paste\x07").press(" @nam").expect("name^[]0;file^G").press("\t").submit();
    screen.expect("^[]0;model^G ^[]0;entity").expect("^[]0;tool^G").expect("› ^[]0;paste^G");
    // lair's own titles use 2, and the smuggled ones 0.
    assert!(!screen.bytes().replace("\x1b]2;", "").contains("\x1b]"));
}

#[test]
fn twenty_columns_and_a_resize_keep_one_input() {
    let (lair, model) = (Lair::new(), Model::new([say("日本語のテキストと some English words in a row")]));
    let screen = Screen::with_size(lair.on(&model, &[]), 20, 8);
    screen.expect("❯").press("Go\r").expect("日本語のテキストと\nsome English words\nin a row\n\n❯\n");
    screen.press("one two three four five").expect("❯ one two three\n  four five\n");
    screen.resize(60, 8).expect("in a row\n\n❯ one two three four five\n");
    screen.resize(14, 8).expect("\n\n❯ one two\n  three four\n  five\n");
    assert_eq!(screen.text().matches('❯').count(), 1);
}

#[test]
fn a_line_typed_before_the_chat_is_up_or_ended_with_crlf_is_sent() {
    let (lair, model) = (Lair::new(), Model::new([say("First."), say("Second.")]));
    let screen = Screen::start(lair.on(&model, &[]));
    screen.press("One\r").expect("First.").expect(IDLE).press("Two\r\n").expect("› Two\n\nSecond.");
}

#[test]
fn an_idle_chat_writes_nothing() {
    let lair = Lair::new();
    let (screen, _model) = chat(&lair, [say("Done.")]);
    let written = screen.enter("Go").expect("Done.").expect(IDLE).pause().bytes();
    assert_eq!(screen.pause().bytes(), written);
}

#[test]
fn every_way_out_restores_the_terminal() {
    let lair = Lair::new();
    let (mut screen, _model) = chat(&lair, [say("Done.")]);
    screen.enter("Go").expect("Done.").expect(IDLE).press("\x03").expect("Ctrl-C again").press("\x03");
    screen.exits(0).expect("To go on: lair --resume ");

    for (signal, code) in [(Signal::TERM, 143), (Signal::HUP, 129)] {
        let (mut screen, _model) = chat(&lair, [shell("echo began; sleep 60")]);
        screen.enter("Go").expect("│ began").signal(signal);
        screen.exits(code).expect("Interrupted");
    }
    Screen::start(lair.with_args(&["-m", "nobody/model"])).exits(2).expect("no provider named");
}

#[test]
fn ctrl_z_hands_the_terminal_back_until_the_job_goes_on() {
    let lair = Lair::new();
    let (mut screen, _model) = chat(&lair, []);
    screen.press("draft").expect("❯ draft").press("\x1a");
    assert!(waitpid(Some(screen.pid()), WaitOptions::UNTRACED).unwrap().unwrap().1.stopped());
    wait_for("the terminal to be restored", || screen.is_restored());
    screen.signal(Signal::CONT).expect("❯ draft").press("\x15\x04");
    screen.exits(0);
}
