//! The user's environment and lair's folders in it. Settings, keys and agents all read their files through this crate.

mod error;
pub mod files;
mod host;

pub use error::{Error, Origin};
pub use host::{Host, expand_tilde};
