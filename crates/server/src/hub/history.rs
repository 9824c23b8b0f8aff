//! A session's earlier turns: their changes, going back to one, and forking there.

use std::sync::atomic::Ordering;

use lair_runtime::{Diff, Span};
use lair_team::worktrees::Worktrees;
use tokio_util::sync::CancellationToken;

use super::Handle;
use crate::{
    access::Caller,
    app::{App, blocking},
    error::{ApiError, Result},
};

impl App {
    /// lair's own git runs outside the sandbox, so these are the operator's alone.
    pub(crate) async fn worktrees(&self, caller: &Caller, workspace: &std::path::Path) -> Result<Worktrees> {
        if !caller.is_operator() {
            return Err(ApiError::forbidden("only the server's operator can use worktrees"));
        }
        Ok(Worktrees::open(self.runtime.host().clone(), workspace, self.flags.clone()).await?)
    }
}

impl Handle {
    pub async fn diff(&self, span: Span) -> Result<Diff> {
        if self.slot.loaded().is_some() || self.app.workspaces.confines(&self.slot.owner) {
            return Ok(self.load().await?.diff_of(span).await?);
        }
        // A terminal may be writing the session.
        self.check_own_work()?;
        let (runtime, id) = (self.app.runtime.clone(), self.id());
        blocking(move || Ok(runtime.diff_of(&runtime.store().get(id)?, span)?)).await
    }

    /// The message that began each turn.
    pub async fn turns(&self) -> Result<Vec<String>> {
        let (runtime, id) = (self.app.runtime.clone(), self.id());
        blocking(move || Ok(runtime.turns(id)?)).await
    }

    /// A new session with the first so many turns, or all, and in a new worktree if one is named.
    pub async fn fork(&self, turns: Option<usize>, worktree: Option<String>) -> Result<Handle> {
        self.check_own_work()?;
        let (app, caller) = (self.app.clone(), self.caller.clone());
        let session = app.runtime.store().get(self.id())?;
        let fork = match worktree {
            Some(_) if session.owner != lair_store::OPERATOR => {
                return Err(ApiError::forbidden("only the operator's own sessions can work in a worktree"));
            }
            Some(name) => {
                let worktrees = app.worktrees(&caller, &session.workspace).await?;
                worktrees.fork(&app.runtime, &session, turns, &name, &CancellationToken::new()).await?
            }
            None => {
                let fork = move || Ok(app.runtime.store().get(app.runtime.fork(&session, turns)?)?);
                let app = self.app.clone();
                blocking(move || app.accounts.admit_session(&caller, fork)).await?.id
            }
        };
        self.app.announce(fork);
        self.app.session(&self.caller, fork)
    }

    /// Returns what the session has got. It is loaded anew before its next work, since only then does that hold.
    pub async fn add_folder(&self, folder: &str) -> Result<String> {
        let grant = self.load().await?.add_folder(folder)?;
        self.slot.is_stale.store(true, Ordering::Relaxed);
        Ok(grant.to_string())
    }
}
