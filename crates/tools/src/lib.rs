//! lair's built-in tools: files, search and the shell.

mod args;
