//! Who decides whether a call runs: the user's rules first, then the approval mode.

pub(crate) mod grants;
mod rules;
mod script;

use lair_protocol::{Approve, mcp};
pub use rules::{RuleError, Rules, ToolLimits, unreadable_under};

#[derive(Debug)]
pub struct Policy {
    pub approve: Approve,
    pub rules: Rules,
    pub tools: ToolLimits,
}

/// Whether a rule or hook for the tools `pattern` applies to `tool`. What a user says of `edit_file` is meant of
/// any edit, also by a tool that only some models have.
pub fn covers(pattern: &str, tool: &str) -> bool {
    if pattern.starts_with(mcp::PREFIX) {
        // A server's name stands for all its tools, and a tool may be spelt as its server spells it.
        let pattern = pattern.split('*').map(mcp::portable).collect::<Vec<_>>().join("*");
        return wildcard(&pattern, tool)
            || mcp::server_of(tool).is_some_and(|server| wildcard(&pattern, server));
    }
    wildcard(pattern, tool) || ["edit_lines", "apply_patch"].contains(&tool) && wildcard(pattern, "edit_file")
}

/// Whether `text` is `pattern`, with any text in place of each `*`.
pub(crate) fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(prefix).and_then(|text| text.strip_suffix(suffix));
    between
        .and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1)))
        .is_some()
}

#[cfg(test)]
fn shell_action(command: &str, folder: Option<&str>) -> lair_protocol::Action {
    let call = lair_protocol::ToolCall { name: "run_command".into(), ..Default::default() };
    lair_protocol::Action {
        call,
        description: lair_protocol::Description::of_command("Run", command, folder),
    }
}

#[cfg(test)]
mod tests {
    use super::wildcard;

    #[test]
    fn a_star_stands_for_any_text_and_nothing_else_does() {
        for (pattern, text) in
            [("a", "a"), ("*", ""), ("a*", "a/b c"), ("*b*d", "abcd"), ("a*b*c*d", "a b c d")]
        {
            assert!(wildcard(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in [("a", "ab"), ("a*a", "a"), ("a?", "ab"), ("a*c*b*d", "abcd")] {
            assert!(!wildcard(pattern, text), "{pattern} {text}");
        }
    }
}
