//! Masks a file's text as it is read, and so before any line is cut short.

use std::io::{self, BufRead, Read};

use lair_sandbox::OutputFilter;
use lair_secrets::Masker;

pub(crate) struct Masked<R> {
    /// Each of its buffers holds whole characters.
    source: R,
    /// `None` after the source's end.
    masker: Option<Masker>,
    text: String,
    position: usize,
}

impl<R> Masked<R> {
    pub fn new(source: R, masker: Masker) -> Self {
        Self { source, masker: Some(masker), text: String::new(), position: 0 }
    }
}

impl<R: BufRead> BufRead for Masked<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.position == self.text.len()
            && let Some(masker) = &mut self.masker
        {
            let piece = self.source.fill_buf()?;
            let length = piece.len();
            self.text =
                if length == 0 { masker.finish() } else { masker.push(&String::from_utf8_lossy(piece)) };
            self.position = 0;
            self.source.consume(length);
            self.masker.take_if(|_| length == 0);
        }
        Ok(&self.text.as_bytes()[self.position..])
    }

    fn consume(&mut self, count: usize) {
        self.position += count;
    }
}

impl<R: BufRead> Read for Masked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
