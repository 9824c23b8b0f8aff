//! One conversation with a server, from its handshake until either side leaves.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use lair_config::mcp::{Launch, Remote, Transport};
use lair_protocol::text::shorten;
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::{
    CancelledNotificationParam, ClientConfig, ClientRequest, ErrorCode, Implementation,
    ProgressNotificationParam, ProtocolVersion, RequestId, ServerCapabilities, SubscriptionFilter,
};
use rmcp::service::{
    ClientLifecycleMode, ClientServiceExt, NotificationContext, PeerRequestOptions, RunningService,
};
use rmcp::transport::auth::AuthClient;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport};
use rmcp::{ClientHandler, Peer, RoleClient};
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use tokio::sync::{broadcast, watch};

use crate::fault::Fault;
use crate::process::{Process, Stderr};
use crate::{Shared, oauth};

const MAX_PAGES: usize = 1_000;
const MAX_ITEMS: usize = 10_000;
/// Progress keeps a request alive for up to this many times its timeout.
const MAX_EXTENSION: u32 = 30;

pub(crate) type OnProgress<'a> = &'a (dyn Fn(&str) + Sync);

pub(crate) struct Connection {
    service: RunningService<RoleClient, Listener>,
    process: Option<Process>,
    timeout: Duration,
}

/// Offers the server nothing. With roots, the official filesystem server would ignore the folders that its
/// entry names.
struct Listener {
    progress: broadcast::Sender<ProgressNotificationParam>,
    /// How often the server has said that its tools have changed.
    tool_changes: watch::Sender<u64>,
}

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(Default::default(), Implementation::new("lair", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_progress(&self, progress: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        let _ = self.progress.send(progress);
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tool_changes.send_modify(|count| *count += 1);
    }
}

impl Connection {
    /// The older handshake goes first: many servers crash or stay silent at the newer one.
    pub async fn open(launch: &Launch, shared: &Shared, stderr: &Stderr) -> Result<Self, Fault> {
        match Self::open_with(ClientLifecycleMode::Initialize, launch, shared, stderr).await {
            Err(fault @ Fault::Mismatch(_)) => {
                let newer =
                    ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
                Self::open_with(newer, launch, shared, stderr)
                    .await
                    .map_err(|_| fault)
                    .inspect(Self::subscribe)
            }
            opened => opened,
        }
    }

    async fn open_with(
        mode: ClientLifecycleMode,
        launch: &Launch,
        shared: &Shared,
        stderr: &Stderr,
    ) -> Result<Self, Fault> {
        let (service, process) = match &launch.transport {
            Transport::Stdio(program) => {
                let (process, pipes) = Process::start(&shared.helper, program, stderr).await?;
                (process.watch(greet(pipes, mode)).await?, Some(process))
            }
            Transport::Http(remote) => {
                let (client, config) = http(remote, shared)?;
                let client = AuthClient::new(client, oauth::authorization(remote, &shared.keys).await?);
                (greet(StreamableHttpClientTransport::with_client(client, config), mode).await?, None)
            }
        };
        Ok(Self { service, process, timeout: launch.timeout })
    }

    /// After the newer handshake, a server tells of changes only when it is asked to.
    fn subscribe(&self) {
        if !self.announces_changes() {
            return;
        }
        let (peer, changes) = (self.service.peer().clone(), self.service.service().tool_changes.clone());
        tokio::spawn(async move {
            let wanted = SubscriptionFilter::builder().tools_list_changed().build();
            let Ok(mut subscription) = peer.listen(wanted).await else { return };
            while let Ok(Some(_)) = subscription.next().await {
                changes.send_modify(|count| *count += 1);
            }
        });
    }

    pub fn announces_changes(&self) -> bool {
        self.capabilities().tools.is_some_and(|tools| tools.list_changed == Some(true))
    }

    /// Counts the changes to the server's tools, and ends with the connection.
    pub fn tool_changes(&self) -> watch::Receiver<u64> {
        self.service.service().tool_changes.subscribe()
    }

    /// What a server says to a client that has not signed in: the `WWW-Authenticate` header, if any.
    pub async fn challenge(remote: &Remote, shared: &Shared) -> Result<Option<String>, Fault> {
        let (client, config) = http(remote, shared)?;
        let client = AuthClient::new(client, oauth::anonymous(remote).await?);
        let transport = StreamableHttpClientTransport::with_client(client, config);
        match greet(transport, ClientLifecycleMode::Initialize).await {
            Err(Fault::Unauthorized(challenge)) => Ok(challenge),
            Err(fault @ (Fault::Lost(_) | Fault::Garbled(_))) => Err(fault),
            _ => Ok(None),
        }
    }

    pub fn is_alive(&self) -> bool {
        !self.service.is_transport_closed() && !self.process.as_ref().is_some_and(Process::has_ended)
    }

    pub fn capabilities(&self) -> ServerCapabilities {
        self.service.peer_info().map(|info| info.capabilities.clone()).unwrap_or_default()
    }

    /// Results stay JSON, so that one malformed item of a list spoils only itself. Dropping the future cancels
    /// the request.
    pub async fn request(
        &self,
        method: &str,
        params: Value,
        on_progress: OnProgress<'_>,
    ) -> Result<Value, Fault> {
        let exchange = self.exchange(method, params, on_progress);
        match &self.process {
            Some(process) => process.watch(exchange).await,
            None => exchange.await,
        }
    }

    async fn exchange(
        &self,
        method: &str,
        params: Value,
        on_progress: OnProgress<'_>,
    ) -> Result<Value, Fault> {
        let invalid = |error: serde_json::Error| Fault::Refused {
            code: ErrorCode::INVALID_PARAMS,
            message: error.to_string(),
        };
        let request: ClientRequest =
            serde_json::from_value(json!({"method": method, "params": params})).map_err(invalid)?;
        let options = PeerRequestOptions::with_timeout(self.timeout)
            .reset_timeout_on_progress()
            .with_max_total_timeout(self.timeout * MAX_EXTENSION);
        let mut progress = self.service.service().progress.subscribe();
        let handle = self.service.send_request_with_option(request, options).await?;
        let mut pending = Pending { peer: self.service.peer().clone(), id: Some(handle.id.clone()) };
        let token = handle.progress_token.clone();
        let response = handle.await_response();
        tokio::pin!(response);
        let result = loop {
            tokio::select! {
                biased;
                result = &mut response => break result,
                step = progress.recv() => {
                    step.iter().filter(|step| step.progress_token == token).for_each(|step| on_progress(&describe(step)));
                }
            }
        };
        pending.id = None;
        serde_json::to_value(result?).map_err(invalid)
    }

    /// The items under `field` of every page, each `key` once. It ends at a cursor that came before.
    pub async fn list(&self, method: &str, field: &str, key: &str) -> Result<Vec<Value>, Fault> {
        let (mut items, mut keys, mut cursors) = (Vec::new(), HashSet::new(), HashSet::new());
        let mut params = json!({});
        for _ in 0..MAX_PAGES {
            let mut page = self.request(method, params, &|_| {}).await?;
            if let Some(Value::Array(more)) = page.get_mut(field).map(Value::take) {
                let is_new = |item: &Value| item[key].as_str().is_some_and(|key| keys.insert(key.to_owned()));
                items.extend(more.into_iter().filter(is_new));
            }
            let cursor =
                page["nextCursor"].as_str().filter(|cursor| !cursor.is_empty() && items.len() < MAX_ITEMS);
            let Some(cursor) = cursor.filter(|cursor| cursors.insert((*cursor).to_owned())) else { break };
            params = json!({"cursor": cursor});
        }
        items.truncate(MAX_ITEMS);
        Ok(items)
    }

    /// Lets a remote server end its session.
    pub async fn close(mut self) {
        let _ = self.service.close_with_timeout(Duration::from_secs(1)).await;
    }
}

async fn greet<E: std::error::Error + Send + Sync + 'static, A>(
    transport: impl IntoTransport<RoleClient, E, A>,
    mode: ClientLifecycleMode,
) -> Result<RunningService<RoleClient, Listener>, Fault> {
    let listener = Listener { progress: broadcast::Sender::new(16), tool_changes: watch::Sender::new(0) };
    Ok(listener.serve_with_lifecycle(transport, mode).await?)
}

