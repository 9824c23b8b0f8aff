//! lair's storage: the event log in SQLite, and snapshots of workspaces.

mod database;
mod error;
mod lock;
mod sessions;
pub mod snapshots;
mod state;
mod tables;
mod writer;

pub use error::Error;
pub use lock::Lock;
pub use sessions::{NewSession, OPERATOR, SessionInfo, Store};
pub use tables::Tables;
pub use writer::Writer;
