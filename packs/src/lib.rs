//! lair's built-in agents, embedded from plain files.

/// Each file of `agents/`, in order: its name without `.md`, and its text.
pub const AGENTS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/agents.rs"));
