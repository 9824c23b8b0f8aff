//! What `read_file` shows of a PDF.

use std::{
    fmt::Write,
    fs::File,
    io::{self, Seek},
    path::Path,
};

use lair_protocol::{
    ToolError, ToolOutput,
    text::{counted, shorten},
};

use super::{Files, MAX_BODY_BYTES, has_extension};
use crate::pdf::{Excerpt, Wanted};

const MAX_FILE_BYTES: u64 = 256 << 20;
const SIGNATURE: &[u8] = b"%PDF-";

/// Viewers allow some bytes before the signature, but a text may merely mention it.
pub(super) fn is_pdf(real: &Path, start: &[u8]) -> bool {
    start.starts_with(SIGNATURE)
        || has_extension(real, "pdf") && memchr::memmem::find(start, SIGNATURE).is_some()
}

/// Reads `3`, `3-7` or `3-`.
pub(super) fn parse_pages(text: &str) -> Result<Wanted, ToolError> {
    let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
    let last = if last.trim().is_empty() { Ok(usize::MAX) } else { last.trim().parse() };
    match (first.trim().parse(), last) {
        (Ok(first), Ok(last)) if (1..=last).contains(&first) => Ok(Wanted { first, last }),
        _ => Err(ToolError("pages must be one page or one range, counted from 1, such as 3 or 3-7.".into())),
    }
}

pub(super) fn show(files: &Files, real: &Path, file: File, wanted: Wanted) -> Result<ToolOutput, ToolError> {
    let Excerpt { count, pages } =
        excerpt(files, file, wanted).map_err(|error| files.unreadable(real, error))?;
    if pages.is_empty() {
        return Err(ToolError(format!(
            "{} has only {}.",
            files.sandbox.display(real),
            counted(count, "page")
        )));
    }
    let (mut output, mut next) = (ToolOutput::default(), wanted.first);
    for page in pages {
        // A secret is masked before the page is cut, since half of one would not be recognised.
        let text = io::read_to_string(files.masked(real, page.text.trim().as_bytes()));
        let text = text.map_err(|error| files.unreadable(real, error))?;
        if next > wanted.first && output.content.len() + text.len() > MAX_BODY_BYTES {
            break;
        }
        let remark = match (&page.scan, text.is_empty()) {
            (Some(_), _) => ", with its picture",
            (None, true) => " has no text. To see it, make a picture of it with a command",
            (None, false) => "",
        };
        let _ =
            writeln!(output.content, "[Page {next} of {count}{remark}]\n{}", shorten(&text, MAX_BODY_BYTES));
        output.images.extend(page.scan);
        next += 1;
    }
    let last = wanted.last.min(count);
    if next <= last {
        let _ = write!(output.content, "[Go on with pages=\"{next}-{last}\".]");
    }
    output.content.truncate(output.content.trim_end().len());
    Ok(output)
}

fn excerpt(files: &Files, mut file: File, wanted: Wanted) -> io::Result<Excerpt> {
    if file.metadata()?.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("a PDF may have at most {} MiB", MAX_FILE_BYTES >> 20)));
    }
    file.rewind()?;
    let answer = files.sandbox.decode(&serde_json::to_string(&wanted)?, file, &files.interrupted)?;
    serde_json::from_slice::<Result<Excerpt, String>>(&answer)?.map_err(io::Error::other)
}
