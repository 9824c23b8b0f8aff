//! Helpers for text that several crates need.

/// As much of a command's live output as is worth keeping for someone who looks in later.
const TAIL_BYTES: usize = 8_000;

/// Appends `more` to `output`, and drops all but the end of the whole.
pub fn keep_tail(output: &mut String, more: &str) {
    *output += more;
    output.drain(..output.ceil_char_boundary(output.len().saturating_sub(TAIL_BYTES)));
}
