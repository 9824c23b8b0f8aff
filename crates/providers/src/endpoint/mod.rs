//! One server: its address and credentials, sending to it, and putting its failures into words.

mod address;
mod cloud;
mod explain;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use lair_http::{Connections, Pool};
use reqwest::{
    RequestBuilder, Response, Url,
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue},
};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use self::address::Address;
use crate::{ConfigError, Credentials, Dialect, ModelConfig, ProviderRow, failure::Failure, table::Host};

/// The version that every server of this dialect speaks.
const ANTHROPIC_VERSION: &str = "2023-06-01";
const MAX_ERROR_BYTES: usize = 64 << 10;
const MAX_DOCUMENT_BYTES: usize = 16 << 20;
const ERROR_BODY_TIMEOUT: Duration = Duration::from_secs(2);

pub(crate) struct Endpoint {
    pub address: Address,
    pub row: ProviderRow,
    pool: Pool,
    headers: HeaderMap,
    credentials: Option<Arc<dyn Credentials>>,
    /// What must not appear in a message.
    secrets: Vec<SecretString>,
}

impl Endpoint {
    pub fn new(config: &ModelConfig, connections: &Connections) -> Result<Self, ConfigError> {
        let address = Address::new(config)?;
        let key = config.key.as_ref().map(|key| key.expose_secret().trim()).filter(|key| !key.is_empty());
        let headers = headers(config, address.dialect, key)?;
        let secrets = explain::secrets(config, key, &address.base);
        Ok(Self {
            pool: connections.pool(&address.base)?,
            address,
            row: config.row.clone(),
            headers,
            credentials: config.credentials.clone(),
            secrets,
        })
    }

    /// GitHub's site or API, which serves no model but signs users in to Copilot.
    pub fn github(
        url: &str,
        key: Option<SecretString>,
        connections: &Connections,
    ) -> Result<Self, ConfigError> {
        let mut config = ModelConfig::new(ProviderRow::new("GitHub", Dialect::Chat), "");
        (config.base_url, config.key) = (Some(url.to_owned()), key);
        Self::new(&config, connections)
    }

    pub fn get(&self, url: Url) -> RequestBuilder {
        self.pool.client.get(url)
    }

    pub fn post(&self, url: Url, json: Vec<u8>) -> RequestBuilder {
        self.pool.client.post(url).header(CONTENT_TYPE, "application/json").body(json)
    }

    /// Sends a request with this server's credentials, and returns a successful response's head.
    pub async fn send(&self, request: RequestBuilder, timeout: Duration) -> Result<Response, Failure> {
        let mut request = request.headers(self.headers.clone()).build()?;
        if let Some(credentials) = &self.credentials {
            // Their message has the next step already.
            credentials
                .authorize(&mut request)
                .await
                .map_err(|error| Failure::new(error.kind, error.message).advise(""))?;
        }
        let tokens = explain::tokens(request.headers());
        let began = Instant::now();
        let sent = tokio::time::timeout(timeout, self.pool.client.execute(request)).await;
        // The URL is left out, since a gateway's may hold a key in its path or query.
        tracing::debug!(
            provider = ?self.row.id,
            status = sent.iter().flatten().next().map(|response| response.status().as_u16()),
            took = ?began.elapsed(),
            "sent a request"
        );
        let mut response = sent.map_err(|_| Failure::silent(timeout))??;
        if response.status().is_success() {
            return Ok(response);
        }
        // The status says enough if the body is slow or cut.
        let mut body = Vec::new();
        let _ =
            tokio::time::timeout(ERROR_BODY_TIMEOUT, read(&mut response, &mut body, MAX_ERROR_BYTES)).await;
        let mut failure = Failure::from_response(response.status(), response.headers(), &body);
        failure.cause = explain::without(&tokens, &failure.cause);
        Err(failure)
    }

    /// Sends a request whose answer is one JSON document.
    pub async fn fetch(&self, request: RequestBuilder, timeout: Duration) -> Result<Value, Failure> {
        let mut body = Vec::new();
        let whole =
            async { read(&mut self.send(request, timeout).await?, &mut body, MAX_DOCUMENT_BYTES).await };
        tokio::time::timeout(timeout, whole).await.map_err(|_| Failure::silent(timeout))??;
        serde_json::from_slice(&body).map_err(|_| Failure::foreign(&String::from_utf8_lossy(&body)))
    }
}

async fn read(response: &mut Response, body: &mut Vec<u8>, limit: usize) -> Result<(), Failure> {
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > limit {
            return Err(Failure::too_large("answer", limit));
        }
    }
    Ok(())
}

fn headers(config: &ModelConfig, dialect: Dialect, key: Option<&str>) -> Result<HeaderMap, ConfigError> {
    let (id, host) = (&config.row.id, config.row.quirks.host);
    let value = |what: &str, text: &str| {
        let mut value = HeaderValue::from_str(text).ok().filter(|_| text.is_ascii()).ok_or_else(|| {
            ConfigError(format!(
                "The {what} of {id} holds a line break or another stray character. Enter it again."
            ))
        })?;
        value.set_sensitive(true);
        Ok::<_, ConfigError>(value)
    };
    let mut headers = HeaderMap::new();
    if let Some(key) = key {
        match key_header(host, dialect, key) {
            Some(name) => headers.insert(name, value("key", key)?),
            None => headers.insert(AUTHORIZATION, value("key", &format!("Bearer {key}"))?),
        };
    }
    if (dialect == Dialect::Anthropic && !host.is_cloud()) || host == Host::Copilot {
        let version = config.api_version.as_deref().unwrap_or(ANTHROPIC_VERSION);
        headers.insert("anthropic-version", value("API version", version)?);
    }
    for (name, text) in &config.headers {
        let header = HeaderName::try_from(name)
            .map_err(|_| ConfigError(format!("{name:?} in the headers of {id} is not a header's name.")))?;
        headers.insert(header, value(&format!("header {name}"), text.expose_secret().trim())?);
    }
    Ok(headers)
}

/// The header that takes the key, unless it goes as a bearer token.
fn key_header(host: Host, dialect: Dialect, key: &str) -> Option<&'static str> {
    let is_entra_token = key.starts_with("eyJ") && key.contains('.');
    match (host, dialect) {
        (Host::Copilot | Host::Bedrock | Host::Vertex, _) => None,
        (Host::Azure, _) => (!is_entra_token).then_some("api-key"),
        (_, Dialect::Anthropic) => Some("x-api-key"),
        (_, Dialect::Gemini) => Some("x-goog-api-key"),
        _ => None,
    }
}
