//! The user's environment and lair's folders in it. Settings, keys and agents all read their files through this crate.

mod error;
pub mod files;
mod host;
mod search_path;

pub use error::{Error, Origin};
pub use host::{GIT_LOCATION, Host, expand_tilde};
pub use search_path::{SearchPath, projects_around};
