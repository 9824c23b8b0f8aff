//! Helpers for text that several crates need.

mod decode;
pub mod diff;
mod size;

pub use decode::{NotText, decode, decode_lossy, encoding_of};
pub use size::{BYTES_PER_TOKEN, at_most, clip, estimate_tokens, shorten};

use crate::Usage;

/// As much of a command's live output as is worth keeping for someone who looks in later.
const TAIL_BYTES: usize = 8_000;

/// Appends `more` to `output`, and drops all but the end of the whole.
pub fn keep_tail(output: &mut String, more: &str) {
    *output += more;
    output.drain(..output.ceil_char_boundary(output.len().saturating_sub(TAIL_BYTES)));
}

/// Such as `12.3k tokens in (9.0k cached), 450 out, $0.0312`.
pub fn usage(usage: &Usage) -> String {
    let cached = if usage.cached_tokens > 0 {
        format!(" ({} cached)", count(usage.cached_tokens))
    } else {
        String::new()
    };
    let cost = usage.cost_usd.map(|cost| format!(", {}", dollars(cost))).unwrap_or_default();
    format!("{} tokens in{cached}, {} out{cost}", count(usage.input_tokens), count(usage.output_tokens))
}

pub fn count(number: u64) -> String {
    match number {
        0..1_000 => number.to_string(),
        1_000..1_000_000 => format!("{:.1}k", number as f64 / 1e3),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

/// Such as "1 file" or "2 files".
pub fn counted(count: impl std::fmt::Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// For the content of an element, not for an attribute.
pub fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub fn dollars(amount: f64) -> String {
    if amount < 0.1 { format!("${amount:.4}") } else { format!("${amount:.2}") }
}
