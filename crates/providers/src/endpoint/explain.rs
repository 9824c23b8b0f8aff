//! The only way from a [`Failure`] to text that leaves this crate, so that no secret does.

use lair_http::shown;
use lair_protocol::text::shorten;
use lair_protocol::{ProviderError, ProviderErrorKind as Kind};
use reqwest::{Url, header::HeaderMap};
use secrecy::{ExposeSecret, SecretString};

use super::Endpoint;
use crate::{ModelConfig, SignIn, failure::Failure};

const MAX_CAUSE_BYTES: usize = 600;
const ZAI_CODING_URL: &str = "https://api.z.ai/api/coding/paas/v4";

impl Endpoint {
    /// The cause and the next step.
    pub fn explain(&self, failure: &Failure) -> ProviderError {
        let advice = failure.advice.map_or_else(|| self.advice(failure), str::to_owned);
        ProviderError::new(failure.kind, format!("{} {advice}", self.describe(failure)).trim_end())
    }

    /// The cause alone, as a sentence on one line.
    pub fn describe(&self, failure: &Failure) -> String {
        let (id, url) = (&self.row.id, self.scrub(&shown(&self.address.base)));
        let what = match (failure.kind, failure.status) {
            (Kind::Unreachable, _) => "cannot be reached".to_owned(),
            (_, Some(status)) => format!("answered {}", status.as_u16()),
            (Kind::Refused, None) => "declined".to_owned(),
            (_, None) => "failed".to_owned(),
        };
        let cause = self.scrub(&failure.cause);
        let stop = if cause.ends_with(['.', '?', '!', '…']) { "" } else { "." };
        format!("{id} at {url} {what}: {cause}{stop}")
    }

    fn advice(&self, failure: &Failure) -> String {
        let id = &self.row.id;
        match (failure.kind, &self.pool.proxy) {
            (Kind::Auth, _) => {
                match (self.credentials.as_ref().map(|_| self.row.sign_in()), &self.row.key_vars[..]) {
                    (Some(SignIn::Aws), _) => {
                        "Check that the AWS identity may invoke this model in this region.".into()
                    }
                    (Some(SignIn::Google), _) => {
                        "Check that the Google account may use this model in this project.".into()
                    }
                    (Some(_), _) => format!("Sign in again: `lair auth login {id}`."),
                    (None, []) => format!("Check the key that lair has for {id}."),
                    (None, names) => {
                        format!("Check {}, or the key that lair has stored for {id}.", names.join(" or "))
                    }
                }
            }
            (Kind::Unreachable, Some(proxy)) => {
                format!("Check the base URL and the proxy {proxy}; no_proxy lists hosts to reach without it.")
            }
            (Kind::Unreachable, None) => {
                "Check that the server is running and that the base URL is right.".into()
            }
            // Z.AI tells a key of its Coding Plan that it has no balance, unless it comes to the plan's own address.
            (Kind::Quota, _)
                if self.row.quirks.vendor == Some("zai")
                    && !self.address.base.path().contains("/coding/") =>
            {
                format!(
                    "If the key is of a Coding Plan, run `lair config set providers.{id}.base_url {ZAI_CODING_URL}`. \
                     Otherwise add credit to the account."
                )
            }
            (Kind::Quota, _) => {
                "Add credit to the account, or choose another model (-m in a terminal).".into()
            }
            (Kind::RateLimited | Kind::Unavailable, _) => {
                "Try again later, or choose another model (-m in a terminal).".into()
            }
            (Kind::ContextOverflow, _) => "Start a new session, or use a larger context window.".into(),
            (Kind::Refused, _) => "Reword the request, or choose another model (-m in a terminal).".into(),
            _ => "Check the model's name and settings.".into(),
        }
    }

    /// A server's words without secrets or control characters, cut to a readable length.
    pub fn scrub(&self, text: &str) -> String {
        let text = without(&self.secrets, text);
        let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        shorten(&words.collect::<Vec<_>>().join(" "), MAX_CAUSE_BYTES).into_owned()
    }
}

pub(super) fn without(secrets: &[SecretString], text: &str) -> String {
    secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret.expose_secret(), "[redacted]"))
}

/// The tokens that one request carries. They change as they are renewed, and AWS quotes them in its errors.
pub(super) fn tokens(headers: &HeaderMap) -> Vec<SecretString> {
    const MIN_BYTES: usize = 16;
    let values = headers.values().filter(|value| value.is_sensitive());
    let tokens = values.filter_map(|value| value.to_str().ok()?.split_whitespace().last());
    tokens.filter(|token| token.len() >= MIN_BYTES).map(SecretString::from).collect()
}

/// Whatever in `config` may be a credential. Very short values are placeholders, and hiding them would
/// garble ordinary words.
pub(super) fn secrets(config: &ModelConfig, key: Option<&str>, base: &Url) -> Vec<SecretString> {
    let in_headers =
        config.headers.iter().filter_map(|(_, value)| value.expose_secret().split_whitespace().last());
    let in_query = base.query_pairs().filter(|(name, _)| name != "api-version").map(|(_, v)| v.into_owned());
    let others = in_headers.map(str::to_owned).chain(in_query).filter(|value| value.len() >= 8);
    let credentials =
        key.into_iter().chain(base.password()).filter(|value| value.len() >= 4).map(str::to_owned);
    credentials.chain(others).map(SecretString::from).collect()
}
