//! `search_code`.

use std::{
    collections::BTreeMap,
    io::{self, Seek},
    path::{Path, PathBuf},
};

use grep_matcher::{LineTerminator, Matcher};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, sinks};
use ignore::DirEntry;
use lair_protocol::text::shorten;
use lair_protocol::{Arguments, CallKind, Description, ToolError, ToolOutput};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Call, Files, MAX_BODY_BYTES, counted,
    walk::{IGNORED_NOTE, Walk},
};
use crate::text::{Buffers, Decoder};

const MAX_LINES: usize = 100;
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
}

impl Call for SearchCode {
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
        let findings = &Mutex::new(Findings::default());
        let notes = walk.run(|| {
            let mut worker = Worker::new(files, matcher.clone());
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
    searcher: Searcher,
    buffers: Buffers,
}

/// One file's matching lines.
#[derive(Default)]
struct Found {
    first: Vec<String>,
    count: usize,
}

impl<'a> Worker<'a> {
    fn new(files: &'a Files, matcher: RegexMatcher) -> Self {
        let searcher = SearcherBuilder::new()
            .line_terminator(LineTerminator::crlf())
            .binary_detection(BinaryDetection::quit(0))
            .bom_sniffing(false)
            .heap_limit(Some(MAX_BUFFER_BYTES))
            .build();
        Self { files, matcher, searcher, buffers: Buffers::default() }
    }

    /// Few files match, so only those pay for masking. What is counted and shown comes from the masked text alone.
    fn search(&mut self, path: &Path) -> io::Result<Found> {
        let (mut found, mut has_match) = (Found::default(), false);
        let mut file = self.files.sandbox.open_listed(path).map_err(io::Error::other)?;
        if let Some(text) = Decoder::new(&file, &mut self.buffers, &self.files.interrupted)? {
            let first_match = sinks::Bytes(|_, _| {
                has_match = true;
                Ok(false)
            });
            self.searcher.search_reader(&self.matcher, text, first_match)?;
        }
        if !has_match {
            return Ok(found);
        }
        file.rewind()?;
        let Some(text) = Decoder::new(file, &mut self.buffers, &self.files.interrupted)? else {
            return Ok(found);
        };
        let sink = sinks::Bytes(|number, line| {
            found.count += 1;
            if found.first.len() < MAX_LINES {
                found.first.push(format!("{number}:{}", excerpt(&self.matcher, line)));
            }
            Ok(true)
        });
        self.searcher.search_reader(&self.matcher, self.files.masked(path, text), sink)?;
        Ok(found)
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
    kept: BTreeMap<PathBuf, Vec<String>>,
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
        self.kept_lines += found.first.len();
        self.kept.insert(path.to_owned(), found.first);
        while let Some(last) = self.kept.last_entry()
            && self.kept_lines - last.get().len() >= MAX_LINES
        {
            self.kept_lines -= last.remove().len();
        }
    }

    fn render(&self, files: &Files) -> Vec<String> {
        let all = self.kept.iter().flat_map(|(path, lines)| {
            let name = files.sandbox.display(path);
            lines.iter().map(move |line| format!("{name}:{line}"))
        });
        let mut bytes = 0;
        let fits = |line: &String| {
            bytes += line.len() + 1;
            bytes <= MAX_BODY_BYTES
        };
        let mut lines: Vec<String> = all.take(MAX_LINES).take_while(fits).collect();
        if lines.len() < self.lines {
            lines.push(format!(
                "[The first {} of {} matching lines in {}. Narrow by query, directory or pattern.]",
                lines.len(),
                self.lines,
                counted(self.files, "file")
            ));
        }
        lines
    }
}
