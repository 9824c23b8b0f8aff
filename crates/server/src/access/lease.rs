//! A caller's right to a connection, which lasts only as long as what they came in with.

use std::{sync::Arc, time::Duration};

use axum::{
    body::Body,
    extract::FromRequestParts,
    http::{HeaderMap, header, request::Parts},
    response::Response,
};
use futures_util::StreamExt;
use tokio::sync::watch;

use super::{Address, Caller};
use crate::{
    app::App,
    connections::{Claim, Connection},
    error::{ApiError, Result},
    shares::Share,
};

/// An account's token or sign-in runs out with no event, so it is looked at this often.
const RECHECK: Duration = Duration::from_secs(2);

/// What a request shows of its sender, besides a token.
#[derive(Clone)]
pub struct Visitor {
    cookies: HeaderMap,
    from: Address,
    connection: Option<Arc<Connection>>,
}

pub struct Lease {
    pub caller: Caller,
    app: Arc<App>,
    token: Option<String>,
    visitor: Visitor,
    changes: watch::Receiver<()>,
    _place: (Share, Option<Claim>),
}

impl FromRequestParts<Arc<App>> for Visitor {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        let cookies = parts.headers.get_all(header::COOKIE).iter();
        Ok(Self {
            cookies: cookies.map(|value| (header::COOKIE, value.clone())).collect(),
            from: Address::from_request_parts(parts, app).await?,
            connection: parts.extensions.get().cloned(),
        })
    }
}

impl App {
    /// Lets in whoever presents `token`, or else a cookie. It counts as one request.
    pub async fn admit(self: &Arc<Self>, token: Option<String>, visitor: Visitor) -> Result<Arc<Lease>> {
        let changes = self.gate.changes.subscribe();
        let caller = self.identify(token.as_deref(), &visitor.cookies, visitor.from).await;
        let sender = caller.as_ref().map_or_else(|_| visitor.from.0.to_string(), |it| it.owner.clone());
        self.gate.check_rate(&sender)?;
        let caller = caller?;
        let share = self.gate.connections.take(&caller).ok_or_else(|| {
            ApiError::unavailable(
                "TOO_MANY_CONNECTIONS",
                "you have your share of this server's connections. Close some",
            )
        })?;
        let place = (share, visitor.connection.as_ref().map(|connection| connection.claim()));
        Ok(Arc::new(Lease { caller, app: self.clone(), token, visitor, changes, _place: place }))
    }
}

impl Lease {
    /// Returns once the token or cookie no longer makes the same caller.
    pub async fn ended(self: Arc<Self>) {
        let mut changes = self.changes.clone();
        loop {
            tokio::select! {
                _ = changes.changed() => {}
                () = tokio::time::sleep(RECHECK), if self.caller.is_account() => {}
            }
            // It is boxed so that a socket which only waits holds little memory.
            match Box::pin(self.app.identify(self.token.as_deref(), &self.visitor.cookies, self.visitor.from))
                .await
            {
                Ok(caller) if caller == self.caller => {}
                Err(error) if error.status.is_server_error() => {}
                _ => return,
            }
        }
    }

    /// Has a stream of events end with the lease.
    pub(super) fn bind(self: Arc<Self>, response: Response) -> Response {
        match response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == "text/event-stream") {
            true => response.map(|body| Body::from_stream(body.into_data_stream().take_until(self.ended()))),
            false => response,
        }
    }
}
