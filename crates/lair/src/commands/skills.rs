//! `lair skills`

use std::{fs::Metadata, path::Path, process::ExitCode, sync::Arc, time::SystemTime};

use lair_config::{Catalog, Skill, SkillOutput};
use lair_protocol::{Ending, Event, Request, SessionId, UserMessage};
use lair_runtime::{Host, Runtime};
use serde_json::Value;

use super::agents::{catalog, shortened};
use crate::{
    flags::{Place, TurnFlags},
    headless::Headless,
    outcome::{Failure, Outcome},
    terminal,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the skills: the project's, yours and the built-in ones
    List {
        /// Also list the fragments that agents are composed of
        #[arg(long)]
        all: bool,
        /// Print one JSON array
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        place: Place,
    },
    /// Show a skill's parameters, files and text
    Show {
        name: String,
        #[command(flatten)]
        place: Place,
    },
    /// Have the agent carry out a skill, and print the result
    Run(Box<RunArgs>),
}

#[derive(clap::Args)]
struct RunArgs {
    name: String,
    /// The value of the first required parameter, or else anything more to tell the agent; - reads standard input
    text: Vec<String>,
    /// A parameter's value (repeatable)
    #[arg(short, long = "param", value_name = "NAME=VALUE", value_parser = assignment)]
    params: Vec<(String, String)>,
    /// Have the agent write the result to this file in the workspace
    #[arg(short, long, value_name = "FILE")]
    output: Option<String>,
    #[command(flatten)]
    turn: TurnFlags,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

pub async fn run(Args { action }: Args, host: Arc<Host>) -> Outcome {
    match action {
        Action::List { all, json, place } => list(&catalog(&host, &place)?, all, json)?,
        Action::Show { name, place } => show(catalog(&host, &place)?.skill(&name)?)?,
        Action::Run(args) => return carry_out(*args, host).await,
    }
    Ok(ExitCode::SUCCESS)
}

/// All that is wrong with any skill's file.
pub(super) fn warnings(catalog: &Catalog) -> impl Iterator<Item = &String> {
    catalog.skill_warnings.iter().chain(catalog.skills().flat_map(|skill| &skill.remarks))
}

fn list(catalog: &Catalog, all: bool, json: bool) -> Result<(), Failure> {
    warnings(catalog).for_each(|warning| terminal::warn(warning));
    let skills: Vec<_> = catalog.skills().filter(|skill| all || skill.is_listed).collect();
    if json {
        return terminal::print_json(&skills);
    }
    let row =
        |skill: &&Skill| [skill.name.clone(), skill.source.scope.to_string(), shortened(&skill.description)];
    terminal::print_table(["NAME", "FROM", "DESCRIPTION"], skills.iter().map(row))
}

fn show(skill: &Skill) -> Result<(), Failure> {
    skill.remarks.iter().for_each(|remark| terminal::warn(remark));
    let mut text = format!("{}: {}\nFrom       {}\n", skill.name, skill.description, skill.source);
    text.extend(skill.parameters.iter().map(|parameter| format!("Parameter  {parameter}\n")));
    text.extend(skill.bundle.files().iter().map(|file| format!("File       {file}\n")));
    terminal::print(&format!("{text}\n{}", skill.body))
}

async fn carry_out(RunArgs { name, text, params, output, turn }: RunArgs, host: Arc<Host>) -> Outcome {
    let is_piped = text == ["-"];
    let headless = || Headless::new(turn.json, is_piped);
    let (workspace, runtime) = (turn.agent.place.workspace(&host)?, crate::runtime::open(host)?);
    let session = runtime.start(&workspace, turn.agent.options(headless().attendance()))?;

    let skill = session.catalog().skill(&name)?;
    if !skill.is_listed {
        return Err(Failure::usage(format!("{name} is a fragment for agents to include, and cannot be run")));
    }
    let text = if is_piped { turn.message("-".to_owned())?.text } else { text.join(" ") };
    let task = session.skill_task(skill, &skill.input(params, text))?;
    let Some(form) = Form::of(skill.output, output, &workspace) else {
        return headless().drive(session, Request::Prompt(turn.message(task)?)).await;
    };

    let id = session.id();
    let message = turn.message(format!("{task}\n\n{}", form.demand()))?;
    let mut status = headless().without_answer().drive(session, Request::Prompt(message)).await?;
    let mut result = answer(&runtime, id)?.map(|answer| form.read(&answer, &workspace));
    if let Some(Err(fault)) = &result {
        let session = runtime.resume(id, turn.agent.options(headless().attendance()))?;
        let message = UserMessage::new(format!("That is not the result: {fault}. {}", form.demand()));
        status = headless().without_answer().drive(session, Request::Prompt(message)).await?;
        result = answer(&runtime, id)?.map(|answer| form.read(&answer, &workspace));
    }
    let result = result.transpose().map_err(|fault| {
        Failure::failed(format!(
            "the skill gave no result: {fault}. `lair sessions show {}` has the answer",
            id.short()
        ))
    })?;
    result.filter(|_| !turn.json).map_or(Ok(()), |text| terminal::print(&text)).map(|()| status)
}

/// The last turn's answer, if it has one.
fn answer(runtime: &Runtime, id: SessionId) -> Result<Option<String>, Failure> {
    Ok(match runtime.log(id)?.pop().map(|record| record.event) {
        Some(Event::TurnFinished { reason: Ending::Done, text, .. }) => Some(text),
        _ => None,
    })
}

/// A result that can be checked.
enum Form {
    Json,
    /// The agent chooses the path.
    File,
    /// With the time of the file that was there before, which is no result.
    NamedFile(String, Option<SystemTime>),
}

impl Form {
    fn of(output: SkillOutput, path: Option<String>, workspace: &Path) -> Option<Self> {
        if let Some(path) = path {
            let before = written_at(&workspace.join(&path));
            return Some(Self::NamedFile(path, before));
        }
        match output {
            SkillOutput::File => Some(Self::File),
            SkillOutput::Json => Some(Self::Json),
            SkillOutput::Text => None,
        }
    }

