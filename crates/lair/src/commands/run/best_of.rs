//! `lair run --best-of N`

use std::{collections::HashMap, process::ExitCode, sync::Arc, sync::mpsc};

use lair_protocol::{Event, Record};
use lair_runtime::{Attendance, Host};
use lair_team::{BestOf, Contest, News, Standing};
use lair_terminal::{
    self as terminal, Palette, Tone, describe,
    exit::{FAILED, INTERRUPTED, LIMIT_REACHED},
};
use lair_tui::headless::Progress;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::{
    flags::TurnFlags,
    interrupt::until_second_signal,
    outcome::{Failure, Outcome},
};

#[derive(clap::Args)]
#[group(id = "attempts")]
pub struct Flags {
    /// Make this many attempts side by side, in copies of the working tree, and keep the best
    #[arg(long, value_name = "N", help_heading = "Best of N")]
    best_of: Option<u32>,
    /// Another model for the attempts, which take -m and then each of these in turn (repeatable)
    #[arg(long, value_name = "PROVIDER/MODEL", help_heading = "Best of N")]
    contender: Vec<String>,
}

impl Flags {
    pub fn count(&self) -> u32 {
        match self.best_of {
            Some(1) | None => 1 + self.contender.len() as u32,
            Some(count) => count,
        }
    }
}

pub async fn run(flags: Flags, task: String, turn: TurnFlags, host: Arc<Host>) -> Outcome {
    let best_of = BestOf {
        workspace: turn.agent.place.workspace(&host)?,
        options: turn.agent.options(Attendance::Unattended),
        message: turn.message(task)?,
        count: flags.count(),
        contenders: flags.contender,
    };
    let (runtime, stop) = (Arc::new(crate::runtime::open(host)?), CancellationToken::new());
    let (sender, news) = mpsc::channel();
    // On a thread of its own, a full pipe holds up neither the attempts nor an interrupt.
    let printer = tokio::task::spawn_blocking(move || show(news));
    let contest = {
        let tell = move |news| drop(sender.send(news));
        until_second_signal(&stop, best_of.run(runtime, &tell, &stop)).await?
    };
    let Some(contest) = contest.transpose()? else { return Ok(INTERRUPTED.into()) };
    printer.await.map_err(Failure::failed)?;
    if turn.json {
        print_json(&contest)?
    } else {
        print(&contest)?
    }
    let Err(cause) = &contest.adopted else { return Ok(ExitCode::SUCCESS) };
    terminal::error(&format!("{cause} Your files are as they were."));
    Ok(match () {
        () if stop.is_cancelled() => INTERRUPTED.into(),
        () if contest.is_over_budget => LIMIT_REACHED.into(),
        () => FAILED.into(),
    })
}

/// Each attempt's progress, with its number before each line.
fn show(news: mpsc::Receiver<News>) {
    let (palette, mut attempts) = (Palette::for_stderr(), HashMap::new());
    for news in news {
        match news {
            News::Note(text) => terminal::note(&text),
            News::Spent(_) => {}
            News::Attempt(number, update) => {
                let progress = attempts.entry(number).or_insert_with(|| Progress::live(palette, false, None));
                let label = palette.paint(Tone::Accent, &format!("[{number}]"));
                let lines = progress.render(&update);
                terminal::write_err(
                    &lines.lines().map(|line| format!("{label} {line}\n")).collect::<String>(),
                );
            }
        }
    }
}

/// As for any run, only the answer goes to standard output.
fn print(Contest { standings, adopted, usage, .. }: &Contest) -> Result<(), Failure> {
    let rows = standings.iter().zip(1..).map(|(standing, number)| standing.cells(number));
    let headings = Standing::HEADINGS.map(str::to_uppercase);
    let table = terminal::table(headings.each_ref().map(String::as_str), rows, Palette::for_stderr());
    terminal::write_err(&format!("\n{table}"));
    for (standing, number) in standings.iter().zip(1..) {
        standing.objections().for_each(|fault| terminal::note(&format!("Attempt {number}: {fault}")));
    }
    terminal::note(&format!(
        "In all: {}. `lair sessions show` and `lair diff` take any attempt's session.",
        describe::usage(usage)
    ));
    let Ok((session, log)) = adopted else { return Ok(()) };
    let session = session.short();
    terminal::note(&match standings.iter().any(|it| it.is_winner && it.lines > 0) {
        true => format!("The winner is in your files, as session {session}. `lair undo` takes it back."),
        false => format!("The winner changed no file. It is the session {session}."),
    });
    match log.last() {
        Some(Record { event: Event::TurnFinished { text, .. }, .. }) => terminal::print(text),
        _ => Ok(()),
    }
}

/// A line for each attempt, and then the winner's events, as `lair run` prints a turn's.
fn print_json(contest: &Contest) -> Result<(), Failure> {
    #[derive(Serialize)]
    #[serde(tag = "type", rename = "attempt")]
    struct Line<'a> {
        number: usize,
        #[serde(flatten)]
        standing: &'a Standing,
    }
    let mut lines = contest.standings.iter().zip(1..).map(|(standing, number)| Line { number, standing });
    lines.try_for_each(|line| terminal::print_json(&line))?;
    let Ok((session_id, log)) = &contest.adopted else { return Ok(()) };
    terminal::print_json(&Event::SessionStarted { session_id: *session_id })?;
    log.iter().try_for_each(terminal::print_json)
}
