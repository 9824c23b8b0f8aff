//! A report as Markdown.

use lair_protocol::transcript::fenced;

use super::{Block, TITLE};
use crate::single_spaced;

pub(super) fn render(blocks: &[Block]) -> String {
    blocks.iter().fold(format!("# {TITLE}\n"), |text, next| format!("{text}\n{}\n", block(next)))
}

fn block(block: &Block) -> String {
    match block {
        Block::Section(title) => format!("## {title}"),
        Block::Finding(severity, title) => format!("### {} ({severity})", escape(title)),
        Block::Paragraph(text) => paragraph(&escape(text)),
        Block::Facts(facts) => facts
            .iter()
            .map(|(name, text)| format!("- **{name}:** {}", escape(text)))
            .collect::<Vec<_>>()
            .join("\n"),
        Block::Verbatim(text) => fenced("text", text),
        Block::Table(headings, rows) => {
            let row = |cells: &Vec<String>| {
                cells.iter().map(|cell| format!("| {} ", escape(cell))).collect::<String>()
            };
            let rows: String = rows.iter().map(|cells| format!("\n{}|", row(cells))).collect();
            format!("| {} |\n{}|{rows}", headings.join(" | "), "|---".repeat(headings.len()))
        }
    }
}

/// One line in which nothing is markup.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for letter in single_spaced(text).chars() {
        if "\\`*_[]<>&|~#$".contains(letter) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}

/// At the start of a line, more is markup: `-`, `+` and `1.` begin lists.
fn paragraph(escaped: &str) -> String {
    let (digits, rest) = escaped.split_at(escaped.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(0));
    let is_marker = if digits.is_empty() {
        rest.starts_with(['-', '+'])
    } else {
        matches!(rest.split(' ').next(), Some("." | ")"))
    };
    format!("{digits}{}{rest}", if is_marker { "\\" } else { "" })
}
