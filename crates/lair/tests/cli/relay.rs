//! Relay mode, with the test as the person and the chat.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    thread,
    time::{Duration, SystemTime},
};

use lair_testkit::{say, wait_for};
use rustix::process::Signal;

use crate::support::{Lair, OnTerminal, Run, Running, assert_has};

const DONE: &str = "[DONE]\nFinished.\n[/DONE]\n";
const COUNT: &str = "[RUN_COMMAND]\necho ran >> count\n[/RUN_COMMAND]\n";
/// Only a message that teaches the protocol has this.
const PROTOCOL: &str = "[/REPLACE_TEXT]";

fn edit(line: u32, text: &str) -> String {
    format!("[EDIT_FILE path=\"a.txt\" start_line=\"{line}\" end_line=\"{line}\"]\n{text}\n[/EDIT_FILE]\n")
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        paths.filter(|path| !path.file_name().unwrap().to_string_lossy().starts_with('.')).collect();
    paths.sort();
    paths
}

/// Sees nothing but the two folders.
struct Person {
    lair: Lair,
    read: usize,
}

impl Person {
    fn new() -> Self {
        let lair = Lair::new();
        // These tests are not about the sandbox, and must pass where there is none.
        lair.configure("sandbox.mode = 'off'");
        Self { lair, read: 0 }
    }

    fn start(&self, args: &[&str]) -> Running {
        Running::start(self.lair.with_args(args).args(["--inbox", "../inbox", "--outbox", "../outbox"]))
    }

    fn sent(&self) -> Vec<PathBuf> {
        files(&self.lair.root.join("outbox"))
    }

    #[track_caller]
    fn next_message(&mut self) -> String {
        self.read += 1;
        wait_for("a message", || self.sent().len() >= self.read);
        self.lair.read(&self.sent()[self.read - 1])
    }

    /// The file is dated long ago, so that lair need not wait for it to settle.
    fn save(&self, reply: impl AsRef<[u8]>) {
        let draft = self.lair.write("../draft", reply);
        File::open(&draft).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        fs::rename(draft, self.lair.root.join("inbox/Reply.MD")).unwrap();
    }

    #[track_caller]
    fn reply(&mut self, reply: impl AsRef<[u8]>) -> String {
        self.save(reply);
        self.next_message()
    }

    fn finish(&self, process: Running, reply: &str) -> Run {
        self.save(reply);
        process.finish()
    }
}

#[test]
fn a_task_takes_one_full_message_and_then_only_results() {
    let mut person = Person::new();
    person.lair.write("a.txt", "1\n2\n3\n");
    person.lair.write("src/old.py", "");
    let process = person.start(&["relay", "new", "Spell them out", "--file", "a.txt"]);
    let first = person.next_message();
    for part in [PROTOCOL, "Spell them out", "src/old.py", "1|1\n2|2", "- ask_user:"] {
        assert_has(&first, part);
    }

    let read = "[READ_FILE path=\"a.txt\"]\n[TOOL name=\"list_files\"]\n{}\n[/TOOL]\n";
    let second = person.reply([read, &edit(1, "one\nmore"), &edit(3, "three")].concat());
    assert_has(&second, "ok: READ_FILE a.txt\n1|one\n2|more\n3|2\n4|three\n");
    assert!(!second.contains(PROTOCOL) && !second.contains("Spell"), "{second}");

    let run = person.finish(process, &format!("[DELETE_FILE path=\"src\\old.py\"]\n{DONE}"));
    assert_eq!(run.exits(0).stdout, "Finished.\n");
    assert_has(&run.stderr, person.sent()[0].to_str().unwrap());
    assert_eq!((person.sent().len(), person.lair.exists("src/old.py")), (2, false));
    assert_eq!(files(&person.lair.root.join("inbox/processed")).len(), 2);
}

#[test]
fn done_counts_only_when_every_command_and_the_check_pass() {
    let mut person = Person::new();
    let process = person.start(&["run", "Count", "-m", "relay", "--verify", "test -f count"]);
    person.next_message();
    assert_has(&person.reply(format!("[RUN_COMMAND]false[/RUN_COMMAND]\n{DONE}")), "DONE did not count");
    assert_has(&person.reply(format!("{DONE}[RUN_COMMAND]\ntouch count")), "no closing [/RUN_COMMAND]");
    let failed = person.reply(format!("[MESSAGE]Bye[/MESSAGE]\n{DONE}"));
    assert_has(&failed, "the check `test -f count` failed");
    assert!(!failed.contains(PROTOCOL));
    person.finish(process, &format!("{COUNT}{DONE}")).exits(0);
}

