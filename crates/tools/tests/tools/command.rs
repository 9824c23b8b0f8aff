//! Command lines from calls, and calls from command lines.

use lair_catalog::{CommandTool, Scope, Source};
use lair_config::TargetScope;
use lair_protocol::Arguments;
use lair_tools::{Invocation, recognise};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const PROBE: &str = r#"
description = "Has a parameter of each kind."
command = ["probe", "--quiet", "{mode}", "{loud}", ["-n", "{count}"], ["-H", "{header}"], "--note={note}", "{host}", ["--files", "{files}"]]
in_workspace = true
[parameters]
host = { type = "target" }
mode = { type = "choice", choices = { plain = [], deep = ["--depth", "9"] } }
loud = { type = "boolean", flag = "-v" }
count = { type = "integer", max = 9, optional = true }
header = { type = "string", optional = true }
note = { type = "string", optional = true }
files = { type = "path", list = true, optional = true }
"#;

fn probe() -> CommandTool {
    CommandTool::parse(Source { scope: Scope::User, file: None }, "probe", PROBE).unwrap()
}

fn invoke(arguments: &Arguments) -> Result<Invocation, String> {
    Invocation::new(
        &probe(),
        arguments,
        &TargetScope::try_from(vec!["127.0.0.1".to_owned()]).unwrap(),
        "/work".as_ref(),
        None,
    )
}

/// A plain call, changed by `more`.
fn call(more: Value) -> Arguments {
    let mut arguments = json!({"host": "127.0.0.1", "mode": "plain"}).as_object().unwrap().clone();
    arguments.extend(more.as_object().unwrap().clone());
    arguments
}

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}

#[test]
fn what_has_no_value_is_left_out_with_its_flag() {
    let unset = call(json!({"loud": false, "header": "", "files": []}));
    assert_eq!(invoke(&unset).unwrap().line(), "probe --quiet 127.0.0.1");
    let full = json!({"mode": "deep", "loud": true, "count": 3.0, "header": "a b", "note": "-x", "files": ["a", "-b"]});
    assert_eq!(
        invoke(&call(full)).unwrap().line(),
        "probe --quiet --depth 9 -v -n 3 -H 'a b' --note=-x 127.0.0.1 --files a ./-b"
    );
}

#[test]
fn a_bad_value_is_named() {
    for (more, cause) in [
        (json!({"count": 10}), "count must be a whole number from 0 to 9"),
        (json!({"count": -1}), "count must be"),
        (json!({"mode": "--depth"}), "mode must be one of plain, deep"),
        (json!({"header": "@secrets"}), "header may not start with"),
        (json!({"header": "a\r\nb"}), "header must be one line"),
        (json!({"host": ""}), "host is missing"),
        (json!({"host": "127.0.0.1/32"}), "host must be a host name or address"),
        (json!({"host": "127.0.0.2"}), "not wholly inside the scope (127.0.0.1)"),
        (json!({"headers": "a"}), "Did you mean header?"),
    ] {
        let error = invoke(&call(more)).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_clients_line_may_be_in_any_order_but_holds_nothing_foreign() {
    let read = |line| recognise(&probe(), &words(line));
    assert_eq!(read("127.0.0.1 -n 3 -v"), Some(call(json!({"count": 3, "loud": true}))));
    for line in [
        "127.0.0.1 -x",
        "127.0.0.1 127.0.0.2",
        "-v",
        "--depth 8 127.0.0.1",
        "127.0.0.1 -n",
        "127.0.0.1 -v -v",
    ] {
        assert_eq!(read(line), None, "{line}");
    }
}

const AWKWARD: &str = r#"[-+@ a=;$'"`{}*\\/é]{1,6}"#;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_value_is_one_argument_and_never_an_option(header in AWKWARD, note in AWKWARD, file in AWKWARD) {
        match invoke(&call(json!({"header": header, "note": note, "files": [file]}))) {
            Ok(Invocation { arguments, .. }) => {
                let note = format!("--note={note}");
                let options: Vec<_> = arguments.iter().filter(|word| word.starts_with(['-', '+', '@'])).collect();
                prop_assert_eq!(options, ["--quiet", "-H", &note, "--files"]);
                prop_assert_eq!(arguments.len(), 7);
                prop_assert_eq!(&arguments[2], &header);
                prop_assert_eq!(arguments[6].strip_prefix("./").unwrap_or(&arguments[6]), file);
            }
            Err(_) => prop_assert!(header.trim_start().starts_with(['-', '+', '@'])),
        }
    }

    #[test]
    fn a_built_line_is_recognised_and_shown_as_itself(deep: bool, loud: bool, count in 0..10, text in AWKWARD) {
        let mode = if deep { "deep" } else { "plain" };
        let more = json!({"mode": mode, "loud": loud, "count": count, "note": text, "files": [text, "b"]});
        let built = invoke(&call(more)).unwrap();
        let again = invoke(&recognise(&probe(), &built.arguments).unwrap()).unwrap();
        prop_assert_eq!(&again.arguments, &built.arguments);
        prop_assert_eq!(&shlex::split(&built.line()).unwrap()[1..], &built.arguments[..]);
    }
}
