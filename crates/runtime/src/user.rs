//! The person at the other end of a session, as the loop sees them.

use std::sync::Arc;

use lair_agent::{Log, User};
use lair_config::Project;
use lair_protocol::{Answer, Permission};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::journal::Journal;

pub(crate) struct SessionUser {
    pub journal: Arc<Journal>,
    /// Where approvals are remembered for good, if they may be.
    pub project: Option<Project>,
    pub is_attended: bool,
    /// The network that calls have got under `--approve all`. Like that flag, it is not stored.
    pub given: Mutex<Vec<Permission>>,
}

impl SessionUser {
    /// All that holds for the session now, however it was granted.
    pub fn grants(&self) -> Vec<Permission> {
        let of_session = self.journal.conversation().grants().to_vec();
        [of_session, self.given.lock().clone(), self.remembered()].concat()
    }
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

    fn note_given(&self, permissions: &[Permission]) {
        let mut given = self.given.lock();
        given.retain(|known| !permissions.contains(known));
        given.extend(permissions.iter().filter(|it| it.is_of_network()).cloned());
    }

    fn remember(&self, permissions: &[Permission]) -> Result<(), String> {
        let project = self.project.as_ref().ok_or("only the operator's sessions remember approvals")?;
        project.add_approvals(permissions).map_err(|error| error.to_string())
    }
}
