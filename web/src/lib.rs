//! lair's web UI, embedded from its built bundle.
