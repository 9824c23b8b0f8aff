//! Reads a text file of any size and encoding as UTF-8.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

use lair_protocol::text::encoding_of;
use tokio_util::sync::CancellationToken;

use super::format::{Format, HEAD_BYTES};

/// Space for a [`Decoder`] to work in. A search uses the same for file after file.
#[derive(Default)]
pub(crate) struct Buffers {
    raw: Vec<u8>,
    decoded: String,
}

pub(crate) struct Decoder<'a, R> {
    source: R,
    format: Format,
    decoder: encoding_rs::Decoder,
    /// ASCII fits nearly every encoding, so the first chunk with anything else in it decides.
    is_ascii_so_far: bool,
    buffers: &'a mut Buffers,
    /// How much of `buffers.decoded` has been handed out.
    position: usize,
    at_end: bool,
    interrupted: &'a CancellationToken,
}

impl<'a, R: Read> Decoder<'a, R> {
    /// Returns `None` if the source is not text. After an interrupt, reading fails.
    pub fn new(
        mut source: R,
        buffers: &'a mut Buffers,
        interrupted: &'a CancellationToken,
    ) -> io::Result<Option<Self>> {
        let at_end = read_chunk(&mut source, &mut buffers.raw, interrupted)?;
        let Some(format) = Format::detect(&buffers.raw) else { return Ok(None) };
        let (decoder, is_ascii_so_far) =
            (format.encoding.new_decoder_with_bom_removal(), buffers.raw.is_ascii());
        let mut text =
            Self { source, format, decoder, is_ascii_so_far, buffers, position: 0, at_end, interrupted };
        text.decode_chunk();
        Ok(Some(text))
    }

    fn decode_chunk(&mut self) {
        let Buffers { raw, decoded } = &mut *self.buffers;
        if self.is_ascii_so_far && !raw.is_ascii() {
            self.decoder = encoding_of(raw).new_decoder_without_bom_handling();
            self.is_ascii_so_far = false;
        }
        decoded.clear();
        decoded.reserve(self.decoder.max_utf8_buffer_length(raw.len()).unwrap_or_default());
        // With that much room, it decodes the whole chunk.
        let _ = self.decoder.decode_to_string(raw, decoded, self.at_end);
        if let Cow::Owned(converted) = self.format.with_line_feeds(decoded.as_str().into()) {
            *decoded = converted;
        }
        self.position = 0;
    }
}

/// Says whether this chunk is the last.
fn read_chunk(source: impl Read, chunk: &mut Vec<u8>, interrupted: &CancellationToken) -> io::Result<bool> {
    if interrupted.is_cancelled() {
        return Err(io::Error::other("interrupted"));
    }
    chunk.clear();
    chunk.reserve(HEAD_BYTES);
    Ok(source.take(HEAD_BYTES as u64).read_to_end(chunk)? < HEAD_BYTES)
}

impl<R: Read> BufRead for Decoder<'_, R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.position == self.buffers.decoded.len() && !self.at_end {
            self.at_end = read_chunk(&mut self.source, &mut self.buffers.raw, self.interrupted)?;
            self.decode_chunk();
        }
        Ok(&self.buffers.decoded.as_bytes()[self.position..])
    }

    fn consume(&mut self, count: usize) {
        self.position += count;
    }
}

impl<R: Read> Read for Decoder<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(bytes: &[u8]) -> Option<String> {
        let (mut buffers, token) = (Buffers::default(), CancellationToken::new());
        let decoder = Decoder::new(bytes, &mut buffers, &token).unwrap()?;
        Some(io::read_to_string(decoder).unwrap())
    }

    #[test]
    fn a_character_across_two_chunks_stays_whole() {
        for padding in 0..4 {
            let text = "a".repeat(padding) + &"🦀".repeat(HEAD_BYTES / 2);
            let utf16: Vec<u8> =
                format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
            assert!(decode(text.as_bytes()).unwrap() == text);
            assert!(decode(&utf16).unwrap() == text);
        }
    }

    #[test]
    fn the_encoding_may_first_show_after_a_long_stretch_of_ascii() {
        let text = "a\n".repeat(HEAD_BYTES) + "// この関数は設定ファイルを読み込みます。\n";
        assert!(decode(&encoding_rs::SHIFT_JIS.encode(&text).0).unwrap() == text);
    }

    #[test]
    fn binary_data_is_not_taken_for_utf16() {
        for bytes in [&b"\x7FELF\x02\x01\x01\0\0\0"[..], b"\0", b"\x01\0\x02\0\x03\0", b"\xFF\xFE\0\0a\0\0\0"]
        {
            assert_eq!(decode(bytes), None, "{bytes:?}");
        }
    }
}
