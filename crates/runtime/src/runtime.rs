//! The entry point: one user's sessions, and the means to start and resume them.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use lair_assessment::GenerateReport;
use lair_config::{Host, Overrides};
use lair_protocol::{
    Describer, Description, Provider, Record, SessionId, State, Tool, ToolCall,
    transcript::{Fold, Passage, Transcript},
};
use lair_store::{OPERATOR, SessionInfo, Store};

use crate::{
    Error, Session,
    extras::{Extras, Limiter, ToolSource},
    journal::Journal,
    models::Models,
    relay,
    relay::RelayOptions,
    setup::{Services, delegate, read_result},
    skills,
};

/// One user's stored sessions, and the means to start and resume them.
pub struct Runtime {
    pub(crate) host: Arc<Host>,
    pub(crate) models: Arc<Models>,
    pub(crate) tool_sources: Vec<ToolSource>,
    pub(crate) limiter: Option<Limiter>,
    pub(crate) describer: Describer,
    store: Store,
}

/// How a session runs, beyond what the settings files say.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct SessionOptions {
    /// What the command line's flags would set.
    pub overrides: Overrides,
    /// Whether questions and approvals get an answer.
    pub attendance: Attendance,
    /// Offered beside the built-in tools. One with a built-in tool's name replaces it.
    pub tools: Vec<Arc<dyn Tool>>,
    /// Used instead of the model that the settings name.
    pub provider: Option<Arc<dyn Provider>>,
    pub relay: RelayOptions,
    pub extras: Extras,
}

/// Who is at the other end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Attendance {
    /// Nobody: no request is opened, and the model is told so.
    #[default]
    Unattended,
    /// Someone answers questions and approvals.
    Attended,
    /// Likewise, through a server. After a check has passed, a turn that changed nothing is not verified.
    Served,
    /// Someone also converses. A turn that changed nothing is not verified, and servers that the agent starts
    /// can be reached from the host. Such a session must be opened inside a Tokio runtime.
    Chat,
}

impl Runtime {
    /// Opens the user's database, creating or upgrading it.
    pub fn open(host: Arc<Host>) -> Result<Self, Error> {
        let store = Store::open(host.data_dir())?;
        Ok(Self {
            models: Arc::new(Models::new(host.clone())),
            host,
            tool_sources: Vec::new(),
            limiter: None,
            describer: Describer::default()
                .with(lair_tools::describe)
                .with(lair_agent::Finish::describe)
                .with(GenerateReport::describe)
                .with(skills::describe)
                .with(read_result::describe)
                .with(delegate::describe),
            store,
        })
    }

    /// Has `limiter` look at each session that opens from now on.
    pub fn with_limits(self, limiter: Limiter) -> Self {
        Self { limiter: Some(limiter), ..self }
    }

    /// Starts a session in `workspace`. It is stored once it has a message.
    pub fn start(&self, workspace: &Path, options: SessionOptions) -> Result<Session, Error> {
        let workspace = session_folder(workspace, &options)?;
        let journal = Journal::open(self.store.clone(), self.store.create(&workspace)?)?;
        Services::new(self, journal, OPERATOR, &workspace, options).map(Session::new)
    }

    /// Takes up a stored session in its own workspace. Only one process at a time can.
    pub fn resume(&self, id: SessionId, options: SessionOptions) -> Result<Session, Error> {
        let stored = self.store.get(id)?;
        if stored.owner == OPERATOR && matches!(stored.workspace.try_exists(), Ok(false)) {
            return Err(Error::Usage(format!(
                "this session's workspace, {}, is gone. If it was moved, `lair resume {} -C NEW_FOLDER` takes the session there",
                stored.workspace.display(),
                id.short()
            )));
        }
        let workspace = session_folder(&stored.workspace, &options)?;
        let journal = Journal::open(self.store.clone(), self.store.claim(id)?)?;
        Services::new(self, journal, &stored.owner, &workspace, options).map(Session::new)
    }

