//! Signing in to GitHub with a code that the user types into a browser (RFC 8628).

use std::time::Duration;

use lair_protocol::{ProviderError, ProviderErrorKind as Kind};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::{dialect::Lenient, endpoint::Endpoint, failure::Failure};

const TIMEOUT: Duration = Duration::from_secs(30);
const DEFAULT_INTERVAL_SECONDS: u64 = 5;
const MAX_LIFETIME_SECONDS: u64 = 900;
const CHECK_APP: &str = "Check the client id, and that its OAuth app has the device flow enabled.";
const START_AGAIN: &str = "Run `lair auth login copilot` again.";

/// A sign-in that waits for the user to enter `user_code` at `verification_uri`.
pub struct DeviceLogin {
    pub user_code: String,
    pub verification_uri: String,
    endpoint: Endpoint,
    client_id: String,
    device_code: SecretString,
    interval_seconds: u64,
    expires: Instant,
}

impl DeviceLogin {
    /// The address of GitHub, for all but its enterprise customers.
    pub const GITHUB_URL: &str = "https://github.com";

    pub(crate) async fn start(endpoint: Endpoint, client_id: &str) -> Result<Self, ProviderError> {
        let asked = json!({"client_id": client_id, "scope": "read:user"});
        let answer = post(&endpoint, &["login", "device", "code"], &asked).await.map_err(|failure| {
            endpoint.explain(&if failure.kind.is_transient() { failure } else { failure.advise(CHECK_APP) })
        })?;
        let (Some(device_code), Some(user_code)) =
            (answer["device_code"].as_str(), answer["user_code"].as_str())
        else {
            return Err(endpoint.explain(&refusal(&answer).advise(CHECK_APP)));
        };
        let lifetime = answer["expires_in"].as_u64().unwrap_or(u64::MAX).min(MAX_LIFETIME_SECONDS);
        Ok(Self {
            user_code: endpoint.scrub(user_code),
            verification_uri: endpoint.scrub(answer["verification_uri"].text()),
            client_id: client_id.to_owned(),
            device_code: device_code.into(),
            interval_seconds: answer["interval"].as_u64().unwrap_or(DEFAULT_INTERVAL_SECONDS),
            expires: Instant::now() + Duration::from_secs(lifetime),
            endpoint,
        })
    }

    /// Waits until the user has agreed, and returns the token. Dropping the future gives up.
    pub async fn wait(mut self) -> Result<SecretString, ProviderError> {
        self.poll().await.map_err(|failure| self.endpoint.explain(&failure.advise(START_AGAIN)))
    }

    async fn poll(&mut self) -> Result<SecretString, Failure> {
        let asked = json!({
            "client_id": self.client_id,
            "device_code": self.device_code.expose_secret(),
            "grant_type": "urn:ietf:params:oauth:grant-type:device_code",
        });
        while Instant::now() < self.expires {
            let pause = Duration::from_secs(self.interval_seconds.min(MAX_LIFETIME_SECONDS));
            tokio::time::sleep(pause.max(Duration::from_millis(50))).await;
            let answer = match post(&self.endpoint, &["login", "oauth", "access_token"], &asked).await {
                Err(failure) if failure.retry => continue,
                answer => answer?,
            };
            match (answer["access_token"].text(), answer["error"].text()) {
                ("", "authorization_pending") => {}
                ("", "slow_down") => {
                    let slower = self.interval_seconds.saturating_add(DEFAULT_INTERVAL_SECONDS);
                    self.interval_seconds = answer["interval"].as_u64().unwrap_or(slower);
                }
                ("", _) => return Err(refusal(&answer)),
                (token, _) => return Ok(token.into()),
            }
        }
        Err(Failure::new(Kind::Auth, "the code expired before it was entered"))
    }
}

async fn post(endpoint: &Endpoint, path: &[&str], body: &Value) -> Result<Value, Failure> {
    let request = endpoint.post(endpoint.address.url(path), body.to_string().into());
    endpoint.fetch(request.header("accept", "application/json"), TIMEOUT).await
}

fn refusal(answer: &Value) -> Failure {
    let reason = answer["error_description"].as_str().or(answer["error"].as_str());
    Failure::new(Kind::Auth, reason.unwrap_or("its answer holds no code or token"))
}