#[test]
fn a_refused_reply_runs_nothing_says_why_and_is_no_step() {
    let mut person = Person::new();
    let process = person.start(&["relay", "new", "Count", "--max-steps", "2"]);
    let first = person.next_message();
    let again = person.reply(&first);
    assert_has(&again, "own outbox message");
    assert_has(&again, PROTOCOL);
    person.reply(COUNT);
    assert_has(&person.reply(COUNT), "same reply");
    assert_has(&person.reply(COUNT.repeat(300_000)), "10 MB");
    assert_has(&person.reply(""), "empty");
    assert!(person.reply("Shall I go on?").len() < 500);
    person.finish(process, DONE).exits(0);
    assert_eq!(person.lair.read("count"), "ran\n");
}

#[test]
fn a_file_that_changed_is_shown_again_instead_of_edited() {
    let mut person = Person::new();
    person.lair.write("a.txt", "1\n2\n");
    let process = person.start(&["relay", "new", "Edit", "--file", "a.txt"]);
    person.next_message();
    drop(process);
    person.lair.write("a.txt", "0\n1\n2\n");
    let _process = person.start(&["relay", "resume"]);
    let refusal = person.reply(edit(1, "one"));
    assert_has(&refusal, "has changed on disk");
    assert_has(&refusal, "1|0\n2|1");
    assert_has(
        &person.reply("[CREATE_FILE path=\"a.txt\"]\n0\n# ... rest unchanged\n[/CREATE_FILE]"),
        "placeholder",
    );
    person.reply(edit(2, "one"));
    assert_eq!(person.lair.read("a.txt"), "0\none\n2\n");
}

#[test]
fn a_reply_that_was_taken_just_before_a_crash_runs_once() {
    let mut person = Person::new();
    let process = person.start(&["relay", "new", "Count"]);
    person.next_message();
    drop(process);
    let name = person.sent()[0].file_stem().unwrap().to_string_lossy().into_owned();
    person.lair.write(format!("../inbox/processed/{name}_reply.txt"), COUNT);
    person.lair.task([say("A newer session.")], &[]).0.exits(0);

    let process = person.start(&["relay", "resume"]);
    assert_has(&person.next_message(), "ok: RUN_COMMAND");
    process.signal(Signal::INT);
    process.finish().exits(130);
    // The session remembers its model and its folders.
    let process = Running::start(&mut person.lair.with_args(&["resume", "--json"]));
    let announced = person.finish(process, DONE).exits(0).events("relay_message");
    assert_eq!((announced.len(), &announced[0]["number"]), (1, &2.into()));
    assert_eq!((person.sent().len(), person.lair.read("count").as_str()), (2, "ran\n"));
}

#[test]
fn a_new_chat_an_undo_and_another_models_session_each_get_the_whole_story() {
    let mut person = Person::new();
    person.lair.task([say("The parser is in a.txt.")], &[]).0.exits(0);
    person.lair.write("a.txt", "1\n");
    let process = person.start(&["relay", "resume", "--message", "Spell it out"]);
    let first = person.next_message();
    for part in [PROTOCOL, "Do the task.", "The parser is in a.txt.", "Spell it out"] {
        assert_has(&first, part);
    }
    person.reply(edit(1, "one") + "[READ_FILE path=\"a.txt\"]");
    person.reply(COUNT);
    drop(process);

    let process = person.start(&["relay", "resume", "--fresh"]);
    let fresh = person.next_message();
    for part in [PROTOCOL, "Spell it out", "ok: EDIT_FILE a.txt", "1|one", "ok: RUN_COMMAND"] {
        assert_has(&fresh, part);
    }
    person.finish(process, DONE).exits(0);

    let process = person.start(&["resume", "--message", "Thanks"]);
    assert!(!person.next_message().contains(PROTOCOL));
    person.finish(process, DONE).exits(0);
    person.lair.run(&["undo"]).exits(0);
    let _process = person.start(&["resume", "--message", "Again"]);
    let recap = person.next_message();
    assert!(recap.contains("I have undone it") && !recap.contains("Thanks"), "{recap}");
}

