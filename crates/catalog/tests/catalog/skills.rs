use lair_catalog::{Skill, SkillOutput};

use crate::*;

const OWN: &str = "home/lair/skills/own/SKILL.md";
const SETTINGS: &str = "home/lair/config.toml";
const FORM: &str = "---
description: Ships: with care
parameters:
  - {name: what, required: true}
  - {name: count, type: integer, default: 1}
  - {name: fast, type: boolean}
  - {name: tell, enum: [yes, no]}
  - {name: notes, type: file}
output: json
---
Ship {{what}} {{count}} times; fast: {{fast}}.
";

fn skill_from(text: impl AsRef<[u8]>) -> Skill {
    let scratch = Scratch::new();
    scratch.write(OWN, text);
    scratch.catalog().skill("own").unwrap().clone()
}

fn task(skill: &Skill, line: &str) -> Result<String, String> {
    skill.task(&skill.read_input(line), |path| path == "notes.md").map_err(|error| error.to_string())
}

#[test]
fn every_built_in_skill_is_read_without_a_remark() {
    let catalog = Scratch::new().catalog();
    for built_in in lair_packs::SKILLS {
        let skill = catalog.skill(built_in.name).unwrap();
        assert!(skill.remarks.is_empty() && !skill.description.is_empty(), "{skill:?}");
    }
}

#[test]
fn values_are_checked_and_put_in_place_however_the_file_was_saved() {
    for bytes in saved_forms(FORM) {
        let skill = skill_from(bytes);
        assert_eq!((skill.description.as_str(), skill.output), ("Ships: with care", SkillOutput::Json));
        assert_eq!(task(&skill, "fast=YES the docs").unwrap(), "Ship the docs 1 times; fast: true.");
        assert_eq!(
            task(&skill, "what='a b' count=2 tell=No notes=notes.md").unwrap(),
            "Ship a b 2 times; fast: (not given).\n\ntell: no\n\nnotes: notes.md"
        );
    }
}

#[test]
fn a_bad_value_is_named_with_what_would_do() {
    let skill = skill_from(FORM);
    for (line, fault) in [
        ("", "`what` needs a value"),
        ("count=1.5 x", "`count` must be a whole number"),
        ("fast=maybe x", "true or false"),
        ("tell=often x", "one of yes, no"),
        ("notes=none.md x", "the path of a file"),
        ("what=a what=b", "given twice"),
    ] {
        assert_has(&task(&skill, line).unwrap_err(), fault);
    }
    let misspelt = skill.input(vec![("cuont".into(), "1".into())], "x".into());
    assert_has(&skill.task(&misspelt, |_| false).unwrap_err().to_string(), "did you mean `count`?");
}

#[test]
fn a_studio_skill_has_its_parameters_and_output_in_sections() {
    let skill = skill_from(
        "# Code Review\n\nReviews code.\n\n## Parameters\n\n- `code` - The diff (or file) (required)\n\
         - `depth` (number, optional, default: 2) - How far\n\n## Output\n\nJSON with findings\n",
    );
    let parameters: Vec<_> = skill.parameters.iter().map(ToString::to_string).collect();
    assert_eq!(
        parameters,
        ["code (text; required): The diff (or file)", "depth (a number; default: 2): How far"]
    );
    assert_eq!((skill.description.as_str(), skill.output), ("Reviews code.", SkillOutput::Json));
    assert!(task(&skill, "a + b").unwrap().ends_with("code: a + b\n\ndepth: 2"));
}

#[test]
fn a_parameters_section_also_counts_below_front_matter() {
    let skill =
        skill_from("---\ndescription: Reviews\n---\nGo.\n\n## Parameters\n- `code` - The diff (required)");
    assert_has(&task(&skill, "").unwrap_err(), "`code` needs a value");
}

#[test]
fn a_parameters_description_may_hold_a_colon() {
    let skill = skill_from(
        "---\nparameters:\n  - name: n\n    description: Count: \"how\" many\n    type: integer\n---\nGo.",
    );
    assert_eq!(skill.parameters[0].to_string(), "n (a whole number; optional): Count: \"how\" many");
}

#[test]
fn a_claude_skill_takes_free_text_and_may_be_kept_from_the_model() {
    let skill =
        skill_from("---\nargument-hint: [a] [b]\ndisable-model-invocation: true\n---\nFix $ARGUMENTS.");
    assert_eq!((task(&skill, "x=1 now").unwrap().as_str(), skill.is_for_model), ("Fix x=1 now.", false));
}

#[test]
fn a_skill_with_unreadable_parameters_is_skipped_with_the_reason() {
    let scratch = Scratch::new();
    scratch.write(OWN, "---\nparameters:\n  - {name: a, type: colour}\n---\nGo.");
    assert_has(&scratch.catalog().skill_warnings[0], "own/SKILL.md was skipped: the `type` of `a`");
}

#[test]
fn only_the_plain_files_of_its_own_folder_come_with_a_skill() {
    let scratch = Scratch::new();
    scratch.write(OWN, "Go.");
    scratch.write("home/lair/skills/own/docs/more.md", "More.");
    scratch.write("home/lair/skills/own/.env", KEY);
    scratch.write(SETTINGS, KEY);
    let secret = scratch.path(SETTINGS);
    scratch.link("home/lair/skills/own/link", SETTINGS);
    let bundle = scratch.catalog().skill("own").unwrap().bundle.clone();
    assert_eq!(bundle.files(), ["link", "docs/more.md"]);
    assert_eq!(bundle.read("./docs/more.md", |_| true).unwrap(), "More.");
    for name in ["link", ".env", "../../config.toml", "docs", secret.to_str().unwrap()] {
        assert!(bundle.read(name, |_| true).is_err(), "{name}");
    }
}
