//! The user's allow, ask and deny rules, such as `run_command(git push *)` or `edit_file(*.lock)`.

mod limits;

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use lair_protocol::{Action, CallKind, Description, Permission, ToolCall, mcp};

pub use self::limits::ToolLimits;
use super::{covers, script::Script, wildcard};

const READ_FILE: &str = "read_file";

#[derive(Debug, Default)]
pub struct Rules {
    allow: Vec<Rule>,
    ask: Vec<Rule>,
    deny: Vec<Rule>,
}

#[derive(Debug, thiserror::Error)]
#[error("the rule {rule:?} {fault}. A rule is TOOL or TOOL(PATTERN), such as \"run_command(git push *)\"")]
pub struct RuleError {
    rule: String,
    fault: String,
}

#[derive(Debug)]
struct Rule {
    text: String,
    target: Target,
    pattern: Option<Pattern>,
    base: Option<Base>,
}

/// Where a rule's paths start, if that is a folder above the workspace.
#[derive(Debug)]
struct Base {
    folder: PathBuf,
    workspace: PathBuf,
}

impl Base {
    /// Names from the folder a path that is absolute, or relative to the workspace.
    fn name(&self, path: &str) -> PathBuf {
        let absolute = self.workspace.join(path);
        absolute.strip_prefix(&self.folder).map_or_else(|_| absolute.clone(), Path::to_owned)
    }
}

#[derive(Debug)]
enum Target {
    Tools(String),
    /// Any command that asks for this step of wider access.
    Access(Permission),
}

#[derive(Debug)]
struct Pattern {
    text: String,
    /// The same pattern, read as a glob over paths.
    glob: Option<GlobSet>,
}

/// What a call acts on.
enum Subject {
    Script(Script),
    /// Each as the model wrote it, and where that leads.
    Paths(Vec<(String, Option<String>)>),
    Host(String),
}

impl Rules {
    /// A rule that names none of `tools` is refused: a misspelt deny rule would otherwise guard nothing.
    pub fn parse(
        allow: &[String],
        ask: &[String],
        deny: &[String],
        tools: &[&str],
    ) -> Result<Self, RuleError> {
        let parse =
            |texts: &[String]| texts.iter().map(|text| Rule::parse(text, tools)).collect::<Result<_, _>>();
        Ok(Self { allow: parse(allow)?, ask: parse(ask)?, deny: parse(deny)? })
    }

    /// Makes the paths of one rule start at the folder from which `way_down` leads to the workspace.
    pub fn start_above(&mut self, text: &str, workspace: &Path, way_down: &Path) {
        let mut rules = self.deny.iter_mut().chain(&mut self.ask).chain(&mut self.allow);
        if let Some(rule) = rules.find(|rule| rule.text == text.trim() && rule.base.is_none()) {
            let folder = workspace.ancestors().nth(way_down.iter().count()).unwrap_or(workspace);
            rule.base = Some(Base { folder: folder.to_owned(), workspace: workspace.to_owned() });
        }
    }

    /// What a call still needs approved, or the rule that denies it. The strictest rule on any part wins.
    pub(crate) fn judge(
        &self,
        action: &Action,
        needs: Vec<Permission>,
        real_name: impl Fn(&str) -> Option<String>,
    ) -> Result<Vec<Permission>, &str> {
        if self.allow.is_empty() && self.ask.is_empty() && self.deny.is_empty() {
            return Ok(needs);
        }
        let subject = Subject::of(&action.description, &real_name);
        let parts = &action.description.parts;
        let of_parts: Vec<_> = parts.iter().map(|part| Subject::of(&part.description, &real_name)).collect();
        let all = parts.iter().zip(&of_parts).chain([(action, &subject)]);
        let all: Vec<_> = all.map(|(action, subject)| (action, subject, subject.possible_parts())).collect();
        let catches = |rule: &Rule, is_denying: bool| {
            all.iter().any(|(action, subject, possible)| {
                (rule.concerns(action, &needs) || is_denying && rule.keeps_from(action))
                    && (rule.pattern.is_none() || possible.iter().any(|part| rule.matches(subject, part)))
            })
        };
        if let Some(rule) = self.deny.iter().find(|rule| catches(rule, true)) {
            return Err(&rule.text);
        }
        let asked = self
            .ask
            .iter()
            .filter(|rule| catches(rule, false))
            .map(|rule| Permission::Rule(rule.text.clone()));
        let open = needs.iter().filter(|need| !self.allows(&action.call, &subject, need)).cloned();
        Ok(open.chain(asked).collect())
    }

