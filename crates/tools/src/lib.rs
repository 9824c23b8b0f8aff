//! lair's built-in tools: files, search and the shell, and the executor of command tools.

mod command;
mod edit;
mod files;
mod shell;
mod text;
mod user;

pub use command::{Audit, Executor, Invocation, Retries, RunEnding, recognise};
pub use files::{FileTools, Seen, read_picture};
pub use shell::{ShellLimits, shell_tools};
pub use text::decode_text;
pub use user::user_tools;
