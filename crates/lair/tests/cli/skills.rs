//! Skills, as the model loads them and as a user runs them.

use lair_testkit::{Model, Step, call, json, say, wait_for};

use crate::support::{Lair, Run, Running, assert_has};

fn run_skill(lair: &Lair, steps: impl IntoIterator<Item = Step>, args: &[&str]) -> (Run, Model) {
    let model = Model::new(steps);
    (Run::of(lair.on(&model, &["skills", "run"]).args(args)), model)
}

#[test]
fn a_skill_in_lairs_own_folder_is_loaded_with_its_files_and_no_others() {
    let lair = Lair::new();
    lair.configure("# SECRET");
    lair.write(lair.lair_home.join("skills/ship/SKILL.md"), "---\ndescription: Ships it\n---\nBODY");
    lair.write(lair.lair_home.join("skills/ship/steps.md"), "line\n".repeat(9_000) + "LAST");
    lair.write(
        lair.lair_home.join("skills/tone/SKILL.md"),
        "---\ndescription: FRAGMENT\nlisted: false\n---\nx",
    );
    let load = call("load_skill", json!({"name": "ship"}))
        .and_call("load_skill", json!({"name": "ship", "file": "steps.md", "page": 2}))
        .and_call("load_skill", json!({"name": "ship", "file": "../../config.toml"}));
    let (run, model) = lair.task([load, say("ok")], &[]);
    let (first, results) = (model.request(0).text().into_owned(), run.exits(0).results());
    assert!(first.contains("ship: Ships it") && !first.contains("BODY") && !first.contains("FRAGMENT"));
    assert_has(&results[0].1, "BODY\n\n[The skill's files, for load_skill: steps.md.");
    assert_has(&results[1].1, "LAST\n[Page 2 of 2.]");
    assert!(results[2].0 && !run.stdout.contains("SECRET"));
}

#[test]
fn hundreds_of_skills_take_little_of_the_prompt_and_can_be_searched() {
    let lair = Lair::new();
    for number in 0..600 {
        let text = format!("---\ndescription: topic{number}x {}\n---\nGo.", "words ".repeat(100));
        lair.write(lair.home.join(format!(".claude/skills/a-long-name-{number}/SKILL.md")), text);
    }
    let (run, model) = lair.task([call("load_skill", json!({"name": "topic599x"})), say("ok")], &[]);
    assert!(model.request(0).size < 14_000, "{} bytes", model.request(0).size);
    assert_has(&run.exits(0).results()[0].1, "a-long-name-599");
}

#[test]
fn parameters_are_checked_before_any_request() {
    let lair = Lair::new();
    let (run, model) = run_skill(&lair, [say("ok")], &["code-review", "--param", "focus=taste"]);
    assert_has(&run.exits(2).stderr, "`focus` must be one of");
    assert_eq!(model.request_count(), 0);
    let (run, model) = run_skill(&lair, [say("Fine.")], &["code-review", "--param", "target=a = b"]);
    assert_eq!(run.exits(0).stdout, "Fine.\n");
    assert_has(&model.request(0).text(), "a = b");
}

#[test]
fn a_json_skill_prints_json_or_fails() {
    let lair = Lair::new();
    lair.write(".lair/skills/count/SKILL.md", "---\noutput: json\n---\nCount.");
    let (run, _) = run_skill(&lair, [say("Three."), say("Here:\n```json\n{\"n\": 3}\n```")], &["count"]);
    assert_eq!(run.exits(0).json(), json!({"n": 3}));
    let (run, model) = run_skill(&lair, [say("Three.")], &["count"]);
    assert_eq!((run.exits(1).stdout.as_str(), model.request_count()), ("", 2));
}

#[test]
fn a_file_skill_prints_the_path_of_a_file_that_was_written() {
    let lair = Lair::new();
    lair.write(".lair/skills/notes/SKILL.md", "---\noutput: file\n---\nWrite notes.");
    let write = || call("write_file", json!({"file_path": "notes.md", "content": "x"}));
    assert_eq!(
        run_skill(&lair, [write(), say("Done.\n`notes.md`")], &["notes"]).0.exits(0).stdout,
        "notes.md\n"
    );
    assert_has(&run_skill(&lair, [say("Done.")], &["notes", "-o", "other.md"]).0.exits(1).stderr, "no file");
    let into_notes = ["notes", "-o", "notes.md"];
    assert_has(&run_skill(&lair, [say("Done.")], &into_notes).0.exits(1).stderr, "was not written");
    let read = call("read_file", json!({"file_path": "notes.md"}));
    assert_eq!(run_skill(&lair, [read, write(), say("Done.")], &into_notes).0.exits(0).stdout, "notes.md\n");
}

#[test]
fn relay_mode_offers_skills_but_no_subagents() {
    let lair = Lair::new();
    let args = ["relay", "new", "Work.", "--inbox", "../inbox", "--outbox", "../outbox"];
    let _running = Running::start(&mut lair.with_args(&args));
    let first_message = || {
        let files = lair.root.join("outbox").read_dir().ok()?.flatten();
        files
            .filter(|file| !file.file_name().to_string_lossy().starts_with('.'))
            .map(|file| file.path())
            .next()
    };
    wait_for("the first message", || first_message().is_some());
    let message = lair.read(first_message().unwrap()).to_lowercase();
    assert!(
        message.contains("code-review") && message.contains("load_skill") && !message.contains("delegate")
    );
}
