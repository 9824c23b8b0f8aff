//! From a reply's text to its blocks. Tags are repaired freely; what lies between them is never touched.

mod fence;
mod tag;
#[cfg(test)]
mod tests;

pub(crate) use fence::unfenced;
pub(crate) use tag::{Kind, Tag, unescape};
use tag::{before_closing, is_bare, is_dressing, without_marker};

use crate::{
    compose::MARK,
    refusal::{MAX_BLOCKS, Refusal},
};

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Parsed<'a> {
    pub blocks: Vec<Block<'a>>,
    /// The lines outside all blocks, without fences.
    pub prose: Vec<&'a str>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Block<'a> {
    pub tag: Tag,
    /// Its lines, or why it must not be run.
    pub body: Result<Vec<&'a str>, String>,
}

/// Lines of `text` end in a line feed alone.
pub(crate) fn parse(text: &str) -> Result<Parsed<'_>, Refusal> {
    let lines: Vec<_> = text.split_terminator('\n').collect();
    let mut parser =
        Parser { lines: without_thinking(&lines), parsed: Parsed::default(), has_loose_text: false };
    while let Some(line) = parser.lines.split_off_first() {
        if is_own_heading(line) {
            return Err(Refusal::OwnMessage);
        }
        let mut rest = Some(*line);
        while let Some(text) = rest {
            rest = parser.read(text);
            if parser.parsed.blocks.len() > MAX_BLOCKS {
                return Err(Refusal::TooManyBlocks);
            }
        }
    }
    // A reply that breaks off within a tag is not done, whatever came before.
    let last =
        parser.parsed.prose.last().filter(|_| parser.has_loose_text && !parser.parsed.blocks.is_empty());
    if let Some(tag) = last.and_then(|line| Tag::begun(line)) {
        parser.unreadable(tag);
    }
    Ok(parser.parsed)
}

fn is_own_heading(line: &str) -> bool {
    let line = line.trim_start_matches(|mark| mark == '>' || is_dressing(mark));
    let mut letters = line.chars().filter(|letter| !is_dressing(*letter));
    let mut mark = MARK.chars().filter(|letter| *letter != ' ');
    line.starts_with('=')
        && mark.all(|due| letters.next().is_some_and(|letter| letter.eq_ignore_ascii_case(&due)))
}

/// Some chats copy the model's thinking too, with its drafts of commands.
fn without_thinking<'a, 'b>(lines: &'b [&'a str]) -> &'b [&'a str] {
    let first = lines.iter().find(|line| !line.trim().is_empty());
    let end = first
        .filter(|line| line.trim_start().starts_with("<think>"))
        .and_then(|_| lines.iter().position(|line| line.trim_end().ends_with("</think>")));
    end.map_or(lines, |end| &lines[end + 1..])
}

struct Parser<'a, 'b> {
    /// What is still to be read.
    lines: &'b [&'a str],
    parsed: Parsed<'a>,
    /// Whether there has been prose since the last block.
    has_loose_text: bool,
}

