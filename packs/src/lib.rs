//! lair's built-in agents, embedded from plain files.
