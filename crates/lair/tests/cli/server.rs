//! `lair serve`.
