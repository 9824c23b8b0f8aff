//! MCP servers: listing, adding, removing, starting and stopping them.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use axum::{extract::State, http::StatusCode};
use lair_config::{Project, Settings, mcp};
use lair_mcp::{Entry, overview};
use lair_runtime::mcp_servers;
use lair_store::OPERATOR;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Api, Workspace, WorkspaceQuery};
use crate::{
    access::{Caller, Operator},
    app::{self, App},
    error::{ApiError, Result},
    extract::{Json, Path},
    shared_mcp::Switch,
};

pub(super) fn routes() -> Api {
    Api::new()
        .routes(routes!(list_mcp_servers))
        .routes(routes!(add_mcp_server, remove_mcp_server))
        .routes(routes!(start_mcp_server))
        .routes(routes!(stop_mcp_server))
}

/// Only the operator is told `source`, `target` and `problem`.
#[derive(Serialize, ToSchema)]
struct McpServer {
    name: String,
    /// `ready` (each session starts it), `running`, `stopped`, `disabled`, `untrusted`, `broken`, or `available` for
    /// an installed package that is not set up.
    state: String,
    /// The file that names it.
    source: Option<String>,
    /// Its command or URL, without secrets.
    target: Option<String>,
    problem: Option<String>,
    /// While it is running.
    tools: Vec<McpTool>,
}

#[derive(Serialize, ToSchema)]
struct McpTool {
    name: String,
    description: String,
}

/// A workspace, as a caller sees its servers.
struct WorkspaceServers {
    app: Arc<App>,
    caller: Caller,
    workspace: PathBuf,
    settings: Settings,
}

impl WorkspaceServers {
    fn new(Workspace { app, caller, path }: Workspace) -> Result<Self> {
        // An operator's account is confined too, but manages all servers, not only those that its sessions get.
        let (owner, workspace) = match caller.is_operator() && app.workspaces.confines(&caller.owner) {
            true => (OPERATOR, app.workspaces.root.clone()),
            false => (caller.owner.as_str(), path),
        };
        Ok(Self { settings: app.settings(owner, &workspace)?.settings, app, caller, workspace })
    }

    fn list(&self) -> impl Iterator<Item = McpServer> {
        // Only the operator can set a package up, and another's workspace may hold links to anywhere.
        let packages = if self.caller.is_operator() { &self.workspace } else { &self.app.workspaces.root };
        let entries = overview(self.app.runtime.host(), packages, &self.settings);
        let is_shown = |entry: &Entry| entry.state != "available" || self.caller.is_operator();
        entries.into_iter().filter(is_shown).map(|entry| self.describe(entry))
    }

    fn describe(&self, entry: Entry) -> McpServer {
        let (state, offers) = match self.app.mcp.get(&self.workspace, &entry.name) {
            _ if entry.state != "ready" => (entry.state, None),
            Some(Switch::Stopped) => ("stopped".to_owned(), None),
            Some(Switch::Started(server)) if server.offers().is_some() => {
                ("running".to_owned(), server.offers())
            }
            _ => (entry.state, None),
        };
        let specs = offers.iter().flat_map(|offers| &offers.tools).map(|tool| &tool.spec);
        let tools =
            specs.map(|spec| McpTool { name: spec.name.clone(), description: spec.description.clone() });
        let shown = |text| Some(text).filter(|_| self.caller.is_operator());
        McpServer {
            name: entry.name,
            state,
            source: shown(entry.source),
            target: shown(entry.target),
            problem: entry.note.and_then(shown),
            tools: tools.collect(),
        }
    }

    fn entry(&self, name: &str) -> Result<&mcp::Server> {
        let found = self.settings.mcp_servers.iter().find(|server| server.name == name);
        found.ok_or_else(|| unknown(name))
    }

    async fn switch(&self, name: &str, switch: Switch) -> Result<Json<McpServer>> {
        self.app.mcp.set(&self.workspace, name, switch).await;
        self.app.hub.refresh();
        self.list().find(|server| server.name == name).map(Json).ok_or_else(|| unknown(name))
    }

