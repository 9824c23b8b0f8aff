//! Heading a message, and cutting one that a chat would not take at once.

use super::MARK;

/// Room in each part for its heading and last line.
const FRAME_CHARS: usize = 250;

/// `text` under the heading `title`, in parts of at most `max_chars`.
pub(crate) fn split(text: &str, title: &str, max_chars: usize) -> Vec<String> {
    let whole = format!("{MARK} {title} ===\n\n{text}\n");
    if whole.chars().count() <= max_chars {
        return vec![whole];
    }
    let pieces = pieces(text, max_chars.saturating_sub(FRAME_CHARS).max(1));
    let count = pieces.len();
    let part = |(piece, number): (&str, usize)| {
        let ending = if piece.ends_with('\n') { "" } else { "\n" };
        let wait = match number < count {
            true => {
                format!("{MARK}: part {} follows. Until the last part, reply only \"OK\" ===\n", number + 1)
            }
            false => String::new(),
        };
        format!("{MARK} {title}, part {number} of {count} ===\n{piece}{ending}{wait}")
    };
    pieces.into_iter().zip(1..).map(part).collect()
}

/// Cuts between lines, unless a line is too long by itself.
fn pieces(mut text: &str, max_chars: usize) -> Vec<&str> {
    let mut pieces = Vec::new();
    while let Some((limit, _)) = text.char_indices().nth(max_chars) {
        let (piece, rest) = text.split_at(text[..limit].rfind('\n').map_or(limit, |feed| feed + 1));
        pieces.push(piece);
        text = rest;
    }
    pieces.push(text);
    pieces
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn parts_fit_and_lose_nothing(text in "([aé語 ]{0,900}\n){0,8}", max_chars in 1000..3000usize) {
            let parts = split(&text, "0123abcd message 4000000000", max_chars);
            prop_assert!(parts.iter().all(|part| part.chars().count() <= max_chars && part.starts_with(MARK)));
            prop_assert_eq!(pieces(&text, max_chars - FRAME_CHARS).concat(), text);
        }
    }
}
