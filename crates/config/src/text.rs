//! Text as people save and type it.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Reads a file as an editor saved it: UTF-8 or UTF-16, with or without a byte order mark, else Windows-1252.
/// Lines end in `\n`.
pub fn decode_text(bytes: &[u8]) -> String {
    let text = decode(bytes);
    // Among line feeds, a lone carriage return is content.
    if text.contains('\n') { text.replace("\r\n", "\n") } else { text.replace('\r', "\n") }
}

/// Like [`decode_text`], but keeps the line endings.
pub(crate) fn decode(bytes: &[u8]) -> String {
    let encoding = Encoding::for_bom(bytes).map_or_else(|| guess_encoding(bytes), |(encoding, _)| encoding);
    encoding.decode_without_bom_handling(bytes).0.trim_start_matches('\u{feff}').to_owned()
}

fn guess_encoding(bytes: &[u8]) -> &'static Encoding {
    // In UTF-16, every second byte of ASCII is zero.
    let zeros = |start| bytes.iter().skip(start).step_by(2).filter(|byte| **byte == 0).count();
    let (even, odd) = (zeros(0), zeros(1));
    if even.max(odd) * 8 > bytes.len() {
        return if odd > even { UTF_16LE } else { UTF_16BE };
    }
    // Other encodings hardly ever form a valid sequence by chance, so one shows UTF-8 that is damaged or cut.
    let has_sequence = bytes.utf8_chunks().any(|chunk| !chunk.valid().is_ascii());
    if has_sequence { UTF_8 } else { WINDOWS_1252 }
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |text: &str| text.to_lowercase().replace(['_', '-'], "");
    let word = plain(&word.chars().take(100).collect::<String>());
    let likeness = |candidate: &str| {
        let candidate = plain(candidate);
        let is_part =
            word.len().min(candidate.len()) > 2 && (candidate.contains(&word) || word.contains(&candidate));
        strsim::normalized_damerau_levenshtein(&word, &candidate) + if is_part { 0.3 } else { 0.0 }
    };
    candidates
        .into_iter()
        .map(|candidate| (likeness(candidate), candidate))
        .filter(|(likeness, _)| *likeness >= 0.5)
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|(_, candidate)| candidate)
}
