//! Opening, listing and closing the editor's sessions.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use agent_client_protocol::{
    self as rpc, Client, ErrorCode,
    v1::{
        ConnectionTo, Responder,
        schema::{self as acp, ClientRequest},
    },
};
use lair_config::mcp;
use lair_protocol::SessionId;
use lair_runtime::{Runtime, Session, SessionOptions};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};
use tokio::{sync::mpsc, task::JoinHandle};

use super::{
    failed, invalid,
    menus::Menus,
    refused, respond,
    thread::{Order, Thread},
    updates::{Editor, Updates},
};

/// How long interrupted turns get to record their ending when lair leaves.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);
const PAGE: usize = 100;

pub struct Sessions {
    runtime: Arc<Runtime>,
    options: SessionOptions,
    capabilities: Mutex<acp::ClientCapabilities>,
    open: Mutex<HashMap<acp::SessionId, Open>>,
}

struct Open {
    orders: mpsc::UnboundedSender<Order>,
    thread: JoinHandle<()>,
}

/// The fields that all requests to open a session have in common.
struct OpenParams {
    cwd: PathBuf,
    more_folders: Vec<PathBuf>,
    mcp_servers: Vec<acp::McpServer>,
}

enum Opening {
    New,
    /// Opens a stored session, and replays its history to the editor.
    Load(acp::SessionId),
    Resume(acp::SessionId),
}

impl Sessions {
    pub fn new(runtime: Runtime, options: SessionOptions) -> Self {
        Self { runtime: Arc::new(runtime), options, capabilities: Mutex::default(), open: Mutex::default() }
    }

    pub fn meet(&self, capabilities: acp::ClientCapabilities) {
        *self.capabilities.lock() = capabilities;
    }

    pub fn order(&self, id: &acp::SessionId, order: Order) -> rpc::Result<()> {
        let sent = self.open.lock().get(id).and_then(|open| open.orders.send(order).ok());
        sent.ok_or_else(|| not_found(format!("the session {id} is not open. Load it, or start a new one")))
    }

    /// Answers a request that opens or closes a session.
    pub async fn manage(
        self: Arc<Self>,
        request: ClientRequest,
        responder: Responder,
        to: ConnectionTo<Client>,
    ) {
        let place = |cwd, more_folders, mcp_servers| OpenParams { cwd, more_folders, mcp_servers };
        let (opening, place) = match request {
            ClientRequest::NewSessionRequest(it) => {
                (Opening::New, place(it.cwd, it.additional_directories, it.mcp_servers))
            }
            ClientRequest::LoadSessionRequest(it) => {
                (Opening::Load(it.session_id), place(it.cwd, it.additional_directories, it.mcp_servers))
            }
            ClientRequest::ResumeSessionRequest(it) => {
                (Opening::Resume(it.session_id), place(it.cwd, it.additional_directories, it.mcp_servers))
            }
            ClientRequest::CloseSessionRequest(it) => {
                self.close(&it.session_id).await;
                return respond(responder, Ok(acp::CloseSessionResponse::new()));
            }
            ClientRequest::DeleteSessionRequest(it) => {
                return respond(responder, self.delete(&it.session_id).await);
            }
            _ => return respond(responder, Err::<(), _>(rpc::Error::method_not_found())),
        };
        match self.open(opening, place, to).await {
            Ok((id, thread)) => {
                // Loading and resuming get the same response. Neither needs the id in it, but it does no harm.
                let menus = &thread.menus;
                let opened = acp::NewSessionResponse::new(id.clone()).modes(menus.modes());
                respond(responder, Ok(opened.config_options(menus.options())));
                let (orders, received) = mpsc::unbounded_channel();
                self.open.lock().insert(id, Open { orders, thread: tokio::spawn(thread.run(received)) });
            }
            Err(error) => respond(responder, Err::<(), _>(error)),
        }
    }

    async fn open(
        &self,
        opening: Opening,
        place: OpenParams,
        connection: ConnectionTo<Client>,
    ) -> rpc::Result<(acp::SessionId, Thread)> {
        let options = self.options_for(&place)?;
        let session = match &opening {
            Opening::New => self.runtime.start(&place.cwd, options.clone()).map_err(refused)?,
            Opening::Load(id) | Opening::Resume(id) => self.resume(id, &place.cwd, options.clone()).await?,
        };
        let mut warnings: Vec<_> =
            options.extras.mcp_servers.iter().filter_map(mcp::Server::problem).collect();
        match (session.connect().await, &opening) {
            (Err(error), Opening::New) => return Err(refused(error)),
            // History can be read without a model, and another can then be chosen.
            (Err(error), _) => warnings.push(error.to_string()),
            (Ok(()), _) => {}
        }
        let id = acp::SessionId::new(session.id().to_string());
        let editor =
            Editor { connection, session: id.clone(), capabilities: self.capabilities.lock().clone() };
        let mut updates = Updates::new(editor, place.cwd, session.fold());
        updates
            .replay(&self.runtime.log(session.id()).map_err(refused)?, matches!(opening, Opening::Load(_)));
        let menus = Menus::new(&self.runtime, &session, &options).map_err(invalid)?;
        Ok((id, Thread::new(self.runtime.clone(), session, updates, menus, warnings)))
    }

