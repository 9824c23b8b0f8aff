//! `lair run`

mod best_of;
mod keep_jobs;

use std::{path::PathBuf, sync::Arc};

use lair_protocol::Request;
use lair_runtime::Host;

use crate::{flags::TurnFlags, form::Form, outcome::Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// What to do, or - to read it from standard input
    task: String,
    #[command(flatten)]
    pub turn: TurnFlags,
    /// Print one JSON value that fits this JSON Schema, or fail
    #[arg(long, value_name = "FILE", conflicts_with_all = ["best_of", "contender"])]
    output_schema: Option<PathBuf>,
    #[command(flatten)]
    worktree: super::worktree::Flag,
    #[command(flatten)]
    jobs: keep_jobs::Flags,
    #[command(flatten)]
    best_of: best_of::Flags,
}

pub async fn run(
    Args { task, mut turn, output_schema, worktree, jobs, best_of }: Args,
    host: Arc<Host>,
) -> Outcome {
    if jobs.needs_second_lair() {
        return keep_jobs::run_second_lair().await;
    }
    if worktree.worktree.is_some() {
        turn.agent.place.workspace = Some(worktree.workspace(&turn.agent, &host).await?);
    }
    if best_of.count() != 1 {
        return best_of::run(best_of, task, turn, host).await;
    }
    let (form, is_piped) = (output_schema.as_deref().map(Form::of_schema).transpose()?, task == "-");
    let headless = turn.headless(is_piped);
    let message = turn.message(task)?;
    let (workspace, runtime) = (turn.agent.place.workspace(&host)?, crate::runtime::open(host)?);
    let session = runtime.start(&workspace, turn.agent.options(headless.attendance()))?;
    let kept = jobs.report_to.map(|socket| (socket, session.keep_jobs()));
    let outcome = match form {
        Some(form) => form.drive(&runtime, session, message, &turn, is_piped).await,
        None => headless.drive(session, Request::Prompt(message)).await,
    };
    match kept {
        Some((socket, jobs)) => keep_jobs::stay(&socket, outcome, jobs).await,
        None => outcome,
    }
}
