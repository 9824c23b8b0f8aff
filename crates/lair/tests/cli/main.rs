//! The built program, run as a user would run it, against a scripted model.

#![allow(clippy::unwrap_used)]

mod approvals;
mod context;
mod crashes;
mod hooks;
mod sessions;
mod support;
mod turns;