fn http(
    remote: &Remote,
    shared: &Shared,
) -> Result<(reqwest::Client, StreamableHttpClientTransportConfig), Fault> {
    let url =
        remote.url.parse().map_err(|error| Fault::Lost(format!("has a URL that is not valid: {error}")))?;
    let client =
        shared.http.client(&url).map_err(|error| Fault::Lost(format!("cannot be reached. {error}")))?;
    let mut headers = HashMap::new();
    for (name, value) in &remote.headers {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.expose_secret()).ok());
        let (name, mut value) = header.ok_or_else(|| {
            Fault::Lost(format!("has a header, {name:?}, with a character that HTTP forbids"))
        })?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok((client, StreamableHttpClientTransportConfig::with_uri(&*remote.url).custom_headers(headers)))
}

fn describe(step: &ProgressNotificationParam) -> String {
    let of = step.total.map(|total| format!(" of {total}")).unwrap_or_default();
    let text = step.message.clone().unwrap_or_else(|| format!("{}{of}", step.progress));
    format!("{}\n", shorten(&text, 500))
}

/// Tells the server if nobody waits for a request any longer.
struct Pending {
    peer: Peer<RoleClient>,
    id: Option<RequestId>,
}

impl Drop for Pending {
    fn drop(&mut self) {
        if let (Some(id), Ok(runtime)) = (self.id.take(), tokio::runtime::Handle::try_current()) {
            let (peer, notice) =
                (self.peer.clone(), CancelledNotificationParam::new(Some(id), Some("interrupted".into())));
            runtime.spawn(async move { peer.notify_cancelled(notice).await });
        }
    }
}
