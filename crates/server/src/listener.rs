//! Taking connections, up to the limit.

use std::{net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use axum::{Router, http::Request};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use lair_runtime::Error;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{
    io::AsyncWriteExt,
    net::{TcpListener, TcpSocket, TcpStream},
};
use tower::ServiceExt;

use crate::{
    app::App,
    connections::{Connection, Connections},
    error::ApiError,
};

/// How long a request's headers may take. It is also how long a connection may stay idle between requests.
const HEAD_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_HEAD_BYTES: usize = 64 << 10;

pub(crate) async fn resolve(host: &str, port: u16) -> Result<SocketAddr, Error> {
    let found = tokio::net::lookup_host((host.trim_matches(['[', ']']), port)).await;
    let address = found.ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    address.ok_or_else(|| Error::Usage(format!("--host {host:?} is no address, nor a name that has one")))
}

pub(crate) fn bind(address: SocketAddr) -> Result<(TcpListener, SocketAddr), Error> {
    allow_many_files();
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        let listener = socket.listen(4096)?;
        listener.local_addr().map(|address| (listener, address))
    };
    listen().map_err(|error| {
        Error::Usage(format!("cannot listen on {address}: {error}. Choose another --port or --host"))
    })
}

/// A session that streams takes three descriptors, and the usual soft limit is 1,024.
fn allow_many_files() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(10_240).min(65_536);
    if current.is_some_and(|current| current < wanted) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
}

pub(crate) async fn accept(listener: TcpListener, router: Router, app: &Arc<App>) {
    let limit = app.limits.max_connections;
    let open = Arc::new(Connections::default());
    loop {
        let Ok((stream, peer)) = listener.accept().await else {
            // The process is most likely out of file descriptors, and some will be free soon.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let Some(connection) = open.admit(peer.ip().to_canonical(), limit) else {
            tokio::spawn(tokio::time::timeout(Duration::from_secs(1), refuse(stream, limit)));
            continue;
        };
        let evicted = connection.evicted.clone();
        let serving = serve(stream, connection, router.clone(), app.clone());
        app.connections.spawn(evicted.run_until_cancelled_owned(serving));
    }
}

async fn serve(stream: TcpStream, connection: Arc<Connection>, router: Router, app: Arc<App>) {
    let _ = stream.set_nodelay(true);
    let tasks = app.connections.clone();
    let service = service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(connection.clone());
        let (handling, held) = (router.clone().oneshot(request), connection.clone());
        // hyper drops this future when the client leaves. As a task, the request is never left half done.
        tasks.spawn(async move {
            let Ok(response) = handling.await;
            drop(held);
            response
        })
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
    let mut serving = pin!(builder.serve_connection(TokioIo::new(stream), service).with_upgrades());
    if app.stopped.run_until_cancelled(serving.as_mut()).await.is_none() {
        serving.as_mut().graceful_shutdown();
        let _ = serving.await;
    }
}

async fn refuse(mut stream: TcpStream, limit: usize) -> std::io::Result<u64> {
    let cause = format!("this server has its limit of {limit} connections. Try again when some have closed");
    let body = serde_json::to_string(&ApiError::unavailable("TOO_MANY_CONNECTIONS", cause))?;
    let head = "HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\nretry-after: 1\r\n\
                content-type: application/json\r\ncontent-length";
    stream.write_all(format!("{head}: {}\r\n\r\n{body}", body.len()).as_bytes()).await?;
    stream.shutdown().await?;
    // Closing with the request unread would reset the connection, and could lose the answer.
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}
