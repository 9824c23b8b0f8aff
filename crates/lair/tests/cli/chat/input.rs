//! Writing a message.

use std::os::unix::fs::PermissionsExt;

use lair_testkit::say;

use super::{
    chat,
    screen::{IDLE, UP},
};
use crate::support::{Lair, assert_has};

/// One white pixel.
const GIF: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\xff\xff\xff\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

#[test]
fn a_message_can_have_lines_and_pastes() {
    let lair = Lair::new();
    let (screen, model) = chat(&lair, [say("Read.")]);
    screen.press("a\nb\x1b\rc\x1b[13;2ud\\\r").expect("❯ a\n  b\n  c\n  d\n\n");
    screen.paste(&"log\r".repeat(3_000)).expect("[paste 1: 3000 lines]").submit().expect("Read.");
    assert_eq!(model.request(0).last_text(), format!("a\nb\nc\nd\n{}", "log\n".repeat(3_000).trim_end()));
}

#[test]
fn a_paste_that_the_terminal_does_not_mark_sends_nothing() {
    let lair = Lair::new();
    let (screen, model) = chat(&lair, []);
    screen.press("one\rtwo\r").expect("❯ one\n  two\n\n");
    assert_eq!(model.request_count(), 0);
}

#[test]
fn input_taller_than_the_screen_scrolls_within_it() {
    let lair = Lair::new();
    let (screen, _model) = chat(&lair, []);
    screen
        .press(&(1..=100).map(|number| format!("row number {number}.\n")).collect::<String>())
        .expect("number 100.");
    screen.press(&UP.repeat(100)).expect("❯ row number 1.");
    assert_eq!(screen.text().matches("row number").count(), 12);
}

#[test]
fn history_is_private_and_outlasts_the_chat() {
    let lair = Lair::new();
    let (mut screen, _model) = chat(&lair, [say("Done.")]);
    screen.enter("fix the parser").expect("Done.").expect(IDLE).press("unsent\x03\x04");
    screen.exits(0);
    assert_eq!(lair.lair_home.join("history.jsonl").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let (screen, _model) = chat(&lair, []);
    screen.press(UP).expect("❯ unsent").press("\x15\x12pars").expect("▸ fix the parser");
    screen.press("\r").expect("❯ fix the parser");
}

#[test]
fn files_are_completed_and_pictures_attached() {
    let lair = Lair::new();
    lair.write(".gitignore", "build/\n");
    lair.write("build/my shot.gif", GIF);
    lair.write("docs/my shot.gif", GIF);
    lair.write("broken.png", "text");
    let (screen, model) = chat(&lair, [say("A dot.")]);
    screen.press("See @mshot").expect("▸ docs/my shot.gif");
    assert!(!screen.text().contains("build/"));
    screen
        .press("\t@broken.png \r")
        .expect("broken.png is not")
        .expect("❯ See @\"docs/my shot.gif\" @broken.png");
    screen.press("\x17\r").expect("A dot.");
    assert_has(&model.request(0).last_text(), "data:image/gif;base64,");
}

#[test]
fn a_message_waits_for_the_users_own_command() {
    let lair = Lair::new();
    let (screen, model) = chat(&lair, [say("Seen.")]);
    screen.enter("!echo $((6 * 7)); until [ -e go ]; do sleep 0.02; done").expect("│ 42");
    screen.press("Explain\r").expect("queued: Explain");
    lair.write("go", "");
    screen.expect("│ 42\n\n› Explain\n\nSeen.");
    assert_has(&model.request(0).text(), "42");
}
