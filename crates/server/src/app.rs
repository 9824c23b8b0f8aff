//! What every route shares.

use std::{path::Path, sync::Arc};

use lair_catalog::Catalog;
use lair_config::{Loaded, Settings, sections::ServerSettings};
use lair_runtime::{Error, Extras, Overrides, Runtime, SessionOptions, workbench::Workbench};
use lair_store::OPERATOR;
use lair_team::Teams;
use tokio::sync::oneshot;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    Options,
    access::{Caller, Gate, Sites},
    accounts::Accounts,
    error::ApiError,
    hub::Hub,
    set_up,
    shared_mcp::SharedMcp,
    shares::{Share, Shares},
    telemetry::Telemetry,
    workspaces::Workspaces,
};

pub struct App {
    pub runtime: Arc<Runtime>,
    pub workspaces: Workspaces,
    pub flags: Overrides,
    pub limits: ServerSettings,
    pub(crate) sites: Sites,
    pub gate: Gate,
    pub accounts: Accounts,
    pub(crate) hub: Hub,
    /// Limits the programs that run outside any turn to the same number as turns.
    executions: Shares,
    pub(crate) teams: Teams,
    pub(crate) mcp: SharedMcp,
    pub(crate) telemetry: Telemetry,
    /// Tells streams and sockets to end.
    pub stopped: CancellationToken,
    pub(crate) connections: TaskTracker,
}

pub type State = axum::extract::State<Arc<App>>;

impl App {
    pub(crate) async fn new(runtime: Runtime, options: Options) -> Result<Self, Error> {
        let Options { host, root, mut settings, mut flags, token, teams, .. } = options;
        let unusable = |error| Error::Usage(format!("cannot use {} as the root: {error}", root.display()));
        // A base URL is for the default model's provider, whichever model a client picks.
        if flags.base_url.is_some() && flags.model.is_none() {
            flags.model = runtime.models().default_model(&settings);
        }
        let accounts = set_up::checked_accounts(&runtime, &settings, token.is_none())?;
        if let Some(url) = accounts.public_url() {
            settings.server.hosts.extend(url.host_str().map(str::to_owned));
            settings.server.origins.push(url.to_string());
        }
        Ok(Self {
            workspaces: Workspaces {
                root: root.canonicalize().map_err(unusable)?,
                host: runtime.host().clone(),
                has_accounts: accounts.is_on(),
            },
            sites: Sites::new(&settings.server, &host)?,
            gate: Gate::new(&settings.server, token)?,
            accounts,
            hub: Hub::new(runtime.store())?,
            executions: Shares::new(settings.server.max_turns),
            mcp: SharedMcp::default(),
            telemetry: Telemetry::start(settings.server.otlp_endpoint.clone()).await?,
            stopped: CancellationToken::new(),
            connections: TaskTracker::new(),
            limits: settings.server,
            runtime: Arc::new(runtime),
            flags,
            teams,
        })
    }

    /// The options in which an owner's sessions differ from those of a terminal.
    fn extras(&self, owner: &str) -> Extras {
        Extras { is_confined: self.workspaces.confines(owner), flags_are_defaults: true, ..Extras::default() }
    }

    pub(crate) fn session_options(&self, owner: &str) -> SessionOptions {
        let mut options = SessionOptions::default();
        (options.overrides, options.extras) = (self.flags.clone(), self.extras(owner));
        options
    }

    /// The settings that an owner's session in `workspace` would get now.
    pub fn settings(&self, owner: &str, workspace: &Path) -> Result<Loaded, ApiError> {
        Ok(self.extras(owner).settings(self.runtime.host(), workspace, &self.flags)?)
    }

    /// The caller's command tools, with a place for one run of them. It blocks.
    pub fn workbench(
        &self,
        caller: &Caller,
        owner: &str,
        via: &'static str,
        workspace: &Path,
    ) -> Result<(Workbench, Share), ApiError> {
        let place = self.executions.take(caller).ok_or_else(|| {
            ApiError::unavailable(
                "TOO_MANY_TURNS",
                "this server has no room for another run of yours. Try again when one has ended",
            )
        })?;
        std::fs::create_dir_all(workspace).map_err(ApiError::internal)?;
        Ok((Workbench::open(&self.runtime, owner, via, workspace, self.session_options(owner))?, place))
    }

    pub fn root_settings(&self) -> Result<Settings, ApiError> {
        Ok(self.settings(OPERATOR, &self.workspaces.root)?.settings)
    }

    pub fn catalog(&self, owner: &str, workspace: &Path) -> Result<Catalog, ApiError> {
        Ok(self.extras(owner).catalog(self.runtime.host(), workspace)?)
    }
}

/// Runs work that may wait for a disk or a keychain.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ApiError> + Send + 'static,
) -> Result<T, ApiError> {
    let (sender, outcome) = oneshot::channel();
    // With one type for every task, Tokio's task code is compiled once and not for each caller.
    let task: Box<dyn FnOnce() + Send> = Box::new(move || drop(sender.send(work())));
    tokio::task::spawn_blocking(task).await.map_err(ApiError::internal)?;
    outcome.await.map_err(ApiError::internal)?
}
