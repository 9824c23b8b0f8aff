//! Manifests, in which certain keys choose and run the tests.

use std::collections::BTreeSet;

use serde_json::Value;
use toml_edit::{DocumentMut, Item};

pub(super) const PYPROJECT: &[&str] = &[
    "tool.coverage",
    "tool.hatch.envs.default.scripts",
    "tool.hatch.envs.test.scripts",
    "tool.mypy",
    "tool.pdm.scripts",
    "tool.poe",
    "tool.pyright",
    "tool.pytest",
    "tool.ruff",
    "tool.taskipy",
    "tool.tox",
];

pub(super) const CARGO: &[&str] = &[
    "lib.doctest",
    "lib.harness",
    "lib.test",
    "package.autotests",
    "profile.test",
    "test",
    "workspace.default-members",
];

const PACKAGE: [&str; 9] = ["ava", "c8", "eslintConfig", "jasmine", "jest", "mocha", "nyc", "tap", "vitest"];

pub(super) fn toml(code: &str, tests: &str, keys: &[&str]) -> Option<String> {
    let (mut spliced, theirs): (DocumentMut, DocumentMut) = (code.parse().ok()?, tests.parse().ok()?);
    let mut has_changed = false;
    for key in keys {
        let wanted = look_up(&theirs, key);
        if written(look_up(&spliced, key)) != written(wanted) {
            let place = key.split('.').try_fold(spliced.as_item_mut(), |item, name| item.get_mut(name))?;
            *place = wanted.cloned().unwrap_or_default();
            has_changed = true;
        }
    }
    Some(if has_changed { spliced.to_string() } else { code.to_owned() })
}

/// Whether two versions of a `Cargo.toml` give the tests different crates.
pub(crate) fn has_other_test_dependencies(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|text| written(look_up(&text.parse().ok()?, "dev-dependencies")));
    old != new
}

fn look_up<'a>(document: &'a DocumentMut, key: &str) -> Option<&'a Item> {
    key.split('.').try_fold(document.as_item(), |item, name| item.get(name))
}

/// In one form, however the file lays it out.
fn written(item: Option<&Item>) -> Option<String> {
    Some(item?.clone().into_value().ok()?.to_string().split_whitespace().collect())
}

/// Of the scripts, only those count that the command reaches, with the ones that npm runs before and after them.
pub(super) fn package_json(code: &str, tests: &str, words: &BTreeSet<String>) -> Option<String> {
    let read = |text: &str| serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}')).ok();
    let (original, theirs) = (read(code)?, read(tests)?);
    let mut spliced = original.clone();
    for key in PACKAGE {
        take(&mut spliced, &theirs, key);
    }
    // A build script compiles the source, and so belongs to the code.
    let script =
        |package: &Value, name: &str| package["scripts"][name].as_str().unwrap_or_default().to_owned();
    let hides =
        |name: &str| super::differ_in_hiding_failures(&script(&original, name), &script(&theirs, name));
    let names = words.iter().filter(|word| !word.starts_with("build") || hides(word));
    for name in names.flat_map(|word| [word.clone(), format!("pre{word}"), format!("post{word}")]) {
        if spliced["scripts"].get(&name) != theirs["scripts"].get(&name) {
            let scripts = spliced.as_object_mut()?.entry("scripts").or_insert_with(|| serde_json::json!({}));
            take(scripts, &theirs["scripts"], &name);
        }
    }
    Some(if spliced == original { code.to_owned() } else { format!("{spliced:#}\n") })
}

fn take(into: &mut Value, from: &Value, key: &str) {
    match (into.as_object_mut(), from.get(key)) {
        (Some(fields), Some(value)) => _ = fields.insert(key.to_owned(), value.clone()),
        (Some(fields), None) => _ = fields.shift_remove(key),
        (None, _) => {}
    }
}
