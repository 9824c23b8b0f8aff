//! A file that is about to be changed, and what every tool that changes one does on the way.

use std::{fmt::Write, fs::Permissions, io::Read, path::PathBuf, time::Duration};

use lair_protocol::text::{counted, diff, shorten};
use lair_protocol::{ToolError, ToolOutput};
use lair_sandbox::Error;

use super::{
    Files, MAX_WHOLE_BYTES, elision, missing, notebook::is_named_so, numbered, refused, seen, syntax,
};
use crate::{
    edit::{self, FileSecrets},
    notebook::{self, Notebook},
    text::{self, Piece, Text, Unencodable, decode_text},
};

pub(super) const MAX_DIFF_BYTES: usize = 20_000;
const MAX_DIFF_LINE_BYTES: usize = 500;
const DIFF_TIME: Duration = Duration::from_millis(200);
/// Of a file that was overwritten unread.
const RECALLED_LINES: usize = 5;

pub(super) struct Target {
    pub real: PathBuf,
    pub name: String,
    old: Old,
    /// `None` if the file does not exist.
    pub permissions: Option<Permissions>,
    /// It has changed since the agent last saw it.
    pub is_stale: bool,
}

enum Old {
    Missing,
    Whole(Vec<u8>),
    TooLarge,
}

/// A text file as the model sees it, which for a notebook is its cells.
pub(super) struct Document<'a> {
    file: Text<'a>,
    notebook: Option<Notebook>,
}

impl Document<'_> {
    pub fn as_str(&self) -> &str {
        self.notebook.as_ref().map_or(self.file.as_str(), Notebook::view)
    }
}

impl Target {
    pub fn open(files: &Files, path: &str) -> Result<Self, ToolError> {
        if path.ends_with('/') {
            return Err(ToolError(format!("{path} names a folder, not a file.")));
        }
        let real = files.sandbox.resolve_write(path).map_err(refused)?;
        let name = files.sandbox.display(&real);
        let file = match files.sandbox.open(&real) {
            Err(Error::NotFound(_)) => {
                return Ok(Self { real, name, old: Old::Missing, permissions: None, is_stale: false });
            }
            opened => opened.map_err(refused)?,
        };
        files.secrets.search_file(&files.sandbox, &real);
        let unreadable = |error| files.unreadable(&real, error);
        let metadata = file.metadata().map_err(unreadable)?;
        let (fingerprint, old) = if metadata.len() > MAX_WHOLE_BYTES {
            (seen::fingerprint_file(&file).map_err(unreadable)?, Old::TooLarge)
        } else {
            let mut bytes = Vec::new();
            (&file).read_to_end(&mut bytes).map_err(unreadable)?;
            (seen::fingerprint(&bytes), Old::Whole(bytes))
        };
        let (permissions, is_stale) =
            (Some(metadata.permissions()), files.seen.is_stale(&name, &fingerprint));
        Ok(Self { real, name, old, permissions, is_stale })
    }

    pub fn exists(&self) -> bool {
        !matches!(self.old, Old::Missing)
    }

    /// What the file holds, unless it is missing or too large.
    pub fn bytes(&self) -> Option<&[u8]> {
        if let Old::Whole(bytes) = &self.old { Some(bytes) } else { None }
    }

    /// What a file that must exist holds.
    pub fn existing(&self, files: &Files) -> Result<&[u8], ToolError> {
        self.bytes().ok_or_else(|| match self.old {
            Old::Missing => missing::explain(files, &self.real),
            _ => self.unchanged(&format!("it is over {} MiB. Use a command.", MAX_WHOLE_BYTES >> 20)),
        })
    }

