//! Measures models, prompts and settings on tasks from a repository's own history.
//!
//! [`Make`] turns commits into tasks. [`Run`] gives each to an ordinary session in a sealed checkout, and then judges
//! the changed files in a second checkout, with tests that the session never saw.
//!
//! An error that [`is_usage`](lair_runtime::Error::is_usage) ends the command. Any other costs only its task.

mod attempt;
mod checkout;
mod field;
mod files;
mod history;
mod journal;
mod judge;
mod make;
pub mod report;
mod room;
mod run;
pub mod swe_bench;
mod task;
mod trial;
mod variant;

use std::sync::Arc;

pub use history::Commit;
use lair_runtime::{Error, Host, Runtime};
pub use make::{Made, Make};
pub use room::MAX_JOBS;
pub use run::Run;
pub use trial::{Outcome, Trial};
pub use variant::{Difference, Variant};

/// Opens the runtime as the program's other commands do. Each checkout has its own, since it has its own caches.
pub type OpenRuntime = fn(Arc<Host>) -> Result<Runtime, Error>;

async fn blocking<T: Send + 'static, E: ToString + Send + 'static>(
    work: impl FnOnce() -> Result<T, E> + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(Error::failed)?.map_err(Error::failed)
}

/// A file that the user has named.
fn read_named(file: &std::path::Path) -> Result<String, Error> {
    lair_host::files::read_text(file)?
        .ok_or_else(|| Error::Usage(format!("there is no file {}", file.display())))
}

/// The end of a command's output, on one line.
fn last_words(output: &str) -> String {
    lair_proof::last_lines(output, 3, 300)
}
