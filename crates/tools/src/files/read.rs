//! `read_file`: one page of a file of any size.

use std::{
    fmt::Write,
    fs::File,
    io::{self, BufRead, Read},
    path::Path,
};

use lair_protocol::{Arguments, CallKind, Description, ToolError, ToolOutput, text::counted};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, Files, MAX_BODY_BYTES, MAX_WHOLE_BYTES, notebook, pdf, refused, seen};
use crate::{
    notebook::Notebook,
    pdf::Wanted,
    picture,
    text::{Buffers, Decoder},
};

const DEFAULT_LINES: usize = 2000;
const MAX_LINE_BYTES: usize = 2000;
/// Enough of a file to tell a picture or a PDF.
const SIGNATURE_BYTES: u64 = 1024;

#[derive(Deserialize, JsonSchema)]
pub(super) struct ReadFile {
    file_path: String,
    /// First line, from 1
    offset: Option<usize>,
    /// Number of lines
    limit: Option<usize>,
    /// Of a PDF, such as 3-7
    pages: Option<String>,
}

impl Call for ReadFile {
    const ALIASES: lair_protocol::Aliases = super::aliases::READ;
    const NAME: &str = "read_file";
    const DESCRIPTION: &str =
        "Read a text file or notebook, each line prefixed with `number|`, or a PDF or picture.";
    const READ_ONLY: bool = true;

    fn describe(arguments: &Arguments) -> Description {
        let mut description = Description::of_file(CallKind::Read, "Read", arguments);
        description.line = arguments.get("offset").and_then(|line| line.as_u64()?.try_into().ok());
        description
    }

    fn reads(&self) -> Option<&str> {
        Some(&self.file_path)
    }

    fn run(self, files: &Files) -> Result<ToolOutput, ToolError> {
        let real = files.sandbox.resolve_read(&self.file_path).map_err(refused)?;
        let name = files.sandbox.display(&real);
        let unreadable = |error| files.unreadable(&real, error);
        let file = files.open(&real)?;
        // Taken before reading, so that a change in between counts as unseen.
        files.seen.record(&name, seen::fingerprint_file(&file).map_err(unreadable)?);
        let notebook = notebook::open(&real, &file).map_err(unreadable)?;

        let mut start = Vec::new();
        (&file).take(SIGNATURE_BYTES).read_to_end(&mut start).map_err(unreadable)?;
        if pdf::is_pdf(&real, &start) {
            return pdf::show(files, &real, file, self.wanted_pages()?);
        }
        let mut output = match notebook {
            Some(notebook) => self.show_cells(files, &real, &notebook)?,
            None if picture::media_type(&start).is_some() => picture::show(&name, start.chain(file))?,
            None => self.show_text(files, &real, &start, file)?,
        };
        if self.pages().is_some() {
            output.content += "\n[pages was ignored, as this is no PDF.]";
        }
        Ok(output)
    }
}

impl ReadFile {
    fn pages(&self) -> Option<&str> {
        self.pages.as_deref().filter(|pages| !pages.trim().is_empty())
    }

    /// A PDF has no lines, so `offset` and `limit` count its pages.
    fn wanted_pages(&self) -> Result<Wanted, ToolError> {
        let first = self.offset.unwrap_or(1).max(1);
        let last =
            self.limit.filter(|limit| *limit > 0).map_or(usize::MAX, |limit| first.saturating_add(limit - 1));
        self.pages().map_or(Ok(Wanted { first, last }), pdf::parse_pages)
    }

    fn show_text(
        &self,
        files: &Files,
        real: &Path,
        start: &[u8],
        file: File,
    ) -> Result<ToolOutput, ToolError> {
        let (name, unreadable) = (files.sandbox.display(real), |error| files.unreadable(real, error));
        let size = file.metadata().map_err(unreadable)?.len();
        let mut buffers = Buffers::default();
        let text = Decoder::new(start.chain(file), &mut buffers, &files.interrupted).map_err(unreadable)?;
        let text = text.ok_or_else(|| {
            ToolError(format!("{name} is a binary file of {size} bytes, or UTF-16 without a byte order mark. Inspect it with a command."))
        })?;
        let page = self.page(files.masked(real, text), size <= MAX_WHOLE_BYTES).map_err(unreadable)?;
        page.render(&name).map(ToolOutput::text)
    }

