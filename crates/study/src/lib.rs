//! lair's study records, and the tools that keep them.
