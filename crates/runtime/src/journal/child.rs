//! A subagent's log.

use std::path::Path;

use super::Journal;
use crate::Error;

impl Journal {
    /// The journal of a new session that belongs to this one.
    pub fn child(&self, workspace: &Path) -> Result<Self, Error> {
        Self::open(self.store.clone(), self.store.create_child(self.id, workspace)?)
    }
}
