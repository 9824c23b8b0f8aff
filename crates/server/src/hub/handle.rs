//! Making, finding, changing and deleting a session.

use std::{
    path::PathBuf,
    sync::{Arc, atomic::Ordering},
};

use axum::{extract::FromRequestParts, http::request::Parts};
use lair_catalog::Catalog;
use lair_protocol::{Choice, Event, Record, SessionId, State};
use lair_runtime::{SessionInfo, checked_title, workbench::Workbench};
use secrecy::SecretString;
use serde::Deserialize;

use super::{SessionView, slot::Slot};
use crate::{
    access::Caller,
    app::{App, blocking},
    error::{ApiError, Result},
    extract::Path,
    shares::Share,
};

/// A caller's way to one session. While any exists, a loaded session stays loaded.
#[derive(Clone)]
pub struct Handle {
    pub(super) app: Arc<App>,
    pub(super) slot: Arc<Slot>,
    pub(super) caller: Caller,
    /// Whether the session belongs to another, as a subagent's does. Only its parent can run it.
    pub(super) is_part: bool,
}

#[derive(Default)]
pub struct NewSession {
    /// Random, if none is given.
    pub id: Option<SessionId>,
    pub workspace: Option<String>,
    pub title: Option<String>,
    pub choice: Choice,
}

impl App {
    /// Creates its workspace too. If anything is wrong, nothing is created.
    pub fn create_session(self: &Arc<Self>, caller: &Caller, new: NewSession) -> Result<Handle> {
        self.create_session_in(self.workspaces.resolve(caller, new.workspace.as_deref())?, caller, new)
    }

    pub(crate) fn create_session_in(
        self: &Arc<Self>,
        workspace: PathBuf,
        caller: &Caller,
        new: NewSession,
    ) -> Result<Handle> {
        let title = checked_title(new.title.as_deref().unwrap_or_default())?;
        let mut choice = self.checked_choice(new.choice, &caller.owner, &workspace)?;
        if choice.model.is_none() {
            choice.model = self.model_for_tier(&caller.owner)?;
        }
        let id = new.id.unwrap_or_else(SessionId::random);
        let info = self.accounts.admit_session(caller, || {
            let failed = |error| ApiError::invalid(format!("cannot create the workspace: {error}"));
            std::fs::create_dir_all(&workspace).map_err(failed)?;
            let row = lair_store::NewSession {
                id,
                owner: &caller.owner,
                parent: None,
                workspace: &workspace,
                title,
            };
            Ok(self.runtime.store().insert(row)?)
        })?;
        self.runtime.store().choose(id, &choice)?;
        self.announce(id);
        Ok(self.handle(caller, &info))
    }

    /// Finds a session. Another owner's session, or one in the bin, is reported as not found.
    pub fn session(self: &Arc<Self>, caller: &Caller, id: SessionId) -> Result<Handle> {
        match self.meta(id)?.is_binned {
            true => Err(lair_store::Error::NotFound(id.to_string()).into()),
            false => self.session_or_binned(caller, id),
        }
    }

    pub fn session_or_binned(self: &Arc<Self>, caller: &Caller, id: SessionId) -> Result<Handle> {
        match self.runtime.store().get(id)? {
            info if caller.may_reach(&info.owner) => Ok(self.handle(caller, &info)),
            _ => Err(lair_store::Error::NotFound(id.to_string()).into()),
        }
    }

    /// The same choice in the catalog's spelling, if `workspace` has such an agent and provider.
    fn checked_choice(&self, choice: Choice, owner: &str, workspace: &std::path::Path) -> Result<Choice> {
        let given =
            |name: Option<String>| name.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
        let (mut agent, model) = (given(choice.agent), given(choice.model));
        if let Some(name) = &mut agent {
            *name = self.catalog(owner, workspace)?.agent(name)?.name;
        }
        if let Some(model) = &model {
            self.runtime.models().check_name(&self.settings(owner, workspace)?.settings, model)?;
            // A provider alone stands for its usual model, which the session checks once it knows it.
            if let Some(tier) = self.accounts.tier(owner)?.filter(|_| model.contains('/')) {
                tier.check_model(model)?;
            }
        }
        Ok(Choice { agent, model })
    }

    /// The model that an owner starts with, if their tier lacks the server's default.
    pub(crate) fn model_for_tier(&self, owner: &str) -> Result<Option<String>> {
        let Some(tier) = self.accounts.tier(owner)?.filter(|tier| !tier.models.is_empty()) else {
            return Ok(None);
        };
        let usual = self.runtime.models().default_model(&self.root_settings()?).unwrap_or_default();
        let named = tier.models.iter().find(|model| !model.ends_with('*'));
        Ok(named.filter(|_| tier.check_model(&usual).is_err()).cloned())
    }

