//! The tools that list, read, search and change files. Every path and file comes from the sandbox.

mod aliases;
mod change;
mod confined;
mod delete;
mod elision;
mod lines;
mod list;
mod missing;
mod notebook;
mod numbered;
mod patch;
mod pattern;
mod pdf;
mod read;
mod search;
mod seen;
mod svg;
mod syntax;
mod target;
mod walk;

use std::{
    fs::File,
    marker::PhantomData,
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use lair_protocol::{
    Aliases, Arguments, Description, Permission, Tool, ToolCall, ToolContext, ToolError, ToolOutput,
    ToolSpec, args,
};
use lair_sandbox::{Error, Sandbox};
use lair_secrets::{Masker, Secrets};
pub use patch::prefers_patches;
use schemars::JsonSchema;
pub use seen::Seen;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

use crate::text::Masked;

/// The largest file that is read as a whole, which changing it requires.
const MAX_WHOLE_BYTES: u64 = 16 << 20;

/// What a result may hold, leaving room for the notes that follow it.
const MAX_BODY_BYTES: usize = lair_protocol::MAX_RESULT_BYTES - 5_000;

/// What one agent's file tools share.
#[derive(Clone)]
pub struct FileTools {
    pub sandbox: Arc<Sandbox>,
    pub seen: Arc<Seen>,
    pub secrets: Arc<Secrets>,
    /// The real paths of the skills' folders, which are read without approval wherever they lie.
    pub skills: Arc<[PathBuf]>,
    /// Whether `apply_patch` is declared in place of `edit_file`. The other can still be called, as a model may do
    /// that has taken over a session from another.
    pub uses_patches: bool,
}

/// Every file tool, in the order in which a model gets them.
const TOOLS: [Entry; 9] = [
    entry::<list::ListFiles>(),
    entry::<read::ReadFile>(),
    entry::<change::WriteFile>(),
    entry::<change::EditFile>(),
    entry::<patch::ApplyPatch>(),
    entry::<search::SearchCode>(),
    entry::<delete::DeleteFile>(),
    entry::<lines::EditLines>(),
    entry::<svg::RenderSvg>(),
];

struct Entry {
    name: &'static str,
    describe: fn(&Arguments) -> Description,
    make: fn(&FileTools) -> Arc<dyn Tool>,
}

const fn entry<C: Call>() -> Entry {
    let make =
        |shared: &FileTools| Arc::new(FileTool::<C> { shared: shared.clone(), call: PhantomData }) as _;
    Entry { name: C::NAME, describe: C::describe, make }
}

pub(crate) fn describe(call: &ToolCall) -> Option<Description> {
    TOOLS.iter().find(|entry| entry.name == call.name).map(|entry| (entry.describe)(&call.arguments))
}

impl FileTools {
    pub fn all(&self) -> Vec<Arc<dyn Tool>> {
        TOOLS.iter().map(|entry| (entry.make)(self)).collect()
    }

    /// Whether reading a real path needs approval.
    fn is_private(&self, real: &Path) -> bool {
        self.sandbox.is_private(real) && !self.skills.iter().any(|folder| real.starts_with(folder))
    }
}

/// The arguments of one file tool, and what it does with them. `run` may block.
trait Call: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    const DESCRIPTION: &str;
    const READ_ONLY: bool;
    const ALIASES: Aliases = Aliases::NONE;
    /// See [`ToolSpec::grammar`].
    const GRAMMAR: Option<&str> = None;

    fn is_declared(_shared: &FileTools) -> bool {
        true
    }

    /// See [`Tool::takes_over`].
    fn takes_over(_shared: &FileTools, _call: &ToolCall) -> Option<Arguments> {
        None
    }

    /// How a call reads. Its arguments are not checked yet.
    fn describe(arguments: &Arguments) -> Description;

    /// The file or folder that it shows the model, unless that is one which it may also write.
    fn reads(&self) -> Option<&str> {
        None
    }

    fn run(self, files: &Files) -> Result<ToolOutput, ToolError>;
}

/// What a [`Call`] works with.
struct Files {
    shared: FileTools,
    interrupted: CancellationToken,
}

impl std::ops::Deref for Files {
    type Target = FileTools;

    fn deref(&self) -> &FileTools {
        &self.shared
    }
}

impl Files {
    /// The text of the file at `real`, as the model may see it.
    fn masked<R>(&self, real: &Path, text: R) -> Masked<R> {
        self.secrets.search_file(&self.sandbox, real);
        Masked::new(text, Masker::new(self.secrets.clone()))
    }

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

fn has_extension(path: impl AsRef<Path>, wanted: &str) -> bool {
    path.as_ref().extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

struct FileTool<C> {
    shared: FileTools,
    call: PhantomData<fn(C)>,
}

#[async_trait]
impl<C: Call> Tool for FileTool<C> {
    fn spec(&self) -> ToolSpec {
        ToolSpec { grammar: C::GRAMMAR.map(str::to_owned), ..args::spec::<C>(C::NAME, C::DESCRIPTION) }
    }

    fn is_declared(&self) -> bool {
        C::is_declared(&self.shared)
    }

    fn name(&self) -> String {
        C::NAME.to_owned()
    }

    fn aliases(&self) -> Aliases {
        C::ALIASES
    }

    fn takes_over(&self, call: &ToolCall) -> Option<Arguments> {
        C::takes_over(&self.shared, call)
    }

    fn is_read_only(&self) -> bool {
        C::READ_ONLY
    }

    fn announces_writes(&self) -> bool {
        !C::READ_ONLY
    }

    async fn needs(&self, arguments: &Arguments) -> Vec<Permission> {
        // `run` refuses arguments that cannot be read, and a path that the sandbox hides.
        let call = args::parse::<C>(arguments).ok();
        let real =
            call.as_ref().and_then(C::reads).and_then(|path| self.shared.sandbox.resolve_read(path).ok());
        let private = real.filter(|real| self.shared.is_private(real));
        private.map(|real| Permission::Read(real.display().to_string())).into_iter().collect()
    }

    async fn run(&self, arguments: &Arguments, context: &dyn ToolContext) -> Result<ToolOutput, ToolError> {
        let call: C = args::parse(arguments)?;
        let interrupted = context.interrupted().child_token();
        // The thread goes on after this future is dropped, so dropping it must cancel the work.
        let _stop_on_drop = interrupted.clone().drop_guard();
        let files = Files { shared: self.shared.clone(), interrupted };
        // In a box, so that tokio's task is compiled once and not for each tool.
        let work: Box<dyn FnOnce() -> _ + Send> = Box::new(move || call.run(&files));
        let done = tokio::task::spawn_blocking(work).await;
        done.unwrap_or_else(|error| Err(ToolError(format!("{} failed: {error}", C::NAME))))
    }
}
