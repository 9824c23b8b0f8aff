//! How a text file's characters are stored as bytes.

use std::borrow::Cow;

use encoding_rs::{DecoderResult, Encoding, UTF_16BE, UTF_16LE};
use lair_protocol::text::encoding_of;
use memchr::memchr;

/// How much of a file's beginning tells whether it is text, and how its lines end.
pub(crate) const HEAD_BYTES: usize = 64 * 1024;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Format {
    pub encoding: &'static Encoding,
    /// The length of the byte order mark, if there is one.
    pub bom: usize,
    /// Lines end in a lone carriage return, which is decoded as a line feed.
    carriage_returns: bool,
}

/// A character that the file's encoding cannot hold.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Unencodable {
    pub character: char,
    pub encoding: &'static str,
}

impl Format {
    /// The format of the file that begins with these bytes, or `None` if it is not text.
    pub fn detect(bytes: &[u8]) -> Option<Self> {
        let head = bytes.get(..HEAD_BYTES).unwrap_or(bytes);
        let bom = Encoding::for_bom(head).map_or(0, |(_, length)| length);
        // A search meets many binary files, and guessing an encoding for each would be slow.
        if bom == 0 && memchr(0, head).is_some() {
            return None;
        }
        let encoding = encoding_of(bytes);
        let (text, _) = encoding.decode_without_bom_handling(&head[bom..]);
        let carriage_returns = !text.contains('\n') && text.contains('\r');
        memchr(0, text.as_bytes()).is_none().then_some(Self { encoding, bom, carriage_returns })
    }

    pub fn with_line_feeds<'a>(&self, text: Cow<'a, str>) -> Cow<'a, str> {
        if self.carriage_returns { text.replace('\r', "\n").into() } else { text }
    }

    /// How long the first character of `bytes` is in UTF-8, and how many of the bytes it takes.
    pub fn first_character(&self, bytes: &[u8]) -> (usize, usize) {
        let mut decoder = self.encoding.new_decoder_without_bom_handling();
        for (taken, byte) in (1..).zip(bytes) {
            match decoder.decode_to_utf8_without_replacement(&[*byte], &mut [0; 16], taken == bytes.len()) {
                (DecoderResult::Malformed(length, _), ..) => {
                    return (char::REPLACEMENT_CHARACTER.len_utf8(), length.into());
                }
                (_, _, 0) => {}
                (_, _, written) => return (written, taken),
            }
        }
        (0, bytes.len())
    }

    pub fn encode(&self, text: &str, bytes: &mut Vec<u8>) -> Result<(), Unencodable> {
        let text = if self.carriage_returns { text.replace('\n', "\r").into() } else { Cow::from(text) };
        // encoding_rs reads UTF-16, but does not write it.
        if self.encoding == UTF_16LE {
            bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
        } else if self.encoding == UTF_16BE {
            bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
        } else if let (encoded, _, false) = self.encoding.encode(&text) {
            bytes.extend_from_slice(&encoded);
        } else {
            let is_lacking = |character: &char| self.encoding.encode(character.encode_utf8(&mut [0; 4])).2;
            let character = text.chars().find(is_lacking).unwrap_or_default();
            return Err(Unencodable { character, encoding: self.encoding.name() });
        }
        Ok(())
    }
}
