//! `lair skills run`

use std::sync::Arc;

use lair_protocol::{Ending, Event, Request, SessionId, UserMessage};
use lair_runtime::{Host, Runtime};
use lair_terminal as terminal;
use lair_tui::headless::Headless;

use super::form::Form;
use crate::{
    flags::TurnFlags,
    outcome::{Failure, Outcome},
};

#[derive(clap::Args)]
pub struct Args {
    /// As in `lair skills list`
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

pub async fn run(Args { name, text, params, output, turn }: Args, host: Arc<Host>) -> Outcome {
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
