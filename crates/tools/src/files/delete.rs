//! `delete_file`.

use lair_protocol::{Arguments, CallKind, Description, ToolError, ToolOutput};
use lair_sandbox::Error;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Call, Files, missing, refused,
    target::{MAX_DIFF_BYTES, Target},
};

#[derive(Deserialize, JsonSchema)]
pub(super) struct DeleteFile {
    file_path: String,
}

impl Call for DeleteFile {
    const NAME: &str = "delete_file";
    const DESCRIPTION: &str = "Delete one file.";
    const READ_ONLY: bool = false;

    fn describe(arguments: &Arguments) -> Description {
        Description::of_file(CallKind::Delete, "Delete", arguments)
    }

    fn run(self, files: &Files) -> Result<ToolOutput, ToolError> {
        let path = &self.file_path;
        // A link is removed wherever it leads, so a target that cannot be opened is no obstacle.
        let target = Target::open(files, path).ok();
        if let Some(target) = target.as_ref().filter(|target| target.is_stale) {
            return Err(target.stale("deleting it"));
        }
        files.stop_if_interrupted()?;
        let removed = files.sandbox.resolve_removal(path).and_then(|entry| files.sandbox.remove(entry));
        removed.map_err(|error| match (&error, &target) {
            (Error::NotFound(_), Some(target)) => missing::explain(files, &target.real),
            (Error::IsFolder(_), _) => ToolError(format!("{error}. Remove it with a command.")),
            _ => refused(error),
        })?;
        let mut output = ToolOutput::text(format!("Deleted {path}."));
        let gone = target.filter(|target| !target.real.exists());
        output.diff = gone.and_then(|target| target.diff(files, b"", MAX_DIFF_BYTES));
        Ok(output)
    }
}
