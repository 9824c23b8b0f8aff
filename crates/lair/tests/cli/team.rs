//! `lair team`.