    fn allows(&self, call: &ToolCall, subject: &Subject, need: &Permission) -> bool {
        let rules: Vec<_> = self.allow.iter().filter(|rule| rule.grants(call, need)).collect();
        let is_allowed = |part: &String| rules.iter().any(|rule| rule.matches(subject, part));
        rules.iter().any(|rule| rule.pattern.is_none())
            || subject.certain_parts().is_some_and(|parts| parts.iter().all(is_allowed))
    }
}

impl Rule {
    fn parse(text: &str, tools: &[&str]) -> Result<Self, RuleError> {
        let error = |fault: String| RuleError { rule: text.to_owned(), fault };
        let (name, pattern) = match text.trim().split_once('(') {
            None => (text.trim(), None),
            Some((name, rest)) => match rest.strip_suffix(')').map(str::trim) {
                None => return Err(error("does not end with a closing bracket".to_owned())),
                Some("") => return Err(error("has an empty pattern".to_owned())),
                Some(pattern) => (name.trim(), Some(Pattern::new(pattern))),
            },
        };
        let target = match name {
            "network" => Target::Access(Permission::Network),
            "git_write" => Target::Access(Permission::GitWrite),
            "large_write" => Target::Access(Permission::LargeWrite),
            "unsandboxed" => Target::Access(Permission::Unsandboxed),
            _ if name.starts_with(mcp::PREFIX) && pattern.is_some() => {
                return Err(error("has a pattern, but lair cannot tell what an MCP tool acts on".to_owned()));
            }
            // An MCP server may be down, or keep its tools behind a search.
            _ if name.starts_with(mcp::PREFIX) || tools.iter().any(|tool| wildcard(name, tool)) => {
                Target::Tools(name.to_owned())
            }
            _ => {
                return Err(error(format!(
                    "names none of {}, network, git_write, large_write, unsandboxed",
                    tools.join(", ")
                )));
            }
        };
        Ok(Self { text: text.trim().to_owned(), target, pattern, base: None })
    }

    fn concerns(&self, Action { call, description }: &Action, needs: &[Permission]) -> bool {
        match &self.target {
            // A file that may not be overwritten may not be deleted either.
            Target::Tools(pattern)
                if description.kind == CallKind::Delete && covers(pattern, "write_file") =>
            {
                true
            }
            Target::Tools(pattern) => covers(pattern, &call.name),
            Target::Access(permission) => needs.iter().any(|need| includes(permission, need)),
        }
    }

    /// An edit shows what a file holds, so one that may not be read may not be changed either.
    fn keeps_from(&self, action: &Action) -> bool {
        self.hidden().is_some() && !action.description.paths.is_empty()
    }

    /// The pattern of a rule on reading.
    fn hidden(&self) -> Option<&Pattern> {
        self.pattern.as_ref().filter(|_| matches!(&self.target, Target::Tools(name) if name == READ_FILE))
    }

    /// Allowing `cargo *` must not let a build script out of the sandbox, nor destroy what undo cannot bring back.
    fn grants(&self, call: &ToolCall, need: &Permission) -> bool {
        let is_grave =
            matches!(need, Permission::Unsandboxed | Permission::LargeWrite | Permission::WithoutUndo);
        match &self.target {
            Target::Tools(pattern) => !is_grave && covers(pattern, &call.name),
            Target::Access(permission) => includes(permission, need),
        }
    }

