//! Every server here is one that the test has opened itself.
#![cfg(target_os = "linux")]

use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use lair_sandbox::{Access, BackendKind};
use tokio::io::AsyncReadExt;

use crate::fixture::{Fixture, GIT_WRITE, NETWORK, UNSANDBOXED};

on_each_backend!(
    the_hosts_network_is_closed_until_allowed,
    the_hosts_unix_sockets_are_out_of_reach,
    commands_reach_their_own_unix_sockets,
    a_server_left_behind_answers_the_next_command,
);

async fn the_hosts_network_is_closed_until_allowed(mut fixture: Fixture) {
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let connect = format!("echo > /dev/tcp/127.0.0.1/{}", tcp.local_addr().unwrap().port());
    let send = format!("net send-udp {}", udp.local_addr().unwrap());
    udp.set_nonblocking(true).unwrap();
    let session = fixture.start().await;
    assert!(session.fails(&connect).await.contains("network: true"));
    session.ok(&format!("{send} || true")).await;
    assert!(udp.recv(&mut [0; 8]).is_err());
    session.fails("net io-uring").await;

    session.ok_with(NETWORK, &format!("{connect}; {send}")).await;
    assert!(udp.recv(&mut [0; 8]).is_ok());
    fixture.policy.network = true;
    fixture.start().await.ok(&connect).await;
}

async fn the_hosts_unix_sockets_are_out_of_reach(fixture: Fixture) {
    let unique = fixture.path("abstract").display().to_string();
    let _abstract = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&unique).unwrap()).unwrap();
    let _files =
        ["outside/socket", "work/socket"].map(|name| UnixListener::bind(fixture.path(name)).unwrap());
    // This kernel's measures, then those for kernels that scope only abstract sockets, or none.
    for abi in [u32::MAX, 6, 4] {
        let session = fixture.start_with_landlock(abi).await;
        for name in ["../outside/socket", "socket", &format!("@{unique}")] {
            let connect = format!("net connect-unix {name}");
            session.fails(&connect).await;
            session.fails_with(NETWORK, &connect).await;
            session.ok_with(UNSANDBOXED, &connect).await;
        }
    }
}

async fn commands_reach_their_own_unix_sockets(fixture: Fixture) {
    let versions = match fixture.kind {
        BackendKind::Landlock => vec![u32::MAX],
        _ => vec![u32::MAX, 0],
    };
    for abi in versions {
        let session = fixture.start_with_landlock(abi).await;
        for path in ["socket", "$TMPDIR/socket", "/tmp/${TMPDIR##*-}.socket"] {
            let _server = session.serve(Access::default(), &format!("net serve-unix {path}")).await;
            session.ok(&format!("net connect-unix {path}; rm {path}")).await;
        }
    }
}

async fn a_server_left_behind_answers_the_next_command(fixture: Fixture) {
    let access = if fixture.kind == BackendKind::Landlock { NETWORK } else { Access::default() };
    let session = fixture.start().await;
    let start = "mkfifo ready; net serve-tcp 127.0.0.1:0 > ready & head -1 ready";
    let address = session.ok_with(access, start).await;
    for _ in 0..2 {
        assert_eq!(session.ok_with(access, &format!("net read-tcp {address}")).await, "hello");
    }
}

mod loopback {
    use super::{
        a_server_is_forwarded_to_the_host_and_nothing_back as is_forwarded,
        the_loopback_is_private_and_lasts_the_session as is_private,
    };

    on!(bubblewrap, ignore = "needs bubblewrap", is_private, is_forwarded);
    on!(namespaces, ignore = "needs user namespaces", is_private, is_forwarded);
}

async fn the_loopback_is_private_and_lasts_the_session(fixture: Fixture) {
    let (session, other) = (fixture.start().await, fixture.start().await);
    let (_server, address) = session.serve(Access::default(), "net serve-tcp 127.0.0.1:0").await;
    let read = format!("net read-tcp {address}");
    other.fails(&read).await;
    // A new .git needs new mounts, and so a new sandbox.
    session.ok("git init -q").await;
    assert_eq!([session.ok(&read).await, session.ok_with(GIT_WRITE, &read).await], ["hello", "hello"]);
}

async fn a_server_is_forwarded_to_the_host_and_nothing_back(fixture: Fixture) {
    let session = fixture.start().await;
    let (sender, mut forwarded) = tokio::sync::mpsc::unbounded_channel();
    session.0.forward_ports(move |inner, host| sender.send((inner, host)).unwrap());
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();

    let (server, _) = session.serve(Access::default(), &format!("net serve-tcp 0.0.0.0:{port}")).await;
    let (inner, host) = forwarded.recv().await.unwrap();
    assert!(inner == port && host != port);
    let mut answer = String::new();
    tokio::net::TcpStream::connect(("127.0.0.1", host))
        .await
        .unwrap()
        .read_to_string(&mut answer)
        .await
        .unwrap();
    assert_eq!(answer, "hello");
    session.fails(&format!("net connect-tcp 127.0.0.1:{host}")).await;

    server.stop().await;
    crate::fixture::eventually(|| TcpListener::bind(("127.0.0.1", host)).is_ok()).await;
    drop(taken);
    let _server = session.serve(Access::default(), &format!("net serve-tcp 127.0.0.1:{port}")).await;
    assert_eq!(forwarded.recv().await.unwrap(), (port, port));
}
