//! An issuer's public keys, fetched again as it rotates them.

use std::sync::Arc;

use jsonwebtoken::{
    DecodingKey, Header,
    jwk::{Jwk, PublicKeyUse},
};
use parking_lot::Mutex;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use crate::{
    Clock, Error,
    http::{self, Http},
};

/// How long a key that the issuer has withdrawn may still work.
const FRESH_SECONDS: i64 = 10 * 60;
/// The pause after a fetch that did not help, so that forged tokens cannot flood the issuer.
const PAUSE_SECONDS: i64 = 5;

pub(super) struct Jwks {
    url: Url,
    http: Http,
    clock: Clock,
    known: Mutex<Arc<Known>>,
    /// Held while fetching.
    pause: tokio::sync::Mutex<Pause>,
}

#[derive(Default)]
struct Known {
    keys: Vec<Key>,
    fresh_until: i64,
}

struct Key {
    id: Option<String>,
    algorithm: Option<Value>,
    key: DecodingKey,
}

#[derive(Default)]
struct Pause {
    until: i64,
    /// Why the last fetch failed, if it did.
    failure: Option<String>,
}

impl Jwks {
    pub fn new(url: Url, http: Http, clock: Clock) -> Self {
        Self { url, http, clock, known: Mutex::default(), pause: tokio::sync::Mutex::default() }
    }

    /// Returns the result of `check` for the first key that it accepts. If it accepts none, the keys are fetched again,
    /// since the issuer may have a new one.
    pub async fn find_map<T>(
        &self,
        header: &Header,
        check: impl Fn(&DecodingKey) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let search = || {
            let known = self.known.lock().clone();
            let found = known.keys.iter().filter(|key| key.fits(header)).find_map(|key| check(&key.key));
            (found, self.now() < known.fresh_until)
        };
        let mut pause = match search() {
            (Some(found), true) => return Ok(Some(found)),
            // One request waits for a slow issuer, and the others go on with the old keys.
            (Some(found), false) => match self.pause.try_lock() {
                Ok(pause) => pause,
                Err(_) => return Ok(Some(found)),
            },
            (None, _) => self.pause.lock().await,
        };
        // Another request may have fetched meanwhile.
        if let (Some(found), true) = search() {
            return Ok(Some(found));
        }
        if self.now() >= pause.until {
            // The pause is set before the fetch, because a client that hangs up drops this future.
            pause.until = self.now() + PAUSE_SECONDS;
            pause.failure = self.fetch().await.err().map(|error| error.to_string());
            let has_helped = pause.failure.is_none() && search().0.is_some();
            pause.until = if has_helped { 0 } else { self.now() + PAUSE_SECONDS };
        }
        match (search().0, &pause.failure) {
            (None, Some(failure)) => Err(Error::Upstream(failure.clone())),
            (found, _) => Ok(found),
        }
    }

    async fn fetch(&self) -> Result<(), Error> {
        #[derive(Deserialize)]
        struct Set {
            keys: Vec<Value>,
        }

        let request = self.http.request(Method::GET, self.url.clone())?;
        let set: Set = http::json("the issuer's list of keys", request).await?;
        let keys = set.keys.into_iter().filter_map(Key::read).collect();
        *self.known.lock() = Arc::new(Known { keys, fresh_until: self.now() + FRESH_SECONDS });
        Ok(())
    }

    fn now(&self) -> i64 {
        (self.clock)().as_second()
    }
}

impl Key {
    /// A set may hold keys for encryption, or of kinds unknown here. They do not spoil the others.
    fn read(value: Value) -> Option<Self> {
        let algorithm = value.get("alg").cloned();
        let jwk: Jwk = serde_json::from_value(value).ok()?;
        let key = DecodingKey::from_jwk(&jwk).ok()?;
        let signs = matches!(jwk.common.public_key_use, None | Some(PublicKeyUse::Signature));
        signs.then_some(Self { id: jwk.common.key_id, algorithm, key })
    }

    fn fits(&self, header: &Header) -> bool {
        (header.kid.is_none() || header.kid == self.id)
            && self.key.family() == header.alg.family()
            && self.algorithm.as_ref().is_none_or(|algorithm| *algorithm == json!(header.alg))
    }
}
