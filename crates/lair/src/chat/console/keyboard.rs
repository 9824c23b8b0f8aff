//! Keys and pastes, read on a thread that sleeps until there is one.

use std::{io, thread, time::Duration};

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use super::Input;

/// Nobody types this fast.
const BURST: Duration = Duration::from_millis(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Char(char),
    Ctrl(char),
    Alt(char),
    Enter,
    Newline,
    Tab,
    BackTab,
    Escape,
    Backspace,
    Delete,
    Up,
    Down,
    Left,
    Right,
    Home,
    End,
    WordLeft,
    WordRight,
    WordBackspace,
    WordDelete,
}

/// The channel closes when the terminal is gone.
pub fn listen() -> UnboundedReceiver<Input> {
    let (sender, inputs) = mpsc::unbounded_channel();
    thread::spawn(move || read(&sender));
    inputs
}

fn read(sender: &UnboundedSender<Input>) -> io::Result<()> {
    // Some terminals do not mark a paste. An Enter with more right behind it is part of one, as are those that follow.
    let mut is_pasting = false;
    loop {
        let input = match event::read()? {
            Event::Paste(text) => Some(Input::Paste(text)),
            Event::Key(event) if event.kind != KeyEventKind::Release => match key(event) {
                Some(Key::Enter) if is_pasting || event::poll(BURST)? => {
                    is_pasting = true;
                    Some(Input::Paste("\n".to_owned()))
                }
                Some(Key::Tab) if is_pasting => Some(Input::Paste("\t".to_owned())),
                key => key.map(Input::Key),
            },
            _ => None,
        };
        if input.is_some_and(|input| sender.send(input).is_err()) {
            return Ok(());
        }
        is_pasting = is_pasting && event::poll(BURST * 10)?;
    }
}

/// Readline's other names for a key become that key.
fn key(KeyEvent { code, modifiers, .. }: KeyEvent) -> Option<Key> {
    let (ctrl, alt) = (modifiers.contains(KeyModifiers::CONTROL), modifiers.contains(KeyModifiers::ALT));
    Some(match code {
        KeyCode::Char(letter) if ctrl => match letter {
            'a' => Key::Home,
            'b' => Key::Left,
            'e' => Key::End,
            'f' => Key::Right,
            'h' => Key::Backspace,
            'j' => Key::Newline,
            'm' => Key::Enter,
            'n' => Key::Down,
            'p' => Key::Up,
            '[' => Key::Escape,
            '7' | '/' | '-' => Key::Ctrl('_'),
            _ => Key::Ctrl(letter),
        },
        KeyCode::Char('b') if alt => Key::WordLeft,
        KeyCode::Char('f') if alt => Key::WordRight,
        KeyCode::Char('d') if alt => Key::WordDelete,
        KeyCode::Char(letter) if alt => Key::Alt(letter),
        KeyCode::Char(letter) => Key::Char(letter),
        KeyCode::Enter if modifiers.is_empty() => Key::Enter,
        KeyCode::Enter => Key::Newline,
        KeyCode::Left if ctrl || alt => Key::WordLeft,
        KeyCode::Right if ctrl || alt => Key::WordRight,
        KeyCode::Backspace if ctrl || alt => Key::WordBackspace,
        KeyCode::Delete if ctrl || alt => Key::WordDelete,
        KeyCode::Tab => Key::Tab,
        KeyCode::BackTab => Key::BackTab,
        KeyCode::Esc => Key::Escape,
        KeyCode::Backspace => Key::Backspace,
        KeyCode::Delete => Key::Delete,
        KeyCode::Up => Key::Up,
        KeyCode::Down => Key::Down,
        KeyCode::Left => Key::Left,
        KeyCode::Right => Key::Right,
        KeyCode::Home => Key::Home,
        KeyCode::End => Key::End,
        _ => return None,
    })
}
