//! One WebSocket for the events of many sessions, and for changes to the list of them.

use std::{collections::HashMap, sync::Arc};

use axum::{extract::State, response::Response};
use lair_protocol::{
    Record, SessionId,
    transcript::{Transcript, Update},
};
use serde::{Deserialize, Serialize};
use tokio::sync::broadcast::{Receiver, error::RecvError};
use tokio_util::task::AbortOnDropHandle;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Api;
use crate::{
    access::Caller,
    app::{self, App},
    error::{ApiError, Result},
    extract::Query,
    hub::{Change, Listing, SessionView, TranscriptNews, TranscriptWatch, Watch},
    socket::{Outbox, Socket, Upgrade},
};

const MAX_WATCHES: usize = 256;

pub(super) fn routes() -> Api {
    Api::new().routes(routes!(open_socket))
}

#[derive(Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum ClientFrame {
    /// Asks for the stored events that follow `after`, the reply so far, and then everything as it happens.
    Watch {
        session_id: SessionId,
        #[serde(default)]
        after: u64,
    },
    /// Like `watch`, but asks for a `transcript` frame and then its updates, in place of events.
    WatchTranscript {
        session_id: SessionId,
    },
    Unwatch {
        session_id: SessionId,
    },
}

#[derive(Serialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum ServerFrame {
    Event {
        session_id: SessionId,
        event: Record,
    },
    /// Replaces all that the client has of the session's transcript.
    Transcript {
        session_id: SessionId,
        transcript: Box<Transcript>,
    },
    TranscriptUpdate {
        session_id: SessionId,
        update: Update,
    },
    /// One of the caller's sessions is new, or has changed.
    Session {
        session: SessionView,
    },
    SessionDeleted {
        session_id: SessionId,
    },
    /// With a `session_id`, that session is not being watched.
    Error {
        error: String,
        code: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        session_id: Option<SessionId>,
    },
}

impl ServerFrame {
    fn error(ApiError { error, code, .. }: ApiError, session_id: Option<SessionId>) -> Self {
        Self::Error { error, code, session_id }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct SocketOptions {
    /// `false` leaves out the `session` and `session_deleted` frames.
    changes: Option<bool>,
}

/// A WebSocket that takes `ClientFrame`s and sends `ServerFrame`s.
#[utoipa::path(get, path = "/ws", params(SocketOptions), responses((status = SWITCHING_PROTOCOLS)))]
async fn open_socket(
    State(app): app::State,
    caller: Caller,
    Query(options): Query<SocketOptions>,
    upgrade: Upgrade,
) -> Response {
    // Subscribe before the socket opens, so that the client misses no change from then on.
    let changes = options.changes.unwrap_or(true).then(|| app.hub.changes());
    upgrade.accept(|socket| async move {
        let report = |changes| report(app.clone(), caller.clone(), changes, socket.outbox.clone());
        let _reporter = changes.map(|changes| AbortOnDropHandle::new(tokio::spawn(report(changes))));
        talk(socket, &app, &caller).await;
    })
}

async fn talk(mut socket: Socket, app: &Arc<App>, caller: &Caller) {
    let mut watches = HashMap::<SessionId, AbortOnDropHandle<()>>::new();
    while let Some(frame) = socket.next().await {
        let frame: ClientFrame = match frame {
            Ok(frame) => frame,
            Err(error) => {
                socket.outbox.send(&ServerFrame::error(error, None)).await;
                continue;
            }
        };
        let (ClientFrame::Watch { session_id: id, .. }
        | ClientFrame::WatchTranscript { session_id: id }
        | ClientFrame::Unwatch { session_id: id }) = frame;
        // The old watch is awaited, so that none of its events comes after those of a new one.
        if let Some(old) = watches.remove(&id) {
            old.abort();
            let _ = old.await;
        }
        watches.retain(|_, watch| !watch.is_finished());
        let session = || {
            if watches.len() >= MAX_WATCHES {
                let cause = format!("a socket watches at most {MAX_WATCHES} sessions. Open another");
                return Err(ApiError::invalid(cause));
            }
            app.session(caller, id)
        };
        let source = match frame {
            ClientFrame::Watch { after, .. } => {
                session().and_then(|session| session.watch(after)).map(|watch| Source::Events(watch.into()))
            }
            ClientFrame::WatchTranscript { .. } => {
                session().map(|session| Source::Transcript(session.watch_transcript().into()))
            }
            ClientFrame::Unwatch { .. } => continue,
        };
        match source {
            Ok(source) => {
                let forwarding = tokio::spawn(forward(id, source, socket.outbox.clone()));
                watches.insert(id, AbortOnDropHandle::new(forwarding));
            }
            Err(error) => {
                socket.outbox.send(&ServerFrame::error(error, Some(id))).await;
            }
        }
    }
}

enum Source {
    Events(Box<Watch>),
    Transcript(Box<TranscriptWatch>),
}

impl Source {
    async fn next(&mut self, session_id: SessionId) -> Result<Option<ServerFrame>> {
        Ok(match self {
            Self::Events(watch) => watch.next().await?.map(|event| ServerFrame::Event { session_id, event }),
            Self::Transcript(watch) => watch.next().await?.map(|news| match news {
                TranscriptNews::Whole(transcript) => ServerFrame::Transcript { session_id, transcript },
                TranscriptNews::Update(update) => ServerFrame::TranscriptUpdate { session_id, update },
            }),
        })
    }
}

async fn forward(session_id: SessionId, mut source: Source, outbox: Outbox) {
    while let Some(next) = source.next(session_id).await.transpose() {
        let is_last = next.is_err();
        let frame = next.unwrap_or_else(|error| ServerFrame::error(error, Some(session_id)));
        if !outbox.send(&frame).await || is_last {
            return;
        }
    }
}

async fn report(app: Arc<App>, caller: Caller, mut changes: Receiver<Arc<Change>>, outbox: Outbox) {
    loop {
        let frames = match changes.recv().await.as_deref() {
            Ok(Change::Updated(session)) if session.owner == caller.owner => {
                vec![ServerFrame::Session { session: session.clone() }]
            }
            Ok(Change::Deleted { id, owner }) if *owner == caller.owner => {
                vec![ServerFrame::SessionDeleted { session_id: *id }]
            }
            Ok(_) => continue,
            Err(RecvError::Lagged(_)) => {
                changes = changes.resubscribe();
                let sessions = app.list(&Listing { owner: Some(caller.owner.clone()), ..Listing::default() });
                let sessions = sessions.map(|page| page.sessions).unwrap_or_default();
                sessions.into_iter().map(|session| ServerFrame::Session { session }).collect()
            }
            Err(RecvError::Closed) => return,
        };
        for frame in frames {
            outbox.send(&frame).await;
        }
    }
}