    fn matches(&self, subject: &Subject, part: &str) -> bool {
        self.pattern.as_ref().is_some_and(|pattern| match subject {
            // `git push *` also means `git push` alone.
            Subject::Script(_) => {
                wildcard(&pattern.text, part) || wildcard(&pattern.text, &format!("{part} "))
            }
            Subject::Host(_) => wildcard(&pattern.text.to_lowercase(), part),
            Subject::Paths(_) => {
                let path = self.base.as_ref().map_or_else(|| part.into(), |base| base.name(part));
                pattern.glob.as_ref().map_or(path == Path::new(&pattern.text), |glob| glob.is_match(&path))
            }
        })
    }
}

/// What is said of the network is meant of each host too.
fn includes(access: &Permission, need: &Permission) -> bool {
    access == need || *access == Permission::Network && need.is_of_network()
}

/// Paths match as in `.gitignore`: a pattern without a slash at any depth. A leading slash may stand for the workspace,
/// as it does there, or for the root.
fn globs(pattern: &str) -> [String; 2] {
    let path = pattern.trim_end_matches('/');
    let depth = if path.contains('/') { "" } else { "**/" };
    let path = path.trim_start_matches("./");
    [path, path.trim_start_matches('/')].map(|path| format!("{depth}{path}"))
}

/// The globs of what a deny rule keeps from the model, if it is a rule on reading.
pub fn unreadable_under(rule: &str) -> Vec<String> {
    let rule = Rule::parse(rule, &[READ_FILE]).ok();
    rule.iter().filter_map(Rule::hidden).flat_map(|pattern| globs(&pattern.text)).collect()
}

impl Pattern {
    /// A folder matches with all below it.
    fn new(text: &str) -> Self {
        let globs = globs(text)
            .into_iter()
            .flat_map(|glob| [format!("{glob}/**"), glob])
            .map(|glob| GlobBuilder::new(&glob).literal_separator(true).build());
        let glob = globs.collect::<Result<Vec<_>, _>>().and_then(GlobSet::new).ok();
        Self { text: text.to_owned(), glob }
    }
}

impl Subject {
    /// The tool's own description counts, so that an argument which it ignores cannot stand in for one that it uses.
    fn of(description: &Description, real_name: impl Fn(&str) -> Option<String>) -> Self {
        let Description { subject, command, folder, paths, host, .. } = description;
        if let Some(host) = host {
            return Self::Host(host.clone());
        }
        let Some(command) = command else {
            return Self::Paths(
                paths.iter().chain(folder).map(|path| (path.clone(), real_name(path))).collect(),
            );
        };
        // A rule is written for the workspace. A command that starts elsewhere is judged with the `cd` that leads there.
        let is_elsewhere = |folder| real_name(folder).is_none_or(|real| real.starts_with('/'));
        Self::Script(Script::parse(if folder.as_deref().is_some_and(is_elsewhere) {
            subject
        } else {
            command
        }))
    }

    fn possible_parts(&self) -> Vec<String> {
        match self {
            Self::Script(script) => script.possible_commands(),
            Self::Host(host) => vec![host.clone()],
            Self::Paths(paths) => {
                paths.iter().flat_map(|(given, real)| [given].into_iter().chain(real)).cloned().collect()
            }
        }
    }

    fn certain_parts(&self) -> Option<Vec<String>> {
        match self {
            Self::Script(script) => {
                Some(script.certain_commands()?.iter().map(|words| words.join(" ")).collect())
            }
            Self::Host(host) => Some(vec![host.clone()]),
            Self::Paths(paths) if paths.is_empty() => None,
            Self::Paths(paths) => paths.iter().map(|(_, real)| real.clone()).collect(),
        }
    }
}

#[cfg(test)]
mod tests;
