//! Keeping text and lists within bounds, and estimating what they cost a model.

use std::borrow::Cow;

/// Prose takes about four bytes a token and code nearer three. Guessing high errs on the safe side of each limit.
pub const BYTES_PER_TOKEN: u64 = 3;

pub fn estimate_tokens(bytes: usize) -> u64 {
    bytes as u64 / BYTES_PER_TOKEN
}

/// The first `limit` bytes of `text`, and an ellipsis if there is more.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        text.into()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(limit)]).into()
    }
}

/// At most `limit` bytes of `text`: its two ends, and how much lay between.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    const NOTE_BYTES: usize = 48;
    if text.len() <= limit {
        return text.into();
    }
    let half = limit.saturating_sub(NOTE_BYTES) / 2;
    let head = &text[..text.floor_char_boundary(half)];
    let tail = &text[text.ceil_char_boundary(text.len() - half)..];
    format!("{head}\n[… {} bytes left out …]\n{tail}", text.len() - head.len() - tail.len()).into()
}

/// The first `limit` items, and "and N more" in place of the rest. One item too many is simply kept.
pub fn at_most(mut items: Vec<String>, limit: usize) -> Vec<String> {
    if let more @ 2.. = items.len().saturating_sub(limit) {
        items.splice(limit.., [format!("and {more} more")]);
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_keeps_both_ends_within_the_limit() {
        let text = format!("start{}end", "é".repeat(500));
        for limit in 60..80 {
            let clipped = clip(&text, limit);
            assert!(
                clipped.len() <= limit && clipped.starts_with("start") && clipped.ends_with("end"),
                "{clipped}"
            );
        }
        assert_eq!(clip("short", 5), "short");
    }

    #[test]
    fn shortening_never_splits_a_character() {
        assert_eq!([shorten("été", 4), shorten("été", 5)], ["ét…", "été"]);
    }

    #[test]
    fn a_long_list_counts_what_it_leaves_out() {
        let list = |length: usize| at_most(vec!["a".to_owned(); length], 2).join(", ");
        assert_eq!([list(3), list(4)], ["a, a, a", "a, a, and 2 more"]);
    }
}
