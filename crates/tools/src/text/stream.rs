//! Reads a text file of any size and encoding as UTF-8.

use std::io::{self, BufRead, Read};

use tokio_util::sync::CancellationToken;

use super::format::{Format, HEAD_BYTES};

/// Space for a [`Decoder`] to work in. A search uses the same for file after file.
#[derive(Default)]
pub(crate) struct Buffers {
    raw: Vec<u8>,
    decoded: Vec<u8>,
}

pub(crate) struct Decoder<'a, R> {
    source: R,
    format: Format,
    buffers: &'a mut Buffers,
    /// How much of `buffers.decoded` has been handed out.
    position: usize,
    at_end: bool,
    interrupted: &'a CancellationToken,
}

impl<'a, R: Read> Decoder<'a, R> {
    /// Returns `None` if the source is not text. After an interrupt, reading fails.
    pub fn new(
        source: R,
        buffers: &'a mut Buffers,
        interrupted: &'a CancellationToken,
    ) -> io::Result<Option<Self>> {
        buffers.raw.clear();
        let format = Format::default();
        let mut decoder = Self { source, format, buffers, position: 0, at_end: false, interrupted };
        decoder.read_chunk()?;
        let Some(format) = Format::detect(&decoder.buffers.raw) else { return Ok(None) };
        decoder.format = format;
        decoder.buffers.raw.drain(..format.bom.len());
        decoder.decode_chunk();
        Ok(Some(decoder))
    }

    fn read_chunk(&mut self) -> io::Result<()> {
        if self.interrupted.is_cancelled() {
            return Err(io::Error::other("interrupted"));
        }
        self.buffers.raw.reserve(HEAD_BYTES);
        let count = (&mut self.source).take(HEAD_BYTES as u64).read_to_end(&mut self.buffers.raw)?;
        self.at_end = count < HEAD_BYTES;
        Ok(())
    }

    fn decode_chunk(&mut self) {
        let Buffers { raw, decoded } = &mut *self.buffers;
        let whole = if self.at_end { raw.len() } else { self.format.whole_characters(raw) };
        decoded.clear();
        decoded.extend_from_slice(self.format.decode(&raw[..whole]).as_bytes());
        raw.drain(..whole);
        self.position = 0;
    }
}

impl<R: Read> BufRead for Decoder<'_, R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.position == self.buffers.decoded.len() && !self.at_end {
            self.read_chunk()?;
            self.decode_chunk();
        }
        Ok(&self.buffers.decoded[self.position..])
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
    fn a_file_that_mixes_encodings_reads_well() {
        assert_eq!(decode(b"caf\xC3\xA9 caf\xE9\x99").unwrap(), "café café™");
    }

    #[test]
    fn binary_data_is_not_taken_for_utf16() {
        for bytes in [&b"\x7FELF\x02\x01\x01\0\0\0"[..], b"\0", b"\x01\0\x02\0\x03\0", b"\xFF\xFE\0\0a\0\0\0"]
        {
            assert_eq!(decode(bytes), None, "{bytes:?}");
        }
    }
}
