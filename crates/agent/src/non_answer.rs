//! Replies that have no calls and so would end the turn, although they answer nothing.

use serde_json::{Value, json};

/// How chat templates begin a call. One that is left in the text was not understood by the server.
const CALL_MARKS: [&str; 13] = [
    "<tool_call>",
    "<tool_calls>",
    "<tool_use>",
    "<function=",
    "<function_calls>",
    "<invoke name=",
    "<minimax:tool_call>",
    "[TOOL_CALLS]",
    "<|tool_call",
    "<|python_tag|>",
    "<|channel|>commentary",
    "<｜tool▁call",
    "<｜DSML｜",
];
const NAME_KEYS: [&str; 4] = ["name", "tool", "tool_name", "function"];
const ARGUMENT_KEYS: [&str; 5] = ["arguments", "parameters", "args", "input", "tool_input"];
/// How many places are tried as the start of the JSON that a reply ends with.
const MAX_JSON_STARTS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NonAnswer {
    /// Nothing, or reasoning alone.
    Empty,
    CallAsText,
}

impl NonAnswer {
    /// `is_tool` tells whether a name and its arguments could be meant for one of the agent's tools.
    pub fn of(text: &str, is_tool: impl Fn(&str, &Value) -> bool) -> Option<Self> {
        let text = without_thinking(text.trim());
        if text.is_empty() {
            return Some(Self::Empty);
        }
        let is_patch = text.ends_with("*** End Patch") && text.contains("*** Begin Patch");
        let has_mark = has_call_mark(text) && serde_json::from_str::<Value>(text).is_err();
        let ends_with_call = ends_with_fenced_call(text, &is_tool) || ends_with_json_call(text, &is_tool);
        (is_patch || has_mark || ends_with_call).then_some(Self::CallAsText)
    }

    /// What the model is told.
    pub fn objection(self) -> &'static str {
        match self {
            Self::Empty => {
                "Your reply had no answer and no tool call. Go on with the task, or give your final answer."
            }
            Self::CallAsText => {
                "Your reply has a tool call written as text, so nothing was run. Make it a real tool call. If it was \
                 only an example, put it in a code block and end with a sentence."
            }
        }
    }

    /// What the user is told when the model keeps at it.
    pub fn failure(self, times: u32) -> String {
        match self {
            Self::Empty => {
                format!("The model gave no answer, {times} times in a row. Try again, or use another model.")
            }
            Self::CallAsText => format!(
                "The model wrote a tool call as text, {times} times in a row. Its server may need a tool-call parser \
                 or chat template that fits it; otherwise use another model."
            ),
        }
    }
}

/// A server without a reasoning parser leaves the reasoning in the text.
fn without_thinking(text: &str) -> &str {
    for (opening, closing) in [("<think>", "</think>"), ("<thinking>", "</thinking>")] {
        if let Some(thinking) = text.strip_prefix(opening) {
            return thinking.split_once(closing).map_or("", |(_, rest)| rest.trim_start());
        }
    }
    // Some templates put the opening tag in the prompt.
    if text.ends_with("</think>") && !text.contains("<think>") { "" } else { text }
}

/// An answer may well be about these marks. It then has them as code, or without a call after them.
fn has_call_mark(text: &str) -> bool {
    let whole_block = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```")?.split_once('\n'));
    let prose = text.split("```").step_by(2).flat_map(|outside| outside.split('`').step_by(2));
    let is_call_at = |(before, rest): (&str, &str)| !before.ends_with("\n\n    ") && begins_call(rest);
    whole_block.is_some_and(|(_, code)| begins_call(code.trim_start()))
        || text.lines().next_back().is_some_and(|last| CALL_MARKS.contains(&last))
        || prose
            .flat_map(|part| part.match_indices(['<', '[']).map(move |(at, _)| part.split_at(at)))
            .any(is_call_at)
}

/// After a sentence, a code block may be an example. It is taken for a call if it names one of the agent's tools.
fn ends_with_fenced_call(text: &str, is_tool: &dyn Fn(&str, &Value) -> bool) -> bool {
    let block = text.strip_suffix("```").and_then(|rest| rest.rsplit_once("```")?.1.split_once('\n'));
    block.is_some_and(|(_, code)| {
        let mut words = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        begins_call(code.trim_start()) && words.any(|word| is_tool(word, &json!({})))
    })
}

fn begins_call(text: &str) -> bool {
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    CALL_MARKS.iter().filter_map(|mark| Some((mark, text.strip_prefix(mark)?))).any(|(mark, rest)| {
        if mark.ends_with(['>', ']']) {
            let after_name = rest.trim_start().trim_start_matches(is_in_name).trim_start_matches('\n');
            return rest.starts_with(is_in_name) || after_name.starts_with(['{', '[', '<']);
        }
        let next_word = rest.strip_prefix(' ').filter(|word| !word.starts_with("to="));
        let is_prose = next_word.is_some_and(|word| word.starts_with(char::is_alphabetic));
        !is_prose && !rest.starts_with(['.', ',', ';', ':', ')', '…', '*', '\''])
    })
}