    fn demand(&self) -> String {
        match self {
            Self::Json => "Your final answer must be one JSON value, and nothing else.".to_owned(),
            Self::NamedFile(path, _) => format!("Write the result to the file {path}."),
            Self::File => {
                "Write the result to a file, and end your answer with a line that has only its path."
                    .to_owned()
            }
        }
    }

    /// What to print, or what is wrong.
    fn read(&self, answer: &str, workspace: &Path) -> Result<String, String> {
        let (path, before) = match self {
            Self::Json => return json_in(answer).map(|value| terminal::json_line(&value)),
            Self::NamedFile(path, before) => (path.as_str(), *before),
            Self::File => {
                (answer.trim().lines().last().unwrap_or_default().trim_matches(['`', '*', ' ']), None)
            }
        };
        match written_at(&workspace.join(path)) {
            None => Err(format!("there is no file {path:.200?}")),
            now if now == before => Err(format!("{path:?} was not written, and is as it was")),
            Some(_) => Ok(path.to_owned()),
        }
    }
}

fn written_at(file: &Path) -> Option<SystemTime> {
    file.metadata().ok().filter(Metadata::is_file)?.modified().ok()
}

/// Models like to put JSON in a code block, or to think aloud before it.
fn json_in(answer: &str) -> Result<Value, String> {
    let answer = answer.rsplit("</think>").next().unwrap_or(answer);
    serde_json::from_str(answer).or_else(|error| {
        let block =
            answer.split_once("```").and_then(|(_, rest)| rest.split_once('\n')?.1.rsplit_once("```"));
        block
            .and_then(|(text, _)| serde_json::from_str(text).ok())
            .ok_or(format!("the answer is not JSON ({error})"))
    })
}
