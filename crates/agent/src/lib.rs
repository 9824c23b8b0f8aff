//! lair's agent loop, with its policy and limits.
