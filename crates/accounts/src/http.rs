//! Requests to issuers and to IntaSend, through lair's usual proxy and certificates.

use std::{sync::Arc, time::Duration};

use lair_config::Host;
use lair_http::{Connections, HttpSettings};
use lair_protocol::text::shorten;
use reqwest::{Method, RequestBuilder, header::ACCEPT};
use serde::de::DeserializeOwned;
use url::Url;

use crate::Error;

const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_REPLY_BYTES: usize = 1 << 20;
const QUOTED_BYTES: usize = 200;

#[derive(Clone)]
pub(crate) struct Http(Arc<Connections>);

impl Http {
    pub fn new(host: &Host) -> Self {
        let settings = HttpSettings::from_env(|name| host.var(name).map(str::to_owned));
        Self(Arc::new(Connections::new(settings)))
    }

    pub fn request(&self, method: Method, url: Url) -> Result<RequestBuilder, Error> {
        let client = self.0.client(&url).map_err(|error| Error::Upstream(error.to_string()))?;
        Ok(client.request(method, url).timeout(TIMEOUT))
    }
}

/// Sends a request to `who`, and returns the status and the body.
pub(crate) async fn send(
    who: &str,
    request: RequestBuilder,
) -> Result<(reqwest::StatusCode, Vec<u8>), Error> {
    let unreachable = |error: reqwest::Error| {
        let cause = lair_http::root_cause(&error);
        Error::Upstream(format!("cannot reach {who}: {cause}. Try again in a moment"))
    };
    let mut response = request.send().await.map_err(unreachable)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_REPLY_BYTES {
            return Err(Error::Upstream(format!("{who} answered with more than 1 MiB")));
        }
    }
    Ok((response.status(), body))
}

pub(crate) async fn json<T: DeserializeOwned>(who: &str, request: RequestBuilder) -> Result<T, Error> {
    let (status, body) = send(who, request.header(ACCEPT, "application/json")).await?;
    if !status.is_success() {
        let text = quoted(&String::from_utf8_lossy(&body));
        return Err(Error::Upstream(format!("{who} answered {status}: {text}")));
    }
    serde_json::from_slice(&body)
        .map_err(|error| Error::Upstream(format!("{who} answered with something unexpected: {error}")))
}

/// The start of another party's text, on one line.
pub(crate) fn quoted(text: &str) -> String {
    shorten(text.trim(), QUOTED_BYTES).replace(char::is_control, " ")
}

pub(crate) fn parse_url(key: &str, text: &str) -> Result<Url, Error> {
    text.parse().map_err(|error| Error::Settings(format!("`{key}` is not a URL: {error}")))
}

/// `path` below all of `base`, whose last segment `Url::join` would drop.
pub(crate) fn below(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    url
}

/// Whether a browser may be sent there. Another scheme could run a script.
pub(crate) fn is_web_page(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}
