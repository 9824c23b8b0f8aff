//! From Markdown to pieces: lines and tables that do not depend on the screen's width yet.

use std::{collections::BTreeMap, ops::Range};

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

use super::{highlight::Code, table::Table};
use crate::chat::line::{Break, Line, Style};

const OPTIONS: Options =
    Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH).union(Options::ENABLE_TASKLISTS);

#[derive(Default)]
pub struct Piece {
    pub source: Range<usize>,
    /// Where the outermost block around it starts.
    pub block: usize,
    pub has_gap: bool,
    /// The list bullets and quote bars to draw before its first row, and those to draw before its other rows.
    margins: (Line, Line),
    body: Body,
}

#[derive(Default)]
enum Body {
    Prose(Line),
    Code(Line),
    Table(Table),
    #[default]
    Rule,
}

impl Piece {
    pub fn is_code(&self) -> bool {
        matches!(self.body, Body::Code(_))
    }

    pub fn rows(&self, columns: usize) -> Vec<Line> {
        // Deep nesting must leave room for the text.
        let (first, rest) =
            (self.margins.0.clone().cut(columns / 2), self.margins.1.clone().cut(columns / 2));
        let room = columns.saturating_sub(first.width());
        match &self.body {
            Body::Prose(line) => line.wrap(columns, Break::AtWords, &first, &rest),
            Body::Code(line) => vec![first.join(line)],
            Body::Table(table) => table.layout(room).iter().map(|row| rest.clone().join(row)).collect(),
            Body::Rule => vec![first.with(Style::FAINT, &"─".repeat(room.min(40)))],
        }
    }
}

/// The pieces of `source` that end after `from`. `code` keeps highlighted blocks, by where they start.
pub fn parse(source: &str, from: usize, code: &mut BTreeMap<usize, Code>) -> Vec<Piece> {
    let mut events = Parser::new_ext(source, OPTIONS).into_offset_iter();
    let mut builder = Builder { source, from, ..Builder::default() };
    for (event, range) in &mut events {
        builder.take(event, range, code);
    }
    // A link may have been shown before its definition came, so the definition is shown too.
    for (_, definition) in events.reference_definitions().iter() {
        let range = definition.span.clone();
        (builder.block, builder.wants_gap) = (0, false);
        builder.add(Body::Prose(Line::new(Style::FAINT, &source[range.clone()])), range);
    }
    builder.pieces.sort_by_key(|piece| piece.source.start);
    builder.pieces
}

#[derive(Default)]
struct Builder<'a> {
    source: &'a str,
    from: usize,
    pieces: Vec<Piece>,
    depth: usize,
    block: usize,
    wants_gap: bool,
    /// For each open quote and item: the marker that is still to be shown, and what stands below it.
    margins: Vec<(Option<Line>, Line)>,
    /// The next number of each open list.
    lists: Vec<Option<u64>>,
    styles: Vec<Style>,
    /// The address of each open link, unless its text is that address.
    links: Vec<Option<String>>,
    line: Line,
    span: Option<Range<usize>>,
    table: Option<Table>,
    /// Where the open code block starts, and how many of its lines have passed.
    fence: Option<(usize, usize)>,
}

