//! lair's HTTP connections. Whatever protocol they carry, they share one proxy, one set of certificates and one rule
//! for redirects.

mod callback;
pub mod proxy;
mod route;
mod trust;

use std::{path::PathBuf, sync::OnceLock, time::Duration};

use reqwest::{NoProxy, Proxy, StatusCode, Url, redirect};

pub use self::{
    callback::{Callback, Redirect},
    route::{Route, destination},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_REDIRECTS: usize = 5;

/// A proxy or certificate setting that cannot be used. The message says how to mend it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// How to reach servers. The default is directly, trusting the system's certificates.
#[derive(Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HttpSettings {
    /// The proxy for `http://` URLs: `[scheme://][user:password@]host[:port]`.
    pub http_proxy: Option<String>,
    /// The proxy for `https://` URLs.
    pub https_proxy: Option<String>,
    /// Hosts, domains and CIDR ranges that are reached directly, with commas between them; `*` is all.
    pub no_proxy: Option<String>,
    /// PEM certificates to trust in place of the system's.
    pub ca_file: Option<PathBuf>,
    /// Folders of the same, separated as in `PATH`.
    pub ca_dir: Option<PathBuf>,
}

impl HttpSettings {
    /// Reads curl's variables through `lookup`. Like curl, it ignores `HTTP_PROXY` in upper case, which a
    /// web server sets from a request's header.
    pub fn from_env(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let first = |names: &[&str]| {
            names.iter().filter_map(|name| lookup(name)).find(|value| !value.trim().is_empty())
        };
        Self {
            http_proxy: first(&["http_proxy", "all_proxy", "ALL_PROXY"]),
            https_proxy: first(&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]),
            no_proxy: first(&["no_proxy", "NO_PROXY"]),
            ca_file: first(&["CURL_CA_BUNDLE", "SSL_CERT_FILE"]).map(PathBuf::from),
            ca_dir: first(&["SSL_CERT_DIR"]).map(PathBuf::from),
        }
    }

    fn builder(&self, secure: bool) -> Result<reqwest::ClientBuilder, Error> {
        install_crypto();
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("lair/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .redirect(redirect::Policy::custom(same_origin_only))
            .referer(false)
            .no_proxy();
        let proxy = self.proxy(secure)?;
        if let Some(url) = &proxy {
            let exempt = self.no_proxy.as_deref().and_then(NoProxy::from_string);
            builder = builder.proxy(Proxy::all(url.clone()).map_err(unusable)?.no_proxy(exempt));
        }
        if !secure && proxy.as_ref().is_none_or(|url| url.scheme() != "https") {
            builder = builder.tls_certs_only([]);
        } else if let Some(tls) = trust::custom(self)? {
            builder = builder.tls_backend_preconfigured(tls);
        }
        Ok(builder)
    }

    fn proxy(&self, secure: bool) -> Result<Option<Url>, Error> {
        let (name, proxy) =
            if secure { ("https_proxy", &self.https_proxy) } else { ("http_proxy", &self.http_proxy) };
        let exempts_all = self.no_proxy.as_deref().is_some_and(|hosts| hosts.trim() == "*");
        let Some(proxy) = proxy.as_deref().map(str::trim).filter(|_| !exempts_all) else { return Ok(None) };
        let url =
            if proxy.contains("://") { proxy.parse() } else { format!("http://{proxy}").parse::<Url>() };
        let schemes = ["http", "https", "socks4", "socks4a", "socks5", "socks5h"];
        // The value may hold a password, so it is not quoted.
        url.ok().filter(|url| url.has_host() && schemes.contains(&url.scheme())).map(Some).ok_or_else(|| {
            Error(format!("The proxy ({name}) is not a URL. Write it like http://proxy.example:3128."))
        })
    }
}

impl std::fmt::Debug for HttpSettings {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // A proxy's URL may hold a password.
        formatter.debug_struct("HttpSettings").field("no_proxy", &self.no_proxy).finish_non_exhaustive()
    }
}

/// A pool of connections for URLs of one scheme.
#[derive(Clone)]
pub struct Pool {
    pub client: reqwest::Client,
    /// The proxy without its password, for messages.
    pub proxy: Option<String>,
}

/// One pool for each scheme, made at first use: loading certificates takes longer than all the rest of
/// lair's start, and a local server needs none.
pub struct Connections {
    settings: HttpSettings,
    plain: OnceLock<Result<Pool, Error>>,
    secure: OnceLock<Result<Pool, Error>>,
}

impl Connections {
    pub fn new(settings: HttpSettings) -> Self {
        Self { settings, plain: OnceLock::new(), secure: OnceLock::new() }
    }

    pub fn pool(&self, url: &Url) -> Result<Pool, Error> {
        let secure = url.scheme() == "https";
        let pool = if secure { &self.secure } else { &self.plain };
        pool.get_or_init(|| self.build(secure)).clone()
    }

    pub fn client(&self, url: &Url) -> Result<reqwest::Client, Error> {
        self.pool(url).map(|pool| pool.client)
    }

    fn build(&self, secure: bool) -> Result<Pool, Error> {
        let client = self.settings.builder(secure)?.build().map_err(unusable)?;
        Ok(Pool { client, proxy: self.settings.proxy(secure)?.as_ref().map(shown) })
    }
}

fn unusable(error: reqwest::Error) -> Error {
    Error(format!("HTTP cannot be set up: {}.", root_cause(&error)))
}

/// Keys travel in headers of many names, so no redirect may leave the server. The other redirects would
/// turn a POST into a GET.
fn same_origin_only(attempt: redirect::Attempt<'_>) -> redirect::Action {
    let same_origin =
        attempt.previous().first().is_some_and(|first| first.origin() == attempt.url().origin());
    let keeps_body =
        matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    if same_origin && keeps_body && attempt.previous().len() <= MAX_REDIRECTS {
        attempt.follow()
    } else {
        attempt.stop()
    }
}

/// A URL without the parts that may be secret.
pub fn shown(url: &Url) -> String {
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    let host = url.host_str().unwrap_or_default();
    format!("{}://{host}{port}{}", url.scheme(), url.path().trim_end_matches('/'))
}

/// The innermost error says what happened; the outer ones only say where.
pub fn root_cause(error: &reqwest::Error) -> String {
    let mut cause: &dyn std::error::Error = error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}

/// Must come before any reqwest client is made.
pub fn install_crypto() {
    // This fails only if a provider is installed already, and that one serves as well.
    let _ = trust::crypto().install_default();
}
