//! How a text file's characters are stored as bytes.

use std::{borrow::Cow, iter};

use encoding_rs::WINDOWS_1252;

/// How much of a file's beginning decides its format.
pub(crate) const HEAD_BYTES: usize = 64 * 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Format {
    pub encoding: Encoding,
    pub bom: &'static [u8],
    /// Lines end in a lone carriage return, which is decoded as a line feed.
    pub carriage_returns: bool,
}

/// UTF-8 and Windows-1252 are decoded alike: what is valid UTF-8 as that, any other byte as Windows-1252.
/// So a file that mixes them reads well too. They differ in how new text is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    #[default]
    Utf8,
    Windows1252,
    Utf16Le,
    Utf16Be,
}

/// A character that the file's encoding cannot hold.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Unencodable(pub char);

impl Format {
    /// The format of the file that begins with these bytes, or `None` if it is not text.
    pub fn detect(bytes: &[u8]) -> Option<Self> {
        let head = bytes.get(..HEAD_BYTES).unwrap_or(bytes);
        let (encoding, bom): (_, &[u8]) = match head {
            [0xEF, 0xBB, 0xBF, ..] => (Encoding::Utf8, b"\xEF\xBB\xBF"),
            [0xFF, 0xFE, ..] => (Encoding::Utf16Le, b"\xFF\xFE"),
            [0xFE, 0xFF, ..] => (Encoding::Utf16Be, b"\xFE\xFF"),
            _ if memchr::memchr(0, head).is_some() => (unmarked_utf16(head)?, b""),
            _ => (single_byte_encoding(bytes), b""),
        };
        let format = Self { encoding, bom, carriage_returns: false };
        let text = format.decode(&head[bom.len()..]);
        let carriage_returns = !text.contains('\n') && text.contains('\r');
        (!text.contains('\0')).then_some(Self { carriage_returns, ..format })
    }

    /// Decodes bytes that follow the byte order mark.
    pub fn decode<'a>(&self, bytes: &'a [u8]) -> Cow<'a, str> {
        let text = match (self.encoding, str::from_utf8(bytes)) {
            (Encoding::Utf8 | Encoding::Windows1252, Ok(text)) => Cow::Borrowed(text),
            _ => self.characters(bytes).map(|(character, _)| character).collect(),
        };
        if self.carriage_returns { text.replace('\r', "\n").into() } else { text }
    }

    /// Each character, with the number of bytes that it takes in the file.
    pub fn characters<'a>(&self, bytes: &'a [u8]) -> Box<dyn Iterator<Item = (char, usize)> + 'a> {
        let Some(unit) = self.utf16_unit() else {
            return Box::new(bytes.utf8_chunks().flat_map(|chunk| {
                let valid = chunk.valid().chars().map(|character| (character, character.len_utf8()));
                valid.chain(chunk.invalid().iter().map(|byte| (windows_1252(*byte), 1)))
            }));
        };
        let (pairs, odd) = bytes.as_chunks();
        let whole = char::decode_utf16(pairs.iter().copied().map(unit))
            .map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER))
            .map(|character| (character, 2 * character.len_utf16()));
        Box::new(whole.chain(iter::repeat_n((char::REPLACEMENT_CHARACTER, 1), odd.len())))
    }

    /// How many of these bytes can be decoded without knowing what follows.
    pub fn whole_characters(&self, bytes: &[u8]) -> usize {
        if let Some(unit) = self.utf16_unit() {
            let (pairs, _) = bytes.as_chunks();
            let half_a_pair = pairs.last().is_some_and(|pair| (0xD800..0xDC00).contains(&unit(*pair)));
            return 2 * (pairs.len() - usize::from(half_a_pair));
        }
        let lead = bytes.iter().rev().take(3).position(|byte| *byte >= 0xC0);
        lead.map_or(bytes.len(), |from_end| bytes.len() - from_end - 1)
    }

    pub fn encode(&self, text: &str, bytes: &mut Vec<u8>) -> Result<(), Unencodable> {
        let text = if self.carriage_returns { text.replace('\n', "\r").into() } else { Cow::from(text) };
        match self.encoding {
            Encoding::Utf8 => bytes.extend(text.as_bytes()),
            Encoding::Utf16Le => bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
            Encoding::Utf16Be => bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
            Encoding::Windows1252 => {
                for character in text.chars() {
                    match WINDOWS_1252.encode(character.encode_utf8(&mut [0; 4])) {
                        (encoded, _, false) => bytes.extend(encoded.iter()),
                        _ => return Err(Unencodable(character)),
                    }
                }
            }
        }
        Ok(())
    }

    fn utf16_unit(&self) -> Option<fn([u8; 2]) -> u16> {
        match self.encoding {
            Encoding::Utf16Le => Some(u16::from_le_bytes),
            Encoding::Utf16Be => Some(u16::from_be_bytes),
            Encoding::Utf8 | Encoding::Windows1252 => None,
        }
    }
}

fn windows_1252(byte: u8) -> char {
    let bytes = [byte];
    let (text, _) = WINDOWS_1252.decode_without_bom_handling(&bytes);
    text.chars().next().unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// A few stray bytes do not make a UTF-8 file a Windows-1252 one, nor the other way round.
fn single_byte_encoding(bytes: &[u8]) -> Encoding {
    if str::from_utf8(bytes).is_ok() {
        return Encoding::Utf8;
    }
    let (mut valid, mut invalid) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        valid += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
        invalid += chunk.invalid().len();
    }
    if invalid > valid { Encoding::Windows1252 } else { Encoding::Utf8 }
}

/// UTF-16 without a mark is known by being mostly ASCII, and free of control characters.
fn unmarked_utf16(head: &[u8]) -> Option<Encoding> {
    let (pairs, _) = head.as_chunks::<2>();
    let pairs = pairs.get(..512).unwrap_or(pairs);
    let is_text = |unit: fn([u8; 2]) -> u16| {
        let mut units = pairs.iter().copied().map(unit);
        2 * units.clone().filter(|unit| *unit < 0x80).count() > pairs.len()
            && units.all(|unit| unit >= 0x20 || matches!(unit, 0x09..=0x0D))
    };
    if is_text(u16::from_le_bytes) {
        Some(Encoding::Utf16Le)
    } else {
        is_text(u16::from_be_bytes).then_some(Encoding::Utf16Be)
    }
}
