//! `write_file` and `edit_file`.

use std::{fmt::Write, io::Read, path::PathBuf, time::Duration};

use lair_protocol::text::shorten;
use lair_protocol::{Arguments, CallKind, Description, ToolError, ToolOutput};
use lair_sandbox::Error;
use schemars::JsonSchema;
use serde::Deserialize;
use similar::TextDiff;

use super::{Call, Files, MAX_WHOLE_BYTES, counted, elision, missing, refused, seen};
use crate::{
    edit::{self, FileSecrets},
    text::{Piece, Text, Unencodable},
};

const MAX_DIFF_BYTES: usize = 20_000;
const MAX_DIFF_LINE_BYTES: usize = 500;
const DIFF_TIME: Duration = Duration::from_millis(200);

#[derive(Deserialize, JsonSchema)]
pub(super) struct WriteFile {
    file_path: String,
    content: String,
}

impl Call for WriteFile {
    const NAME: &str = "write_file";
    const DESCRIPTION: &str = "Create or overwrite a file. Missing folders are made.";
    const READ_ONLY: bool = false;

    fn describe(arguments: &Arguments) -> Description {
        Description::of_file(CallKind::Edit, "Write", arguments)
    }

    fn run(self, files: &Files) -> Result<ToolOutput, ToolError> {
        let target = Target::open(files, &self.file_path)?;
        let name = &target.name;
        if target.is_stale {
            return Err(target.stale("overwriting it"));
        }
        let old = target.text();
        let secrets = FileSecrets::of(old.as_ref().map_or("", Text::as_str), &files.secrets);
        let content = secrets.restore(&self.content).map_err(|cause| target.unchanged(&cause))?;
        let bytes = match &old {
            Some(old) => {
                // Whether the file has a byte order mark stays as it was, whatever the model sent.
                let content = content.trim_start_matches('\u{FEFF}');
                elision::check(old.as_str(), content).map_err(|cause| target.unchanged(&cause))?;
                target.assemble(old, &edit::overwrite(old.as_str(), content))?
            }
            None => content.into_bytes(),
        };
        let verb = if matches!(target.old, Old::Missing) { "Created" } else { "Wrote" };
        target.save(
            files,
            &bytes,
            format!("{verb} {name} ({}).", counted(self.content.lines().count(), "line")),
        )
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct EditFile {
    file_path: String,
    old_text: String,
    new_text: String,
    #[serde(default)]
    replace_all: bool,
}

impl Call for EditFile {
    const NAME: &str = "edit_file";
    const DESCRIPTION: &str = "Replace old_text with new_text in a file. Copy old_text exactly, without line \
                               numbers; it must be unique unless replace_all is set.";
    const READ_ONLY: bool = false;

    fn describe(arguments: &Arguments) -> Description {
        Description::of_file(CallKind::Edit, "Edit", arguments)
    }

    fn run(self, files: &Files) -> Result<ToolOutput, ToolError> {
        let target = Target::open(files, &self.file_path)?;
        let name = &target.name;
        let unchanged = |cause: &str| target.unchanged(cause);
        let text = target.editable(files)?;
        if self.old_text.is_empty() {
            return Err(unchanged("old_text is empty. Quote the text to replace, or use write_file."));
        }
        let secrets = FileSecrets::of(text.as_str(), &files.secrets);
        let edit = edit::replace(text.as_str(), &self.old_text, &self.new_text, self.replace_all, &secrets)
            .map_err(|cause| unchanged(&cause))?;
        let edited = target.assemble(&text, &edit.pieces)?;
        if matches!(&target.old, Old::Whole(bytes) if *bytes == edited) {
            return Err(unchanged("the edit would leave it as it is."));
        }

        let mut message = match edit.count {
            1 => format!("Edited {name} at line {}.", edit.line),
            count => format!("Edited {name} in {count} places."),
        };
        if let Some(difference) = edit.rung.forgave() {
            let _ = write!(message, " old_text matched only when ignoring {difference}.");
        }
        if target.is_stale {
            message.push_str(" The file has other changes since you last read it.");
        }
        target.save(files, &edited, message)
    }
}

/// A file that is about to be changed.
pub(super) struct Target {
    pub real: PathBuf,
    pub name: String,
    old: Old,
    /// It has changed since the agent last saw it.
    pub is_stale: bool,
}

enum Old {
    Missing,
    Whole(Vec<u8>),
    TooLarge,
}

impl Target {
    pub fn open(files: &Files, path: &str) -> Result<Self, ToolError> {
        if path.ends_with('/') {
            return Err(ToolError(format!("{path} names a folder, not a file.")));
        }
        let real = files.sandbox.resolve_write(path).map_err(refused)?;
        let name = files.sandbox.display(&real);
        let file = match files.sandbox.open(&real) {
            Err(Error::NotFound(_)) => return Ok(Self { real, name, old: Old::Missing, is_stale: false }),
            opened => opened.map_err(refused)?,
        };
        files.secrets.search_file(&files.sandbox, &real);
        let unreadable = |error| files.unreadable(&real, error);
        let (fingerprint, old) = if file.metadata().map_err(unreadable)?.len() > MAX_WHOLE_BYTES {
            (seen::fingerprint_file(&file).map_err(unreadable)?, Old::TooLarge)
        } else {
            let mut bytes = Vec::new();
            (&file).read_to_end(&mut bytes).map_err(unreadable)?;
            (seen::fingerprint(&bytes), Old::Whole(bytes))
        };
        Ok(Self { is_stale: files.seen.is_stale(&name, &fingerprint), real, name, old })
    }

    /// The text of a file that must exist.
    pub fn editable(&self, files: &Files) -> Result<Text<'_>, ToolError> {
        match &self.old {
            Old::Whole(bytes) => Text::decode(bytes)
                .ok_or_else(|| self.unchanged("it is a binary file, or UTF-16 without a byte order mark.")),
            Old::Missing => Err(missing::explain(files, &self.real)),
            Old::TooLarge => {
                Err(self.unchanged(&format!("it is over {} MiB. Use a command.", MAX_WHOLE_BYTES >> 20)))
            }
        }
    }

    pub fn unchanged(&self, cause: &str) -> ToolError {
        ToolError(format!("{} was not changed: {cause}", self.name))
    }

    pub fn stale(&self, action: &str) -> ToolError {
        ToolError(format!(
            "{} has changed on disk since you last read or wrote it. Read it again before {action}.",
            self.name
        ))
    }

    fn text(&self) -> Option<Text<'_>> {
        match &self.old {
            Old::Whole(bytes) => Text::decode(bytes),
            Old::Missing | Old::TooLarge => None,
        }
    }

