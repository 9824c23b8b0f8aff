//! lair's sandbox: the one place that resolves paths and starts processes.

mod error;
mod files;
mod layout;
mod policy;
mod repository;
mod temp;

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::{Denial, Error};
pub use policy::{Mode, Policy};

use layout::Layout;
use temp::TempFolder;

/// One session's files and processes. Dropping it ends its commands and removes its temp folder.
pub struct Sandbox {
    layout: Layout,
    observers: Mutex<Vec<files::WriteObserver>>,
    temp: Mutex<Option<TempFolder>>,
}

impl Sandbox {
    /// Checks the policy's paths. Nothing is started or created before it is needed.
    pub fn new(policy: Policy) -> Result<Self, Error> {
        Ok(Self { layout: Layout::new(&policy)?, observers: Mutex::default(), temp: Mutex::default() })
    }

    /// The workspace's real path.
    pub fn workspace(&self) -> &Path {
        &self.layout.workspace
    }

    /// Makes the temp folder on first use.
    fn temp_folder(&self) -> Result<&Path, Error> {
        let path = &self.layout.temp;
        let mut temp = lock(&self.temp);
        if temp.is_none() {
            *temp = Some(TempFolder::create(path).map_err(|error| Error::io("create", path, error))?);
        }
        Ok(path)
    }

    fn replaces_tmp(&self) -> bool {
        false
    }

    fn shares_tmp(&self) -> bool {
        false
    }
}

/// No lock here guards an invariant that a panic could break.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
