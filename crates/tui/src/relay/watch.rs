//! Relay mode for the front end that takes one turn.

use std::{
    fs::File,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::{self, JoinHandle},
};

use lair_protocol::{RelayMessage, Request, Wait, transcript::Update};
use lair_terminal::{self as terminal, Palette};
use tokio::sync::mpsc::UnboundedSender;

use super::{
    Advance, Note, RelayExchange, by_files,
    keys::{Input, Keys},
};

const KEYS: &str = "Keys: c copies the message again, p prints it, Ctrl-C stops for now.";

/// Follows a session's transcript, and reads the keyboard only while a message waits for its reply.
pub struct Watch {
    terminal: Option<Arc<File>>,
    requests: UnboundedSender<Request>,
    /// It is made on first need. The listening thread owns it while that runs.
    exchange: Option<RelayExchange>,
    listener: Option<(Arc<AtomicBool>, JoinHandle<RelayExchange>)>,
}

impl Watch {
    pub fn new(terminal: Option<Arc<File>>, requests: UnboundedSender<Request>) -> Self {
        Self { terminal, requests, exchange: None, listener: None }
    }

    /// Call it before anything else may read the terminal because of `update`.
    pub fn follow(&mut self, update: &Update) {
        match update {
            Update::Waiting { waiting } => {
                if let Wait::Relay(message) = &waiting.wait {
                    self.announce(message);
                }
            }
            Update::WaitEnded { .. } => self.stop(),
            _ => {}
        }
    }

    fn announce(&mut self, message: &RelayMessage) {
        self.stop();
        let Some(keys) = self.terminal.clone().and_then(Keys::open) else {
            return terminal::note(&by_files(message));
        };
        let mut exchange = self.exchange.take().unwrap_or_else(RelayExchange::new);
        show(exchange.take_up(message.clone(), KEYS));

        let stop = Arc::new(AtomicBool::new(false));
        let (is_over, requests) = (stop.clone(), self.requests.clone());
        self.listener = Some((stop, thread::spawn(move || listen(exchange, &keys, &is_over, &requests))));
    }

    fn stop(&mut self) {
        if let Some((stop, listener)) = self.listener.take() {
            stop.store(true, Relaxed);
            self.exchange = listener.join().ok();
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.stop();
    }
}

fn show(Note { lines, escape }: Note) {
    let palette = Palette::for_stderr();
    let lines: String = lines.iter().map(|(tone, text)| palette.paint(*tone, text) + "\n").collect();
    terminal::write_err(&format!("{}\n{lines}", escape.unwrap_or_default()));
}

fn listen(
    mut exchange: RelayExchange,
    keys: &Keys,
    is_over: &AtomicBool,
    requests: &UnboundedSender<Request>,
) -> RelayExchange {
    while !is_over.load(Relaxed) {
        let advance = match keys.next() {
            Input::Paste(text) => Advance::Reply(text),
            Input::Key(b'\r' | b'\n') => exchange.advance(),
            Input::Key(b'c' | b'C') => Advance::Show(exchange.copy()),
            Input::Key(b'p' | b'P') => Advance::Show(exchange.text()),
            Input::Key(_) | Input::Nothing => continue,
            Input::Closed => break,
        };
        match advance {
            Advance::Show(note) => show(note),
            // The turn may be over by now.
            Advance::Reply(text) => drop(requests.send(Request::RelayReply { text })),
        }
    }
    exchange
}
