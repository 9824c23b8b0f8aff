//! `search_code`.

use std::{
    collections::BTreeMap,
    io::{self, Read, Seek},
    path::{Path, PathBuf},
};

use grep_matcher::{LineTerminator, Matcher};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use ignore::DirEntry;
use lair_protocol::text::{counted, shorten};
use lair_protocol::{Arguments, CallKind, Description, ToolError, ToolOutput};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Call, Files, MAX_BODY_BYTES, notebook,
    walk::{IGNORED_NOTE, Walk},
};
use crate::text::{Buffers, Decoder};

const MAX_LINES: usize = 100;
const MAX_NAMES: usize = 500;
const MAX_CONTEXT: usize = 50;
const MAX_LINE_BYTES: usize = 300;

/// A file with a longer line than this cannot be searched.
const MAX_BUFFER_BYTES: usize = 32 << 20;

#[derive(Deserialize, JsonSchema)]
pub(super) struct SearchCode {
    query: String,
    directory: Option<String>,
    /// Glob for files, such as *.rs
    pattern: Option<String>,
    #[serde(default)]
    regex: bool,
    #[serde(default)]
    case_sensitive: bool,
    /// Lines around each match
    #[serde(default)]
    context: usize,
    #[serde(default)]
    names_only: bool,
}

impl Call for SearchCode {
    const ALIASES: lair_protocol::Aliases = super::aliases::SEARCH;
    const NAME: &str = "search_code";
    const DESCRIPTION: &str =
        "Find the lines that contain query (literal unless regex is set). Skips ignored files.";
    const READ_ONLY: bool = true;

    fn describe(arguments: &Arguments) -> Description {
        Description::of(CallKind::Search, "Search", arguments, "query").in_folder(arguments, "directory")
    }

    fn reads(&self) -> Option<&str> {
        self.directory.as_deref()
    }

    fn run(self, files: &Files) -> Result<ToolOutput, ToolError> {
        let matcher = self.matcher()?;
        let walk = Walk::new(files, self.directory.as_deref(), self.pattern.as_deref())?;
        let findings = &Mutex::new(Findings {
            names_only: self.names_only,
            has_context: self.context > 0,
            ..Findings::default()
        });
        let notes = walk.run(|| {
            let mut worker = Worker::new(files, matcher.clone(), &self);
            move |entry: &DirEntry| {
                if entry.file_type().is_some_and(|kind| kind.is_file()) {
                    let found = worker.search(entry.path());
                    if !matches!(found, Ok(Found { count: 0, .. })) {
                        findings.lock().add(entry.path(), found);
                    }
                }
            }
        })?;
        let findings = findings.lock();
        let mut lines = if findings.lines == 0 { vec![self.no_matches()] } else { findings.render(files) };
        if let Some(first) = &findings.first_failure {
            let (count, first) = (counted(findings.failures, "file"), files.sandbox.display(first));
            lines.push(format!("[{count} could not be searched, such as {first}.]"));
        }
        if self.context > MAX_CONTEXT {
            lines.push(format!("[context is at most {MAX_CONTEXT}.]"));
        }
        lines.extend(notes);
        Ok(ToolOutput::text(lines.join("\n")))
    }
}

impl SearchCode {
    fn matcher(&self) -> Result<RegexMatcher, ToolError> {
        let query = self.query.trim_end_matches(['\r', '\n']);
        if query.is_empty() || query.contains('\n') {
            return Err(ToolError("query must be one line of text.".into()));
        }
        RegexMatcherBuilder::new()
            .fixed_strings(!self.regex)
            .case_insensitive(!self.case_sensitive)
            .multi_line(true)
            .crlf(true)
            .build(query)
            .map_err(|error| ToolError(format!("query is not a valid regex: {error}")))
    }

    fn no_matches(&self) -> String {
        let looks_like_regex =
            !self.regex && ["|", "\\", ".*", "^"].iter().any(|sign| self.query.contains(sign));
        let hint = if looks_like_regex {
            "query was taken literally; set regex if it is one."
        } else {
            IGNORED_NOTE
        };
        format!("No matches. {hint}")
    }
}

/// One thread's means of searching file after file.
struct Worker<'a> {
    files: &'a Files,
    matcher: RegexMatcher,
    /// It only tells whether a file has a match, and so counts no lines.
    scout: Searcher,
    searcher: Searcher,
    buffers: Buffers,
    names_only: bool,
}

/// What one file has.
#[derive(Default)]
struct Found {
    /// Each as it follows the file's name. As in grep, a match is `:12:text` and its neighbour is `-13-text`.
    first: Vec<(u64, String)>,
    count: usize,
}

/// Takes a file's lines from the searcher.
struct Collector<'a> {
    matcher: &'a RegexMatcher,
    stops_early: bool,
    found: Found,
    bytes: usize,
}

impl<'a> Collector<'a> {
    /// With `stops_early`, the search ends at the first match.
    fn search(
        searcher: &mut Searcher,
        matcher: &'a RegexMatcher,
        stops_early: bool,
        text: &mut dyn Read,
    ) -> io::Result<Found> {
        let mut collector = Self { matcher, stops_early, found: Found::default(), bytes: 0 };
        searcher.search_reader(matcher, text, &mut collector)?;
        Ok(collector.found)
    }

