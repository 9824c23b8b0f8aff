use lair_protocol::Permission::{GitWrite, Network, Unsandboxed};
use serde_json::json;

use super::*;
use crate::policy::shell_action;

fn rules(allow: &[&str], ask: &[&str], deny: &[&str]) -> Result<Rules, RuleError> {
    let owned = |texts: &[&str]| texts.iter().map(|text| text.to_string()).collect::<Vec<_>>();
    Rules::parse(&owned(allow), &owned(ask), &owned(deny), &["run_command", "edit_file"])
}

fn shell<'a>(rules: &'a Rules, command: &str, needs: &[Permission]) -> Result<Vec<Permission>, &'a str> {
    rules.judge(&shell_action(command, None), needs.to_vec(), |_| None)
}

#[test]
fn a_script_is_allowed_when_each_of_its_commands_is() {
    let rules = rules(&["run_command(cargo *)", "run_command(tail *)"], &[], &[]).unwrap();
    for command in [
        "cargo",
        "cargo build && cargo test 2>&1 | tail -n 5",
        "cargo add 'a b' \\\n  \"c\" >/dev/null; (cargo check) # then; curl x",
    ] {
        assert_eq!(shell(&rules, command, &[Network]), Ok(vec![]), "{command}");
    }
}

#[test]
fn nothing_rides_along_on_an_allowed_command() {
    let rules = rules(&["run_command(cargo *)"], &[], &[]).unwrap();
    for command in [
        "cargo build; curl x",
        "cargo build & curl x",
        "cargo build\ncurl x",
        "cargo build | sh",
        "cargo build $(curl x)",
        "cargo build \"`curl x`\"",
        "cargo build <(curl x)",
        "cargo build $FLAGS",
        "cargo build > /dev/tcp/127.0.0.1/80",
        "cargo build <<END\n$(curl x)\nEND",
        "RUSTC=./mine cargo build",
        "cargo() { curl x; }; cargo build",
        "cargo\\\n-evil build",
        "cargo\r/../mine build",
        "'cargo x/../mine' build",
        "cargo-evil build",
        "./cargo build",
        "cargo build 'unclosed",
        "",
    ] {
        assert_eq!(shell(&rules, command, &[Network]), Ok(vec![Network]), "{command:?}");
    }
}

#[test]
fn only_its_own_rule_lets_a_command_out_of_the_sandbox() {
    let rules = rules(&["run_command", "unsandboxed(docker ps)"], &[], &[]).unwrap();
    assert_eq!(shell(&rules, "make", &[Network, GitWrite, Unsandboxed]), Ok(vec![Unsandboxed]));
    assert_eq!(shell(&rules, "docker ps", &[Unsandboxed]), Ok(vec![]));
}

#[test]
fn a_denied_command_is_found_wherever_it_stands() {
    let rules = rules(&["run_command"], &[], &["run_command(git push *)"]).unwrap();
    for command in [
        "git push",
        "true && git   push origin",
        "echo $(git push)",
        "for a in 1; do git push; done",
        "A=1 /usr/bin/git \"pu\"sh",
        "env A=1 timeout 5 git push",
        "bash -lc 'cd a; git push'",
        "bash -euo pipefail -c 'git push'",
        "eval git push",
        "git push\nif",
    ] {
        assert_eq!(shell(&rules, command, &[]), Err("run_command(git push *)"), "{command:?}");
    }
    for command in ["git pushover", "echo git push", "git commit -m 'git push'"] {
        assert_eq!(shell(&rules, command, &[]), Ok(vec![]), "{command:?}");
    }
}

#[test]
fn an_ask_rule_beats_an_allow_rule_and_a_step_can_be_denied() {
    let rules = rules(&["run_command(git *)"], &["run_command(git reset *)"], &["unsandboxed"]).unwrap();
    let asked = Permission::Rule("run_command(git reset *)".into());
    assert_eq!(shell(&rules, "git add . && git reset", &[GitWrite]), Ok(vec![asked]));
    assert_eq!(shell(&rules, "git add .", &[Unsandboxed]), Err("unsandboxed"));
}

#[test]
fn a_path_rule_sees_the_file_behind_the_name() {
    let rules = rules(&[], &[], &["edit_file(*.lock)", "*_file(src/generated/)"]).unwrap();
    let is_denied = |given: &str, real: &str| {
        let call = ToolCall::from_value(
            "id".into(),
            "edit_file".into(),
            json!({"file_path": given, "command": "x"}),
        );
        rules
            .judge(&lair_protocol::Describer::default().action(&call), Vec::new(), |_| Some(real.to_owned()))
            .is_err()
    };
    assert!(is_denied("Cargo.lock", "Cargo.lock") && is_denied("link", "web/yarn.lock"));
    assert!(is_denied("a/../src/generated/b/c.rs", "src/generated/b/c.rs"));
    assert!(!is_denied("src/generated.rs", "src/generated.rs"));
}

#[test]
fn a_leading_slash_anchors_a_pattern_to_the_workspace_or_the_root() {
    let matches = |pattern, path| Pattern::new(pattern).glob.unwrap().is_match(path);
    assert!(matches("/vendor/", "vendor/a.rs") && matches("/etc", "/etc/hosts") && matches("/*.md", "a.md"));
    assert!(!matches("/vendor/", "src/vendor/a.rs") && !matches("/*.md", "docs/a.md"));
    assert!(matches("src/**", "src/a/b.rs") && matches("**/a/*.rs", "a/b.rs") && matches("**", "a/b"));
    assert!(matches("/**/*.rs", "src/a/b.rs") && matches("*.{rs,md}", "a/b.md"));
}

#[test]
fn a_rule_that_could_never_match_is_refused() {
    for rule in ["git push", "git push *", "Bash(git push)", "run_command(git", "run_command()"] {
        assert!(rules(&[], &[], &[rule]).unwrap_err().to_string().contains(rule));
    }
}

#[test]
fn a_rule_for_a_command_gives_nothing_that_undo_cannot_take_back() {
    let needs = [Network, Permission::LargeWrite, Permission::WithoutUndo];
    let allowing = |rule: &str| Rules::parse(&[rule.to_owned()], &[], &[], &["run_command"]).unwrap();
    for rule in ["*", "run_command", "run_command(rm *)"] {
        assert_eq!(shell(&allowing(rule), "rm data", &needs).unwrap(), needs[1..], "{rule}");
    }
    assert_eq!(shell(&allowing("large_write(rm *)"), "rm data", &needs[1..]).unwrap(), needs[2..]);
}

#[test]
fn a_pattern_allows_no_command_that_starts_outside_the_workspace() {
    let rules = Rules::parse(&["unsandboxed(rm -r build)".to_owned()], &[], &[], &[]).unwrap();
    let open = |directory: &str| {
        let arguments = serde_json::json!({"command": "rm -r build", "directory": directory});
        rules
            .judge(
                &shell_action(arguments["command"].as_str().unwrap(), arguments["directory"].as_str()),
                vec![Unsandboxed],
                |path| Some(path.to_owned()),
            )
            .unwrap()
    };
    assert_eq!((open("web"), open("/srv")), (vec![], vec![Unsandboxed]));
}
