//! lair's storage: the event log and workspace snapshots.
