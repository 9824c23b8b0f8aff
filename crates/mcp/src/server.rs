//! One server: started when it is first needed, and again after it has died.

use std::sync::Arc;

use lair_config::mcp::{Launch, Transport};
use lair_keys::KeyStore;
use lair_protocol::{Arguments, ToolSpec, mcp::server_of};
use rmcp::model::ServerCapabilities;
use serde_json::{Value, json};

use crate::connection::{Connection, OnProgress};
use crate::fault::{Error, Fault};
use crate::listing::{Lister, Listing, Live, ToolInfo, may_have, or_none};
use crate::process::Stderr;
use crate::{Login, Shared, tool};

pub struct Server {
    pub(crate) name: String,
    /// `mcp__SERVER`.
    pub(crate) prefix: String,
    launch: Arc<Launch>,
    shared: Arc<Shared>,
    stderr: Stderr,
    lister: Arc<Lister>,
    /// Held during a start, so that two calls do not each start a process.
    live: tokio::sync::Mutex<Option<Arc<Live>>>,
}

impl Server {
    pub(crate) fn new(name: String, prefix: String, launch: Arc<Launch>, shared: Arc<Shared>) -> Self {
        let timeout = launch.startup_timeout;
        let lister = Arc::new(Lister {
            name: name.clone(),
            prefix: prefix.clone(),
            timeout,
            latest: Default::default(),
        });
        Self { name, prefix, launch, shared, stderr: Stderr::default(), lister, live: Default::default() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it offers, if it is running.
    pub fn offers(&self) -> Option<Arc<Listing>> {
        let live = self.live.try_lock().ok()?;
        live.as_ref().filter(|live| live.connection.is_alive()).and_then(|_| self.latest())
    }

    /// What it offered last, if it has ever run.
    pub(crate) fn latest(&self) -> Option<Arc<Listing>> {
        self.lister.latest.lock().clone()
    }

    /// Those of `tools` that are this server's.
    pub(crate) fn own(&self, tools: &[ToolSpec]) -> Vec<ToolSpec> {
        tools.iter().filter(|tool| server_of(&tool.name) == Some(&self.prefix)).cloned().collect()
    }

    /// Starts the server unless it is running.
    pub async fn listing(&self) -> Result<Arc<Listing>, Error> {
        self.live().await?.catch_up().await;
        Ok(self.latest().unwrap_or_default())
    }

    /// The result is the protocol's, for [`content::of_call`](crate::content::of_call). A call is never repeated.
    pub async fn call(
        &self,
        tool: &ToolInfo,
        arguments: &Arguments,
        on_progress: OnProgress<'_>,
    ) -> Result<Value, Error> {
        match (&tool.original, arguments.get("uri").and_then(Value::as_str)) {
            (Some(name), _) => {
                self.request("tools/call", json!({"name": name, "arguments": arguments}), on_progress).await
            }
            (None, Some(uri)) if !uri.is_empty() => Ok(tool::contents_as_result(self.read(uri).await?)),
            (None, _) => Ok(tool::resources_as_result(&self.resources().await?)),
        }
    }

    /// Resources, and then templates of resources.
    pub async fn resources(&self) -> Result<Vec<Value>, Error> {
        if !self.may_have(|offers| offers.resources.is_some()).await? {
            return Ok(Vec::new());
        }
        let resources = self.list("resources/list", "resources", "uri").await?;
        // Many servers have no templates, and say so with any error or with silence.
        let templates = self.list("resources/templates/list", "resourceTemplates", "uriTemplate");
        let templates = tokio::time::timeout(self.launch.startup_timeout, templates).await;
        Ok([resources, templates.ok().and_then(Result::ok).unwrap_or_default()].concat())
    }

    pub async fn read(&self, uri: &str) -> Result<Value, Error> {
        self.request("resources/read", json!({"uri": uri}), &|_| {}).await
    }

    pub async fn prompts(&self) -> Result<Vec<Value>, Error> {
        if !self.may_have(|offers| offers.prompts.is_some()).await? {
            return Ok(Vec::new());
        }
        self.list("prompts/list", "prompts", "name").await
    }

    pub async fn prompt(&self, name: &str, arguments: &Arguments) -> Result<Value, Error> {
        self.request("prompts/get", json!({"name": name, "arguments": arguments}), &|_| {}).await
    }

    /// Begins signing in, for these scopes beside those that the server and its entry ask for.
    pub async fn log_in(&self, scopes: &[String], store: KeyStore) -> Result<Login, Error> {
        let Transport::Http(remote) = &self.launch.transport else {
            return Err(Error(format!(
                "{} is a program, not a URL. Give it a key through its `env`",
                self.name
            )));
        };
        let limit = self.launch.startup_timeout;
        let challenge = tokio::time::timeout(limit, Connection::challenge(remote, &self.shared)).await;
        let challenge =
            challenge.unwrap_or(Err(Fault::SlowToStart(limit))).map_err(|fault| self.explain(&fault))?;
        let login = Login::begin(remote, challenge.as_deref(), scopes, &self.shared.keys, store).await;
        login.map_err(|fault| self.explain(&fault))
    }

    /// Says goodbye. Dropping a server ends it too.
    pub async fn close(&self) {
        if let Some(live) = self.live.lock().await.take().and_then(Arc::into_inner) {
            live.connection.close().await;
        }
    }

    async fn request(
        &self,
        method: &str,
        params: Value,
        on_progress: OnProgress<'_>,
    ) -> Result<Value, Error> {
        let live = self.live().await?;
        let result = live.connection.request(method, params, on_progress).await;
        // A call may change the tools, and its result is the place to say so.
        live.catch_up().await;
        self.settle(&live, result).await
    }

    async fn may_have(&self, kind: fn(&ServerCapabilities) -> bool) -> Result<bool, Error> {
        Ok(may_have(&self.live().await?.connection.capabilities(), kind))
    }

    async fn list(&self, method: &str, field: &str, key: &str) -> Result<Vec<Value>, Error> {
        let live = self.live().await?;
        let result = or_none(live.connection.list(method, field, key).await);
        self.settle(&live, result).await
    }

    /// After a fault that leaves the connection useless, the next request opens another.
    async fn settle<T>(&self, live: &Arc<Live>, result: Result<T, Fault>) -> Result<T, Error> {
        if result.as_ref().is_err_and(Fault::ends_connection) {
            self.live.lock().await.take_if(|current| Arc::ptr_eq(current, live));
        }
        result.map_err(|fault| self.explain(&fault))
    }

    async fn live(&self) -> Result<Arc<Live>, Error> {
        let mut current = self.live.lock().await;
        if let Some(live) = current.take().filter(|live| live.connection.is_alive()) {
            return Ok(current.insert(live).clone());
        }
        // The agent can edit a script in the workspace, and a server runs outside the sandbox.
        let checked = self.launch.check_scripts();
        checked.map_err(|why| Error(format!("the MCP server {} is not started: {why}", self.name)))?;
        let limit = self.launch.startup_timeout;
        let started =
            tokio::time::timeout(limit, self.start()).await.unwrap_or(Err(Fault::SlowToStart(limit)));
        Ok(current.insert(started.map_err(|fault| self.explain(&fault))?).clone())
    }

    async fn start(&self) -> Result<Arc<Live>, Fault> {
        Live::new(Connection::open(&self.launch, &self.shared, &self.stderr).await?, self.lister.clone())
            .await
    }

    fn explain(&self, fault: &Fault) -> Error {
        fault.explain(&self.name, &self.launch, &self.stderr.last_lines(&self.launch))
    }
}