    fn show_cells(&self, files: &Files, real: &Path, cells: &Notebook) -> Result<ToolOutput, ToolError> {
        let page = self.page(files.masked(real, cells.view().as_bytes()), true);
        let page = page.map_err(|error| files.unreadable(real, error))?;
        let lines = self.offset.unwrap_or(1)..=page.last;
        Ok(notebook::show(page.render(&files.sandbox.display(real))?, cells, lines))
    }

    fn page(&self, mut text: impl BufRead, count_all: bool) -> io::Result<Page> {
        let last = skip_lines(&mut text, self.offset.unwrap_or(1).saturating_sub(1))?;
        let mut page = Page { last, ..Page::default() };
        let limit = self.limit.filter(|limit| *limit > 0).unwrap_or(DEFAULT_LINES);
        let line_bytes = if limit == 1 { MAX_BODY_BYTES } else { MAX_LINE_BYTES };
        for _ in 0..limit {
            if page.text.len() > MAX_BODY_BYTES || text.fill_buf()?.is_empty() {
                break;
            }
            let (line, cut) = next_line(&mut text, line_bytes)?;
            page.last += 1;
            let _ = write!(page.text, "{}|{line}", page.last);
            if cut > 0 {
                page.has_cut_lines = true;
                let _ = write!(page.text, "[… {cut} more bytes]");
            }
            page.text.push('\n');
        }
        page.has_more = !text.fill_buf()?.is_empty();
        if count_all || !page.has_more {
            page.total = Some(page.last + skip_lines(&mut text, usize::MAX)?);
        }
        Ok(page)
    }
}

#[derive(Default)]
struct Page {
    text: String,
    /// The number of the last line that was shown or passed over.
    last: usize,
    has_cut_lines: bool,
    has_more: bool,
    /// The lines in the file, unless there are more and it is too large to count them.
    total: Option<usize>,
}

impl Page {
    fn render(self, name: &str) -> Result<String, ToolError> {
        let Self { mut text, last, .. } = self;
        match (text.is_empty(), last) {
            (true, 0) => return Ok(format!("{name} is empty.")),
            (true, _) => return Err(ToolError(format!("{name} has only {}.", counted(last, "line")))),
            _ => {}
        }
        if self.has_cut_lines {
            text.push_str(
                "[Long lines were cut. limit=1 shows more of one; search_code looks inside them.]\n",
            );
        }
        if self.has_more {
            let total = self.total.map(|total| format!(" of {total}")).unwrap_or_default();
            let _ = writeln!(text, "[Stopped after line {last}{total}. Go on with offset={}.]", last + 1);
        }
        text.pop();
        Ok(text)
    }
}

/// Returns how many lines there were to skip.
fn skip_lines(text: &mut impl BufRead, count: usize) -> io::Result<usize> {
    let mut skipped = 0;
    while skipped < count && text.skip_until(b'\n')? > 0 {
        skipped += 1;
    }
    Ok(skipped)
}

/// Up to `limit` bytes of the next line without its ending, and about how many more it has.
fn next_line(text: &mut impl BufRead, limit: usize) -> io::Result<(String, usize)> {
    let mut bytes = Vec::new();
    text.take(limit as u64 + 2).read_until(b'\n', &mut bytes)?;
    let rest = if bytes.pop_if(|byte| *byte == b'\n').is_some() { 0 } else { text.skip_until(b'\n')? };
    bytes.pop_if(|byte| *byte == b'\r');
    let line = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    Ok((line.to_owned(), bytes.len() - line.len() + rest))
}