    async fn resume(&self, id: &acp::SessionId, cwd: &Path, options: SessionOptions) -> rpc::Result<Session> {
        let stored = self.runtime.find(Some(&parse(id)?.to_string()), cwd).map_err(not_found)?;
        if cwd.canonicalize().ok().as_ref() != Some(&stored.workspace) {
            let folder = stored.workspace.display();
            return Err(invalid(format!(
                "this session works in {folder}. Open that folder to go on with it"
            )));
        }
        self.close(id).await;
        self.runtime.resume(stored.id, options).map_err(refused)
    }

    fn options_for(&self, place: &OpenParams) -> rpc::Result<SessionOptions> {
        if let Some(folder) = place.more_folders.iter().chain([&place.cwd]).find(|path| path.is_relative()) {
            return Err(invalid(format!("the folder {folder:?} must be given as an absolute path")));
        }
        let mut options = self.options.clone();
        options.overrides.writable.extend(place.more_folders.iter().cloned());
        for (name, entry) in place.mcp_servers.iter().filter_map(mcp_entry) {
            let server = mcp::Server::given(self.runtime.host(), &place.cwd, name, entry);
            options.extras.mcp_servers.push(server.map_err(invalid)?);
        }
        Ok(options)
    }

    pub fn list(&self, request: &acp::ListSessionsRequest) -> rpc::Result<acp::ListSessionsResponse> {
        let start = request.cursor.as_deref().map_or(Ok(0), str::parse::<usize>);
        let start = start.map_err(|_| invalid("the cursor is not one that lair gave"))?;
        let stored = self.runtime.sessions(request.cwd.as_deref()).map_err(refused)?;
        let next = (stored.len().saturating_sub(start) > PAGE).then(|| (start + PAGE).to_string());
        let page = stored.into_iter().skip(start).take(PAGE).map(|info| {
            let updated_at = jiff::Timestamp::try_from(info.updated_at).ok().map(|time| time.to_string());
            // The editor knows the folder by its own name for it, which may lead through a link.
            let cwd = request.cwd.clone().unwrap_or(info.workspace);
            acp::SessionInfo::new(info.id.to_string(), cwd).title(info.title).updated_at(updated_at)
        });
        Ok(acp::ListSessionsResponse::new(page.collect()).next_cursor(next))
    }

    async fn delete(&self, id: &acp::SessionId) -> rpc::Result<acp::DeleteSessionResponse> {
        self.close(id).await;
        match self.runtime.delete(parse(id)?) {
            // A session that is gone already, or was never stored, counts as deleted.
            Ok(()) | Err(lair_runtime::Error::Usage(_)) => Ok(acp::DeleteSessionResponse::new()),
            Err(error) => Err(failed(error)),
        }
    }

    async fn close(&self, id: &acp::SessionId) {
        let thread = self.open.lock().remove(id).map(|open| open.thread);
        if let Some(thread) = thread {
            let _ = thread.await;
        }
    }

    pub async fn close_all(&self) {
        let threads: Vec<_> = self.open.lock().drain().map(|(_, open)| open.thread).collect();
        let _ = tokio::time::timeout(EXIT_TIMEOUT, futures_util::future::join_all(threads)).await;
    }
}

fn parse(id: &acp::SessionId) -> rpc::Result<SessionId> {
    id.to_string().parse().map_err(|_| not_found(format!("there is no session {id}")))
}

fn not_found(cause: impl ToString) -> rpc::Error {
    rpc::Error::new(ErrorCode::RESOURCE_NOT_FOUND, cause.to_string())
}

/// The editor has expanded its own variables, so what is left of `${` is meant as it stands.
fn mcp_entry(server: &acp::McpServer) -> Option<(&str, Value)> {
    let literal = |text: &str| Value::from(text.replace("${", "$${"));
    let remote = |url: &str, headers: &[acp::HttpHeader]| {
        let headers: Map<_, _> = headers.iter().map(|it| (it.name.clone(), literal(&it.value))).collect();
        json!({"url": literal(url), "headers": headers})
    };
    match server {
        acp::McpServer::Stdio(server) => {
            let program = literal(&server.command.to_string_lossy());
            let command: Vec<_> =
                [program].into_iter().chain(server.args.iter().map(|it| literal(it))).collect();
            let env: Map<_, _> = server.env.iter().map(|it| (it.name.clone(), literal(&it.value))).collect();
            Some((&server.name, json!({"command": command, "env": env})))
        }
        acp::McpServer::Http(server) => Some((&server.name, remote(&server.url, &server.headers))),
        acp::McpServer::Sse(server) => Some((&server.name, remote(&server.url, &server.headers))),
        _ => None,
    }
}
