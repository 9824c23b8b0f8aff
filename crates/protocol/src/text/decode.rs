//! Turns the bytes of a file into text. This is the only place that decides a file's encoding.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("it has zero bytes, so it is not text, or it is UTF-16 without a byte order mark. Save it as UTF-8")]
pub struct NotText;

/// The encoding that a byte order mark names, else UTF-8 if it fits, else the likeliest of the older ones.
pub fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    match Encoding::for_bom(bytes) {
        Some((marked, _)) => marked,
        // The detector would say the same, but far more slowly.
        None if str::from_utf8(bytes).is_ok() => UTF_8,
        None => {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            // The bytes may be only the start of a file, and so end inside a character.
            detector.feed(bytes, false);
            detector.guess(None, Utf8Detection::Allow)
        }
    }
}

/// Reads a file as an editor saved it. Lines end in `\n`.
pub fn decode(bytes: &[u8]) -> Result<String, NotText> {
    Some(decode_lossy(bytes)).filter(|text| !text.contains('\0')).ok_or(NotText)
}

/// Like [`decode`], for a caller that looks for something in the file and must not pass over a damaged one.
pub fn decode_lossy(bytes: &[u8]) -> String {
    let (text, ..) = encoding_of(bytes).decode(bytes);
    let text = text.trim_start_matches('\u{feff}');
    // Among line feeds, a lone carriage return is content.
    if text.contains('\n') { text.replace("\r\n", "\n") } else { text.replace('\r', "\n") }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};

    use super::*;

    #[test]
    fn older_encodings_read_properly() {
        for (encoding, text) in [
            (GBK, "// 这个函数读取配置文件，并检查每一行。\n"),
            (SHIFT_JIS, "// この関数は設定ファイルを読み込みます。\n"),
            (WINDOWS_1251, "// Эта функция читает настройки.\n"),
            (WINDOWS_1252, "echo café\n"),
        ] {
            assert_eq!(decode(&encoding.encode(text).0).unwrap(), text);
        }
    }

    #[test]
    fn utf8_that_was_cut_inside_a_character_is_still_utf8() {
        assert_eq!(decode(&"é€".as_bytes()[..4]).unwrap(), "é\u{FFFD}");
    }

    #[test]
    fn utf16_needs_its_mark() {
        assert_eq!(decode(b"\xFF\xFEa\0\r\0\n\0").unwrap(), "a\n");
        assert_eq!(decode(b"a\0\r\0\n\0"), Err(NotText));
    }
}
