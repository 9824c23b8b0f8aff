//! Secrets reach programs, but neither the model nor the log.

use lair_testkit::{Model, Step, call, json, say, shell};

use crate::support::{Lair, Run, assert_has};

/// Each secret here has this in it, at both of its ends, so that half of one is noticed too.
const MARK: &str = "7Hq2";
const SECRET: &str = "7Hq2-made-up-7Hq2";
const MASK: &str = "[lair-masked:MAIL_PASSWORD]";

fn with_dotenv() -> Lair {
    let lair = Lair::new();
    lair.write(".gitignore", ".env\n");
    lair.write("api/.env", format!("MAIL_PASSWORD={SECRET}\r\nPORT=3000\r\n"));
    lair
}

/// Runs the steps, and checks all that the model got, all that was shown, and all that was stored.
#[track_caller]
fn unseen(lair: &Lair, steps: impl IntoIterator<Item = Step>, flags: &[&str]) -> Run {
    let (run, model) = lair.task(steps.into_iter().chain([say("ok")]), flags);
    assert_unseen(lair, &run, &model);
    run
}

#[track_caller]
fn assert_unseen(lair: &Lair, run: &Run, model: &Model) {
    let sent = model.request(model.request_count() - 1).text().into_owned();
    let exported = lair.run(&["sessions", "export"]).exits(0).stdout.clone();
    for text in [&sent, &run.stdout, &run.stderr, &exported] {
        assert!(!text.contains(MARK), "{:?}", text.lines().find(|line| line.contains(MARK)));
    }
}

fn edit(old: &str, new: &str) -> Step {
    call("edit_file", json!({"file_path": "api/.env", "old_text": old, "new_text": new, "replace_all": true}))
}

#[test]
fn variables_and_keys_are_masked_wherever_they_turn_up() {
    let mut lair = Lair::new();
    lair.set_env("OPENAI_API_KEY", "sk-7Hq2-in-a-variable");
    lair.set_env("DATABASE_URL", "postgres://app:7Hq2%2Fhorse@db/app");
    lair.configure("providers.vllm.api_key_command = 'cat key'\nproviders.groq.api_key = 'gsk-7Hq2-setting'");
    lair.write(lair.home.join("key"), "7Hq2-from-a-command");
    lair.write("AGENTS.md", "The key is sk-7Hq2-in-a-variable.");
    lair.write("notes", "sk-7Hq2-in-a-variable gsk-7Hq2-setting 7Hq2-from-a-command 7Hq2/horse north");
    let steps = [shell("env; cat notes"), call("read_file", json!({"file_path": "notes"}))];
    for (_, result) in unseen(&lair, steps, &[]).results() {
        assert_has(&result, "[lair-masked:OPENAI_API_KEY] [lair-masked:groq.api_key]");
        assert_has(&result, "north");
    }
}

#[test]
fn no_cut_shows_a_part_of_a_secret() {
    let lair = with_dotenv();
    let padded = |width: usize| format!("{}{SECRET}\n", "x".repeat(width - 8));
    lair.write("long", [200, 300, 500, 2_000].map(padded).concat());
    lair.write("flood", format!("{SECRET},").repeat(20_000));
    let steps = [
        shell("cut -d= -f2 api/.env | while read -rn1 letter; do printf %s $letter; sleep 0.01; done"),
        shell("cat flood"),
        // Counted, since the filter would mask the saved output a second time.
        shell("for text in lair.masked made.up; do grep -rl $text \"$TMPDIR\" | wc -l; done"),
        call("read_file", json!({"file_path": "long"})),
        call("search_code", json!({"query": "xxx"})),
        call("edit_file", json!({"file_path": "long", "old_text": "xxxy", "new_text": "z"})),
        call("write_file", json!({"file_path": "long", "content": "short"})),
    ];
    let results = unseen(&lair, steps, &[]).results();
    assert_has(&results[0].1, MASK);
    assert_has(&results[1].1, "the whole output is in");
    assert_eq!(results[2].1, "1\n0\n");
}