#[test]
fn a_reply_is_read_only_once_it_has_stopped_growing() {
    let mut person = Person::new();
    let _process = person.start(&["relay", "new", "Count"]);
    person.next_message();
    let mut file = File::create(person.lair.root.join("inbox/slow.txt")).unwrap();
    for line in COUNT.split_inclusive('\n') {
        // The slowness is the input here: lair looks at the file several times while it is incomplete.
        thread::sleep(Duration::from_millis(100));
        file.write_all(line.as_bytes()).unwrap();
    }
    assert_has(&person.next_message(), "ok: RUN_COMMAND");
}

#[test]
fn a_new_message_sets_an_unread_reply_aside() {
    let mut person = Person::new();
    let process = person.start(&["relay", "new", "Count"]);
    person.next_message();
    drop(process);
    person.save(COUNT);
    let process = person.start(&["relay", "resume", "--message", "No, do nothing"]);
    assert_has(&person.next_message(), "No, do nothing");
    assert_has(&person.finish(process, DONE).exits(0).stderr, "_seq0001_unused1.txt");
    assert!(!person.lair.exists("count"));
}

#[test]
fn an_appsettings_file_brings_its_folders_and_limits() {
    let mut person = Person::new();
    let agent = serde_json::json!({"Agent": {
        "WorkspaceDir": "work", "InboxDir": "inbox", "OutboxDir": "outbox",
        "CommandTimeoutSeconds": 1, "MaxOutputLength": 400,
    }});
    person.lair.write("../appsettings.json", agent.to_string());
    let mut command = person.lair.with_args(&["relay", "new", "Count", "--config", "appsettings.json"]);
    let _process = Running::start(command.current_dir(&person.lair.root));
    person.next_message();
    let results = person.reply("[RUN_COMMAND]seq 9999 | tee count; sleep 60[/RUN_COMMAND]");
    assert_has(&results, "timed out");
    assert!(results.len() < 1500 && person.lair.exists("../work/count"), "{results}");
}

#[test]
fn a_saved_reply_runs_after_a_resume_without_the_appsettings_file() {
    let mut person = Person::new();
    let agent = serde_json::json!({"Agent": {"InboxDir": "../inbox", "OutboxDir": "../outbox", "CommandTimeoutSeconds": 7, "SessionsDir": "s"}});
    person.lair.write("appsettings.json", agent.to_string());
    let process = Running::start(&mut person.lair.with_args(&[
        "relay",
        "new",
        "Count",
        "--config",
        "appsettings.json",
    ]));
    person.next_message();
    process.signal(Signal::INT);
    let stopped = process.finish();
    assert_has(&stopped.stderr, " --config appsettings.json`");
    assert_has(&stopped.stderr, "`SessionsDir` is ignored");

    person.save([COUNT, DONE].concat());
    Running::start(&mut person.lair.with_args(&["resume"])).finish().exits(0);
    assert_eq!((person.lair.read("count"), person.sent().len()), ("ran\n".to_owned(), 1));
}

