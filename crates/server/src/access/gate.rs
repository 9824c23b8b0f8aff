//! Tokens, and the rate at which their holders may call.

use std::num::NonZeroU32;

use axum::{
    extract::{Request, State},
    http::{HeaderMap, StatusCode, Uri, header},
    middleware::Next,
    response::Response,
};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use lair_config::sections::ServerSettings;
use lair_runtime::Error;
use lair_store::OPERATOR;
use parking_lot::RwLock;
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::watch;

use super::{Address, Caller, Role, Visitor, addresses::Ranges};
use crate::{
    app::{self, App},
    error::{ApiError, Result},
    shares::Shares,
};

/// A browser cannot set a WebSocket's headers. The second name is that of Classmate's clients.
const QUERY_NAMES: [&str; 2] = ["token", "_clerk_session_token"];

pub struct Gate {
    operators: Option<SecretString>,
    tokens: RwLock<Vec<Token>>,
    /// Signals that someone may have lost their way in.
    pub(crate) changes: watch::Sender<()>,
    pub(super) connections: Shares,
    pub(super) proxies: Ranges,
    rate: DefaultKeyedRateLimiter<String>,
}

struct Token {
    /// Hashes compare in constant time, and reveal nothing about a token's length.
    hash: blake3::Hash,
    addresses: Ranges,
    caller: Caller,
}

impl Gate {
    pub(crate) fn new(settings: &ServerSettings, operators: Option<SecretString>) -> Result<Self, Error> {
        let count = |number| NonZeroU32::new(number).unwrap_or(NonZeroU32::MIN);
        let per_second = count(settings.requests_per_second.min(1_000_000));
        Ok(Self {
            tokens: RwLock::new(read_tokens(settings, operators.as_ref())?),
            operators,
            changes: watch::Sender::default(),
            connections: Shares::new(settings.max_connections),
            proxies: Ranges::parse("server.proxies", &settings.proxies)?,
            rate: RateLimiter::keyed(
                Quota::per_second(per_second).allow_burst(count(settings.request_burst)),
            ),
        })
    }

    /// The gate that these settings would give, with the same operator.
    pub(crate) fn under(&self, settings: &ServerSettings) -> Result<Self, Error> {
        Self::new(settings, self.operators.clone())
    }

    pub(crate) fn is_open(&self) -> bool {
        self.operators.is_none()
    }

    /// Takes the clients' tokens from newer settings.
    pub(crate) fn follow(&self, settings: &ServerSettings) -> Result<(), Error> {
        *self.tokens.write() = read_tokens(settings, self.operators.as_ref())?;
        Ok(())
    }

    /// Counts a request or a frame from an owner, or else an address.
    pub fn check_rate(&self, sender: &String) -> Result<()> {
        if self.rate.len() > 10_000 {
            self.rate.retain_recent();
        }
        self.rate.check_key(sender).map_err(|_| {
            let cause = "too many requests in a short time. Wait a second, and try again";
            ApiError::new(StatusCode::TOO_MANY_REQUESTS, "RATE_LIMITED", cause)
        })
    }

    fn holder(&self, token: &str, Address(address): Address) -> Option<Caller> {
        let (hash, tokens) = (blake3::hash(token.as_bytes()), self.tokens.read());
        let known = tokens.iter().find(|known| known.hash == hash)?;
        (known.addresses.is_empty() || known.addresses.contains(address)).then(|| known.caller.clone())
    }
}

fn read_tokens(settings: &ServerSettings, operators: Option<&SecretString>) -> Result<Vec<Token>, Error> {
    let hash = |token: &SecretString| blake3::hash(token.expose_secret().trim().as_bytes());
    let own = |token| Token { hash: hash(token), addresses: Ranges::default(), caller: operator() };
    let mut tokens = Vec::from_iter(operators.map(own));
    for (name, entry) in &settings.tokens {
        let key = format!("server.tokens.{name}");
        let token = entry.token.as_ref().filter(|token| !token.expose_secret().trim().is_empty());
        let hash = hash(token.ok_or_else(|| Error::Usage(format!("`{key}` has no `token`")))?);
        if let Some(twin) = tokens.iter().find(|other| other.hash == hash) {
            let owner = &twin.caller.owner;
            return Err(Error::Usage(format!("`{key}` has the same token as {owner}. Give each its own")));
        }
        let addresses = Ranges::parse(&format!("{key}.addresses"), &entry.addresses)?;
        let caller = Caller { owner: format!("token:{name}"), role: Role::Token };
        tokens.push(Token { hash, addresses, caller });
    }
    Ok(tokens)
}

fn operator() -> Caller {
    Caller { owner: OPERATOR.to_owned(), role: Role::Operator }
}

impl App {
    /// Who presents `token`, or else a cookie among `headers`.
    pub(crate) async fn identify(
        &self,
        token: Option<&str>,
        headers: &HeaderMap,
        from: Address,
    ) -> Result<Caller> {
        if let Some(caller) = token.and_then(|token| self.gate.holder(token, from)) {
            return Ok(caller);
        }
        if self.gate.is_open() {
            return Ok(operator());
        }
        self.accounts.authenticate(token, headers).await?.ok_or_else(|| match token {
            Some(_) => ApiError::unauthorized("this token is wrong, or is not valid from your address"),
            None => ApiError::unauthorized("a token is needed, as `Authorization: Bearer` or `?token=`"),
        })
    }
}

pub(crate) async fn require_caller(
    State(app): app::State,
    visitor: Visitor,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let lease = app.admit(token_of(request.headers(), request.uri()), visitor).await?;
    request.extensions_mut().insert(lease.caller.clone());
    request.extensions_mut().insert(lease.clone());
    Ok(lease.bind(next.run(request).await))
}

pub(crate) fn token_of(headers: &HeaderMap, uri: &Uri) -> Option<String> {
    bearer(headers).or_else(|| in_query(uri))
}

fn bearer(headers: &HeaderMap) -> Option<String> {
    let (scheme, token) =
        str::from_utf8(headers.get(header::AUTHORIZATION)?.as_bytes()).ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().to_owned())
}

fn in_query(uri: &Uri) -> Option<String> {
    let mut pairs = url::form_urlencoded::parse(uri.query()?.as_bytes());
    pairs.find(|(name, _)| QUERY_NAMES.contains(&&**name)).map(|(_, token)| token.into_owned())
}
