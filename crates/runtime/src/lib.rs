//! The lair agent runtime, as a library. Every front end is a client of this API.
//!
//! ```no_run
//! use std::{path::Path, sync::Arc};
//!
//! use lair_runtime::protocol::{Request, UserMessage};
//! use lair_runtime::{Host, Runtime, SessionOptions};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     // The program doubles as the sandbox's supervisor.
//!     lair_runtime::run_if_helper();
//!     let runtime = Runtime::open(Arc::new(Host::new(std::env::vars_os())?))?;
//!     tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
//!         let session = runtime.start(Path::new("."), SessionOptions::default())?;
//!         let ending = session.send(Request::Prompt(UserMessage::new("Fix the failing test."))).await?;
//!         println!("{ending:?}");
//!         Ok(())
//!     })
//! }
//! ```
//!
//! `examples/custom_tool.rs` also adds a [`Tool`](protocol::Tool), and reads the session's [`Events`].
//!
//! Later releases add fields and variants. Build a struct with its constructor or from its `Default`, and end each
//! pattern that has braces with `..`.

mod clean;
pub mod commands;
mod confined;
mod error;
mod extras;
mod feed;
mod journal;
mod live;
mod mcp;
pub mod models;
mod relay;
mod runtime;
mod secrets;
mod session;
mod setup;
mod skills;
mod undo;
mod user;
mod verifier;
mod workspace;
mod worktree;

/// For implementing [`Tool`](protocol::Tool) and [`Provider`](protocol::Provider).
#[doc(no_inline)]
pub use async_trait::async_trait;
pub use error::{Error, Hint};
pub use extras::{Extras, Limiter, Meter, Opened, ToolSource};
pub use feed::Events;
pub use lair_config::{Approve, Host, Overrides, SandboxMode};
pub use lair_protocol as protocol;
pub use lair_protocol::transcript::in_force;
pub use lair_store::SessionInfo;
pub use mcp::mcp_servers;
pub use relay::RelayOptions;
pub use runtime::{Attendance, Runtime, SessionOptions};
pub use secrets::mask_commands;
pub use session::{Session, Status, checked_title};
pub use setup::workbench;
pub use undo::{Diff, Rewind, Span};
pub use verifier::open_check;
pub use workspace::open_sandbox;
pub use worktree::{InWorktree, installed_in};

/// Turns this process into one of lair's helpers, never to return, if it was started as one. They supervise commands
/// and read PDFs and web pages. Call it first in `main`, before any thread exists.
pub fn run_if_helper() {
    lair_sandbox::run_if_helper();
    lair_tools::run_if_decoder();
}
