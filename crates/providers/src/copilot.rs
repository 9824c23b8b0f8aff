//! Finding Copilot's address, which differs by plan and for each customer of GitHub Enterprise.

use std::time::Duration;

use lair_http::Connections;
use reqwest::Url;

use crate::{ConfigError, ModelConfig, dialect::Lenient, endpoint::Endpoint};

const TIMEOUT: Duration = Duration::from_secs(3);

/// The address that GitHub names for the account of `config`'s key, or else the usual one.
pub(crate) async fn address(
    config: &ModelConfig,
    github_url: &str,
    connections: &Connections,
) -> Result<String, ConfigError> {
    let github = GitHub::at(github_url)?;
    let api = Endpoint::github(&github.api(), config.key.clone(), connections)?;
    let user =
        api.fetch(api.get(api.address.url(&["copilot_internal", "user"])), TIMEOUT).await.unwrap_or_default();
    let named = user["endpoints"]["api"].text().parse().ok().filter(|url| github.owns(url));
    Ok(named.map_or_else(|| github.usual_copilot(), String::from))
}

struct GitHub {
    scheme: String,
    host: String,
    origin: String,
}

impl GitHub {
    fn at(url: &str) -> Result<Self, ConfigError> {
        let parts = |url: Url| {
            let (scheme, origin) = (url.scheme().to_owned(), url.origin().ascii_serialization());
            Some(Self { scheme, host: url.host_str()?.to_owned(), origin })
        };
        let problem =
            || ConfigError("GitHub's address is not valid. Write it like https://example.ghe.com.".into());
        url.parse().ok().and_then(parts).ok_or_else(problem)
    }

    /// GitHub's own cloud has the API on a host of its own, and a customer's server has it under a path.
    fn api(&self) -> String {
        match self.host == "github.com" || self.host.ends_with(".ghe.com") {
            true => format!("https://api.{}", self.host),
            false => format!("{}/api/v3", self.origin),
        }
    }

    fn usual_copilot(&self) -> String {
        match self.host.as_str() {
            "github.com" => "https://api.githubcopilot.com".to_owned(),
            host => format!("https://copilot-api.{host}"),
        }
    }

    /// The key goes to no address but GitHub's own.
    fn owns(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default();
        let is_within = |domain: &str| host == domain || host.ends_with(&format!(".{domain}"));
        url.scheme() == self.scheme && (is_within(&self.host) || is_within("githubcopilot.com"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_github_has_its_hosts() {
        for (url, api, copilot) in [
            ("https://github.com", "https://api.github.com", "https://api.githubcopilot.com"),
            ("https://acme.ghe.com/", "https://api.acme.ghe.com", "https://copilot-api.acme.ghe.com"),
            ("https://git.example", "https://git.example/api/v3", "https://copilot-api.git.example"),
        ] {
            let github = GitHub::at(url).unwrap();
            assert_eq!([github.api(), github.usual_copilot()], [api, copilot]);
        }
    }

    #[test]
    fn only_an_address_of_githubs_is_followed() {
        let github = GitHub::at("https://acme.ghe.com").unwrap();
        for (url, is_owned) in [
            ("https://api.business.githubcopilot.com", true),
            ("https://copilot-api.acme.ghe.com", true),
            ("http://api.githubcopilot.com", false),
            ("https://notgithubcopilot.com", false),
            ("https://copilot-api.other.ghe.com", false),
        ] {
            assert_eq!(github.owns(&url.parse().unwrap()), is_owned, "{url}");
        }
    }
}
