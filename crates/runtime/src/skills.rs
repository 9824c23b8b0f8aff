//! Skills in a session: the tool that the model loads them with, and the task that a user starts one with.

use std::{cmp::Reverse, sync::Arc, time::Duration};

use async_trait::async_trait;
use lair_agent::Secrets;
use lair_catalog::{Bundle, Catalog, InlineCommand, Scope, Skill, SkillInput};
use lair_protocol::{
    Aliases, Arguments, CallKind, Description, Tool, ToolCall, ToolContext, ToolError, ToolOutput, ToolSpec,
    args,
};
use lair_sandbox::{Command, Sandbox};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use crate::{Error, Session};

pub(crate) const TOOL: &str = "load_skill";
const PAGE_BYTES: usize = 40_000;
const MAX_INLINE_COMMANDS: usize = 20;
const INLINE_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_MATCHES: usize = 10;

impl Session {
    /// The agents and skills that were there when the session was opened.
    pub fn catalog(&self) -> &Catalog {
        &self.services.catalog
    }

    /// The message that has the agent carry out a skill. The input is checked against its parameters at once, and the
    /// future runs the skill's inline commands.
    pub fn skill_task(
        &self,
        skill: &Skill,
        mut input: SkillInput,
    ) -> Result<impl Future<Output = Result<String, Error>> + use<>, Error> {
        let (session, skill) = (self.clone(), skill.clone());
        session.task_of(&skill, &input)?;
        Ok(async move {
            for command in skill.inline_commands(&input).into_iter().take(MAX_INLINE_COMMANDS) {
                input.outputs.push((command.written.clone(), session.output_of(command).await));
            }
            session.task_of(&skill, &input)
        })
    }

    fn task_of(&self, skill: &Skill, input: &SkillInput) -> Result<String, Error> {
        let sandbox = &self.services.sandbox;
        let task = skill.task(input, |path| sandbox.resolve_read(path).is_ok_and(|real| real.is_file()))?;
        // The first line becomes the session's title.
        Ok(format!("Carry out the skill {}.\n\n{task}{}", skill.name, about_files(skill, sandbox)))
    }

    /// It runs before the turn, where undo would not see a change, and so read-only.
    async fn output_of(&self, InlineCommand { line, variables, .. }: InlineCommand) -> String {
        self.services.secrets.search(line.split_whitespace().map(str::to_owned).collect()).await;
        let command = Command::shell(line).read_only(true).timeout(INLINE_TIMEOUT);
        let command = variables.into_iter().fold(command, |command, (name, value)| command.env(name, value));
        let text = match self.services.sandbox.run(command, |_, _| {}, &CancellationToken::new()).await {
            Ok(finished) if finished.success() => finished.output.to_string(),
            Ok(finished) => finished.to_string(),
            Err(error) => format!("[{error}]"),
        };
        self.services.secrets.learn(&text);
        text.trim_end().to_owned()
    }
}

#[derive(Clone)]
pub(crate) struct LoadSkill {
    pub catalog: Arc<Catalog>,
    pub sandbox: Arc<Sandbox>,
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    name: String,
    file: Option<String>,
    page: Option<usize>,
}

pub(crate) fn describe(call: &ToolCall) -> Option<Description> {
    let (verb, key) = if call.text("file").is_some() { ("Load", "file") } else { ("Load skill", "name") };
    (call.name == TOOL).then(|| Description::of(CallKind::Read, verb, &call.arguments, key))
}

#[async_trait]
impl Tool for LoadSkill {
    fn spec(&self) -> ToolSpec {
        args::spec::<Args>(TOOL, "Read a skill, or a file that comes with it. An unknown name searches.")
    }

    fn name(&self) -> String {
        TOOL.to_owned()
    }

    fn aliases(&self) -> Aliases {
        Aliases {
            names: &["skill", "activate_skill"],
            arguments: &[("name", &["skill", "skill_name"]), ("file", &["path", "file_path"])],
            ..Aliases::NONE
        }
    }

    fn gives_instructions(&self) -> bool {
        true
    }

