//! Command tools' files.

use lair_catalog::{AgentReview, CommandTool, Scope, Source};
use lair_config::Project;

use crate::{Scratch, assert_has, saved_forms};

const LINT: &str =
    "description = \"Says “café”\"\ncommand = [\"lint\", \"{file}\"]\n\n[parameters.file]\ntype = \"path\"\n";

fn parse(text: &str) -> Result<CommandTool, String> {
    CommandTool::parse(Source { scope: Scope::User, file: None }, "tool", text)
}

#[test]
fn every_built_in_tool_needs_a_scope_and_those_that_attack_need_confirmation() {
    assert!(lair_packs::TOOLS.len() >= 15);
    for (name, text) in lair_packs::TOOLS {
        let tool = parse(text).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(tool.name == "tool" && tool.has_targets() && tool.package.is_some(), "{name}");
        assert_eq!(
            tool.needs_confirmation,
            ["hydra_attack", "sqlmap_test", "wafw00f_scan"].contains(name),
            "{name}"
        );
    }
}

#[test]
fn a_projects_tool_needs_trust_in_its_exact_text_however_it_was_saved() {
    for bytes in saved_forms(LINT) {
        let scratch = Scratch::new();
        scratch.write("work/.lair/tools/lint.toml", bytes);
        let before = scratch.catalog();
        assert_has(&before.tools.get("lint").unwrap_err().to_string(), "lair trust");
        assert_eq!(before.reviews()[0].allows, ["run `lint {file}` as the tool lint"]);

        AgentReview::trust(before.reviews(), &Project::new(&scratch.host(), &scratch.path("work"))).unwrap();
        assert_eq!(scratch.catalog().tools.get("lint").unwrap().description, "Says “café”");
        scratch.write("work/.lair/tools/lint.toml", LINT.replace("\"lint\"", "\"other\""));
        assert!(scratch.catalog().tools.get("lint").is_err());
    }
}

#[test]
fn a_template_in_which_a_value_could_do_more_than_fill_its_place_is_refused() {
    for (command, parameter, cause) in [
        (r#"["{v}"]"#, "type = 'string'", "must start with a program"),
        (r#"["a", "--{v}"]"#, "type = 'string'", "could spell an option"),
        (r#"["a", "-x{v}"]"#, "type = 'path'", "could spell an option"),
        (r#"["/bin/bash", "-ec", "echo {v}"]"#, "type = 'string'", "would run as code"),
        (r#"["sh", "-cx", "--", "{v}"]"#, "type = 'string'", "would run as code"),
        (r#"["env", "bash", "-c", "-o", "pipefail", "a {v}"]"#, "type = 'string'", "would run as code"),
        (r#"["a", "{v}.example"]"#, "type = 'target'", "an argument of its own"),
        (r#"["a", "{v}"]"#, "type = 'target', optional = true", "cannot be optional"),
        (r#"["a", "{v}{v}"]"#, "type = 'string'", "more than one parameter"),
    ] {
        let text = format!("description = ''\ncommand = {command}\nparameters.v = {{ {parameter} }}");
        assert_has(&parse(&text).unwrap_err(), cause);
    }
}

#[test]
fn a_mistake_is_named() {
    for (text, cause) in [
        (format!("confirmed = true\n{LINT}"), "Did you mean `confirm`?"),
        (format!("{LINT}confirm = true"), "in [parameters.file], there is no field \"confirm\""),
        (format!("timeout_seconds = 0\n{LINT}"), "from 1 to"),
        (format!("name = 'a b'\n{LINT}"), "the name \"a b\""),
        (format!("{LINT}default = 3"), "`default` must be one line"),
        (format!("{LINT}oops"), "line 6: this is not valid TOML"),
        (LINT.replace("{file}", "{flie}"), "there is no [parameters.flie]"),
        (LINT.replace("{file}", "{{file}}"), "`command` has no {file}"),
        (LINT.replace("\"lint\"", "\"lint -q\""), "an item of its own"),
        (LINT.replace("path", "file"), "`type` must be one of"),
    ] {
        assert_has(&parse(&text).unwrap_err(), cause);
    }
}

#[test]
fn a_value_may_follow_a_shells_script() {
    for command in
        [r#"["sh", "-c", "cat \"$1\"", "sh", "{file}"]"#, r#"["bash", "check.sh", "-c", "{file}"]"#]
    {
        parse(&LINT.replace(r#"["lint", "{file}"]"#, command)).unwrap();
    }
}

#[test]
fn a_target_cannot_be_left_out_with_its_group() {
    let text = "description = ''\ncommand = ['a', ['{host}', '{port}']]\nparameters.host.type = 'target'\n\
                parameters.port.type = 'integer'\n";
    parse(text).unwrap();
    assert_has(&parse(&format!("{text}parameters.port.optional = true")).unwrap_err(), "may have no value");
}
