//! lair's built-in tools: files, search, the shell and the web, and the executor of command tools.

mod command;
mod edit;
mod files;
mod notebook;
mod patch;
mod pdf;
mod picture;
mod shell;
mod text;
mod user;
mod web;

pub use command::{Audit, Executor, Invocation, Retries, RunEnding, example, recognise};
pub use files::{FileTools, Seen, prefers_patches};
use lair_protocol::{Description, ToolCall};
pub use picture::read_picture;
pub use shell::{Jobs, ShellLimits, open_jobs, shell_tools};
pub use text::decode_text;
pub use user::user_tools;
pub use web::{WebFetch, WebSearch};

/// How a call of one of these tools reads. It needs no tool to be made, so it also serves a stored log.
pub fn describe(call: &ToolCall) -> Option<Description> {
    files::describe(call)
        .or_else(|| shell::describe(call))
        .or_else(|| user::describe(call))
        .or_else(|| web::describe(call))
}

/// Turns this process into the reader of one PDF or web page, never to return, if it was started as one.
pub fn run_if_decoder() {
    lair_sandbox::run_if_decoder(|request, bytes| match request {
        web::HTML => web::to_markdown(&bytes).unwrap_or_default().into_bytes(),
        request => pdf::decode(request, bytes),
    });
}
