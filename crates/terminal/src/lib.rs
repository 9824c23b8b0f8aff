//! Printing, for every front end that runs in a terminal or on its streams.
//!
//! Everything here takes text from anywhere, and shows its control characters instead of obeying them.

pub mod describe;
pub mod diff;
pub mod exit;
mod palette;
mod secret;
mod signals;
mod text;

use std::{
    io::{self, Write},
    time::SystemTime,
};

use lair_runtime::Error;
pub use palette::{Palette, Tone};
pub use secret::ask_hidden;
use serde::Serialize;
pub use signals::Signals;
pub use text::{json_line, one_line, plain};
use unicode_width::UnicodeWidthStr;

/// Prints to standard output, ending with a newline.
pub fn print(text: &str) -> Result<(), Error> {
    write_out(&format!("{}\n", plain(text.strip_suffix('\n').unwrap_or(text))))
}

pub fn print_json(value: &impl Serialize) -> Result<(), Error> {
    write_out(&json_line(value))
}

pub fn print_table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Result<(), Error> {
    write_out(&table(headings, rows, Palette::for_stdout()))
}

pub fn table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    palette: Palette,
) -> String {
    lay_out(&headings, rows.into_iter().map(Vec::from).collect(), palette)
}

/// This part is not generic, so that it is compiled once and not for each table.
fn lay_out(headings: &[&str], mut rows: Vec<Vec<String>>, palette: Palette) -> String {
    rows.iter_mut().flatten().for_each(|cell| *cell = one_line(cell, usize::MAX));
    rows.insert(0, headings.iter().copied().map(str::to_owned).collect());
    let widest = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths: Vec<_> = (0..headings.len()).map(widest).collect();
    let line = |row: &[String]| {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.width() + 2)));
        cells.collect::<String>().trim_end().to_owned()
    };
    let headings = palette.paint(Tone::Strong, &line(&rows[0]));
    rows[1..].iter().fold(headings + "\n", |text, row| text + &line(row) + "\n")
}

/// Writes text that is already safe, and perhaps coloured. A reader that has left, as `head` does, is no error.
pub fn write_out(text: &str) -> Result<(), Error> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Like [`write_out`], for standard error, where a failure has nowhere to be reported.
pub fn write_err(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Tells the user something on standard error.
pub fn note(text: &str) {
    write_err(&format!("{}\n", plain(text)));
}

pub fn warn(text: &str) {
    write_err(&Palette::for_stderr().labelled(Tone::Warning, "warning", text));
}

pub fn error(text: &str) {
    write_err(&Palette::for_stderr().labelled(Tone::Bad, "error", text));
}

pub fn local_time(time: SystemTime) -> String {
    jiff::ZonedDateTime::try_from(time)
        .map(|time| time.strftime("%Y-%m-%d %H:%M").to_string())
        .unwrap_or_default()
}