    fn project(&self) -> Project {
        Project::new(self.app.runtime.host(), &self.workspace)
    }

    fn changed(&self, name: &str) -> StatusCode {
        self.app.mcp.forget(name);
        self.app.hub.refresh();
        StatusCode::NO_CONTENT
    }
}

fn unknown(name: &str) -> ApiError {
    ApiError::not_found(format!("there is no MCP server named {name:?}"))
}

/// The MCP servers of a workspace. None is started.
#[utoipa::path(get, path = "/mcp", params(WorkspaceQuery), responses((status = OK, body = Vec<McpServer>)))]
async fn list_mcp_servers(workspace: Workspace) -> Result<Json<Vec<McpServer>>> {
    Ok(Json(WorkspaceServers::new(workspace)?.list().collect()))
}

/// A secret is named, as in `${TOKEN}`, and never written out.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewMcpServer {
    /// A program and its arguments.
    command: Option<Vec<String>>,
    url: Option<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
}

/// Adds a server to the operator's own settings.
#[utoipa::path(put, path = "/mcp/{name}", params(("name" = String, Path)), responses((status = NO_CONTENT)))]
async fn add_mcp_server(
    State(app): app::State,
    Operator(caller): Operator,
    Path(name): Path<String>,
    Json(new): Json<NewMcpServer>,
) -> Result<StatusCode> {
    let target = match (new.command, new.url) {
        (Some(command), None) if !command.is_empty() => command,
        (None, Some(url)) if url.starts_with("http://") || url.starts_with("https://") => vec![url],
        _ => return Err(ApiError::invalid("give either a `command`, or a `url` that starts with http")),
    };
    let servers =
        WorkspaceServers::new(Workspace { path: app.workspaces.resolve(&caller, None)?, app, caller })?;
    let new = mcp::NewServer { name, target, env: new.env, headers: new.headers };
    mcp::add(servers.app.runtime.host(), &servers.project(), None, &new)?;
    Ok(servers.changed(&new.name))
}

/// Removes a server from the file of lair's that names it.
#[utoipa::path(delete, path = "/mcp/{name}", params(("name" = String, Path), WorkspaceQuery), responses((status = NO_CONTENT)))]
async fn remove_mcp_server(
    _: Operator,
    Path(name): Path<String>,
    workspace: Workspace,
) -> Result<StatusCode> {
    let servers = WorkspaceServers::new(workspace)?;
    mcp::remove(servers.app.runtime.host(), &servers.project(), &name, &servers.entry(&name)?.source)?;
    Ok(servers.changed(&name))
}

/// Starts a server, and keeps it running for the operator's sessions in this workspace.
#[utoipa::path(post, path = "/mcp/{name}/start", params(("name" = String, Path), WorkspaceQuery), responses((status = OK, body = McpServer)))]
async fn start_mcp_server(
    _: Operator,
    Path(name): Path<String>,
    workspace: Workspace,
) -> Result<Json<McpServer>> {
    let servers = WorkspaceServers::new(workspace)?;
    let entry = servers.entry(&name)?;
    let problem = || entry.problem().unwrap_or_else(|| format!("{name} is disabled in {}", entry.source));
    let server = mcp_servers(servers.app.runtime.host(), &servers.settings)?
        .get(&name)
        .ok_or_else(|| ApiError::invalid(problem()))?;
    server.listing().await.map_err(|error| ApiError::new(StatusCode::BAD_GATEWAY, "MCP_FAILED", error))?;
    servers.switch(&name, Switch::Started(server)).await
}

/// Stops a server. From their next turn, sessions in this workspace go without it.
#[utoipa::path(post, path = "/mcp/{name}/stop", params(("name" = String, Path), WorkspaceQuery), responses((status = OK, body = McpServer)))]
async fn stop_mcp_server(
    _: Operator,
    Path(name): Path<String>,
    workspace: Workspace,
) -> Result<Json<McpServer>> {
    let servers = WorkspaceServers::new(workspace)?;
    servers.entry(&name)?;
    servers.switch(&name, Switch::Stopped).await
}