impl Builder<'_> {
    fn take(&mut self, event: Event, range: Range<usize>, code: &mut BTreeMap<usize, Code>) {
        if self.depth == 0 {
            (self.block, self.wants_gap) = (range.start, true);
        }
        match event {
            Event::Start(tag) => {
                self.depth += 1;
                self.start(tag, range, code);
            }
            Event::End(tag) => {
                self.depth -= 1;
                self.end(tag, range);
            }
            Event::Text(text) if self.fence.is_some() => self.code(&text, range, code),
            Event::Code(text) => self.text(Style::CYAN, &text, range),
            Event::Text(text) | Event::InlineHtml(text) => self.text(Style::PLAIN, &text, range),
            Event::Html(text) => {
                self.text(Style::PLAIN, text.trim_end(), range);
                self.end_line();
            }
            Event::TaskListMarker(is_done) => {
                self.text(Style::PLAIN, if is_done { "[x] " } else { "[ ] " }, range)
            }
            // Models mean a line break when they write one.
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::Rule => {
                self.end_line();
                self.add(Body::Rule, range);
            }
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag, range: Range<usize>, code: &mut BTreeMap<usize, Code>) {
        if !is_inline(tag.to_end()) {
            self.end_line();
        }
        self.styles.push(self.style().and(style_of(&tag)));
        match tag {
            Tag::BlockQuote(_) => self.margins.push((None, Line::new(Style::FAINT, "│ "))),
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let marker = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
                    _ => "- ".to_owned(),
                };
                self.margins.push((Some(Line::new(Style::CYAN, &marker)), Line::spaces(marker.len())));
            }
            Tag::CodeBlock(kind) => {
                let info = if let CodeBlockKind::Fenced(info) = &kind { info } else { "" };
                self.fence = Some((range.start, 0));
                // Until its line is whole, the language's name may grow.
                if self.source[range.start..].contains('\n') {
                    code.range_mut(..range.start)
                        .next_back()
                        .into_iter()
                        .for_each(|(_, earlier)| earlier.close());
                    code.entry(range.start).or_insert_with(|| Code::new(info));
                }
                self.add(
                    Body::Code(Line::new(Style::FAINT, &format!("```{info}"))),
                    range.start..range.start + 1,
                );
            }
            Tag::Table(alignments) => self.table = Some(Table { alignments, rows: Vec::new() }),
            Tag::TableHead | Tag::TableRow => {
                self.table.iter_mut().for_each(|table| table.rows.push(Vec::new()))
            }
            Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. } => {
                let is_own_text = matches!(link_type, LinkType::Autolink | LinkType::Email)
                    || self.source[range].starts_with(&format!("[{dest_url}]"));
                self.links.push((!is_own_text).then(|| dest_url.into_string()));
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd, range: Range<usize>) {
        self.styles.pop();
        if !is_inline(tag) {
            self.end_line();
        }
        match tag {
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                if self.margins.last().is_some_and(|(marker, _)| marker.is_some()) {
                    self.add(Body::Prose(Line::default()), range);
                }
                self.margins.pop();
            }
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::CodeBlock => {
                self.fence = None;
                // An open block ends where its last line does, and gets no closing fence.
                let last = self.source[range.clone()].rsplit_once('\n').map_or("", |(_, last)| last);
                if last.trim_end().ends_with("```") || last.trim_end().ends_with("~~~") {
                    self.add(Body::Code(Line::new(Style::FAINT, "```")), range.end - last.len()..range.end);
                    self.pieces.last_mut().into_iter().for_each(|fence| fence.has_gap = false);
                }
            }
            TagEnd::TableCell => {
                let row = self.table.as_mut().and_then(|table| table.rows.last_mut());
                row.into_iter().for_each(|row| row.push(std::mem::take(&mut self.line)));
                self.span = None;
            }
            TagEnd::Table => {
                self.table.take().into_iter().for_each(|table| self.add(Body::Table(table), range.clone()))
            }
            TagEnd::Link | TagEnd::Image => {
                if let Some(address) = self.links.pop().flatten() {
                    self.text(Style::FAINT, &format!(" ({address})"), range);
                }
            }
            _ => {}
        }
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    fn text(&mut self, style: Style, text: &str, range: Range<usize>) {
        self.line.push(self.style().and(style), text);
        self.span.get_or_insert(range.clone()).end = range.end;
    }

    fn code(&mut self, text: &str, range: Range<usize>, code: &mut BTreeMap<usize, Code>) {
        let Some((block, mut index)) = self.fence else { return };
        let mut start = range.start;
        for line in text.split_inclusive('\n') {
            let end = (start + line.len()).min(range.end);
            match (line.strip_suffix('\n'), code.get_mut(&block)) {
                (Some(_), _) if end <= self.from => self.line = Line::default(),
                (Some(whole), Some(code)) => {
                    self.line = std::mem::take(&mut self.line).join(&code.line(index, whole))
                }
                _ => self.line.push(Style::PLAIN, line),
            }
            self.span.get_or_insert(start..end).end = end;
            if line.ends_with('\n') {
                index += 1;
                self.end_line();
            }
            start = end;
        }
        self.fence = Some((block, index));
    }

    fn end_line(&mut self) {
        if self.table.is_none()
            && let Some(span) = self.span.take()
        {
            let line = std::mem::take(&mut self.line);
            self.add(if self.fence.is_some() { Body::Code(line) } else { Body::Prose(line) }, span);
        }
    }

    fn add(&mut self, body: Body, source: Range<usize>) {
        let mut margins = (Line::default(), Line::default());
        for (marker, below) in &mut self.margins {
            margins = (margins.0.join(marker.take().as_ref().unwrap_or(below)), margins.1.join(below));
        }
        let wants_gap = std::mem::take(&mut self.wants_gap);
        if source.end > self.from {
            // Whether a list is loose is known only at its end, so within a block the blank lines of the source decide
            // the spacing.
            let above = self.source.get(..source.start).and_then(|before| before.rsplit('\n').nth(1));
            let is_in_code = self.fence.is_some_and(|(start, _)| start != source.start);
            let has_gap = wants_gap
                || !is_in_code && above.is_some_and(|line| line.trim_matches([' ', '>']).is_empty());
            self.pieces.push(Piece { source, block: self.block, has_gap, margins, body });
        }
    }
}

fn is_inline(tag: TagEnd) -> bool {
    matches!(tag, TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link | TagEnd::Image)
}

fn style_of(tag: &Tag) -> Style {
    match tag {
        Tag::Heading { level: HeadingLevel::H1, .. } => Style::BOLD.and(Style::CYAN).and(Style::UNDERLINED),
        Tag::Heading { level: HeadingLevel::H2, .. } => Style::BOLD.and(Style::CYAN),
        Tag::Heading { .. } | Tag::Strong | Tag::TableHead => Style::BOLD,
        Tag::Emphasis | Tag::BlockQuote(_) => Style::ITALIC,
        Tag::Strikethrough => Style::STRUCK,
        Tag::Link { .. } | Tag::Image { .. } => Style::UNDERLINED,
        _ => Style::PLAIN,
    }
}