    fn is_read_only(&self) -> bool {
        true
    }

    async fn run(&self, arguments: &Arguments, _: &dyn ToolContext) -> Result<ToolOutput, ToolError> {
        let (tool, arguments) = (self.clone(), args::parse(arguments)?);
        let loaded = tokio::task::spawn_blocking(move || tool.load(&arguments)).await;
        loaded.unwrap_or_else(|error| Err(error.to_string())).map(ToolOutput::text).map_err(ToolError)
    }
}

impl LoadSkill {
    fn load(&self, args: &Args) -> Result<String, String> {
        let name = args.name.trim();
        let skill = self.catalog.skill(name).map_err(|_| self.search(name))?;
        let whole = match args.file.as_deref().unwrap_or_default().trim() {
            "" | "SKILL.md" if skill.is_for_model => {
                skill.instructions() + &about_files(skill, &self.sandbox)
            }
            "" | "SKILL.md" => return Err(format!("The skill {} is not yours to load.", skill.name)),
            file => {
                // A project's skill must not be a way to read files that the sandbox hides.
                let may_read = |real: &_| {
                    (skill.source.scope != Scope::Project || self.sandbox.is_readable(real))
                        && !self.sandbox.is_kept_from_model(real)
                };
                let read = skill.bundle.read(file, may_read);
                read.map_err(|cause| {
                    format!("Cannot read {file}: {cause}.{}", about_files(skill, &self.sandbox))
                })?
            }
        };
        page(&whole, args.page.unwrap_or(1))
    }

    fn search(&self, query: &str) -> String {
        let lower = query.to_lowercase();
        let words: Vec<_> =
            lower.split(|letter: char| !letter.is_alphanumeric()).filter(|word| word.len() > 1).collect();
        let skills = || self.catalog.skills().filter(|skill| skill.is_for_model);
        let nearest = lair_config::nearest(query, skills().map(|skill| skill.name.as_str()));
        let scored = skills().map(|skill| {
            let line = format!("\n- {}: {}", skill.name, skill.description);
            let lower = line.to_lowercase();
            let hits = words.iter().take(20).filter(|word| lower.contains(*word)).count();
            (Reverse(hits + usize::from(nearest == Some(&skill.name))), line)
        });
        let mut matches: Vec<_> = scored.filter(|(Reverse(score), _)| *score > 0).collect();
        matches.sort();
        let lines: String = matches.into_iter().take(MAX_MATCHES).map(|(_, line)| line).collect();
        let found = if lines.is_empty() { "and none mentions it." } else { "but these are like it:" };
        format!("There is no skill named {query:?}, {found}{lines}")
    }
}

fn about_files(skill: &Skill, sandbox: &Sandbox) -> String {
    let files = skill.bundle.files();
    if files.is_empty() {
        return String::new();
    }
    let place = match &skill.bundle {
        Bundle::Folder(folder) if sandbox.is_readable(folder) => {
            format!("They lie in {}.", sandbox.display(folder))
        }
        _ => "Commands cannot see them, so write a script to /tmp before you run it.".to_owned(),
    };
    format!("\n\n[The skill's files, for {TOOL}: {}. {place}]", files.join(", "))
}

/// Returns one page of the text, counting from 1. A page ends at the end of a line if it can.
fn page(text: &str, number: usize) -> Result<String, String> {
    let (mut pages, mut rest) = (Vec::new(), text);
    while rest.len() > PAGE_BYTES {
        let most = rest.floor_char_boundary(PAGE_BYTES);
        let (page, after) = rest.split_at(rest[..most].rfind('\n').map_or(most, |end| end + 1));
        pages.push(page);
        rest = after;
    }
    pages.push(rest);
    match (pages.get(number.saturating_sub(1)), pages.len()) {
        (Some(page), 1) => Ok((*page).to_owned()),
        (Some(page), count) => Ok(format!("{page}\n[Page {} of {count}.]", number.max(1))),
        (None, count) => Err(format!("The last page is {count}.")),
    }
}
