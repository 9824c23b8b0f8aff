//! The person at the other end of a session, as the loop sees them.

use std::sync::Arc;

use lair_agent::User;
use lair_config::Project;
use lair_protocol::{Answer, Permission};
use tokio::sync::oneshot;

use crate::journal::Journal;

pub(crate) struct SessionUser {
    pub journal: Arc<Journal>,
    /// Where approvals are remembered for good, if they may be.
    pub project: Option<Project>,
    pub is_attended: bool,
}

impl User for SessionUser {
    fn is_present(&self) -> bool {
        self.is_attended
    }

    fn expect_answer(&self, request_id: &str) -> oneshot::Receiver<Answer> {
        self.journal.live.lock().expect_answer(request_id)
    }

    /// If the record cannot be read, the user is simply asked again.
    fn remembered(&self) -> Vec<Permission> {
        self.project.iter().flat_map(Project::approvals).flatten().collect()
    }

    fn remember(&self, permissions: &[Permission]) -> Result<(), String> {
        let project = self.project.as_ref().ok_or("only the operator's sessions remember approvals")?;
        project.add_approvals(permissions).map_err(|error| error.to_string())
    }
}
