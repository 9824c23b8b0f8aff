//! Keeping other web sites out, whose pages a user's browser would let reach a local server.

use std::net::IpAddr;

use axum::{
    extract::{MatchedPath, Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};
use lair_config::sections::ServerSettings;
use lair_runtime::Error;
use url::{Origin, Url};

use crate::{
    app,
    error::{ApiError, Result},
};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
                      connect-src 'self'; font-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

const DEFAULTS: [(HeaderName, &str); 5] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
    (header::VARY, "origin"),
];

pub(crate) struct Sites {
    hosts: Vec<String>,
    origins: Vec<Origin>,
}

impl Sites {
    pub fn new(settings: &ServerSettings, listens_on: &str) -> Result<Self, Error> {
        let host = |text: &String| {
            let unreadable = |_| Error::Usage(format!("`server.hosts` has {text:?}. Write a name alone"));
            text.trim().parse::<Authority>().map(|name| name.host().to_lowercase()).map_err(unreadable)
        };
        let origin = |text: &String| {
            let unreadable = |error| Error::Usage(format!("`server.origins` has {text:?}: {error}"));
            Url::parse(text).map(|url| url.origin()).map_err(unreadable)
        };
        let mut hosts = settings.hosts.iter().map(host).collect::<Result<Vec<_>, _>>()?;
        hosts.extend(Some(listens_on.to_lowercase()).filter(|name| !is_own_anywhere(name)));
        Ok(Self { hosts, origins: settings.origins.iter().map(origin).collect::<Result<_, _>>()? })
    }

    /// Returns the request's origin if that is another site, and an allowed one.
    fn check(&self, headers: &HeaderMap) -> Result<Option<HeaderValue>> {
        let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let is_own = |name: &str| is_own_anywhere(name) || self.hosts.iter().any(|own| own == name);
        let host = host.filter(|host| is_own(&host.host().to_lowercase())).ok_or_else(|| {
            refusal(
                "FOREIGN_HOST",
                "this server does not go by that name. Its operator can add it to `server.hosts`",
            )
        })?;
        let Some(header) = headers.get(header::ORIGIN) else { return Ok(None) };
        match header.to_str().ok().and_then(|origin| Url::parse(origin).ok()) {
            Some(page) if self.is_own_page(&page, &host) => Ok(None),
            Some(page) if self.origins.contains(&page.origin()) => Ok(Some(header.clone())),
            _ => Err(refusal(
                "FOREIGN_ORIGIN",
                "pages of that site may not call this server. Its operator can add the site to `server.origins`",
            )),
        }
    }

    /// A proxy may have replaced `host`. It serves one of the operator's names, on the usual port.
    fn is_own_page(&self, page: &Url, host: &Authority) -> bool {
        let is_asked =
            Url::parse(&format!("{}://{host}", page.scheme())).is_ok_and(|it| it.origin() == page.origin());
        is_asked || page.port().is_none() && self.hosts.iter().any(|own| page.host_str() == Some(own))
    }
}

/// Whether the name is one that no other site can point at this server through DNS.
fn is_own_anywhere(name: &str) -> bool {
    name == "localhost" || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
}

fn refusal(code: &'static str, cause: &str) -> ApiError {
    ApiError::new(StatusCode::FORBIDDEN, code, cause)
}

pub(crate) async fn require_own_site(State(app): app::State, request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().cloned();
    let method = request.method().clone();
    let mut response = match app.sites.check(request.headers()) {
        Ok(None) => next.run(request).await,
        Ok(Some(origin)) => for_other_site(origin, request, next).await,
        Err(refusal) => refusal.into_response(),
    };
    for (name, value) in DEFAULTS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    let (route, status) = (route.as_ref().map(MatchedPath::as_str), response.status().as_u16());
    // The route's pattern is logged, and never the URL, whose query may hold a token.
    tracing::debug!(%method, route, status, "answered a request");
    app.telemetry.count_request(route, status);
    response
}

async fn for_other_site(origin: HeaderValue, request: Request, next: Next) -> Response {
    let mut response = if request.method() == Method::OPTIONS {
        let asked = request.headers().get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
        let allowed = [
            (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, PUT, PATCH, DELETE"),
            (header::ACCESS_CONTROL_MAX_AGE, "600"),
        ];
        let headers = asked.map(|asked| [(header::ACCESS_CONTROL_ALLOW_HEADERS, asked)]);
        (StatusCode::NO_CONTENT, allowed, headers, ()).into_response()
    } else {
        next.run(request).await
    };
    response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    response
}
