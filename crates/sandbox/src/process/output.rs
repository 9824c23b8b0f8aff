//! Keeping a command's output in bounded memory, however much there is.

use std::collections::VecDeque;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use lair_protocol::Stream;

use super::spill::{MAX_SPILL_BYTES, Spill, Spills};

/// The most that a watcher is shown at once.
const MAX_LIVE_BYTES: usize = 32 << 10;

/// How far a cut moves to fall between two lines.
const MAX_CUT_SHIFT: usize = 200;

/// stdout and stderr together, in the order in which they were read. Invalid UTF-8 has become U+FFFD.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// All of it, unless something was omitted.
    pub head: String,
    pub omitted_bytes: u64,
    pub tail: String,
    /// If something was omitted: a file in the temp folder with the output's first 16 MiB.
    pub spill: Option<PathBuf>,
}

impl fmt::Display for Output {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { head, omitted_bytes, tail, spill } = self;
        if *omitted_bytes == 0 {
            return formatter.write_str(head);
        }
        write!(
            formatter,
            "{head}{}[{omitted_bytes} bytes omitted",
            if head.ends_with('\n') { "" } else { "\n" }
        )?;
        if let Some(path) = spill {
            let is_whole = omitted_bytes + (head.len() + tail.len()) as u64 <= MAX_SPILL_BYTES as u64;
            let part = if is_whole { "the whole output is" } else { "the first 16 MiB are" };
            write!(formatter, "; {part} in {}", path.display())?;
        }
        write!(formatter, "]\n{tail}")
    }
}

/// Rewrites one stream of one command before any of it is cut, stored or shown.
pub trait OutputFilter: Send {
    /// Takes the next piece, and returns what can be passed on. It may hold some text back.
    fn push(&mut self, text: &str) -> String;
    /// Returns what was held back. More may be pushed afterwards, by a process that outlives the shell.
    fn finish(&mut self) -> String;
}

pub(crate) type MakeFilter = Arc<dyn Fn() -> Box<dyn OutputFilter> + Send + Sync>;

/// Turns a stream's bytes into text, wherever the reads happen to cut it.
#[derive(Default)]
pub(super) struct Decoder {
    unfinished: Vec<u8>,
}

impl Decoder {
    /// Empty `bytes` mean the end of the stream.
    pub fn decode(&mut self, bytes: &[u8]) -> String {
        let mut all = std::mem::take(&mut self.unfinished);
        all.extend_from_slice(bytes);
        let is_unfinished = |start: &usize| {
            str::from_utf8(&all[*start..])
                .is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none())
        };
        if let Some(start) =
            (all.len().saturating_sub(3)..all.len()).find(is_unfinished).filter(|_| !bytes.is_empty())
        {
            self.unfinished = all.split_off(start);
        }
        String::from_utf8(all).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }
}

/// The beginning and the end of some text, and a capped file with the rest.
pub(super) struct Capture {
    limit: usize,
    spills: Arc<Spills>,
    total: u64,
    /// Everything, until there is more than `limit`.
    head: String,
    tail: String,
    spill: Option<Spill>,
}

impl Capture {
    pub fn new(limit: usize, spills: Arc<Spills>) -> Self {
        Self { limit, spills, total: 0, head: String::new(), tail: String::new(), spill: None }
    }

    pub fn push(&mut self, text: &str) {
        let had_room = self.total <= self.limit as u64;
        self.total += text.len() as u64;
        if had_room {
            self.head.push_str(text);
            if self.head.len() > self.limit {
                self.spill = self.spills.create().and_then(|spill| spill.append(&self.head));
                self.tail = self.head.split_off(self.head.floor_char_boundary(self.limit / 2));
            }
        } else {
            self.spill = self.spill.take().and_then(|spill| spill.append(text));
            self.tail.push_str(text);
        }
        // Trimming moves all that is kept, so it waits until as much again has come.
        if self.tail.len() > self.limit {
            keep_end(&mut self.tail, self.limit / 2);
        }
    }

