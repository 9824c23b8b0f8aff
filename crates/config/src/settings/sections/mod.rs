//! The tables of settings of the larger features.

mod accounts;
mod cluster;
mod command_tools;
mod container;
mod providers;
mod server;
mod study;
mod team;

pub use self::{
    accounts::*, cluster::*, command_tools::*, container::*, providers::*, server::*, study::*, team::*,
};
