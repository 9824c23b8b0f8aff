//! The built program, run as a user would run it, against a scripted model.

#![allow(clippy::unwrap_used)]

mod agents;
mod approvals;
mod auth;
mod chat;
mod context;
mod crashes;
mod delegation;
mod hooks;
mod mcp;
mod providers;
mod relay;
mod sandbox;
mod sessions;
mod settings;
mod shell;
mod skills;
mod stored;
mod support;
mod turns;
mod undo;
