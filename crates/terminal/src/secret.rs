//! Asking for something that must not appear on the screen.

use std::io;

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};

use super::write_err;

/// Reads a line without showing it. In raw mode Ctrl-C is a key, so the terminal is restored after it too.
pub fn ask_hidden(prompt: &str) -> io::Result<Option<String>> {
    crossterm::terminal::enable_raw_mode()?;
    write_err(prompt);
    let line = read_raw_line();
    crossterm::terminal::disable_raw_mode()?;
    write_err("\n");
    line
}

fn read_raw_line() -> io::Result<Option<String>> {
    let mut line = String::new();
    loop {
        let Event::Key(KeyEvent { code, modifiers, .. }) = event::read()? else { continue };
        match (code, modifiers.contains(KeyModifiers::CONTROL)) {
            (KeyCode::Enter, _) | (KeyCode::Char('j' | 'd'), true) => return Ok(Some(line)),
            (KeyCode::Esc, _) | (KeyCode::Char('c'), true) => return Ok(None),
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => drop(line.pop()),
            (KeyCode::Char('u'), true) => line.clear(),
            (KeyCode::Char(letter), false) => line.push(letter),
            _ => {}
        }
    }
}