#[test]
fn jobs_hooks_and_checks_are_masked() {
    let lair = with_dotenv();
    lair.configure("[[hooks]]\non = 'after_tool'\ncommand = 'grep -rh MAIL . >&2'");
    let job = call("run_command", json!({"command": "grep -r MAIL .", "background": true}));
    let verify = "grep -r MAIL .; test -e second || { touch second; false; }";
    let run = unseen(&lair, [job, say("Done.")], &["--verify", verify]);
    assert_eq!(run.results()[0].1.matches(MASK).count(), 2);
    assert_has(run.events("check_finished")[0]["output"].as_str().unwrap(), MASK);
}

#[test]
fn a_known_secret_in_the_users_message_is_masked() {
    let (lair, model) = (Lair::new(), Model::new([say("ok")]));
    lair.write(".env", format!("MAIL_PASSWORD={SECRET}"));
    let run = Run::of(&mut lair.on(&model, &["run", &format!("Why does {SECRET} fail?"), "--json"]));
    assert_unseen(&lair, &run, &model);
    assert_has(&model.request(0).text(), MASK);
}

#[test]
fn a_program_gets_the_secret_and_every_change_keeps_it() {
    let lair = with_dotenv();
    let steps = [
        shell("tr -d '\\r' < api/.env | { . /dev/stdin; echo length ${#MAIL_PASSWORD}; }"),
        edit(&format!("{MASK}\nPORT=3000"), &format!("\"{MASK}\"\nPORT=4000")),
        edit("MAIL", "SMTP"),
        edit("made-up", "broken"),
        call(
            "write_file",
            json!({"file_path": "api/.env", "content": format!("PORT=5000\nSMTP_PASSWORD={MASK}\n")}),
        ),
    ];
    let results = unseen(&lair, steps, &[]).results();
    assert_has(&results[0].1, "length 17");
    assert_eq!(results.iter().map(|result| result.0).collect::<Vec<_>>(), [false, false, false, true, false]);
    assert_eq!(lair.read("api/.env"), format!("PORT=5000\r\nSMTP_PASSWORD={SECRET}\r\n"));
}

#[test]
fn a_mask_is_written_nowhere_and_carries_no_secret_to_another_file() {
    let lair = with_dotenv();
    let steps = [
        call(
            "write_file",
            json!({"file_path": ".env.example", "content": format!("MAIL_PASSWORD={MASK}\n")}),
        ),
        shell(format!("echo 'MAIL_PASSWORD={MASK}' > api/.env")),
        edit("PORT=3000", "TOKEN=[lair-masked:FROM_BEFORE]"),
    ];
    for (is_error, result) in unseen(&lair, steps, &[]).results() {
        assert!(is_error && result.contains("stands for a secret"), "{result}");
    }
    assert!(!lair.exists(".env.example"));
    assert_eq!(lair.read("api/.env"), format!("MAIL_PASSWORD={SECRET}\r\nPORT=3000\r\n"));
}

#[test]
fn a_secret_that_a_command_has_just_made_stays_out_of_its_result() {
    let steps = [shell("echo TOKEN=made-up-$((6 * 7)) > .env; cat .env"), say("ok")];
    assert_has(&Lair::new().task(steps, &[]).0.results()[0].1, "TOKEN=[lair-masked:TOKEN]");
}

#[test]
fn the_secrets_of_other_projects_and_of_tools_in_the_home_folder_are_masked() {
    for (file, content, command) in [
        ("p/.env", "TOKEN=#", "cat $HOME/p/.env"),
        ("p/.env", "TOKEN=#", "cd; cat p/.env"),
        ("p/.env", "TOKEN=#", "cat ../home/*/.env"),
        ("p/.env", "STRIPE=sk_live_#", "grep -rh STRIPE ${HOME}/p/"),
        (".bash_aliases", "export NPM_TOKEN=#", "cat ~/.bash_aliases"),
        (".config/fish/config.fish", "set -gx GITHUB_TOKEN #", "cat ~/.config/fish/*"),
        (".m2/settings.xml", "<password>#</password>", "cat ~/.m2/settings.xml"),
        (".gradle/gradle.properties", "mavenPassword=#", "cat ~/.gradle/gradle.properties"),
    ] {
        let lair = Lair::new();
        lair.write(lair.home.join(file), content.replace('#', SECRET));
        assert_has(&unseen(&lair, [shell(command)], &[]).results()[0].1, "[lair-masked:");
    }
}
