//! The text or the reasoning of one reply, as parts of a UI message.
//!
//! The same reply can arrive more than once: after a retry, after its reader fell behind, and whole when it is stored.
//! No chunk takes words back, so what repeats them is left out, and what differs begins a new part.

use super::chunk::Chunk;

#[derive(Default)]
pub(super) struct Prose {
    is_reasoning: bool,
    /// How many parts it has begun, in all replies.
    parts: u32,
    is_open: bool,
    shown: String,
    /// How much of `shown` has arrived again since the reply last started over.
    heard: usize,
}

impl Prose {
    pub fn reasoning() -> Self {
        Self { is_reasoning: true, ..Self::default() }
    }

    pub fn hear(&mut self, words: &str, out: &mut Vec<Chunk>) {
        let rest = &self.shown[self.heard..];
        if rest.starts_with(words) {
            self.heard += words.len();
        } else if let Some(news) = words.strip_prefix(rest) {
            self.show(news, out);
        } else {
            self.replace(&format!("{}{words}", &self.shown[..self.heard]), out);
        }
    }

    pub fn begin_again(&mut self) {
        self.heard = 0;
    }

    /// Ends the reply, which turned out to be `whole`.
    pub fn finish(&mut self, whole: &str, out: &mut Vec<Chunk>) {
        // A provider may trim what it has streamed.
        if whole.trim() != self.shown.trim() {
            match whole.strip_prefix(&self.shown) {
                Some(news) => self.show(news, out),
                None => self.replace(whole, out),
            }
        }
        self.forget(out);
    }

    pub fn forget(&mut self, out: &mut Vec<Chunk>) {
        self.close(out);
        (self.shown, self.heard) = Default::default();
    }

    pub fn close(&mut self, out: &mut Vec<Chunk>) {
        if std::mem::take(&mut self.is_open) {
            let id = self.id();
            out.push(if self.is_reasoning { Chunk::ReasoningEnd { id } } else { Chunk::TextEnd { id } });
        }
    }

    fn replace(&mut self, words: &str, out: &mut Vec<Chunk>) {
        self.forget(out);
        if !words.is_empty() {
            self.show(words, out);
        }
    }

    fn show(&mut self, words: &str, out: &mut Vec<Chunk>) {
        if !std::mem::replace(&mut self.is_open, true) {
            self.parts += 1;
            let id = self.id();
            out.push(if self.is_reasoning { Chunk::ReasoningStart { id } } else { Chunk::TextStart { id } });
        }
        let (id, delta) = (self.id(), words.to_owned());
        out.push(match self.is_reasoning {
            true => Chunk::ReasoningDelta { id, delta },
            false => Chunk::TextDelta { id, delta },
        });
        self.shown += words;
        self.heard = self.shown.len();
    }

    fn id(&self) -> String {
        format!("{}-{}", if self.is_reasoning { "reasoning" } else { "text" }, self.parts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The parts that a client ends up with.
    fn parts(hearings: &[&[&str]], whole: &str) -> Vec<String> {
        let (mut prose, mut chunks, mut parts) = (Prose::default(), Vec::new(), Vec::<String>::new());
        for hearing in hearings {
            prose.begin_again();
            hearing.iter().for_each(|words| prose.hear(words, &mut chunks));
        }
        prose.finish(whole, &mut chunks);
        for chunk in chunks {
            match chunk {
                Chunk::TextStart { .. } => parts.push(String::new()),
                Chunk::TextDelta { delta, .. } => parts.last_mut().unwrap().push_str(&delta),
                _ => {}
            }
        }
        parts
    }

    #[test]
    fn words_that_are_heard_again_are_shown_once() {
        assert_eq!(parts(&[], "héllo"), ["héllo"]);
        assert_eq!(parts(&[&["hé", "l"], &["h", "éll"]], "héllo"), ["héllo"]);
        assert_eq!(parts(&[&["héllo", "\n"]], "héllo"), ["héllo\n"]);
    }

    #[test]
    fn a_retry_that_differs_is_a_new_part() {
        assert_eq!(parts(&[&["Yes, it"], &["Yes", "!"]], "Yes!"), ["Yes, it", "Yes!"]);
        assert_eq!(parts(&[&["Yes, it"], &["Yes"]], "Yes"), ["Yes, it", "Yes"]);
    }
}
