//! `edit_lines`: several ranges of one file, replaced all together or not at all.

use std::{collections::BTreeSet, fmt::Write, ops::Range};

use lair_protocol::text::{counted, shorten};
use lair_protocol::{Arguments, CallKind, Description, ToolError, ToolOutput};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, Files, elision, target::Target};
use crate::{
    edit::FileSecrets,
    text::{self, Piece},
};

/// Lines shown on each side of both ends of an edit.
const CONTEXT: usize = 2;
const MAX_SHOWN_LINE_BYTES: usize = 200;

#[derive(Deserialize, JsonSchema)]
pub(super) struct EditLines {
    file_path: String,
    edits: Vec<LineEdit>,
}

#[derive(Deserialize, JsonSchema)]
struct LineEdit {
    /// From 1
    start_line: usize,
    /// Inclusive. One less than start_line inserts before that line
    end_line: usize,
    content: String,
}

/// An edit whose lines exist. They are counted from 0.
struct Splice<'a> {
    lines: Range<usize>,
    content: &'a str,
}

impl Call for EditLines {
    const NAME: &str = "edit_lines";
    const DESCRIPTION: &str =
        "Replace ranges of lines. Every number means the file as it is before this call.";
    const READ_ONLY: bool = false;

    fn describe(arguments: &Arguments) -> Description {
        Description::of_file(CallKind::Edit, "Edit", arguments)
    }

    fn run(mut self, files: &Files) -> Result<ToolOutput, ToolError> {
        let target = Target::open(files, &self.file_path)?;
        let document = target.document(target.existing(files)?)?;
        if target.is_stale {
            return Err(target.stale("editing it by line number"));
        }
        let secrets = FileSecrets::of(document.as_str(), &files.secrets);
        for edit in &mut self.edits {
            edit.content = secrets.restore(&edit.content).map_err(|cause| target.unchanged(&cause))?;
        }
        let old: Vec<_> = document.as_str().split_inclusive('\n').collect();
        let splices = self.splices(&old).map_err(|cause| target.unchanged(&cause))?;
        let (pieces, placed) = apply(&old, &splices);
        let edited = target.assemble(&document, &pieces)?;

        let new = text::join(document.as_str(), &pieces);
        let message = format!(
            "Edited {}, which now has {}.{}{}",
            target.name,
            counted(new.lines().count(), "line"),
            removed(&secrets.masked.split_inclusive('\n').collect::<Vec<_>>(), &splices),
            seams(&files.secrets.mask(&new), &placed)
        );
        target.save(files, &edited, message)
    }
}

impl EditLines {
    /// The edits from top to bottom, or why they cannot all be made.
    fn splices(&self, old: &[&str]) -> Result<Vec<Splice<'_>>, String> {
        let mut splices = self.edits.iter().map(|edit| edit.locate(old)).collect::<Result<Vec<_>, _>>()?;
        splices.sort_by_key(|splice| (splice.lines.start, splice.lines.end));
        match splices.array_windows().find(|[upper, lower]| lower.lines.start < upper.lines.end) {
            Some([upper, lower]) => Err(format!(
                "the edits that start at lines {} and {} overlap. Join them, and send all of this file's edits again.",
                upper.lines.start + 1,
                lower.lines.start + 1
            )),
            None if splices.is_empty() => Err("there are no edits.".to_owned()),
            None => Ok(splices),
        }
    }
}

impl LineEdit {
    fn locate(&self, old: &[&str]) -> Result<Splice<'_>, String> {
        let Self { start_line, end_line, content } = self;
        let Some(start) = start_line.checked_sub(1).filter(|start| *start <= old.len()) else {
            return Err(format!("there is no line {start_line}; it has {}.", counted(old.len(), "line")));
        };
        if *end_line < start {
            return Err(format!("end_line {end_line} comes before start_line {start_line}."));
        }
        let lines = start..old.len().min(*end_line);
        elision::check(&old[lines.clone()].concat(), content)?;
        Ok(Splice { lines, content })
    }
}

/// The file's next version, and the lines that each splice takes up in it.
fn apply(old: &[&str], splices: &[Splice]) -> (Vec<Piece>, Vec<Range<usize>>) {
    let is_crlf = 2 * old.iter().filter(|line| line.ends_with("\r\n")).count() >= old.len().max(1);
    let ending = if is_crlf { "\r\n" } else { "\n" };
    let bytes = |lines: Range<usize>| old[lines].iter().map(|line| line.len()).sum::<usize>();
    let (mut pieces, mut placed) = (Vec::new(), Vec::new());
    let (mut old_line, mut offset, mut new_line) = (0, 0, 0);
    for Splice { lines, content } in splices {
        let kept = old_line..lines.start;
        pieces.push(Piece::Kept(offset..offset + bytes(kept.clone())));
        if !content.is_empty() && old[kept.clone()].last().is_some_and(|line| !line.ends_with('\n')) {
            pieces.push(Piece::New(ending.to_owned()));
        }
        pieces.push(Piece::New(content.lines().flat_map(|line| [line, ending]).collect()));

        let start = new_line + kept.len();
        new_line = start + content.lines().count();
        placed.push(start..new_line);
        offset += bytes(old_line..lines.end);
        old_line = lines.end;
    }
    pieces.push(Piece::Kept(offset..offset + bytes(old_line..old.len())));
    (pieces, placed)
}

/// The first and last line of each range. If the range was one line off, this is what must be put back.
fn removed(old: &[&str], splices: &[Splice]) -> String {
    let ends =
        splices.iter().flat_map(|splice| [splice.lines.clone().next(), splice.lines.clone().next_back()]);
    let line = |index: usize| {
        format!("\nOld line {}: {}", index + 1, shorten(old[index].trim_end(), MAX_SHOWN_LINE_BYTES))
    };
    ends.flatten().collect::<BTreeSet<_>>().into_iter().map(line).collect()
}

/// Where new and old lines meet, with their new numbers.
fn seams(new: &str, placed: &[Range<usize>]) -> String {
    let ends = placed.iter().flat_map(|lines| [lines.start, lines.end]);
    let shown: BTreeSet<_> = ends.flat_map(|end| end.saturating_sub(CONTEXT)..end + CONTEXT).collect();
    let (mut text, mut next) = (String::new(), None);
    for (index, line) in new.lines().enumerate().filter(|(index, _)| shown.contains(index)) {
        text += match next.replace(index + 1) {
            None => "\nAround the edits, with the new numbers:",
            Some(next) if next != index => "\n…",
            Some(_) => "",
        };
        let _ = write!(text, "\n{}|{}", index + 1, shorten(line, MAX_SHOWN_LINE_BYTES));
    }
    text
}
