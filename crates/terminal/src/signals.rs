//! Waiting for Ctrl-C or a request to terminate.

use std::io;

use tokio::signal::unix::{Signal, SignalKind, signal};

/// The signals that ask lair to stop. A hang-up is left alone, so that `nohup` works.
pub struct Signals {
    interrupt: Signal,
    terminate: Signal,
}

impl Signals {
    pub fn new() -> io::Result<Self> {
        Ok(Self { interrupt: signal(SignalKind::interrupt())?, terminate: signal(SignalKind::terminate())? })
    }

    pub async fn next(&mut self) {
        tokio::select! {
            _ = self.interrupt.recv() => {}
            _ = self.terminate.recv() => {}
        }
    }
}
