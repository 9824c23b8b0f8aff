//! `lair skills run`

use std::sync::Arc;

use lair_protocol::Request;
use lair_runtime::Host;

use crate::{
    flags::TurnFlags,
    form::Form,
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
    let headless = || turn.headless(is_piped);
    let (workspace, runtime) = (turn.agent.place.workspace(&host)?, crate::runtime::open(host)?);
    let session = runtime.start(&workspace, turn.agent.options(headless().attendance()))?;

    let skill = session.catalog().skill(&name)?;
    if !skill.is_listed {
        return Err(Failure::usage(format!("{name} is a fragment for agents to include, and cannot be run")));
    }
    let text = if is_piped { turn.message("-".to_owned())?.text } else { text.join(" ") };
    let task = session.skill_task(skill, skill.input(params, text))?.await?;
    let Some(form) = Form::of(skill.output, output, &workspace) else {
        return headless().drive(session, Request::Prompt(turn.message(task)?)).await;
    };
    form.drive(&runtime, session, turn.message(task)?, &turn, is_piped).await
}
