//! The settings of the larger features. Each file has a table's type, and its rows for the schema.

pub(crate) mod accounts;
pub(crate) mod cluster;
pub(crate) mod command_tools;
pub(crate) mod container;
pub(crate) mod server;
pub(crate) mod study;
pub(crate) mod team;

pub use self::{accounts::*, cluster::*, command_tools::*, container::*, server::*, study::*, team::*};
