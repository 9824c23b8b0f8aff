//! The proxy through which sandboxed commands reach hosts. It decides nothing itself.

use std::convert::Infallible;

use base64::{Engine, prelude::BASE64_STANDARD};
use hyper::{
    HeaderMap, Method, Request, Response, StatusCode, body::Incoming, header, server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use lair_protocol::HostRule;
use reqwest::Body;
use tokio::{net::TcpStream, sync::mpsc};

use crate::{Route, root_cause};

/// What is meant for the proxy alone. The host is taken from the URL that was judged.
const OWN_HEADERS: [&str; 5] =
    ["connection", "host", "keep-alive", "proxy-authorization", "proxy-connection"];

/// A connection that a command asks for.
pub struct Wanted {
    pub host: HostRule,
    pub is_secure: bool,
    /// The password in the proxy's URL, if the command sent it.
    pub password: Option<String>,
}

pub enum Refusal {
    /// The answer depends on which command asks. Some send their password only on demand.
    NeedsPassword,
    Denied(String),
}

/// Serves one connection of a command to its end.
pub async fn serve<F: Future<Output = Result<Route, Refusal>>>(
    stream: TcpStream,
    judge: impl Fn(Wanted) -> F,
) {
    let (tunnels, mut opened) = mpsc::unbounded_channel();
    let service = service_fn(|mut request: Request<Incoming>| {
        let (judged, tunnels) = (wanted(&request).map(&judge), tunnels.clone());
        async move {
            let answered = async {
                let route =
                    judged.map_err(|cause| answer(StatusCode::BAD_REQUEST, cause))?.await.map_err(refuse)?;
                if request.method() != Method::CONNECT {
                    return forward(request, &route).await;
                }
                let far = route.connect().await.map_err(|error| answer(StatusCode::BAD_GATEWAY, error))?;
                let _ = tunnels.send((hyper::upgrade::on(&mut request), far));
                Ok(Response::new(Body::from("")))
            };
            Ok::<_, Infallible>(answered.await.unwrap_or_else(|refusal| *refusal))
        }
    });
    let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).with_upgrades().await;
    if let Ok((upgrade, mut far)) = opened.try_recv()
        && let Ok(near) = upgrade.await
    {
        let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(near), &mut far).await;
    }
}

fn wanted(request: &Request<Incoming>) -> Result<Wanted, &'static str> {
    let (uri, is_secure) = (request.uri(), request.method() == Method::CONNECT);
    let host = match is_secure {
        true => HostRule::destination(uri.host().unwrap_or_default(), uri.port_u16().unwrap_or(443))?,
        false => crate::destination(
            &uri.to_string().parse().map_err(|_| "this is a proxy, and needs a whole URL")?,
        )?,
    };
    let is_secure = is_secure || uri.scheme_str() == Some("https");
    Ok(Wanted { host, is_secure, password: password(request.headers()) })
}

fn password(headers: &HeaderMap) -> Option<String> {
    let (_, encoded) = headers.get(header::PROXY_AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let decoded = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    Some(decoded.split_once(':')?.1.to_owned())
}

async fn forward(request: Request<Incoming>, route: &Route) -> Result<Response<Body>, Box<Response<Body>>> {
    let (mut head, body) = request.into_parts();
    OWN_HEADERS.iter().for_each(|name| drop(head.headers.remove(*name)));
    let client = route.client().map_err(|error| answer(StatusCode::BAD_GATEWAY, error))?;
    let sent = client.request(head.method, head.uri.to_string()).headers(head.headers).body(Body::wrap(body));
    sent.send().await.map(Into::into).map_err(|error| answer(StatusCode::BAD_GATEWAY, root_cause(&error)))
}

fn refuse(refusal: Refusal) -> Box<Response<Body>> {
    match refusal {
        Refusal::Denied(cause) => answer(StatusCode::FORBIDDEN, cause),
        Refusal::NeedsPassword => {
            let mut response = answer(StatusCode::PROXY_AUTHENTICATION_REQUIRED, "this host is not allowed");
            let demand = header::HeaderValue::from_static("Basic realm=\"lair\"");
            response.headers_mut().insert(header::PROXY_AUTHENTICATE, demand);
            response
        }
    }
}

fn answer(status: StatusCode, cause: impl std::fmt::Display) -> Box<Response<Body>> {
    let mut response = Response::new(Body::from(format!("lair's proxy: {cause}\n")));
    *response.status_mut() = status;
    response.into()
}
