//! lair's sandbox: the one place that resolves paths and starts processes.
