//! lair's built-in tools: files, search and the shell.

mod args;
mod edit;
mod files;
mod text;
mod user;

pub use files::{Seen, file_tools};
pub use user::user_tools;
