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
use secrecy::{ExposeSecret, SecretString};

use super::{Address, Caller, Role, addresses::Ranges};
use crate::{
    app::{self, App},
    error::{ApiError, Result},
};

/// A browser cannot set a WebSocket's headers. The second name is that of Classmate's clients.
const QUERY_NAMES: [&str; 2] = ["token", "_clerk_session_token"];

pub struct Gate {
    tokens: Vec<Token>,
    is_open: bool,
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
        let hash = |token: &SecretString| blake3::hash(token.expose_secret().trim().as_bytes());
        let own = |token| Token { hash: hash(token), addresses: Ranges::default(), caller: operator() };
        let mut tokens = Vec::from_iter(operators.as_ref().map(own));
        for (name, entry) in &settings.tokens {
            let key = format!("server.tokens.{name}");
            let token = entry.token.as_ref().filter(|token| !token.expose_secret().trim().is_empty());
            let hash = hash(token.ok_or_else(|| Error::Usage(format!("`{key}` has no `token`")))?);
            if let Some(twin) = tokens.iter().find(|other| other.hash == hash) {
                let owner = &twin.caller.owner;
                return Err(Error::Usage(format!(
                    "`{key}` has the same token as {owner}. Give each its own"
                )));
            }
            let addresses = Ranges::parse(&format!("{key}.addresses"), &entry.addresses)?;
            let caller = Caller { owner: format!("token:{name}"), role: Role::Token };
            tokens.push(Token { hash, addresses, caller });
        }
        let count = |number| NonZeroU32::new(number).unwrap_or(NonZeroU32::MIN);
        let per_second = count(settings.requests_per_second.min(1_000_000));
        Ok(Self {
            tokens,
            is_open: operators.is_none(),
            proxies: Ranges::parse("server.proxies", &settings.proxies)?,
            rate: RateLimiter::keyed(
                Quota::per_second(per_second).allow_burst(count(settings.request_burst)),
            ),
        })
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
        let hash = blake3::hash(token.as_bytes());
        let known = self.tokens.iter().find(|known| known.hash == hash)?;
        (known.addresses.is_empty() || known.addresses.contains(address)).then(|| known.caller.clone())
    }
}

fn operator() -> Caller {
    Caller { owner: OPERATOR.to_owned(), role: Role::Operator }
}

impl App {
    /// Who presents `token`, or else a cookie among `headers`. It counts as one request.
    pub async fn identify(&self, token: Option<&str>, headers: &HeaderMap, from: Address) -> Result<Caller> {
        let found = match token.and_then(|token| self.gate.holder(token, from)) {
            Some(caller) => Ok(Some(caller)),
            None if self.gate.is_open => Ok(Some(operator())),
            None => self.accounts.authenticate(token, headers).await,
        };
        let caller = found.and_then(|caller| {
            caller.ok_or_else(|| match token {
                Some(_) => ApiError::unauthorized("this token is wrong, or is not valid from your address"),
                None => ApiError::unauthorized("a token is needed, as `Authorization: Bearer` or `?token=`"),
            })
        });
        self.gate.check_rate(&caller.as_ref().map_or_else(|_| from.0.to_string(), |it| it.owner.clone()))?;
        caller
    }
}

pub(crate) async fn require_caller(
    State(app): app::State,
    address: Address,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let token = bearer(request.headers()).or_else(|| in_query(request.uri()));
    let caller = app.identify(token.as_deref(), request.headers(), address).await?;
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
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
