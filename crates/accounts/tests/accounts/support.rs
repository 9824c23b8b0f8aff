use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jiff::Timestamp;
use lair_accounts::{Accounts, Error, User};
use lair_config::{Host, Overrides};
use lair_protocol::SessionId;
use lair_store::{NewSession, Store};
use lair_testkit::{Scratch, Step, json, status, with};
use parking_lot::Mutex;
use ring::{
    hmac,
    rand::SystemRandom,
    signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair},
};
use serde_json::Value;

pub const SECRET: &str = "0123456789abcdef0123456789abcdef";
pub const ISSUER: &str = "https://id.example";
pub const DAY: i64 = 24 * 60 * 60;

pub struct World {
    pub accounts: Accounts,
    pub store: Store,
    pub scratch: Scratch,
    now: Arc<AtomicI64>,
}

impl World {
    /// Takes HS256 tokens, and has these settings too.
    pub fn new(settings: &str) -> Self {
        Self::bare(&format!("{settings}\n{}", jwt(&format!("secret = '{SECRET}'"))))
    }

    pub fn bare(settings: &str) -> Self {
        Self::open(settings).unwrap().unwrap()
    }

    pub fn open(settings: &str) -> Result<Option<Self>, Error> {
        let scratch = Scratch::new(env!("CARGO_TARGET_TMPDIR"));
        let now = Arc::new(AtomicI64::new(Timestamp::now().as_second()));
        let store = Store::open(&scratch.lair_home)?;
        let accounts = open(&scratch, &store, settings, now.clone())?;
        Ok(accounts.map(|accounts| Self { accounts, store, scratch, now }))
    }

    pub fn restart(&mut self, settings: &str) {
        self.accounts = open(&self.scratch, &self.store, settings, self.now.clone()).unwrap().unwrap();
    }

    pub fn now(&self) -> i64 {
        self.now.load(Ordering::SeqCst)
    }

    pub fn wait(&self, seconds: i64) {
        self.now.fetch_add(seconds, Ordering::SeqCst);
    }

    pub async fn user(&self, sub: &str) -> User {
        self.accounts.authenticate(&hs256(&claims(sub, json!({})))).await.unwrap()
    }

    pub fn chat(&self, owner: &str) -> Result<SessionId, Error> {
        let _slot = self.accounts.quotas.admit_chat(owner)?;
        let (id, workspace) = (SessionId::random(), &self.scratch.workspace);
        Ok(self.store.insert(NewSession { id, owner, parent: None, workspace, title: "" })?.id)
    }
}

fn open(
    scratch: &Scratch,
    store: &Store,
    settings: &str,
    now: Arc<AtomicI64>,
) -> Result<Option<Accounts>, Error> {
    scratch.write(scratch.lair_home.join("config.toml"), settings);
    let host = Host::new([("LAIR_HOME".into(), scratch.lair_home.clone().into())]).unwrap();
    let loaded = lair_config::load(&host, &scratch.workspace, &Overrides::default());
    let settings = loaded.map_err(|error| Error::Settings(error.to_string()))?.settings;
    let clock = Arc::new(move || Timestamp::from_second(now.load(Ordering::SeqCst)).unwrap());
    Accounts::with_clock(&settings, store, &host, clock)
}

pub fn jwt(keys: &str) -> String {
    format!("[server.jwt]\nissuer = '{ISSUER}'\naudience = 'lair'\n{keys}\n")
}

pub fn claims(sub: &str, changes: Value) -> Value {
    changed(
        json!({"sub": sub, "iss": ISSUER, "aud": "lair", "exp": Timestamp::now().as_second() + 600}),
        changes,
    )
}

/// A `null` removes the field.
pub fn changed(mut value: Value, changes: Value) -> Value {
    let fields = value.as_object_mut().unwrap();
    fields.extend(changes.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    value
}

pub fn encode(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

/// Tokens are made here, and not by the library that checks them.
pub fn token(header: Value, claims: &Value, sign: impl FnOnce(&[u8]) -> Vec<u8>) -> String {
    let message = format!("{}.{}", encode(header.to_string()), encode(claims.to_string()));
    format!("{message}.{}", encode(sign(message.as_bytes())))
}

pub fn mac(secret: impl AsRef<[u8]>, message: &[u8]) -> Vec<u8> {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_ref()), message).as_ref().to_vec()
}

pub fn hs256(claims: &Value) -> String {
    token(json!({"alg": "HS256", "typ": "JWT"}), claims, |message| mac(SECRET, message))
}

/// An issuer's ES256 key.
pub struct Key {
    id: &'static str,
    pair: EcdsaKeyPair,
}

impl Key {
    pub fn new(id: &'static str) -> Self {
        let (algorithm, random) = (&ECDSA_P256_SHA256_FIXED_SIGNING, SystemRandom::new());
        let document = EcdsaKeyPair::generate_pkcs8(algorithm, &random).unwrap();
        Self { id, pair: EcdsaKeyPair::from_pkcs8(algorithm, document.as_ref(), &random).unwrap() }
    }

    pub fn public(&self) -> &[u8] {
        self.pair.public_key().as_ref()
    }

    pub fn jwk(&self) -> Value {
        let (x, y) = self.public()[1..].split_at(32);
        json!({"kty": "EC", "crv": "P-256", "use": "sig", "alg": "ES256", "kid": self.id, "x": encode(x), "y": encode(y)})
    }

    pub fn sign(&self, claims: &Value) -> String {
        token(json!({"alg": "ES256", "kid": self.id}), claims, |message| {
            self.pair.sign(&SystemRandom::new(), message).unwrap().as_ref().to_vec()
        })
    }
}

/// A stand-in's answer, which the test can change. `null` is a server that is down.
#[derive(Clone, Default)]
pub struct Answer(Arc<Mutex<Value>>);

impl Answer {
    pub fn set(&self, body: Value) {
        *self.0.lock() = body;
    }

    pub fn step(&self) -> Step {
        let answer = self.clone();
        with(move |_| match &*answer.0.lock() {
            Value::Null => status(503, "down"),
            body => status(200, body),
        })
    }
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T, Error>, code: &str, words: &str) {
    let Err(error) = result else { panic!("expected {code}: {words}") };
    assert_eq!(error.status_and_code().1, code, "{error}");
    assert!(error.to_string().contains(words), "expected {words:?} in: {error}");
}
