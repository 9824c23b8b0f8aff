//! Keys and pastes, read on a thread that sleeps until there is one.

use std::{io, thread, time::Duration};

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use super::Input;

/// Keys that arrive within this time of each other were pasted, since nobody types that fast.
const BURST: Duration = Duration::from_millis(3);

pub const EDITOR_KEY: Key = Key::Ctrl('g');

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

/// Call it once the terminal is raw, and before a prompt is drawn. The channel closes when the terminal is gone.
/// After each [`EDITOR_KEY`], nothing is read until the sender says so, since the next keys may be an editor's.
pub fn listen() -> (UnboundedReceiver<Input>, std::sync::mpsc::Sender<()>) {
    let ((sender, inputs), (go_on, may_go_on)) = (mpsc::unbounded_channel(), std::sync::mpsc::channel());
    // Until the terminal was raw, it turned Enter into a line feed. Only what is waiting now was typed back then.
    let is_early = rustix::io::ioctl_fionread(io::stdin()).is_ok_and(|bytes| bytes > 0)
        || event::poll(Duration::ZERO).unwrap_or(false);
    thread::spawn(move || read(&sender, &may_go_on, is_early));
    (inputs, go_on)
}

fn read(
    sender: &UnboundedSender<Input>,
    may_go_on: &std::sync::mpsc::Receiver<()>,
    mut is_early: bool,
) -> io::Result<()> {
    let mut is_pasting = false;
    let mut ahead = None;
    loop {
        let mut input = match ahead.take() {
            Some(input) => input,
            None => next()?,
        };
        if is_early && input == Input::Key(Key::Newline) {
            input = Input::Key(Key::Enter);
        }
        // Some terminals do not mark a paste. An Enter with text right behind it is part of one, as are those that follow.
        if input == Input::Key(Key::Enter) {
            ahead = next_within(BURST)?;
            if !is_early && ahead == Some(Input::Key(Key::Newline)) {
                // CRLF is one line ending.
                ahead = next_within(BURST)?;
            }
            is_pasting |=
                matches!(ahead, Some(Input::Key(Key::Char(_) | Key::Enter | Key::Newline | Key::Tab)));
        }
        let input = match input {
            Input::Key(Key::Enter) if is_pasting => Input::Paste("\n".to_owned()),
            Input::Key(Key::Tab) if is_pasting => Input::Paste("\t".to_owned()),
            input => input,
        };
        let pauses = input == Input::Key(EDITOR_KEY);
        if sender.send(input).is_err() || pauses && may_go_on.recv().is_err() {
            return Ok(());
        }
        is_early = is_early && (ahead.is_some() || event::poll(BURST)?);
        is_pasting = is_pasting && (ahead.is_some() || event::poll(BURST * 10)?);
    }
}

fn next_within(timeout: Duration) -> io::Result<Option<Input>> {
    event::poll(timeout)?.then(next).transpose()
}

fn next() -> io::Result<Input> {
    Ok(match event::read()? {
        Event::Paste(text) => Input::Paste(text),
        Event::FocusGained => Input::Focus(true),
        Event::FocusLost => Input::Focus(false),
        Event::Key(event) if event.kind != KeyEventKind::Release => {
            key(event).map_or(Input::Redraw, Input::Key)
        }
        _ => Input::Redraw,
    })
}

/// Translates a key event. Readline's shortcuts become the key that they stand for.
fn key(KeyEvent { code, modifiers, .. }: KeyEvent) -> Option<Key> {
    let (ctrl, alt) = (modifiers.contains(KeyModifiers::CONTROL), modifiers.contains(KeyModifiers::ALT));
    Some(match code {
        KeyCode::Char(letter) if ctrl => match letter {
            'a' => Key::Home,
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