    fn handle(self: &Arc<Self>, caller: &Caller, info: &SessionInfo) -> Handle {
        let (slot, is_part) = (self.hub.slot(info), info.parent.is_some());
        Handle { app: self.clone(), slot, caller: caller.clone(), is_part }
    }
}

/// Finds the session that the `{id}` of a route names.
impl FromRequestParts<Arc<App>> for Handle {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Route {
            id: SessionId,
        }
        let Path(Route { id }) = Path::from_request_parts(parts, app).await?;
        app.session(&Caller::from_request_parts(parts, app).await?, id)
    }
}

impl Handle {
    pub fn id(&self) -> SessionId {
        self.slot.id
    }

    pub fn app(&self) -> &Arc<App> {
        &self.app
    }

    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// Tells every window to look at the session again.
    pub(crate) fn announce(&self) {
        self.app.announce(self.id());
    }

    pub fn view(&self) -> Result<SessionView> {
        self.app.view(self.app.runtime.store().get(self.id())?)
    }

    pub fn state(&self) -> Result<State> {
        self.app.state(self.id())
    }

    /// Up to `limit` stored events that follow the event `after`.
    pub fn log(&self, after: u64, limit: u32) -> Result<Vec<Record>> {
        let records = self.app.runtime.store().read(self.id(), after, limit)?;
        Ok(records.into_iter().map(|record| self.screened(record)).collect())
    }

    /// Only the operator is told where a model is served.
    pub(super) fn screened(&self, mut record: Record) -> Record {
        if let (Event::ContextSet(context), false) = (&mut record.event, self.caller.is_operator()) {
            Arc::make_mut(context).base_url = None;
        }
        record
    }

    /// Its command tools, whose runs join its assessment. It blocks.
    pub(crate) fn workbench(&self) -> Result<(Workbench, Share)> {
        self.check_own_work()?;
        let (workbench, place) =
            self.app.workbench(&self.caller, &self.slot.owner, "web", &self.slot.workspace)?;
        Ok((workbench.for_session(self.id()), place))
    }

    /// Renames the session, or chooses the agent or model of its next turn.
    pub fn update(&self, title: Option<&str>, choice: Choice) -> Result<()> {
        let title = title.map(checked_title).transpose()?;
        if !choice.is_empty() {
            self.check_own_work()?;
            let choice = self.app.checked_choice(choice, &self.slot.owner, &self.slot.workspace)?;
            self.app.runtime.store().choose(self.id(), &choice)?;
        }
        if let Some(title) = title {
            self.app.runtime.store().rename(self.id(), title)?;
        }
        self.announce();
        Ok(())
    }

    /// The agents and skills that its workspace has now. A loaded session's own catalog is as old as the load.
    pub fn catalog(&self) -> Result<Catalog> {
        self.check_own_work()?;
        self.app.catalog(&self.slot.owner, &self.slot.workspace)
    }

    /// The catalog's spelling of an agent that this session could use.
    pub fn agent_named(&self, name: &str) -> Result<String> {
        Ok(self.app.catalog(&self.slot.owner, &self.slot.workspace)?.agent(name)?.name)
    }

    /// Has the session use a client's own key for the provider of `model`. The key stays in memory.
    pub fn use_key(&self, model: &str, key: SecretString) {
        *self.slot.key.lock() = Some((model.to_owned(), key));
        self.slot.is_stale.store(true, Ordering::Relaxed);
    }

    /// Ends its turn first. The workspace stays.
    pub async fn delete(&self) -> Result<()> {
        self.refuse_part()?;
        let (id, gate) = (self.id(), self.slot.gate.lock().await);
        self.slot.stop(&gate).await;
        self.slot.unload(&gate).await;
        let (app, owner) = (self.app.clone(), self.slot.owner.clone());
        blocking(move || {
            app.accounts.tally(&owner)?;
            Ok(app.runtime.delete(id)?)
        })
        .await?;
        self.app.announce_deletion(id, &self.slot.owner);
        Ok(())
    }

    /// Fails for a session that this server can only show.
    pub(super) fn check_own_work(&self) -> Result<()> {
        self.refuse_part()?;
        self.app.workspaces.check(&self.slot.owner, &self.slot.workspace)
    }

    pub(super) fn refuse_part(&self) -> Result<()> {
        match self.is_part {
            true => Err(ApiError::invalid("this session is a part of another, so it can only be read")),
            false => Ok(()),
        }
    }
}
