//! Colour, by meaning. It uses the terminal's own sixteen colours, so it suits light and dark themes.

use std::io::{self, IsTerminal};

use super::plain;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Normal,
    Strong,
    Faint,
    Accent,
    Good,
    Warning,
    Bad,
}

#[derive(Clone, Copy, Debug)]
pub struct Palette {
    pub has_colour: bool,
}

impl Palette {
    pub fn for_stdout() -> Self {
        Self::for_stream(&io::stdout())
    }

    pub fn for_stderr() -> Self {
        Self::for_stream(&io::stderr())
    }

    fn for_stream(stream: &impl IsTerminal) -> Self {
        let is_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        Self { has_colour: stream.is_terminal() && !is_refused && !is_dumb }
    }

    /// `text`, made safe, in this tone.
    pub fn paint(self, tone: Tone, text: &str) -> String {
        let code = match tone {
            _ if !self.has_colour || text.is_empty() => return plain(text).into_owned(),
            Tone::Normal => return plain(text).into_owned(),
            Tone::Strong => 1,
            Tone::Faint => 2,
            Tone::Accent => 36,
            Tone::Good => 32,
            Tone::Warning => 33,
            Tone::Bad => 31,
        };
        format!("\x1b[{code}m{}\x1b[0m", plain(text))
    }

    /// A line such as `warning: text`.
    pub fn labelled(self, tone: Tone, label: &str, text: &str) -> String {
        format!("{} {}\n", self.paint(tone, &format!("{label}:")), plain(text.trim_end()))
    }
}
