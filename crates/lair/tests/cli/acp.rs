//! `lair acp`, as an editor speaks to it.
