//! One server: started when it is first needed, and again after it has died.

use std::sync::Arc;

use lair_config::mcp::{Launch, Transport};
use lair_keys::KeyStore;
use lair_protocol::text::shorten;
use lair_protocol::{Arguments, ToolSpec};
use rmcp::model::{ErrorCode, ServerCapabilities};
use serde_json::{Value, json};

use crate::connection::{Connection, OnProgress};
use crate::fault::{Error, Fault};
use crate::process::Stderr;
use crate::{Login, Shared, names, tool};

pub struct Server {
    pub(crate) name: String,
    /// `mcp__SERVER`.
    pub(crate) prefix: String,
    launch: Arc<Launch>,
    shared: Arc<Shared>,
    stderr: Stderr,
    /// Held during a start, so that two calls do not each start a process.
    live: tokio::sync::Mutex<Option<Arc<Live>>>,
}

struct Live {
    connection: Connection,
    listing: Arc<Listing>,
}

/// What a server offered when it started.
#[derive(Debug, Default)]
pub struct Listing {
    /// Sorted, as some servers list theirs in a new order each time.
    pub tools: Vec<ToolInfo>,
    /// One for each tool that cannot be used.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct ToolInfo {
    pub spec: ToolSpec,
    /// The server's own name for it. `None` for the tool that lair adds to read the server's resources.
    pub original: Option<String>,
    pub(crate) claims_to_only_read: bool,
}

impl Server {
    pub(crate) fn new(name: String, prefix: String, launch: Arc<Launch>, shared: Arc<Shared>) -> Self {
        Self { name, prefix, launch, shared, stderr: Stderr::default(), live: Default::default() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it offers, if it is running.
    pub fn offers(&self) -> Option<Arc<Listing>> {
        let live = self.live.try_lock().ok()?;
        live.as_ref().filter(|live| live.connection.is_alive()).map(|live| live.listing.clone())
    }

    /// Starts the server unless it is running.
    pub async fn listing(&self) -> Result<Arc<Listing>, Error> {
        Ok(self.live().await?.listing.clone())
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
        Ok(current.insert(Arc::new(started.map_err(|fault| self.explain(&fault))?)).clone())
    }

    async fn start(&self) -> Result<Live, Fault> {
        let connection = Connection::open(&self.launch, &self.shared, &self.stderr).await?;
        let offers = connection.capabilities();
        let tools = if may_have(&offers, |offers| offers.tools.is_some()) {
            or_none(connection.list("tools/list", "tools", "name").await)?
        } else {
            Vec::new()
        };
        Ok(Live { listing: Arc::new(self.describe(&tools, offers.resources.is_some())), connection })
    }

    fn describe(&self, tools: &[Value], has_resources: bool) -> Listing {
        let mut originals: Vec<_> =
            tools.iter().map(|tool| tool["name"].as_str().unwrap_or_default()).collect();
        // The space keeps this name apart from any tool of the server's own.
        originals.extend(has_resources.then_some("read resource"));
        let mut names = names::of_tools(&self.prefix, &originals).into_iter();
        let mut listing = Listing::default();
        for ((tool, original), name) in tools.iter().zip(originals).zip(names.by_ref()) {
            match tool::spec(name, tool) {
                Ok(spec) => listing.tools.push(ToolInfo {
                    spec,
                    original: Some(original.to_owned()),
                    claims_to_only_read: tool["annotations"]["readOnlyHint"] == true,
                }),
                Err(why) => listing.warnings.push(format!(
                    "the tool {:?} of the MCP server {} is not offered: {why}",
                    shorten(original, 100),
                    self.name
                )),
            }
        }
        listing.tools.extend(names.map(|name| ToolInfo {
            spec: tool::resource_spec(name, &self.name),
            original: None,
            claims_to_only_read: true,
        }));
        listing.tools.sort_by(|a, b| a.spec.name.cmp(&b.spec.name));
        listing
    }

    fn explain(&self, fault: &Fault) -> Error {
        fault.explain(&self.name, &self.launch, &self.stderr.last_lines(&self.launch))
    }
}

/// A server may never answer a request of a kind that it did not declare. Some declare nothing, and have things
/// all the same.
fn may_have(offers: &ServerCapabilities, kind: fn(&ServerCapabilities) -> bool) -> bool {
    kind(offers) || offers.tools.is_none() && offers.resources.is_none() && offers.prompts.is_none()
}

/// A server that does not know a kind of list has nothing of that kind.
fn or_none(listed: Result<Vec<Value>, Fault>) -> Result<Vec<Value>, Fault> {
    match listed {
        Err(Fault::Refused { code: ErrorCode::METHOD_NOT_FOUND, .. }) => Ok(Vec::new()),
        listed => listed,
    }
}
