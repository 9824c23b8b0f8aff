//! The lair agent runtime, as a library.
