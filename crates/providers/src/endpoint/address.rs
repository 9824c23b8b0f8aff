//! From a URL as people write it to the URLs that a dialect uses.

use reqwest::Url;

use super::cloud;
use crate::{ConfigError, Dialect, ModelConfig, table::Host};

/// Azure's dated API has had Responses since this version.
const AZURE_RESPONSES_SINCE: &str = "2025-03";

const ENDINGS: [(&str, Dialect); 4] = [
    ("/chat/completions", Dialect::Chat),
    ("/responses", Dialect::Responses),
    ("/messages", Dialect::Anthropic),
    ("/api/chat", Dialect::Ollama),
];

pub(crate) struct Address {
    /// Its query goes with every request.
    pub base: Url,
    pub dialect: Dialect,
    /// Whether the user gave the full URL of an endpoint, and with it the dialect.
    pub exact: bool,
    host: Host,
}

impl Address {
    pub fn new(config: &ModelConfig) -> Result<Self, ConfigError> {
        let (mut base, host) = (parse(config)?, config.row.quirks.host);
        if host.is_cloud() {
            let (dialect, path) = cloud::route(config, &base)?;
            let root = Self { base, dialect, exact: false, host };
            return Ok(Self { base: root.url(&path), ..root });
        }
        let path = base.path().trim_end_matches('/').to_owned();
        let ending =
            ENDINGS.iter().find_map(|&(ending, dialect)| Some((path.strip_suffix(ending)?, dialect)));
        let (path, dialect) = ending.unwrap_or((&path, config.row.dialect));
        // OpenAI's recent models refuse tools on Chat Completions, which older settings files name.
        let dialect = if base.host_str() == Some("api.openai.com") { config.row.dialect } else { dialect };

        let with_version = gemini_root(path);
        base.set_path(match dialect {
            Dialect::Gemini => &with_version,
            Dialect::Ollama => path.strip_suffix("/v1").or(path.strip_suffix("/api")).unwrap_or(path),
            _ if path.is_empty() && ending.is_none() && config.row.quirks.host == Host::Local => "/v1",
            _ => path,
        });
        let mut address = Self { base, dialect, exact: ending.is_some(), host };
        if config.row.quirks.host == Host::Azure {
            address.complete_for_azure(config);
        }
        Ok(address)
    }

    /// Azure has `/openai/v1`, and an older style with a dated `api-version`.
    fn complete_for_azure(&mut self, config: &ModelConfig) {
        let in_url =
            self.base.query_pairs().find(|(name, _)| name == "api-version").map(|(_, v)| v.into_owned());
        let version = in_url.as_deref().or(config.api_version.as_deref());
        let dated = version.filter(|version| version.starts_with(|first: char| first.is_ascii_digit()));
        let path = self.base.path().trim_end_matches('/').to_owned();
        if path.ends_with("/v1") {
            return;
        }
        if let (None, Some(version)) = (&in_url, dated) {
            self.base.query_pairs_mut().append_pair("api-version", version);
        }
        if self.exact {
            return;
        }
        if path.contains("/deployments/") {
            self.dialect = Dialect::Chat;
            return;
        }
        self.base.set_path(path.strip_suffix("/openai").unwrap_or(&path));
        self.base = match dated {
            None => self.url(&["openai", "v1"]),
            Some(version) if self.dialect == Dialect::Chat || version < AZURE_RESPONSES_SINCE => {
                self.dialect = Dialect::Chat;
                self.url(&["openai", "deployments", &config.model])
            }
            Some(_) => self.url(&["openai"]),
        };
    }

    /// Where a request for a reply goes.
    pub fn reply_url(&self, dialect: Dialect, model: &str) -> Url {
        match dialect {
            Dialect::Chat => self.url(&["chat", "completions"]),
            Dialect::Responses => self.url(&["responses"]),
            Dialect::Anthropic if self.host == Host::Bedrock => {
                self.url(&[model, "invoke-with-response-stream"])
            }
            Dialect::Anthropic if self.host == Host::Vertex => {
                self.url(&["models", &format!("{model}:streamRawPredict")])
            }
            Dialect::Anthropic if self.exact => self.url(&["messages"]),
            Dialect::Anthropic => self.v1_url("messages"),
            Dialect::Ollama => self.url(&["api", "chat"]),
            Dialect::Gemini => {
                let model = model.strip_prefix("models/").unwrap_or(model);
                let mut url = self.url(&["models", &format!("{model}:streamGenerateContent")]);
                if !url.query_pairs().any(|(name, _)| name == "alt") {
                    url.query_pairs_mut().append_pair("alt", "sse");
                }
                url
            }
        }
    }

    /// The base with `segments` added, each of them escaped.
    pub fn url(&self, segments: &[&str]) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url
    }

    /// Anthropic's base URL has no `/v1`, but people add it.
    pub fn v1_url(&self, name: &str) -> Url {
        if self.base.path().ends_with("/v1") { self.url(&[name]) } else { self.url(&["v1", name]) }
    }
}

/// Google's SDKs add the API's version to a base URL, so people write it without one, also for a gateway.
fn gemini_root(path: &str) -> String {
    let root = path.rsplit_once("/models/").map(|(root, _)| root).or(path.strip_suffix("/models"));
    let last = path.rsplit('/').next().unwrap_or_default();
    let is_whole =
        matches!(last, "v1" | "v1alpha" | "v1beta" | "v1beta1") || path.ends_with("/publishers/google");
    match root {
        Some("") => "/v1beta".to_owned(),
        Some(root) => root.to_owned(),
        None if is_whole => path.to_owned(),
        None => format!("{path}/v1beta"),
    }
}

fn parse(config: &ModelConfig) -> Result<Url, ConfigError> {
    let id = &config.row.id;
    let given = config.base_url.as_deref().map(str::trim).filter(|text| !text.is_empty());
    let regional = (given.is_none() && config.row.quirks.host.is_cloud())
        .then(|| cloud::usual_url(config))
        .transpose()?;
    let Some(text) = given.or(regional.as_deref()).or(config.row.base_url.as_deref()) else {
        let variable =
            config.row.base_url_vars.first().map(|name| format!(" or set {name}")).unwrap_or_default();
        return Err(ConfigError(format!(
            "{id} needs the address of its server, as the setting providers.{id}.base_url (in a terminal: pass --base-url URL{variable})."
        )));
    };
    let url = if text.contains("://") { text.parse().ok() } else { without_scheme(text, config) };
    // The text may hold a password or be a misplaced key, so it is not quoted.
    url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        ConfigError(format!("The base URL of {id} is not valid. Write it like https://host:port/path."))
    })
}

/// `OLLAMA_HOST` is the address that the server listens on, and may lack any part. A service's key, though,
/// goes out unencrypted only if its URL says so.
fn without_scheme(text: &str, config: &ModelConfig) -> Option<Url> {
    let host = if text.starts_with(':') { "127.0.0.1" } else { "" };
    let mut url: Url = format!("http://{host}{text}").parse().ok()?;
    if matches!(url.host_str(), Some("0.0.0.0" | "[::]")) {
        url.set_host(Some("127.0.0.1")).ok()?;
    }
    if config.row.dialect == Dialect::Ollama && url.port().is_none() && !text.ends_with(":80") {
        url.set_port(Some(11434)).ok()?;
    }
    let loopback = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    (loopback || config.row.quirks.host == Host::Local).then_some(url)
}