    /// The sessions of one workspace, or of all, most recently used first.
    pub fn sessions(&self, workspace: Option<&Path>) -> Result<Vec<SessionInfo>, Error> {
        Ok(self.store.list(workspace.map(real_folder).transpose()?.as_deref())?)
    }

    /// The session whose id starts with `id` or, without one, the most recently used in `workspace`.
    pub fn find(&self, id: Option<&str>, workspace: &Path) -> Result<SessionInfo, Error> {
        if let Some(id) = id {
            return Ok(self.store.find(id)?);
        }
        let workspace = real_folder(workspace)?;
        self.store.list(Some(&workspace))?.into_iter().next().ok_or_else(|| {
            Error::Usage(format!(
                "there is no session in {}. `lair sessions list` shows others",
                workspace.display()
            ))
        })
    }

    /// A session's whole log, also while another process writes it.
    pub fn log(&self, id: SessionId) -> Result<Vec<Record>, Error> {
        Ok(self.store.read_all(id)?)
    }

    /// A fold that turns events into transcript items. [`Session::fold`] also knows the session's own tools.
    pub fn fold(&self) -> Fold {
        Fold::new(self.describer.clone())
    }

    /// The conversation as a Markdown document. [`Passage::join`] makes one text of it.
    pub fn export(&self, session: &SessionInfo) -> Result<Vec<Passage>, Error> {
        let started = jiff::ZonedDateTime::try_from(session.created_at).map_err(Error::failed)?;
        let byline = format!("Session {}, started {}.", session.id, started.strftime("%Y-%m-%d %H:%M %Z"));
        Ok(Transcript::replay(&mut self.fold(), &self.log(session.id)?, &[])
            .passages(&session.title, &byline))
    }

    /// What a stored session is doing, whichever process writes it.
    pub fn state(&self, id: SessionId) -> Result<State, Error> {
        Ok(self.store.state(id)?)
    }

    /// Deletes a session that is not in use.
    pub fn delete(&self, id: SessionId) -> Result<(), Error> {
        self.store.delete(id)?;
        // Most sessions have no such folder.
        let _ = std::fs::remove_dir_all(relay::own_folder(&self.host, id));
        Ok(())
    }
}

/// What a program needs to add its own tools to every session, and to keep its own tables in the store.
impl Runtime {
    pub fn with_tools(mut self, source: ToolSource) -> Self {
        self.tool_sources.push(source);
        self
    }

    /// Says how the calls of a source's tools read, also where no session has those tools.
    pub fn with_descriptions(mut self, describe: fn(&ToolCall) -> Option<Description>) -> Self {
        self.describer = self.describer.with(describe);
        self
    }

    /// Takes the sessions and the snapshots of a workspace that is gone to the folder that it was moved to.
    pub fn relocate(&self, old: &Path, new: &Path) -> Result<(), Error> {
        let new = real_folder(new)?;
        self.snapshots(&new, false)?.take_over(old).map_err(Error::failed)?;
        Ok(self.store.relocate(old, &new)?)
    }

    pub fn host(&self) -> &Arc<Host> {
        &self.host
    }

    pub fn models(&self) -> &Models {
        &self.models
    }

    pub fn store(&self) -> &Store {
        &self.store
    }
}

/// Returns the workspace's real path. A confined user's must not be a link, since that could lead anywhere.
fn session_folder(path: &Path, options: &SessionOptions) -> Result<PathBuf, Error> {
    let real = real_folder(path)?;
    if options.extras.is_confined && real != path {
        return Err(Error::Usage(format!(
            "cannot use {} as the workspace: a link leads there",
            path.display()
        )));
    }
    Ok(real)
}

pub(crate) fn real_folder(path: &Path) -> Result<PathBuf, Error> {
    let unusable = |cause: &dyn std::fmt::Display| {
        Error::Usage(format!("cannot use {} as the workspace: {cause}", path.display()))
    };
    let real = path.canonicalize().map_err(|error| unusable(&error))?;
    if real.is_dir() { Ok(real) } else { Err(unusable(&"it is not a folder")) }
}
