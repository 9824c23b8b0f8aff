//! `write_file` and `edit_file`.

use std::fmt::Write;

use lair_protocol::{Arguments, CallKind, Description, ToolError, ToolOutput};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, FileTools, Files, target::Target};
use crate::edit;

#[derive(Deserialize, JsonSchema)]
pub(super) struct WriteFile {
    file_path: String,
    content: String,
}

impl Call for WriteFile {
    const ALIASES: lair_protocol::Aliases = super::aliases::WRITE;
    const NAME: &str = "write_file";
    const DESCRIPTION: &str = "Create or overwrite a file. Missing folders are made.";
    const READ_ONLY: bool = false;

    fn describe(arguments: &Arguments) -> Description {
        Description::of_file(CallKind::Edit, "Write", arguments)
    }

    fn run(self, files: &Files) -> Result<ToolOutput, ToolError> {
        let target = Target::open(files, &self.file_path)?;
        let bytes = target.overwrite(files, target.bytes(), &self.content)?;
        target.save(files, &bytes, target.report_write(files, &self.content))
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
    const ALIASES: lair_protocol::Aliases = super::aliases::EDIT;
    const NAME: &str = "edit_file";
    const DESCRIPTION: &str = "Replace old_text with new_text in a file. Copy old_text exactly, without line \
                               numbers; it must be unique unless replace_all is set.";
    const READ_ONLY: bool = false;

    fn is_declared(shared: &FileTools) -> bool {
        !shared.uses_patches
    }

    fn describe(arguments: &Arguments) -> Description {
        Description::of_file(CallKind::Edit, "Edit", arguments)
    }

    fn run(self, files: &Files) -> Result<ToolOutput, ToolError> {
        let target = Target::open(files, &self.file_path)?;
        let name = &target.name;
        let old = target.existing(files)?;
        if self.old_text.is_empty() {
            return Err(target.unchanged("old_text is empty. Quote the text to replace, or use write_file."));
        }
        let (edited, edit) = target.revise(files, old, |text, secrets| {
            let mut edit = edit::replace(text, &self.old_text, &self.new_text, self.replace_all, secrets)?;
            Ok((std::mem::take(&mut edit.pieces), edit))
        })?;
        if edited == old {
            return Err(target.unchanged("the edit would leave it as it is."));
        }

        let mut message = match edit.count {
            1 => format!("Edited {name} at line {}.", edit.line),
            count => format!("Edited {name} in {count} places."),
        };
        if let Some(difference) = edit.rung.forgave() {
            let _ = write!(message, " old_text matched only when ignoring {difference}.");
        }
        target.save(files, &edited, message + target.note_if_stale())
    }
}