    fn keep(&mut self, number: Option<u64>, sign: char, line: &[u8]) {
        if self.found.count <= MAX_LINES && self.bytes <= MAX_BODY_BYTES {
            let number = number.unwrap_or_default();
            let line = format!("{sign}{number}{sign}{}", excerpt(self.matcher, line));
            self.bytes += line.len();
            self.found.first.push((number, line));
        }
    }
}

impl Sink for Collector<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        self.found.count += 1;
        self.keep(found.line_number(), ':', found.bytes());
        Ok(!self.stops_early)
    }

    fn context(&mut self, _: &Searcher, near: &SinkContext<'_>) -> io::Result<bool> {
        self.keep(near.line_number(), '-', near.bytes());
        Ok(true)
    }
}

impl<'a> Worker<'a> {
    fn new(files: &'a Files, matcher: RegexMatcher, search: &SearchCode) -> Self {
        let context = if search.names_only { 0 } else { search.context.min(MAX_CONTEXT) };
        let mut builder = SearcherBuilder::new();
        builder
            .line_terminator(LineTerminator::crlf())
            .binary_detection(BinaryDetection::quit(0))
            .bom_sniffing(false)
            .heap_limit(Some(MAX_BUFFER_BYTES));
        let scout = builder.line_number(false).build();
        let searcher = builder.line_number(true).before_context(context).after_context(context).build();
        Self { files, matcher, scout, searcher, buffers: Buffers::default(), names_only: search.names_only }
    }

    /// Few files match, so only those pay for masking. What is counted and shown comes from the masked text alone.
    fn search(&mut self, path: &Path) -> io::Result<Found> {
        let Self { files, matcher, scout, searcher, buffers, names_only } = self;
        let mut collect = |text: &mut dyn Read| Collector::search(searcher, matcher, *names_only, text);
        let mut file = files.sandbox.open_listed(path).map_err(io::Error::other)?;
        if let Some(cells) = notebook::open(path, &file)? {
            return collect(&mut files.masked(path, cells.view().as_bytes()));
        }
        let has_match = match Decoder::new(&file, buffers, &files.interrupted)? {
            Some(mut text) => Collector::search(scout, matcher, true, &mut text)?.count > 0,
            None => false,
        };
        if has_match {
            file.rewind()?;
            if let Some(text) = Decoder::new(&file, buffers, &files.interrupted)? {
                return collect(&mut files.masked(path, text));
            }
        }
        Ok(Found::default())
    }
}

/// A whole line, or the part of a long one around its first match.
fn excerpt(matcher: &RegexMatcher, line: &[u8]) -> String {
    let line = String::from_utf8_lossy(line);
    let line = line.trim_end_matches(['\r', '\n']);
    let found = (line.len() > MAX_LINE_BYTES).then(|| matcher.find(line.as_bytes()).ok().flatten()).flatten();
    let start =
        line.floor_char_boundary(found.map_or(0, |found| found.start().saturating_sub(MAX_LINE_BYTES / 3)));
    format!("{}{}", if start > 0 { "…" } else { "" }, shorten(&line[start..], MAX_LINE_BYTES))
}

/// The first lines in order of path, however the threads deliver them, and a count of all.
#[derive(Default)]
struct Findings {
    names_only: bool,
    has_context: bool,
    kept: BTreeMap<PathBuf, Found>,
    kept_lines: usize,
    lines: usize,
    files: usize,
    failures: usize,
    first_failure: Option<PathBuf>,
}

impl Findings {
    fn add(&mut self, path: &Path, found: io::Result<Found>) {
        let Ok(found) = found else {
            self.failures += 1;
            self.first_failure = self.first_failure.take().into_iter().chain([path.to_owned()]).min();
            return;
        };
        self.files += 1;
        self.lines += found.count;
        self.kept_lines += found.count;
        self.kept.insert(path.to_owned(), found);
        let most = if self.names_only { MAX_NAMES } else { MAX_LINES };
        while let Some(last) = self.kept.last_entry()
            && self.kept_lines - last.get().count >= most
        {
            self.kept_lines -= last.remove().count;
        }
    }

    fn render(&self, files: &Files) -> Vec<String> {
        let (mut lines, mut bytes, mut shown) = (Vec::new(), 0, 0);
        'files: for (path, found) in &self.kept {
            let (name, mut next) = (files.sandbox.display(path), None);
            for (number, line) in &found.first {
                let (is_match, is_apart) = (line.starts_with(':'), next.replace(number + 1) != Some(*number));
                let line = if self.names_only { name.clone() } else { format!("{name}{line}") };
                bytes += line.len() + 4;
                if bytes > MAX_BODY_BYTES || !self.names_only && shown == MAX_LINES && (is_match || is_apart)
                {
                    break 'files;
                }
                lines.extend(
                    (self.has_context && !self.names_only && is_apart && !lines.is_empty())
                        .then(|| "--".to_owned()),
                );
                lines.push(line);
                shown += usize::from(is_match);
            }
        }
        if shown < self.lines {
            let all = counted(self.files, "file");
            let all = if self.names_only { all } else { format!("{} matching lines in {all}", self.lines) };
            lines.push(format!("[The first {shown} of {all}. Narrow by query, directory or pattern.]"));
        }
        lines
    }
}