    /// What has come since the last call.
    pub fn take(&mut self) -> Output {
        let Self { total, mut head, mut tail, spill, .. } =
            std::mem::replace(self, Self::new(self.limit, self.spills.clone()));
        keep_end(&mut tail, self.limit / 2);
        if total > self.limit as u64 {
            if let Some(end) = head.rfind('\n').filter(|end| head.len() - end <= MAX_CUT_SHIFT) {
                head.truncate(end + 1);
            }
            if let Some(end) = tail.find('\n').filter(|end| *end < MAX_CUT_SHIFT && end + 1 < tail.len()) {
                tail.drain(..=end);
            }
        }
        let omitted_bytes = total - (head.len() + tail.len()) as u64;
        Output { head, omitted_bytes, tail, spill: spill.map(|spill| spill.path) }
    }
}

fn keep_end(text: &mut String, bytes: usize) {
    text.drain(..text.ceil_char_boundary(text.len().saturating_sub(bytes)));
}

/// Output that waits to be shown. Under a flood only the newest is kept.
#[derive(Default)]
pub(super) struct Live {
    pieces: VecDeque<(Stream, String)>,
    bytes: usize,
    skipped: bool,
}

impl Live {
    pub fn push(&mut self, stream: Stream, text: String) {
        self.bytes += text.len();
        match self.pieces.back_mut() {
            Some((last, piece)) if *last == stream => piece.push_str(&text),
            _ => self.pieces.push_back((stream, text)),
        }
        while let Some((_, oldest)) = self.pieces.front_mut().filter(|_| self.bytes > MAX_LIVE_BYTES) {
            let before = oldest.len();
            keep_end(oldest, before.saturating_sub(self.bytes - MAX_LIVE_BYTES));
            self.bytes -= before - oldest.len();
            self.skipped = true;
            if oldest.is_empty() {
                self.pieces.pop_front();
            }
        }
    }

    pub fn take(&mut self) -> VecDeque<(Stream, String)> {
        let Self { mut pieces, skipped, .. } = std::mem::take(self);
        if let Some((_, first)) = pieces.front_mut().filter(|_| skipped) {
            first.insert_str(0, "\n[…]\n");
        }
        pieces
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_cuts<'a>(random: &mut fastrand::Rng, mut bytes: &'a [u8]) -> Vec<&'a [u8]> {
        std::iter::from_fn(|| {
            bytes.split_off(..random.usize(1..9).min(bytes.len())).filter(|cut| !cut.is_empty())
        })
        .collect()
    }

    #[test]
    fn output_is_the_same_wherever_reads_cut_it() {
        let folder = tempfile::tempdir().unwrap();
        let spills = Arc::new(Spills::new(folder.path().canonicalize().unwrap()));
        let parts: [&[u8]; 7] =
            [b"a", b"\n", "é".as_bytes(), "語".as_bytes(), "🦀".as_bytes(), b"\xff", b"\xf0\x9f"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let bytes: Vec<u8> =
                (0..random.usize(..80)).flat_map(|_| parts[random.usize(..7)]).copied().collect();
            let (whole, limit) = (String::from_utf8_lossy(&bytes), random.usize(..200));
            let (mut decoder, mut capture) = (Decoder::default(), Capture::new(limit, spills.clone()));
            for cut in random_cuts(&mut random, &bytes).into_iter().chain([&[][..]]) {
                capture.push(&decoder.decode(cut));
            }
            let Output { head, omitted_bytes, tail, spill } = capture.take();
            assert!(whole.starts_with(&head) && whole.ends_with(&tail) && head.len() + tail.len() <= limit);
            assert_eq!(head.len() + omitted_bytes as usize + tail.len(), whole.len());
            assert_eq!(spill.map_or(head, |path| std::fs::read_to_string(path).unwrap()), whole);
        }
        assert_eq!(folder.path().read_dir().unwrap().count(), 16, "only the newest spill files are kept");
    }

    #[test]
    fn a_flood_is_thinned_to_its_newest_part() {
        let mut live = Live::default();
        for line in 0..50_000 {
            live.push(if line % 3 == 0 { Stream::Stderr } else { Stream::Stdout }, format!("é{line}\n"));
        }
        let shown: String = live.take().into_iter().map(|(_, text)| text).collect();
        assert!(shown.starts_with("\n[…]\n") && shown.ends_with("é49999\n"));
        assert!(shown.len() < MAX_LIVE_BYTES + 10);
    }
}
