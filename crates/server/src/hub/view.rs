//! A session as lists show it, and news of changes to that.

use std::{sync::Arc, time::SystemTime};

use lair_protocol::{Activity, SessionId, State, Unread};
use lair_runtime::SessionInfo;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{access::Caller, app::App, error::Result};

#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = Session)]
pub struct SessionView {
    pub id: SessionId,
    pub owner: String,
    /// Empty until it is given one, or has a message.
    pub title: String,
    /// From the server's root, or from an account's own folder. `.` is that folder itself.
    pub workspace: String,
    /// The name of the worktree of that folder in which it works, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<String>,
    /// Unknown until it is chosen, or a turn has begun.
    pub agent: Option<String>,
    /// `provider/model`, likewise.
    pub model: Option<String>,
    pub state: Activity,
    /// The messages that it has accepted, and that the model has not read yet.
    pub unread: Vec<Unread>,
    pub last_seq: u64,
    /// It does not count against a tier. A message makes it active again.
    pub is_archived: bool,
    /// RFC 3339.
    pub created_at: String,
    pub updated_at: String,
}

#[expect(clippy::large_enum_variant, reason = "each one is shared, and nearly all are updates")]
pub enum Change {
    Updated(SessionView),
    Deleted { id: SessionId, owner: String },
}

impl App {
    /// Those of the caller's sessions that have all the words, each with a passage that has some.
    pub fn search(&self, caller: &Caller, words: &str) -> Result<Vec<(SessionView, String)>> {
        const MAX_FOUND: usize = 50;
        let store = self.runtime.store();
        let found = store.search(store.owned_by(&caller.owner)?, words)?.into_iter();
        let found = found.filter(|found| self.is_listed(&found.session)).take(MAX_FOUND);
        found.map(|found| Ok((self.view(found.session)?, found.excerpt))).collect()
    }

    pub(super) fn state(&self, id: SessionId) -> Result<State> {
        match self.hub.loaded(id) {
            Some(session) => Ok(session.state()),
            None => Ok(self.runtime.state(id)?),
        }
    }

    pub(super) fn view(&self, info: SessionInfo) -> Result<SessionView> {
        let state = self.state(info.id)?;
        let (agent, model) = self.runtime.store().last_context(info.id)?.unzip();
        // A workspace outside the root is a team's worktree, and is shown by its name alone.
        let worktree = self.workspaces.worktree_of(&info.owner, &info.workspace);
        let project = worktree.as_ref().map_or(&info.workspace, |worktree| &worktree.project);
        let inside = project.strip_prefix(self.workspaces.home_of(&info.owner)).map(|path| path.as_os_str());
        let workspace = inside.unwrap_or(info.workspace.file_name().unwrap_or_default()).to_string_lossy();
        Ok(SessionView {
            workspace: if workspace.is_empty() { ".".to_owned() } else { workspace.into_owned() },
            worktree: worktree.as_ref().map(|worktree| worktree.name.clone()),
            state: state.activity(),
            agent: state.next.agent.or(agent),
            model: state.next.model.or(model),
            unread: state.unread,
            created_at: timestamp(info.created_at),
            updated_at: timestamp(info.updated_at),
            last_seq: info.last_seq,
            is_archived: self.meta(info.id)?.is_archived,
            id: info.id,
            owner: info.owner,
            title: info.title,
        })
    }

    pub(super) fn announce(&self, id: SessionId) {
        let changes = self.hub.changes.lock();
        if changes.receiver_count() > 0
            && let Some(info) = self.runtime.store().get(id).ok().filter(|info| self.is_listed(info))
            && let Ok(view) = self.view(info)
        {
            let _ = changes.send(Arc::new(Change::Updated(view)));
        }
    }

    pub(super) fn announce_deletion(&self, id: SessionId, owner: &str) {
        let _ = self.hub.changes.lock().send(Arc::new(Change::Deleted { id, owner: owner.to_owned() }));
    }

    fn is_listed(&self, info: &SessionInfo) -> bool {
        info.parent.is_none()
            && self.workspaces.project_of(&info.owner, &info.workspace).starts_with(&self.workspaces.root)
            && !self.meta(info.id).is_ok_and(|meta| meta.is_binned)
    }
}

pub fn timestamp(time: SystemTime) -> String {
    format!("{:.3}", jiff::Timestamp::try_from(time).unwrap_or_default())
}