    pub fn document<'a>(&self, bytes: &'a [u8]) -> Result<Document<'a>, ToolError> {
        let file = Text::decode(bytes)
            .ok_or_else(|| self.unchanged("it is a binary file, or UTF-16 without a byte order mark."))?;
        let notebook = is_named_so(&self.name).then(|| Notebook::parse(file.as_str())).flatten();
        Ok(Document { file, notebook })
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

    /// The bytes that `change` makes of `old`, and what else it returns. What it does not find in a notebook's cells
    /// may be in its JSON, such as the kernel's name.
    pub fn revise<T>(
        &self,
        files: &Files,
        old: &[u8],
        change: impl Fn(&str, &FileSecrets) -> Result<(Vec<Piece>, T), String>,
    ) -> Result<(Vec<u8>, T), ToolError> {
        let attempt = |text: &str| change(text, &FileSecrets::of(text, &files.secrets));
        let mut document = self.document(old)?;
        let changed = attempt(document.as_str()).or_else(|cause| match document.notebook.take() {
            Some(_) => attempt(document.as_str()).map_err(|_| cause),
            None => Err(cause),
        });
        let (pieces, more) = changed.map_err(|cause| self.unchanged(&cause))?;
        Ok((self.assemble(&document, &pieces)?, more))
    }

    /// The bytes that hold `content` in place of `old`, in its encoding and with its line endings.
    pub fn overwrite(&self, files: &Files, old: Option<&[u8]>, content: &str) -> Result<Vec<u8>, ToolError> {
        if self.is_stale {
            return Err(self.stale("overwriting it"));
        }
        let unchanged = |cause: String| self.unchanged(&cause);
        let mut old = old.and_then(|bytes| self.document(bytes).ok());
        if !notebook::is_view(content) {
            old.iter_mut().for_each(|old| old.notebook = None);
        } else if is_named_so(&self.name) && old.as_ref().is_none_or(|old| old.notebook.is_none()) {
            old = Some(self.document(notebook::EMPTY.as_bytes())?);
        }
        let secrets = FileSecrets::of(old.as_ref().map_or("", Document::as_str), &files.secrets);
        let content = secrets.restore(content).map_err(unchanged)?;
        let Some(old) = &old else {
            numbered::check(&self.name, "", &content).map_err(unchanged)?;
            return Ok(content.into_bytes());
        };
        // Whether the file has a byte order mark stays as it was, whatever the model sent.
        let content = content.trim_start_matches('\u{FEFF}');
        elision::check(old.as_str(), content).map_err(unchanged)?;
        self.assemble(old, &edit::overwrite(old.as_str(), content))
    }

    pub fn assemble(&self, old: &Document, pieces: &[Piece]) -> Result<Vec<u8>, ToolError> {
        let unchanged = |cause: String| self.unchanged(&cause);
        let new = text::join(old.as_str(), pieces);
        numbered::check(&self.name, old.as_str(), &new).map_err(unchanged)?;
        let assembled = match &old.notebook {
            Some(cells) => {
                let json = old.file.as_str();
                old.file.assemble(&edit::overwrite(json, &cells.store(json, &new).map_err(unchanged)?))
            }
            None => old.file.assemble(pieces),
        };
        assembled.map_err(|Unencodable { character, encoding }| {
            unchanged(format!(
                "it is not UTF-8, and {encoding} has no {character:?}. \
                 Write an escape for it, or convert the file first with iconv."
            ))
        })
    }

    /// What the model is told when `content` becomes the whole file.
    pub fn report_write(&self, files: &Files, content: &str) -> String {
        let verb = if self.exists() { "Wrote" } else { "Created" };
        let lines = counted(content.lines().count(), "line");
        format!("{verb} {} ({lines}).{}", self.name, self.note_if_unread(files))
    }

    /// For a file that is being edited.
    pub fn note_if_stale(&self) -> &'static str {
        if self.is_stale { " The file has other changes since you last read it." } else { "" }
    }

    /// For a file that is being overwritten: tells the model what it never saw there.
    fn note_if_unread(&self, files: &Files) -> String {
        if files.seen.has(&self.name) || !self.exists() || self.bytes().is_some_and(<[u8]>::is_empty) {
            return String::new();
        }
        let Some(old) = self.bytes().and_then(|bytes| self.document(bytes).ok()) else {
            return " That replaced a binary or very large file that you had not read.".to_owned();
        };
        let old = FileSecrets::of(old.as_str(), &files.secrets).masked;
        let start: Vec<_> = old.lines().take(RECALLED_LINES).map(|line| shorten(line, 200)).collect();
        format!(
            " That replaced {} that you had not read with read_file. If they are needed, tell the user, who can undo \
             this turn. They began:\n{}",
            counted(old.lines().count(), "line"),
            start.join("\n")
        )
    }

    /// A warning, on a line of its own, if `new` breaks the file's format. A broken notebook is refused instead,
    /// since the model could no longer see its cells to mend it.
    pub fn review(&self, new: &[u8]) -> Result<String, ToolError> {
        let (old, new) = (self.bytes().and_then(decode_text), decode_text(new));
        let Some(new) = new else { return Ok(String::new()) };
        if is_named_so(&self.name)
            && let Some(fault) = notebook::fault(&new)
            && old.as_deref().is_none_or(|old| notebook::fault(old).is_none())
        {
            return Err(self.unchanged(&format!(
                "it would not be a valid notebook ({fault}). Write its JSON, or its cells as read_file shows them, \
                 each after a line such as [[cell: code]]."
            )));
        }
        let fault = syntax::new_fault(&self.name, old.as_deref(), &new);
        Ok(fault
            .map(|fault| format!("\nWarning: {} is now {fault}. Mend it unless that is meant.", self.name))
            .unwrap_or_default())
    }

    pub fn save(&self, files: &Files, bytes: &[u8], message: String) -> Result<ToolOutput, ToolError> {
        let mut output = ToolOutput::text(message + &self.review(bytes)?);
        output.diff = self.diff(files, bytes, MAX_DIFF_BYTES);
        files.stop_if_interrupted()?;
        files.sandbox.write(&self.real, bytes).map_err(refused)?;
        self.record(files, bytes);
        Ok(output)
    }

    /// Notes that the agent has written these bytes.
    pub fn record(&self, files: &Files, bytes: &[u8]) {
        // An edit shows the agent nothing of what else has changed, so a stale file stays stale.
        if !self.is_stale {
            files.seen.record(&self.name, seen::fingerprint(bytes));
        }
    }

    /// `None` if either version is not text, or they are the same.
    pub fn diff(&self, files: &Files, new: &[u8], max_bytes: usize) -> Option<String> {
        let (old, old_name) = match self.old {
            Old::Missing => (Text::decode(b"")?, "/dev/null".to_owned()),
            _ => (Text::decode(self.bytes()?)?, format!("a/{}", self.name)),
        };
        let new = Text::decode(new)?;
        let [old, new] = [&old, &new].map(|text| FileSecrets::of(text.as_str(), &files.secrets).masked);
        let hunks = Some(diff::hunks(&old, &new, 3, DIFF_TIME)).filter(|hunks| !hunks.is_empty())?;
        let whole = format!("--- {old_name}\n+++ b/{}\n{hunks}", self.name);
        let mut lines = whole.lines();
        let mut shown = String::new();
        while shown.len() < max_bytes
            && let Some(line) = lines.next()
        {
            let _ = writeln!(shown, "{}", shorten(line, MAX_DIFF_LINE_BYTES));
        }
        if let left_out @ 1.. = lines.count() {
            let _ = writeln!(shown, "\\ {} not shown", counted(left_out, "more line"));
        }
        Some(shown)
    }
}
