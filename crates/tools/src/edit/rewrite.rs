//! Turns one match into its replacement, line by line, so that a line which the model only quoted keeps its bytes.

use std::{ops::Range, time::Duration};

use lair_protocol::text::diff::{self, DiffTag};

use super::{
    indent::{self, Indenter, Sample},
    without_ending,
};
use crate::text::Piece;

/// Past this, more lines count as changed than need to. The text is the same.
const DIFF_TIME: Duration = Duration::from_millis(500);

/// The model's old and new text, as lines.
pub(super) struct Rewrite<'a> {
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    /// For each new line, the old line that it repeats or replaces.
    sources: Vec<Source>,
}

#[derive(Clone, Copy)]
struct Source {
    line: usize,
    repeated: bool,
}

/// A line of the match in the file. The last one has no ending.
struct Line {
    content: Range<usize>,
    ending: Range<usize>,
}

impl<'a> Rewrite<'a> {
    pub fn new(old: &'a str, new: &'a str) -> Self {
        let contents = |text: &'a str| -> Vec<&str> {
            lines(text, 0..text.len()).into_iter().map(|line| &text[line.content]).collect()
        };
        let (old, new) = (contents(old), contents(new));
        let mut sources = Vec::with_capacity(new.len());
        for step in diff::steps(&old, &new, Some(DIFF_TIME)) {
            let (tag, from, to) = step.as_tag_tuple();
            let line = |index: usize| (from.start + index).min(from.end.saturating_sub(1));
            sources.extend(
                (0..to.len()).map(|index| Source { line: line(index), repeated: tag == DiffTag::Equal }),
            );
        }
        Self { old, new, sources }
    }

    /// Appends what replaces `range` of `text`. `ending` is for lines that have none to take after.
    pub fn apply(
        &self,
        text: &str,
        range: Range<usize>,
        ending: &str,
        reindent: bool,
        pieces: &mut Vec<Piece>,
    ) {
        let matched = lines(text, range);
        let indenter = reindent.then(|| Indenter::new(self.samples(text, &matched), &self.new));
        // The model quoted an ending after the file's last line, which has none and gets none.
        let spare_ending =
            matched.len() < self.old.len() && self.new.last().is_some_and(|line| line.is_empty());
        let count = self.new.len() - usize::from(spare_ending);
        for (index, (content, source)) in self.new.iter().zip(&self.sources).take(count).enumerate() {
            let line = matched.get(source.line);
            // A match that begins in mid-line has no indentation of its own.
            let in_mid_line = index == 0 && !begins_line(text, matched[0].content.start);
            pieces.push(match (line, &indenter) {
                (Some(line), _) if source.repeated => Piece::Kept(line.content.clone()),
                (_, Some(indenter)) if !in_mid_line => Piece::New(indenter.apply(content, source.line)),
                _ => Piece::New((*content).to_owned()),
            });
            if index + 1 < count {
                let own = line.map(|line| &text[line.ending.clone()]).filter(|own| !own.is_empty());
                pieces.push(Piece::New(own.unwrap_or(ending).to_owned()));
            }
        }
    }

    fn samples<'b>(&'b self, text: &'b str, matched: &[Line]) -> Vec<Sample<'b>> {
        let pairs = self.old.iter().zip(matched).enumerate();
        pairs
            .filter(|(_, (old, line))| !old.trim().is_empty() && begins_line(text, line.content.start))
            .map(|(index, (old, line))| Sample {
                line: index,
                model: indent::of(old),
                file: indent::of(&text[line.content.clone()]),
            })
            .collect()
    }
}

fn begins_line(text: &str, offset: usize) -> bool {
    offset == 0 || text[..offset].ends_with('\n')
}

/// One line more than the range has line endings.
fn lines(text: &str, range: Range<usize>) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut start = range.start;
    for line in text[range.clone()].split_inclusive('\n').filter(|line| line.ends_with('\n')) {
        let content_end = start + without_ending(line).len();
        lines.push(Line { content: start..content_end, ending: content_end..start + line.len() });
        start += line.len();
    }
    lines.push(Line { content: start..range.end, ending: range.end..range.end });
    lines
}