impl<'a> Parser<'a, '_> {
    /// Reads a line that lies outside all blocks, and returns what is left of it.
    fn read(&mut self, line: &'a str) -> Option<&'a str> {
        let unmarked = without_marker(line);
        match Tag::read(unmarked) {
            Some((tag, _)) if tag.kind == Kind::With => self.prose(line),
            Some((tag, rest)) if tag.is_closing && is_bare(rest) => self.stray(tag),
            Some((tag, _)) if tag.is_closing => self.prose(line),
            Some((tag, rest)) if !tag.kind.has_body() => return self.single(tag, rest, line),
            Some((tag, rest)) => self.block(tag, rest, line),
            None => match Tag::remains(unmarked) {
                Some(tag) => self.unreadable(tag),
                None => self.prose(line),
            },
        }
        None
    }

    fn unreadable(&mut self, tag: Tag) {
        if tag.kind.has_body() {
            self.lines = find_end(self.lines, tag.kind, false).map_or(&[], |(end, _)| &self.lines[end + 1..]);
        }
        let fault = "its tag is cut off, or its attributes are not written as name=\"value\"";
        self.push(tag, Err(fault.to_owned()));
    }

    fn prose(&mut self, line: &'a str) {
        if !fence::is_fence(line) {
            self.has_loose_text |= !is_bare(line);
            self.parsed.prose.push(line);
        }
    }

    fn push(&mut self, tag: Tag, body: Result<Vec<&'a str>, String>) {
        self.has_loose_text = false;
        self.parsed.blocks.push(Block { tag, body });
    }

    /// A command without a body. Copying from a rendered page joins several of them on one line.
    fn single(&mut self, tag: Tag, rest: &'a str, line: &'a str) -> Option<&'a str> {
        let is_in_sentence = !is_bare(rest) && Tag::read(rest).is_none();
        if is_in_sentence && tag.attributes.is_empty() {
            self.prose(line);
        } else if is_in_sentence && tag.kind == Kind::DeleteFile {
            self.push(tag, Err("its tag must be alone on its line".to_owned()));
        } else {
            self.push(tag, Ok(Vec::new()));
            return Some(rest).filter(|rest| !is_in_sentence && !is_bare(rest));
        }
        None
    }

    fn block(&mut self, tag: Tag, rest: &'a str, line: &'a str) {
        let kind = tag.kind;
        if let Some(body) = before_closing(rest, kind) {
            let body =
                body.strip_prefix("**").filter(|_| line.trim_start().starts_with("**")).unwrap_or(body);
            return self
                .push(tag, Ok(Some(body.trim()).filter(|body| !body.is_empty()).into_iter().collect()));
        }
        let first = (!rest.splitn(2, ':').all(is_bare)).then(|| rest.trim_start());
        // Without a name, `[tool]` is more likely a line of TOML.
        if (first.is_some() || kind == Kind::Tool) && tag.attributes.is_empty() && !self.is_opened(kind, line)
        {
            return self.prose(line);
        }
        let is_last = || first.is_none() && self.lines.iter().all(|line| is_bare(line));
        let body = match find_end(self.lines, kind, without_marker(line).len() < line.trim_start().len()) {
            Some((end, last)) => {
                let body = first.into_iter().chain(self.lines[..end].iter().copied()).chain(last).collect();
                self.lines = &self.lines[end + 1..];
                return self.push(tag, Ok(body));
            }
            None if kind == Kind::Done && is_last() => Ok(Vec::new()),
            None => Err(format!(
                "it has no closing [/{}], so the reply may have been cut off. Nothing from its opening tag on \
                 was run. Send that part again, in smaller pieces if it is long",
                kind.name()
            )),
        };
        self.lines = &[];
        self.push(tag, body);
    }

    /// Whether a tag that words follow opens a block, unlike the one in "[DONE] comes last".
    fn is_opened(&self, kind: Kind, line: &str) -> bool {
        let is_closed = |line: &&str| match before_closing(line, kind) {
            Some(_) => Some(Tag::read(line).is_none_or(|(tag, _)| tag.is_closing)),
            None => Tag::read(without_marker(line)).filter(|(tag, _)| tag.kind == kind).map(|_| false),
        };
        self.lines
            .iter()
            .filter(|line| kind.may_be_in(line))
            .find_map(is_closed)
            .unwrap_or(kind == Kind::RunCommand && line.starts_with('['))
    }

    /// A closing tag that closes nothing. Either a block ended too early, at a line of its own content, or an
    /// opening tag was too damaged to read. What was taken for commands since may then be content.
    fn stray(&mut self, mut tag: Tag) {
        let blocks = &mut self.parsed.blocks;
        let is_doubled =
            !self.has_loose_text && blocks.last().is_some_and(|block| block.tag.kind == tag.kind);
        if !tag.kind.has_body() || is_doubled {
            return;
        }
        let name = tag.kind.name();
        let fault = match blocks.iter().rposition(|block| block.tag.kind == tag.kind) {
            Some(index) => {
                tag = blocks.drain(index..).next().map_or(tag, |block| block.tag);
                format!(
                    "a second [/{name}] follows it, so its end is unclear. Nothing from this block to that tag \
                     was run. Put each opening tag alone on its line; for text that has such a tag in it, use TOOL"
                )
            }
            None => {
                blocks.clear();
                format!(
                    "[/{name}] closes nothing, so nothing before it was run. Put each opening tag alone on its line"
                )
            }
        };
        self.push(tag, Err(fault));
    }
}

/// The line that closes a block of `kind`, and any text on it. Blocks of the same kind may lie inside, as in a
/// page about this protocol. So one that was left open is never closed by the tag of the next.
fn find_end<'a>(lines: &[&'a str], kind: Kind, has_marker: bool) -> Option<(usize, Option<&'a str>)> {
    let mut depth = 0;
    for (index, line) in lines.iter().enumerate() {
        let tag =
            Tag::alone(if has_marker { without_marker(line) } else { line }).filter(|tag| tag.kind == kind);
        match tag {
            Some(tag) if !tag.is_closing => depth += 1,
            Some(_) if depth == 0 => return Some((index, None)),
            Some(_) => depth -= 1,
            None if depth == 0 && !kind.holds_content() => {
                if let Some(last) = before_closing(line, kind) {
                    // A whole block on one line cannot be the end of another.
                    let opens = Tag::read(last).is_some_and(|(tag, _)| tag.kind == kind);
                    return (!opens).then_some((index, Some(last)));
                }
            }
            None => {}
        }
    }
    None
}