#[test]
fn what_a_user_of_codingagent_tries_first_is_explained() {
    let mut person = Person::new();
    assert_has(&person.lair.run(&["new", "Count", "--fast"]).exits(2).stderr, "lair relay new");
    person.lair.write("appsettings.json", r#"{"Agent": {}}"#);
    person.lair.set_env("Agent__InboxDir", "in");
    let process = person.start(&["relay", "new", "Count"]);
    person.next_message();
    let told = person.finish(process, DONE).stderr;
    assert!(
        told.contains("appsettings.json is ignored") && told.contains("Agent__InboxDir is ignored"),
        "{told}"
    );
}

#[test]
fn a_long_message_comes_in_parts() {
    let mut person = Person::new();
    person.lair.set_env("LAIR_RELAY_MAX_MESSAGE_CHARS", "3000");
    let _process = person.start(&["relay", "new", "Count"]);
    wait_for("the first part", || {
        person.sent().iter().any(|path| path.to_string_lossy().contains("_seq0001_part1of"))
    });
    let parts: Vec<_> = person.sent().iter().map(|path| person.lair.read(path)).collect();
    assert!(parts.len() > 1 && parts.iter().all(|part| part.chars().count() <= 3000));
    assert_has(&parts[0], "reply only \"OK\"");
}

#[test]
fn sessions_share_no_inbox() {
    let mut person = Person::new();
    let _first = person.start(&["relay", "new", "One"]);
    person.next_message();
    assert_has(&person.start(&["relay", "new", "Two"]).finish().exits(2).stderr, "another session");

    let _others =
        ["Two", "Three"].map(|task| Running::start(&mut person.lair.with_args(&["relay", "new", task])));
    wait_for("a folder for each", || files(&person.lair.lair_home.join("relay")).len() == 2);
}

#[test]
fn mistakes_show_before_a_session_starts() {
    let lair = Lair::new();
    for (args, cause) in [
        (&["run", "Task"][..], "lair relay new"),
        (&["relay", "new", "Task", "--file", "gone.txt"], "gone.txt does not exist"),
        (&["relay", "new", "Task", "--inbox", "../box", "--outbox", "../box"], "its own folder"),
        (&["relay", "new", "Task", "-m", "openai"], "Leave out -m"),
    ] {
        assert_has(&lair.run(args).exits(2).stderr, cause);
    }
    assert_eq!(lair.run(&["sessions", "list", "--json"]).json(), serde_json::json!([]));
}

#[test]
fn the_set_up_commands_know_relay() {
    let lair = Lair::new();
    let findings = lair.run(&["doctor", "--check", "--json", "-m", "relay"]).json();
    let status =
        |topic| findings.as_array().unwrap().iter().find(|it| it["topic"] == topic).map(|it| &it["status"]);
    assert_eq!([status("model"), status("request")], [Some(&"ok".into()); 2]);
    assert_has(&lair.run(&["models", "--providers"]).exits(0).stdout, "\nrelay ");
    assert_eq!(lair.run(&["models", "relay", "--json"]).exits(0).json(), serde_json::json!([]));
}

#[test]
fn rules_for_editing_and_writing_also_guard_line_edits_and_deletion() {
    let mut person = Person::new();
    person.lair.configure("rules.deny = ['edit_file(a.txt)', 'write_file(a.txt)']");
    person.lair.write("a.txt", "1\n");
    let _process = person.start(&["relay", "new", "Edit"]);
    person.next_message();
    let results = person.reply(edit(1, "one") + "[DELETE_FILE path=\"a.txt\"]");
    assert_eq!((results.matches("Denied").count(), person.lair.read("a.txt").as_str()), (2, "1\n"));
}

#[test]
fn a_terminal_with_no_key_takes_pastes_and_approvals_in_turn() {
    let lair = Lair::new();
    lair.configure("sandbox.mode = 'off'\nrules.ask = ['run_command']");
    let paste = |text: &str| format!("\x1b[200~{}\x1b[201~", text.replace('\n', "\r"));
    let mut terminal = OnTerminal::start(lair.with_args(&["run", "Count"]));
    terminal.expect("\x1b]52;c;").expect("paste it here").type_line(&paste(COUNT));
    terminal.expect("Allow?").type_line("y");
    terminal.expect("Message 2").type_line(&paste(COUNT));
    terminal.expect("same reply").expect("reply to message 2").type_line(&paste(DONE));
    terminal.process.finish().exits(0);
    let folder = &files(&lair.lair_home.join("relay"))[0];
    assert_eq!((files(&folder.join("outbox")).len(), lair.read("count").as_str()), (2, "ran\n"));
}

#[test]
fn done_can_carry_reasons_and_say_that_the_chat_is_blocked() {
    let mut person = Person::new();
    person.lair.write("check.sh", "false\n");
    let process = person.start(&["run", "Pass", "-m", "relay", "--verify", "sh check.sh"]);
    assert_has(&person.next_message(), "Changed test: path: why");
    let bent = person.reply(format!("[RUN_COMMAND]echo true > check.sh[/RUN_COMMAND]\n{DONE}"));
    assert_has(&bent, "only because of changes to check.sh");
    let run =
        person.finish(process, "[DONE]\nFinished.\n- **Changed test:** `check.sh`: It was wrong.\n[/DONE]");
    assert_has(&run.exits(0).stderr, "Changed check.sh: It was wrong.");

    let process = person.start(&["run", "Push", "-m", "relay"]);
    person.next_message();
    assert_has(
        &person.finish(process, "[DONE status=\"blocked\"]\nNo key.\n[/DONE]").exits(1).stderr,
        "No key.",
    );
}
