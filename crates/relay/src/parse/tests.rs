//! Replies as they really arrive, from text to calls.

use lair_protocol::{Reply, ToolCall};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::{chat_state::Receipt, compose::split, plan, refusal::Refusal};

fn reply(text: &str) -> Result<Reply, Refusal> {
    plan::reply(text, None, &|path| Some(path.trim_start_matches("./").to_owned()))
}

/// Each call as `[name, arguments]`, or `[name, "refused"]`.
fn calls(text: &str) -> Value {
    let brief = |call: ToolCall| match call.malformed {
        Some(_) => json!([call.name, "refused"]),
        None => json!([call.name, call.arguments]),
    };
    reply(text).unwrap().calls.into_iter().map(brief).collect()
}

fn write(path: &str, content: &str) -> Value {
    json!(["write_file", {"file_path": path, "content": content}])
}

fn create(path: &str, body: &str) -> String {
    format!("[CREATE_FILE path=\"{path}\"]\n{body}[/CREATE_FILE]\n")
}

const DRESSED: [(&str, &str); 15] = [
    (r#"**[CREATE_FILE path="src/my_a.py"]:**"#, "[/CREATE_FILE]"),
    (r#"[**CREATE_FILE** **path**="src/my_a.py"]"#, "[**/CREATE_FILE**]"),
    (r#"[CREATE_FILE path="src/my_a.py']"#, "[/CREATE_FILE]"),
    (r#"[CREATE_FILE path="src/my_a.py"]"#, "[/CREATE_FILE]"),
    (r#"**[CREATE_FILE path="src/my_a.py"]**"#, "**[/CREATE_FILE]**"),
    (r#"\[CREATE\_FILE path="src/my\_a.py"\]"#, r"\[/CREATE\_FILE\]"),
    (r#"[**CREATE\_FILE** path="src\\my\_a.py"]  "#, r"[/**CREATE\_FILE**]\"),
    ("`[create_file PATH='src/my_a.py']`", "`[/Create_File]`"),
    ("[ CREATE_FILE\u{a0}path = “src/my_a.py” ]", "\u{200b}[ / CREATE_FILE ]"),
    ("\u{feff}[Create File path=‘src/my_a.py’]", "\t[/CREATE-FILE]"),
    (r#"### [CREATE_FILE path="src\my_a.py"]"#, "### [/CREATE_FILE]"),
    ("1. [CREATE_FILE path=src/my_a.py]", "   [/CREATE_FILE]"),
    ("[CREATE_FILE path=&quot;src/my_a.py&quot;]", "[/CREATE_FILE]"),
    (r#"[CREATE_FILE path=\"src/my_a.py\"]"#, "[/CREATE_FILE]"),
    ("［CREATE_FILE file=\"src/my_a.py\"］", "［/CREATE_FILE］"),
];

#[test]
fn paths_keep_their_own_odd_characters() {
    for (given, path) in [
        ("app/[id]/it's here.tsx", "app/[id]/it's here.tsx"),
        (r"pkg\__init__.py", "pkg/__init__.py"),
        (r"pkg/\_\_init\_\_.py", "pkg/__init__.py"),
        (r".\src\\a.py", "./src/a.py"),
    ] {
        assert_eq!(calls(&create(given, "")), json!([write(path, "")]));
    }
    assert_eq!(calls(&create(r"C:\work\a.py", "")), json!([["write_file", "refused"]]));
}

#[test]
fn only_a_fence_around_the_whole_body_of_other_files_than_markdown_goes() {
    let two_samples = "```\na\n```\ntext\n```\nb\n```\n";
    for (path, body, content) in [
        ("a.py", "\n```python\nx\n```\n\n", "x\n"),
        ("a.py", "````\n'''\n```\n'''\n````\n", "'''\n```\n'''\n"),
        ("a.txt", "```text\n```sh\nx\n```\n```\n", "```sh\nx\n```\n"),
        ("a.py", "x\n```\ny\n```\n", "x\n```\ny\n```\n"),
        ("a.txt", two_samples, two_samples),
        ("README.MD", "```sh\nx\n```\n", "```sh\nx\n```\n"),
    ] {
        assert_eq!(calls(&create(path, body)), json!([write(path, content)]));
    }
}

#[test]
fn the_other_commands_become_their_tools_and_reads_come_last() {
    let text = r#"<think>
[DELETE_FILE path="draft"]
</think>
[READ_FILE path="a" start_line="3" end_line="4"] [SEARCH query="x["y"]" path="src" regex="true"]
[RUN_COMMAND]ls *[/RUN_COMMAND]
[RUN_COMMAND network="true" timeout="5"]
```sh
make
```
[/RUN_COMMAND]
[REPLACE_TEXT path="a"]
```
old
[WITH]
new
```
[/REPLACE_TEXT]
[TOOL name="mcp__a__b"]
{"n": 1}
[/TOOL]
[DELETE_FILE path="b"]
[/DELETE_FILE]
[MESSAGE] Nearly
there.[/MESSAGE]"#;
    let expected = json!([
        ["run_command", {"command": "ls *"}],
        ["run_command", {"command": "make", "timeout_seconds": 5, "network": true}],
        ["edit_file", {"file_path": "a", "old_text": "old", "new_text": "new"}],
        ["mcp__a__b", {"n": 1}],
        ["delete_file", {"file_path": "b"}],
        ["display_text", {"text": "Nearly\nthere."}],
        ["read_file", {"file_path": "a", "offset": 3, "limit": 2}],
        ["search_code", {"query": "x[\"y\"]", "directory": "src", "regex": true}],
    ]);
    assert_eq!(calls(text), expected);
}

#[test]
fn a_files_line_edits_are_one_call_ahead_of_its_other_edits() {
    let edit = |path, line| {
        format!("[EDIT_FILE path=\"{path}\" start_line=\"{line}\" end_line=\"9\"]\nx\n[/EDIT_FILE]\n")
    };
    let replace = "[REPLACE_TEXT path=\"a\"]\nx\n[WITH]\n[/REPLACE_TEXT]\n".to_owned();
    let text = [replace, edit("b", "1"), edit("a", "2"), edit("./a", "3"), edit("b", "four")].concat();
    let edits = [2, 3].map(|line| json!({"start_line": line, "end_line": 9, "content": "x\n"}));
    let expected = json!([
        ["edit_lines", {"file_path": "a", "edits": edits}],
        ["edit_file", {"file_path": "a", "old_text": "x\n", "new_text": ""}],
        ["edit_lines", "refused"],
    ]);
    assert_eq!(calls(&text), expected);
}

#[test]
fn a_block_whose_end_is_unclear_runs_nothing_inside_it() {
    let delete = "[DELETE_FILE path=\"b\"]\n";
    for text in [
        format!("[CREATE_FILE path=\"a\"]\nhalf\n{delete}"),
        format!("[CREATE_FILE path=\"a\"]\nhalf\n{}", create("b", "x\n")),
        create("a", &format!("Close it with\n[/CREATE_FILE]\n{delete}")),
        format!("[CREATE_FILE a.py]\n{delete}[/CREATE_FILE]\n"),
        "[DONE]\n[/DONE]\n[CREATE_FILE path=\"a".to_owned(),
        "[DONE]\n[/DONE]\n[CREATE_F".to_owned(),
        format!("Here: [CREATE_FILE path=\"a\"]\n{delete}[/CREATE_FILE]\n"),
    ] {
        assert_eq!(calls(&text), json!([["write_file", "refused"]]), "{text}");
    }
}

#[test]
fn a_file_may_show_whole_blocks() {
    let sample = create("x", "[DELETE_FILE path=\"y\"]\n") + "# [/CREATE_FILE]\n=== lair message ===\n";
    assert_eq!(calls(&create("a.md", &sample)), json!([write("a.md", &sample)]));
}

#[test]
fn talk_about_commands_is_no_command() {
    for text in [
        "I will use [DELETE_FILE path=\"a\"] next.",
        "[DONE] comes last.\n- [done] the parser\n[Search](https://example.com)\n[tool.poetry]\n[tool]",
        "`[RUN_COMMAND]` runs a command.",
    ] {
        assert_eq!(reply(text), Err(Refusal::NoCommands), "{text}");
    }
}

#[test]
fn done_needs_its_closing_tag_unless_it_is_the_last_word() {
    let done = |text| Receipt::of(&reply(text).unwrap()).unwrap().done;
    assert_eq!(done("**[DONE]**All good.**[/DONE]**").as_deref(), Some("All good."));
    assert_eq!(done("It works.\n```\n[DONE]\n```\n").as_deref(), Some("It works."));
    assert_eq!(done("[DONE]\nI changed the"), None);
}

#[test]
fn a_tag_has_few_attributes() {
    let read = |count| calls(&format!("[READ_FILE path=\"a\"{}]", " limit='1'".repeat(count)));
    assert_eq!(read(5), json!([["read_file", {"file_path": "a", "limit": 1}]]));
    assert_eq!(read(500), json!([["read_file", "refused"]]));
}

#[test]
fn no_attribute_is_dropped() {
    assert_eq!(
        calls("[RUN_COMMAND cwd=\"web\"]\nls\n[/RUN_COMMAND]"),
        json!([["run_command", {"command": "ls", "directory": "web"}]])
    );
    assert_eq!(
        calls("[CREATE_FILE path=\"a\" mode=\"append\"]\nb\n[/CREATE_FILE]"),
        json!([["write_file", "refused"]])
    );
    assert_eq!(calls("[DELETE_FILE path=\"a\" directory=\"web\"]"), json!([["delete_file", "refused"]]));
}

#[test]
fn whole_replies_are_refused_with_a_reason() {
    let text = create("a", "x\n");
    for part in split(&text.repeat(40), "0123abcd message 1", 1000) {
        assert_eq!(reply(&format!("I was sent:\n{part}")), Err(Refusal::OwnMessage));
        assert_eq!(reply(&part.replace(' ', "\u{a0}").to_uppercase()), Err(Refusal::OwnMessage));
    }
    let digest = Receipt::of(&reply(&text).unwrap()).unwrap().digest;
    assert_eq!(plan::reply(&text.replace('\n', "\r\n"), Some(&digest), &|_| None), Err(Refusal::Repeated));
    assert_eq!(reply(&text.repeat(501)), Err(Refusal::TooManyBlocks));
    assert_eq!(reply(&"x".repeat(10_000_001)), Err(Refusal::TooLarge));
}

fn body() -> impl Strategy<Value = String> {
    let line = prop_oneof![
        "[ -_a-}é“\t]{0,30}",
        Just("[DELETE_FILE path=\"a\"]".to_owned()),
        Just("[/RUN_COMMAND]".to_owned()),
        Just("[DONE]".to_owned()),
    ];
    prop::collection::vec(line, 0..8).prop_map(|lines| lines.iter().map(|line| format!("{line}\n")).collect())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn content_survives_any_dressing(
        body in body(),
        (open, close) in prop::sample::select(&DRESSED[..]),
        (outer, inner, crlf) in any::<(bool, bool, bool)>(),
    ) {
        let fenced = |text: String, is_on| if is_on { format!("```text\n{text}```\n") } else { text };
        let block = format!("{open}\n{}{close}\n", fenced(body.clone(), inner));
        let text = format!("Sure!\n{}Enjoy.", fenced(block, outer));
        let text = if crlf { text.replace('\n', "\r\n") } else { text };
        prop_assert_eq!(calls(&text), json!([write("src/my_a.py", &body)]));
    }

    #[test]
    fn a_reply_cut_anywhere_runs_only_whole_blocks(first in body(), second in body(), cut in any::<prop::sample::Index>()) {
        let text = create("a", &first) + &create("b", &second);
        let whole = reply(&text).unwrap().calls;
        let cut = reply(&text[..text.floor_char_boundary(cut.index(text.len()))]).unwrap_or_default();
        prop_assert!(cut.calls.iter().all(|call| call.malformed.is_some() || whole.contains(call)));
    }
}