fn ends_with_json_call(text: &str, is_tool: &dyn Fn(&str, &Value) -> bool) -> bool {
    let text = text.trim_end_matches('`').trim_end();
    let starts = text.match_indices(['{', '[']).map(|(at, _)| text.split_at(at));
    let starts = starts
        .filter(|(before, rest)| before.is_empty() || before.ends_with('\n') || rest.starts_with("{\""));
    let mut values =
        starts.take(MAX_JSON_STARTS).filter_map(|(_, rest)| serde_json::from_str::<Value>(rest).ok());
    values.next().is_some_and(|value| is_call(&value, is_tool))
}

/// JSON with any other field is data, even if it names a tool.
fn is_call(value: &Value, is_tool: &dyn Fn(&str, &Value) -> bool) -> bool {
    let fields = match value {
        Value::Array(calls) => return !calls.is_empty() && calls.iter().all(|call| is_call(call, is_tool)),
        Value::Object(fields) => fields,
        _ => return false,
    };
    let fields: Vec<_> = fields.iter().filter(|(key, _)| !["id", "type"].contains(&key.as_str())).collect();
    let find =
        |keys: &[&str]| fields.iter().find(|(key, _)| keys.contains(&key.as_str())).map(|(_, value)| *value);
    match fields.len() {
        1 => find(&["function", "function_call", "tool_call", "tool_calls"])
            .is_some_and(|it| is_call(it, is_tool)),
        2 => {
            let is_object =
                |it: &Value| it.is_object() || it.as_str().is_some_and(|text| text.starts_with('{'));
            let call = find(&NAME_KEYS).and_then(Value::as_str).zip(find(&ARGUMENT_KEYS));
            call.is_some_and(|(name, arguments)| is_object(arguments) && is_tool(name, arguments))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(text: &str) -> Option<NonAnswer> {
        NonAnswer::of(text, |name, _| name == "read_file")
    }

    #[test]
    fn reasoning_alone_is_empty() {
        for text in [
            "",
            " \n",
            "<think>I will look.</think>\n",
            "<think>I will",
            "So.\n</think>",
            "<thinking>So.</thinking>",
        ] {
            assert_eq!(judge(text), Some(NonAnswer::Empty), "{text}");
        }
    }

    #[test]
    fn a_call_in_any_templates_form_is_found() {
        for text in [
            "First, the notes.\n<tool_call>\n<function=read_file>\n</function>\n</tool_call>",
            "<tool_call>read_file<arg_key>file_path</arg_key></tool_call>",
            "I will read `a`. <function=read_file>{}</function>",
            "```xml\n<tool_call>\n{}\n</tool_call>\n```",
            "Let me look.\n```xml\n<tool_call>\n<function=read_file>\n</function>\n</tool_call>\n```",
            "[TOOL_CALLS]read_file[ARGS]{}",
            "I will look.\n<tool_call>",
            "<tool_call>\nread_file\n<arg_key>file_path</arg_key>",
            "*** Begin Patch\n*** Delete File: a\n*** End Patch",
            r#"I will look. {"name": "read_file", "arguments": {}}"#,
            "<|channel|>commentary to=functions.read_file",
            r#"{"name": "read_file", "arguments": {"file_path": "a"}}"#,
            "Let me look.\n```json\n{\n  \"tool\": \"read_file\",\n  \"parameters\": {}\n}\n```",
            r#"{"tool_calls": [{"id": "1", "type": "function", "function": {"name": "read_file", "arguments": "{}"}}]}"#,
        ] {
            assert_eq!(judge(text), Some(NonAnswer::CallAsText), "{text}");
        }
    }

    #[test]
    fn an_answer_in_json_or_about_calls_stays_an_answer() {
        for text in [
            "<think>Easy.</think>4",
            "[]",
            r#"{"start": "<tool_call>{", "end": "<function="}"#,
            "It splits at \"<tool_call>\".",
            "The tags:\n- <tool_call>\n- <tool_use>",
            "| Qwen | <tool_call> |",
            "Like so:\n\n    <tool_call>{}</tool_call>\n\nThat is all.",
            r#"{"name": "Ada", "arguments": {"for": 1}}"#,
            r#"{"name": "read_file", "calls": 3}"#,
            r#"{"name": "read_file", "description": "Reads", "parameters": {}}"#,
            "Qwen wraps each call in <tool_call> tags, and the parser looks for `<function=`.",
            "It looks like this:\n```\n<tool_call>\n{}\n</tool_call>\n```",
            "```json\n{\"name\": \"read_file\", \"arguments\": {}}\n```\nThat is the format.",
        ] {
            assert_eq!(judge(text), None, "{text}");
        }
    }
}
