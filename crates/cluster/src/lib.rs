//! lair's teams on many machines.
//!
//! The coordinator is an ordinary team whose executor, made by [`Temporal`], starts a workflow for each attempt and
//! check. A [`Worker`] runs these with the team's local executor. Temporal carries the orders and the results, and a
//! git remote the commits and the transcripts.

mod connection;
mod coordinator;
mod job;
mod parcel;
mod remote;
mod worker;

pub use coordinator::Temporal;
pub use worker::Worker;
