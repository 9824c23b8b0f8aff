//! The tools that list, read, search and change files. Every path and file comes from the sandbox.

mod change;
mod confined;
mod delete;
mod elision;
mod lines;
mod list;
mod missing;
mod picture;
mod read;
mod search;
mod seen;
mod svg;
mod walk;

use std::{fs::File, marker::PhantomData, path::Path, sync::Arc};

use async_trait::async_trait;
use lair_protocol::{Arguments, Tool, ToolContext, ToolError, ToolOutput, ToolSpec};
use lair_sandbox::{Error, Sandbox};
pub use picture::read_picture;
use schemars::JsonSchema;
pub use seen::Seen;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

use crate::args;

/// The largest file that is read as a whole, which changing it requires.
const MAX_WHOLE_BYTES: u64 = 16 << 20;

/// What a result may hold, leaving room for the notes that follow it.
const MAX_BODY_BYTES: usize = lair_protocol::MAX_RESULT_BYTES - 5_000;

/// `list_files`, `read_file`, `write_file`, `edit_file` and `search_code`.
pub fn file_tools(sandbox: Arc<Sandbox>, seen: Arc<Seen>) -> Vec<Arc<dyn Tool>> {
    vec![
        FileTool::<list::ListFiles>::shared(&sandbox, &seen),
        FileTool::<read::ReadFile>::shared(&sandbox, &seen),
        FileTool::<change::WriteFile>::shared(&sandbox, &seen),
        FileTool::<change::EditFile>::shared(&sandbox, &seen),
        FileTool::<search::SearchCode>::shared(&sandbox, &seen),
    ]
}

/// `delete_file` and `edit_lines`, for a model that pays more for a round trip than for two more tools.
pub fn extra_file_tools(sandbox: &Arc<Sandbox>, seen: &Arc<Seen>) -> Vec<Arc<dyn Tool>> {
    vec![
        FileTool::<delete::DeleteFile>::shared(sandbox, seen),
        FileTool::<lines::EditLines>::shared(sandbox, seen),
    ]
}

/// `render_svg`.
pub fn svg_tool(sandbox: &Arc<Sandbox>, seen: &Arc<Seen>) -> Arc<dyn Tool> {
    FileTool::<svg::RenderSvg>::shared(sandbox, seen)
}

/// The arguments of one file tool, and what it does with them. `run` may block.
trait Call: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    const DESCRIPTION: &str;
    const READ_ONLY: bool;

    fn run(self, files: &Files) -> Result<ToolOutput, ToolError>;
}

/// What a [`Call`] works with.
struct Files {
    sandbox: Arc<Sandbox>,
    seen: Arc<Seen>,
    interrupted: CancellationToken,
}

impl Files {
    /// Opens a regular file by its real path. The error suggests what the model may have meant.
    fn open(&self, real: &Path) -> Result<File, ToolError> {
        self.sandbox.open(real).map_err(|error| match error {
            Error::NotFound(_) => missing::explain(self, real),
            Error::IsFolder(_) => ToolError(format!("{error}. Use list_files.")),
            _ => refused(error),
        })
    }

    fn unreadable(&self, real: &Path, error: std::io::Error) -> ToolError {
        ToolError(format!("cannot read {}: {error}.", self.sandbox.display(real)))
    }

    fn stop_if_interrupted(&self) -> Result<(), ToolError> {
        if self.interrupted.is_cancelled() { Err(ToolError("Interrupted.".into())) } else { Ok(()) }
    }
}

fn refused(error: Error) -> ToolError {
    ToolError(format!("{error}."))
}

/// "1 line", "2 lines".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

struct FileTool<C> {
    sandbox: Arc<Sandbox>,
    seen: Arc<Seen>,
    call: PhantomData<fn(C)>,
}

impl<C: Call> FileTool<C> {
    fn shared(sandbox: &Arc<Sandbox>, seen: &Arc<Seen>) -> Arc<dyn Tool> {
        Arc::new(Self { sandbox: Arc::clone(sandbox), seen: Arc::clone(seen), call: PhantomData })
    }
}

#[async_trait]
impl<C: Call> Tool for FileTool<C> {
    fn spec(&self) -> ToolSpec {
        args::spec::<C>(C::NAME, C::DESCRIPTION)
    }

    fn name(&self) -> String {
        C::NAME.to_owned()
    }

    fn is_read_only(&self) -> bool {
        C::READ_ONLY
    }

    fn announces_writes(&self) -> bool {
        !C::READ_ONLY
    }

    async fn run(&self, arguments: &Arguments, context: &dyn ToolContext) -> Result<ToolOutput, ToolError> {
        let call: C = args::parse(arguments)?;
        let interrupted = context.interrupted().child_token();
        // The thread outlives a dropped future, so it must be told.
        let _stop_on_drop = interrupted.clone().drop_guard();
        let files = Files { sandbox: Arc::clone(&self.sandbox), seen: Arc::clone(&self.seen), interrupted };
        let done = tokio::task::spawn_blocking(move || call.run(&files)).await;
        done.unwrap_or_else(|error| Err(ToolError(format!("{} failed: {error}", C::NAME))))
    }
}