    pub fn assemble(&self, old: &Text, pieces: &[Piece]) -> Result<Vec<u8>, ToolError> {
        old.assemble(pieces).map_err(|Unencodable { character, encoding }| {
            ToolError(format!(
                "{} was not changed: it is not UTF-8, and {encoding} has no {character:?}. \
                 Write an escape for it, or convert the file first with iconv.",
                self.name
            ))
        })
    }

    pub fn save(&self, files: &Files, bytes: &[u8], message: String) -> Result<ToolOutput, ToolError> {
        let diff = self.diff(files, bytes);
        files.stop_if_interrupted()?;
        files.sandbox.write(&self.real, bytes).map_err(refused)?;
        // An edit shows the agent nothing of what else has changed, so a stale file stays stale.
        if !self.is_stale {
            files.seen.record(&self.name, seen::fingerprint(bytes));
        }
        let output = ToolOutput::text(message);
        Ok(match diff {
            Some(diff) => output.with_diff(diff),
            None => output,
        })
    }

    /// `None` if either version is not text, or they are the same.
    pub fn diff(&self, files: &Files, new: &[u8]) -> Option<String> {
        let (old, old_name) = match self.old {
            Old::Missing => (Text::decode(b"")?, "/dev/null".to_owned()),
            _ => (self.text()?, format!("a/{}", self.name)),
        };
        let new = Text::decode(new)?;
        let [old, new] = [&old, &new].map(|text| FileSecrets::of(text.as_str(), &files.secrets).masked);
        let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(&*old, &*new);
        let whole = diff.unified_diff().header(&old_name, &format!("b/{}", self.name)).to_string();
        let mut lines = whole.lines();
        let mut shown = String::new();
        while shown.len() < MAX_DIFF_BYTES
            && let Some(line) = lines.next()
        {
            let _ = writeln!(shown, "{}", shorten(line, MAX_DIFF_LINE_BYTES));
        }
        if let left_out @ 1.. = lines.count() {
            let _ = writeln!(shown, "\\ {} not shown", counted(left_out, "more line"));
        }
        (!shown.is_empty()).then_some(shown)
    }
}
