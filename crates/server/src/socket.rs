//! A WebSocket of JSON frames, under the server's limits. Each protocol brings only its frames.

use std::{sync::Arc, time::Duration};

use axum::{
    extract::{
        FromRequestParts,
        ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code},
    },
    http::request::Parts,
    response::Response,
};
use futures_util::{
    FutureExt, SinkExt, StreamExt,
    stream::{SplitSink, SplitStream},
};
use serde::{Serialize, de::DeserializeOwned};
use tokio::{sync::mpsc, time::timeout};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use crate::{
    access::{Address, Lease},
    app::App,
    connections::Connection,
    error::{ApiError, Result},
    extract,
};

/// Frames that wait for a slow client. Behind them, each session's own bounded mailbox takes over.
const QUEUE: usize = 32;
/// Keeps proxies from closing a quiet socket, and finds clients that have vanished.
const PING_AFTER: Duration = Duration::from_secs(25);
const STALL_LIMIT: Duration = Duration::from_secs(60);

/// A request to open a socket.
pub struct Upgrade {
    app: Arc<App>,
    upgrade: WebSocketUpgrade,
    connection: Option<Arc<Connection>>,
    lease: Option<Arc<Lease>>,
    /// Whose request rate its frames count against.
    sender: String,
    max_bytes: usize,
}

pub struct Socket {
    app: Arc<App>,
    incoming: Option<SplitStream<WebSocket>>,
    sender: String,
    max_bytes: usize,
    /// The socket closes when this and its clones are dropped.
    pub outbox: Outbox,
}

#[derive(Clone)]
pub struct Outbox(mpsc::Sender<Message>);

impl FromRequestParts<Arc<App>> for Upgrade {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        let upgrade = WebSocketUpgrade::from_request_parts(parts, app).await;
        let upgrade = upgrade.map_err(|_| ApiError::invalid("this route is a WebSocket. Open it as one"))?;
        let lease = parts.extensions.get::<Arc<Lease>>().cloned();
        let sender = match &lease {
            Some(lease) => lease.caller.owner.clone(),
            None => Address::from_request_parts(parts, app).await?.0.to_string(),
        };
        let (connection, max_bytes) = (parts.extensions.get().cloned(), app.limits.max_message_bytes);
        Ok(Self { app: app.clone(), upgrade, connection, lease, sender, max_bytes })
    }
}

impl Upgrade {
    /// For a protocol whose frames are smaller than the server's limit.
    pub fn limited_to(self, max_bytes: usize) -> Self {
        Self { max_bytes: self.max_bytes.min(max_bytes), ..self }
    }

    pub fn accept<F>(self, talk: impl FnOnce(Socket) -> F + Send + 'static) -> Response
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let Self { app, upgrade, connection, lease, sender, max_bytes } = self;
        // A message of up to twice the limit is refused, and the socket stays usable. A longer one closes the socket.
        let readable = 2 * max_bytes;
        let upgrade = upgrade.read_buffer_size(4096).write_buffer_size(16 << 10);
        upgrade.max_message_size(readable).max_frame_size(readable).on_upgrade(move |socket| async move {
            let evicted = connection.as_ref().map(|it| it.evicted.clone()).unwrap_or_default();
            let _held = (connection, app.connections.token());
            let ((sink, incoming), (outbox, queue)) = (socket.split(), mpsc::channel(QUEUE));
            let socket = Socket { app, incoming: Some(incoming), sender, max_bytes, outbox: Outbox(outbox) };
            // Writing gets a task of its own. Otherwise each frame that is written would also poll the reader.
            let writing = tokio::spawn(write(sink, queue, evicted.clone()));
            let ending = |lease: Arc<Lease>| lease.ended().map(move |()| evicted.cancel());
            let _watch = lease.map(|lease| AbortOnDropHandle::new(tokio::spawn(ending(lease))));
            talk(socket).await;
            let _ = writing.await;
        })
    }
}

impl Socket {
    /// The next frame, or what to tell the client about it. `None` is the end. It is safe to cancel.
    pub async fn next<T: DeserializeOwned>(&mut self) -> Option<Result<T>> {
        let limit = self.max_bytes;
        loop {
            let message = tokio::select! {
                biased;
                () = self.outbox.0.closed() => return None,
                () = self.app.stopped.cancelled() => return None,
                message = self.incoming.as_mut()?.next() => message?,
            };
            let bytes = match message {
                Ok(Message::Ping(_) | Message::Pong(_)) => continue,
                Ok(Message::Close(_)) => return None,
                Ok(message) => message.into_data(),
                Err(error) => {
                    self.incoming = None;
                    return Some(Err(ApiError::invalid(format!("the socket must close: {error}"))));
                }
            };
            return Some(self.app.gate.check_rate(&self.sender).and_then(|()| match bytes.len() > limit {
                true => Err(ApiError::too_large(limit)),
                false => extract::parse(&bytes),
            }));
        }
    }
}

impl Outbox {
    /// Waits while the client is behind. Returns whether it is still there.
    pub async fn send(&self, frame: &impl Serialize) -> bool {
        match serde_json::to_string(frame) {
            Ok(text) => self.0.send(Message::text(text)).await.is_ok(),
            Err(_) => false,
        }
    }
}

/// Once `evicted`, the client gets no further frame.
async fn write(
    mut sink: SplitSink<WebSocket, Message>,
    queue: mpsc::Receiver<Message>,
    evicted: CancellationToken,
) {
    let (code, reason) = match evicted.run_until_cancelled(pass_on(&mut sink, queue)).await {
        Some(false) => return,
        Some(true) => (close_code::NORMAL, ""),
        None => (close_code::POLICY, "sign in again"),
    };
    let goodbye = async {
        let _ = sink.send(Message::Close(Some(CloseFrame { code, reason: reason.into() }))).await;
        sink.close().await
    };
    let _ = timeout(Duration::from_secs(1), goodbye).await;
}

/// Returns whether the client took every frame.
async fn pass_on(sink: &mut SplitSink<WebSocket, Message>, mut queue: mpsc::Receiver<Message>) -> bool {
    let mut batch = Vec::new();
    loop {
        match timeout(PING_AFTER, queue.recv_many(&mut batch, QUEUE)).await {
            Ok(0) => return true,
            Ok(_) => {}
            Err(_) => batch.push(Message::Ping(Default::default())),
        }
        let mut messages = futures_util::stream::iter(batch.drain(..).map(Ok));
        if !matches!(timeout(STALL_LIMIT, sink.send_all(&mut messages)).await, Ok(Ok(()))) {
            return false;
        }
    }
}
