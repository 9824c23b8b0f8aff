//! `hooks`, as lair's hooks that keep Claude Code's format.

use serde_json::{Map, Value, json};

use super::{Reader, items};

const EVENTS: [(&str, &str); 7] = [
    ("Notification", "notification"),
    ("PostToolUse", "after_tool"),
    ("PreCompact", "before_compaction"),
    ("PreToolUse", "before_tool"),
    ("SessionStart", "session_start"),
    ("Stop", "turn_end"),
    ("UserPromptSubmit", "message_sent"),
];
const USUAL_SECONDS: f64 = 600.0;

impl Reader<'_> {
    pub(super) fn read_hooks(&mut self, table: &Map<String, Value>) {
        for (event, groups) in table {
            let Some((_, on)) = EVENTS.iter().find(|(theirs, _)| theirs == event) else {
                self.leave(format!("lair has no event like {event}, so its hooks do not run"));
                continue;
            };
            for group in items(Some(groups)) {
                let matcher =
                    group["matcher"].as_str().map(str::trim).filter(|it| !it.is_empty()).unwrap_or("*");
                // A hook is sometimes written without the group around it.
                for hook in items(group.get("hooks").or(Some(group))) {
                    match self.translate(on, matcher, hook) {
                        Ok(hook) => self.add("hooks", hook),
                        Err(cause) => self.warn(format!("a hook for {event} does not run: {cause}")),
                    }
                }
            }
        }
    }

    fn translate(&self, on: &str, matcher: &str, hook: &Value) -> Result<Value, String> {
        if let Some(kind) = hook["type"].as_str().filter(|kind| *kind != "command") {
            return Err(format!("lair runs commands, and its type is {kind:?}"));
        }
        if hook.get("args").is_some() {
            return Err("lair does not know its `args`".to_owned());
        }
        let is_plain =
            matcher.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-|, ".contains(letter));
        if matcher != "*" && !is_plain && regex::Regex::new(matcher).is_err() {
            return Err(format!("its matcher {matcher:?} is no regular expression that lair can read"));
        }
        let command = hook["command"].as_str().ok_or("it has no command")?;
        let seconds = hook["timeout"].as_f64().unwrap_or(USUAL_SECONDS).ceil().clamp(1.0, 86_400.0) as u64;
        let mut own =
            json!({"on": on, "command": command, "timeout_seconds": seconds, "claude_matcher": matcher});
        if let Some(condition) = hook.get("if") {
            let rules = condition.as_str().and_then(|rule| super::rules::translate(rule, self.home));
            own["only_if"] = rules.ok_or_else(|| format!("lair cannot read its `if`, {condition}"))?.into();
        }
        if let Some(folder) = self.plugin {
            own["plugin"] = folder.to_string_lossy().into();
        }
        Ok(own)
    }
}
