//! The runtime as every command opens it: with the tools of the crates that stand above it.

use std::sync::Arc;

use lair_runtime::{Error, Host, Runtime};
use lair_study::Student;

pub fn open(host: Arc<Host>) -> Result<Runtime, Error> {
    let runtime = Runtime::open(host.clone())?;
    Ok(runtime.with_tools(Box::new(move |session| {
        Student::new(session.store, &host, session.settings, session.owner).tools()
    })))
}
