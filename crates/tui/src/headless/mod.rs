//! The front end that takes one turn and exits.

mod progress;
mod prompt;

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
    time::Duration,
};

use lair_protocol::{
    Ending, Event, NoticeLevel, Record, Request, Wait,
    transcript::{Fold, Update, Waiting},
};
use lair_runtime::{Attendance, Error, Events, Session};
use lair_terminal::{
    self as terminal, Palette, Signals,
    exit::{INTERRUPTED, status_of},
};
use tokio::{
    runtime::Handle,
    sync::mpsc::{self, UnboundedSender},
};

use self::prompt::Keyboard;
pub use self::{progress::Progress, prompt::choice};
use crate::relay::Watch;

pub struct Headless {
    json: bool,
    prints_answer: bool,
    keyboard: Option<Keyboard>,
    resume_flags: String,
}

impl Headless {
    pub fn new(json: bool, stdin_is_taken: bool) -> Self {
        Self {
            json,
            prints_answer: true,
            keyboard: Keyboard::find(stdin_is_taken),
            resume_flags: String::new(),
        }
    }

    /// A session does not store its `--config` file, so the advice on how to go on must name it.
    pub fn with_config(self, file: Option<&std::path::Path>) -> Self {
        let flag = |file: &std::path::Path| match file.to_string_lossy() {
            plain if plain.chars().all(|it| it.is_alphanumeric() || "/._-".contains(it)) => {
                format!(" --config {plain}")
            }
            other => format!(" --config '{}'", other.replace('\'', r"'\''")),
        };
        Self { resume_flags: file.map(flag).unwrap_or_default(), ..self }
    }

    /// For a caller that checks the answer before it prints it.
    pub fn without_answer(self) -> Self {
        Self { prints_answer: false, ..self }
    }

    pub fn attendance(&self) -> Attendance {
        if self.keyboard.is_some() { Attendance::Attended } else { Attendance::Unattended }
    }

    /// Sends `request`, and shows the turn to its end. A signal interrupts it; a second one leaves at once.
    pub async fn drive(self, session: Session, request: Request) -> Result<ExitCode, Error> {
        let mut signals = Signals::new()?;
        // Connecting can wait long for a keychain or an MCP server, so a signal must be able to end it.
        tokio::select! {
            connected = session.connect() => connected?,
            () = signals.next() => return Ok(INTERRUPTED.into()),
        }
        let (requests, mut typed) = mpsc::unbounded_channel();
        let events = session.events(session.last_seq());
        let mut progress =
            Progress::live(Palette::for_stderr(), io::stderr().is_terminal(), Some(session.id()));
        progress.resume_flags.clone_from(&self.resume_flags);
        // The turn may go on with calls that were recorded before it.
        let mut fold = session.fold();
        session.open_calls().into_iter().for_each(|call| drop(fold.apply(&Event::ToolCall(call))));
        // On a thread of its own, a full pipe holds up neither the agent nor an interrupt.
        let printer = tokio::task::spawn_blocking(move || self.print(events, fold, progress, requests));

        let mut turn = Box::pin(session.send(request));
        let mut is_interrupted = false;
        let ending = loop {
            tokio::select! {
                ending = &mut turn => break ending?,
                Some(answer) = typed.recv() => drop(session.send(answer)),
                () = signals.next() => match std::mem::replace(&mut is_interrupted, true) {
                    false => drop(session.send(Request::Interrupt)),
                    true => return Ok(INTERRUPTED.into()),
                },
            }
        };
        drop(session);
        tokio::select! {
            printed = printer => printed.map_err(Error::failed)??,
            () = signals.next() => return Ok(INTERRUPTED.into()),
            // Whoever sent the signal may have stopped reading the output, so lair does not wait for ever to print it.
            () = tokio::time::sleep(Duration::from_secs(2)), if is_interrupted => {}
        }
        Ok(status_of(ending.unwrap_or(Ending::Failed)))
    }

    fn print(
        self,
        mut events: Events,
        mut fold: Fold,
        mut progress: Progress,
        requests: UnboundedSender<Request>,
    ) -> Result<(), Error> {
        // A failure to print is reported only at the end, so that questions are still asked meanwhile.
        let mut printed = Ok(());
        let mut relay = Watch::new(self.keyboard.as_ref().map(Keyboard::terminal), requests.clone());
        while let Some(record) = Handle::current().block_on(events.next())? {
            let updates = fold.apply(&record.event);
            let shown: String = updates.iter().map(|update| progress.render(update)).collect();
            printed = printed.and(if self.json {
                show_json(&record)
            } else {
                show(&shown, &record, self.prints_answer)
            });
            for update in updates {
                relay.follow(&update);
                if let (Update::Waiting { waiting }, Some(keyboard)) = (update, &self.keyboard)
                    && let Waiting { wait: Wait::Request { request_id, question, .. }, action, .. } = *waiting
                {
                    keyboard.ask(request_id, question, action.as_ref(), requests.clone());
                }
            }
        }
        printed
    }
}

/// Standard output usually goes to a program, so whoever reads the job's log is told what went wrong too.
fn show_json(record: &Record) -> Result<(), Error> {
    match &record.event {
        _ if io::stdout().is_terminal() => {}
        Event::Notice { level: NoticeLevel::Warning, text } | Event::ReplyDiscarded { reason: text } => {
            terminal::warn(text)
        }
        Event::TurnFinished { reason, text, .. } if *reason != Ending::Done => terminal::error(text),
        _ => {}
    }
    terminal::print_json(record)
}

fn show(progress: &str, record: &Record, prints_answer: bool) -> Result<(), Error> {
    // A terminal has just shown the answer as it streamed.
    let was_streamed = || io::stdout().is_terminal() && io::stderr().is_terminal();
    let printed = match &record.event {
        Event::TurnFinished { reason: Ending::Done, text, .. } if prints_answer && !was_streamed() => {
            terminal::print(text)
        }
        _ => Ok(()),
    };
    terminal::write_err(progress);
    printed
}
