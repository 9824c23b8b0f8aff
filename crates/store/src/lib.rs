//! lair's storage: the event log in SQLite, and snapshots of workspaces.

mod database;
mod error;
mod sessions;
pub mod snapshots;
mod writer;

pub use error::Error;
pub use sessions::{SessionInfo, Store};
pub use writer::Writer;
