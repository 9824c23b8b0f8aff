//! The runtime as every command opens it: with the tools of the crates that stand above it.

use std::sync::Arc;

use lair_runtime::{Error, Host, Runtime};

pub fn open(host: Arc<Host>) -> Result<Runtime, Error> {
    Runtime::open(host)
}
