//! Single keys and whole pastes from the terminal.

use std::{fs::File, io::Read, sync::Arc};

use lair_relay::MAX_REPLY_BYTES;
use lair_terminal as terminal;
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    io::Errno,
    termios::{self, InputModes, LocalModes, OptionalActions, QueueSelector, SpecialCodeIndex, Termios},
};

const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

/// Milliseconds of silence that end a key, a paste without brackets, and a bracketed paste that never ends.
const AFTER_KEY: i64 = 30;
const AFTER_PASTE: i64 = 500;
const IN_BRACKETS: i64 = 10_000;

#[derive(Debug, PartialEq)]
pub enum Input {
    Nothing,
    Key(u8),
    Paste(String),
    Closed,
}

/// The terminal without echo or line editing, until this is dropped. Ctrl-C and output work as usual.
pub struct Keys {
    terminal: Arc<File>,
    before: Termios,
}

impl Keys {
    pub fn open(terminal: Arc<File>) -> Option<Self> {
        // Changing the terminal would stop a job that runs in the background.
        if termios::tcgetpgrp(&terminal).is_ok_and(|group| group != rustix::process::getpgrp()) {
            return None;
        }
        let before = termios::tcgetattr(&terminal).ok()?;
        let mut modes = before.clone();
        modes.local_modes -= LocalModes::ICANON | LocalModes::ECHO | LocalModes::IEXTEN;
        modes.input_modes -= InputModes::ICRNL;
        modes.special_codes[SpecialCodeIndex::VMIN] = 1;
        modes.special_codes[SpecialCodeIndex::VTIME] = 0;
        termios::tcsetattr(&terminal, OptionalActions::Flush, &modes).ok()?;
        terminal::write_err("\x1b[?2004h");
        Some(Self { terminal, before })
    }

    /// Waits only a moment for input to begin.
    pub fn next(&self) -> Input {
        let (mut bytes, mut buffer) = (Vec::new(), vec![0; 1 << 16]);
        while !bytes.ends_with(PASTE_END) && self.has_input(timeout(&bytes)) {
            match (&*self.terminal).read(&mut buffer) {
                Ok(length @ 1..) => bytes.extend(&buffer[..length]),
                _ => return Input::Closed,
            }
            // Enough is kept for the paste to be refused as too large, and for its end to be seen.
            if bytes.len() > 2 * MAX_REPLY_BYTES + buffer.len() {
                bytes.drain(2 * MAX_REPLY_BYTES..bytes.len() - PASTE_END.len());
            }
        }
        input(&bytes)
    }

    fn has_input(&self, milliseconds: i64) -> bool {
        let timeout = Timespec { tv_sec: milliseconds / 1000, tv_nsec: milliseconds % 1000 * 1_000_000 };
        loop {
            match poll(&mut [PollFd::new(&self.terminal, PollFlags::IN)], Some(&timeout)) {
                Err(Errno::INTR) => {}
                ready => return ready.is_ok_and(|count| count > 0),
            }
        }
    }
}

impl Drop for Keys {
    fn drop(&mut self) {
        terminal::write_err("\x1b[?2004l");
        // Unread keys are discarded, so that they neither answer a later approval nor reach the shell.
        let _ = termios::tcflush(&self.terminal, QueueSelector::IFlush);
        let _ = termios::tcsetattr(&self.terminal, OptionalActions::Now, &self.before);
    }
}

fn timeout(bytes: &[u8]) -> i64 {
    let has_ended = || bytes.windows(PASTE_END.len()).rev().take(16).any(|end| end == PASTE_END);
    match bytes.starts_with(PASTE_START) {
        true if !has_ended() => IN_BRACKETS,
        false if bytes.len() > 2 => AFTER_PASTE,
        _ => AFTER_KEY,
    }
}

fn input(bytes: &[u8]) -> Input {
    let text = String::from_utf8_lossy(bytes);
    let bracketed = text
        .split_once("\x1b[200~")
        .map(|(_, rest)| rest.rsplit_once("\x1b[201~").map_or(rest, |(text, _)| text));
    let pasted = match (bracketed, bytes) {
        (Some(text), _) => text,
        (None, [key] | [key, b'\r' | b'\n']) => return Input::Key(*key),
        // An arrow key, a letter of several bytes, or hasty typing.
        (None, _) if bytes.starts_with(b"\x1b") || bytes.len() < "[DONE]".len() => return Input::Nothing,
        (None, _) => &text,
    };
    Input::Paste(pasted_text(pasted))
}

/// A terminal sends the ends of pasted lines as carriage returns.
pub fn pasted_text(pasted: &str) -> String {
    pasted.replace("\r\n", "\n").replace('\r', "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_told_from_pastes() {
        assert_eq!(
            [&b"\r"[..], b"\x1b[1;5A", "é".as_bytes()].map(input),
            [Input::Key(b'\r'), Input::Nothing, Input::Nothing]
        );
        for bytes in [&b"\x1b[200~one\rtwo\r\x1b[201~\r"[..], b"one\r\ntwo\r"] {
            assert_eq!(input(bytes), Input::Paste("one\ntwo\n".to_owned()));
        }
    }
}
