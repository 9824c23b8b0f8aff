//! A web chat as the model.

use lair_testkit::say;

use super::{
    chat,
    screen::{ESC, IDLE, Screen},
};
use crate::support::{Lair, assert_has};

const CREATE: &str = "[CREATE_FILE path=\"a.py\"]\r\tpass\r[/CREATE_FILE]\r";
const DONE: &str = "[DONE]Written.[/DONE]";

/// The text of the newest message in the only session's outbox.
fn last_sent(lair: &Lair) -> String {
    let list = |folder| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let session = list(lair.lair_home.join("relay")).next().unwrap();
    lair.read(list(session.join("outbox")).max().unwrap())
}

#[test]
fn the_first_start_offers_relay_and_a_paste_is_the_reply() {
    let lair = Lair::new();
    let screen = Screen::start(lair.with_args(&[]));
    screen.expect("▸ relay").submit().enter("Write a.py").expect("Message 1");
    assert_has(&screen.bytes(), "\x1b]52;c;");
    screen.press("Use tabs").expect("❯ Use tabs").submit().paste(CREATE).expect("Message 2");
    assert_eq!(lair.read("a.py"), "\tpass\n");
    assert_has(&last_sent(&lair), "Use tabs");

    screen.paste(CREATE).expect("same reply").press(ESC).enter("/continue").expect("Paste the reply");
    screen.press(DONE).expect(DONE).submit().expect("Written.").expect(IDLE);
    assert_has(&last_sent(&lair), "message 2");
    Screen::start(lair.with_args(&[])).expect(IDLE).expect("relay · coding");
}

#[test]
fn under_wsl_the_clipboard_is_windows_own() {
    let mut lair = Lair::new();
    let folder = lair.root.join("Windows/System32/WindowsPowerShell/v1.0");
    let program = lair.write(
        folder.join("powershell.exe"),
        "#!/bin/sh\ncase $4 in Set-Clipboard*) cat >\"$0.text\" ;; *Get-Clipboard*) cat \"$0.text\" ;; esac\n",
    );
    assert!(lair.command("chmod").arg("+x").arg(program).status().unwrap().success());
    lair.set_env("PATH", format!("/usr/bin:/bin:{}", folder.display()));
    lair.set_env("WSL_DISTRO_NAME", "Ubuntu");
    let screen = Screen::start(lair.with_args(&["-m", "relay"]));
    screen.enter("Grüße").expect("Message 1");
    let clipboard = folder.join("powershell.exe.text");
    screen
        .until("the copy", |_| std::fs::read_to_string(&clipboard).is_ok_and(|text| text.contains("Grüße")));
    lair.write(clipboard, "[DONE]\r\nServus.\r\n[/DONE]\r\n");
    screen.submit().expect("Servus.");
}

#[test]
fn a_session_moves_to_a_web_chat_and_back() {
    let lair = Lair::new();
    let (screen, model) = chat(&lair, [say("Call it a.py."), say("Back again.")]);
    screen.enter("Name a file").expect("Call it a.py.").enter("/model relay").expect("on relay");
    screen.enter("Write it").expect("Message 1");
    assert_has(&last_sent(&lair), "You wrote: Call it a.py.");
    screen.paste(&format!("{CREATE}{DONE}")).expect("Written.");

    screen.enter("/model vllm/m").expect("on vllm/m").enter("Thanks").expect("Back again.");
    let request = model.request(1).json().clone();
    assert_has(&request["messages"].to_string(), "Created a.py");
    assert!(!request["tools"].to_string().contains("edit_lines"));
}

#[test]
fn a_new_session_takes_over_the_inbox() {
    let lair = Lair::new();
    let screen = Screen::start(lair.with_args(&["-m", "relay", "--inbox", "../inbox"]));
    screen.enter("One").expect("Message 1").paste(&format!("{CREATE}{DONE}")).expect("Written.");
    screen.enter("/new").enter("Two").expect("› Two\n\nMessage 1");
}
