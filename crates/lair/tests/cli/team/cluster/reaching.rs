//! Addresses, namespaces, task queues and TLS.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        RootCertStore, ServerConfig, crypto::ring, pki_types::PrivateKeyDer, server::WebPkiClientVerifier,
    },
};

use super::*;

#[test]
#[ignore = "needs temporal"]
fn what_cannot_be_reached_is_named() {
    let cluster = Cluster::new(Lair::new());
    let (lair, address) = (&cluster.lair, cluster.temporal.address.as_str());
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let run = |temporal: &str, remote: &str| {
        let mut command = team_run(lair, &cluster.idle, &tasks(&["a"]), "true");
        Run::of(command.args(["--temporal", temporal, "--remote", remote]))
    };
    lair.git(&["remote", "add", "origin", "../remote.git"]);
    for refused in [run(&closed, "origin"), lair.run(&["worker", "--temporal", &closed])] {
        assert_has(
            &refused.exits(1).stderr,
            &format!("cannot reach Temporal at {closed}: Connection refused"),
        );
    }
    assert_has(&run(address, &format!("http://{closed}/a.git")).exits(1).stderr, "cannot reach the remote");
    assert_has(&run(address, "upstream").exits(2).stderr, "neither a URL");
    assert_has(&run(address, &format!("http://token@{closed}/a.git")).exits(2).stderr, "may hold a password");
    lair.configure("[cluster]\nnamespace = \"other\"\n");
    assert_has(&run(address, "origin").exits(2).stderr, "no namespace \"other\"");
}

#[test]
#[ignore = "needs temporal"]
fn a_team_works_over_mutual_tls_in_a_namespace_and_queue_of_its_own() {
    let cluster = Cluster::new(Lair::new());
    let lair = &cluster.lair;
    let (_proxy, address) = behind_tls(lair, &cluster.temporal.address);
    let settings = |lines: &[&str]| {
        let files = lines.iter().map(|name| format!("{name} = {:?}\n", lair.root.join(name)));
        let namespace = Temporal::NAMESPACE;
        format!(
            "[cluster]\nnamespace = {namespace:?}\ntask_queue = \"big\"\ntls_name = \"temporal.test\"\n{}",
            files.collect::<String>()
        )
    };
    for lacking in [&["tls_ca"][..], &["tls_certificate", "tls_key"]] {
        lair.configure(&settings(lacking));
        assert_has(&lair.run(&["worker", "--temporal", &address]).exits(1).stderr, "the TLS settings");
    }

    let (home, model) = (Lair::new(), touching());
    [lair, &home].iter().for_each(|it| it.configure(&settings(&["tls_ca", "tls_certificate", "tls_key"])));
    let _worker = Worker::start(home, &address, &model, &[]);
    let mut command = team_run(lair, &cluster.idle, &tasks(&["a"]), "true");
    Run::of(command.args(["--temporal", &address, "--remote", "../remote.git"])).exits(0);
    assert_eq!(landed(lair), "a");
}

/// A proxy that wants a client's certificate. The client's files are written under the names of their settings.
fn behind_tls(lair: &Lair, target: &str) -> (tokio::runtime::Runtime, String) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "Test authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate =
        CertificateParams::new(["temporal.test".into()]).unwrap().signed_by(&key, &authority).unwrap();
    // As an editor on Windows saves it.
    lair.write(lair.root.join("tls_ca"), format!("\u{feff}{}", authority.pem().replace('\n', "\r\n")));
    lair.write(lair.root.join("tls_certificate"), certificate.pem());
    lair.write(lair.root.join("tls_key"), key.serialize_pem());

    let mut roots = RootCertStore::empty();
    roots.add(authority.der().clone()).unwrap();
    #[allow(deprecated, reason = "lair is built with ring")]
    let provider = Arc::new(ring::default_provider());
    let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone());
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(clients.build().unwrap())
        .with_single_cert(vec![certificate.der().clone()], PrivateKeyDer::Pkcs8(key.serialize_der().into()))
        .unwrap();
    config.alpn_protocols = vec![b"h2".to_vec()];
    let (acceptor, target) = (TlsAcceptor::from(Arc::new(config)), target.to_owned());

    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap().to_string();
    runtime.spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let (accepting, connecting) =
                (acceptor.accept(stream), tokio::net::TcpStream::connect(target.clone()));
            tokio::spawn(async {
                tokio::io::copy_bidirectional(&mut accepting.await?, &mut connecting.await?).await
            });
        }
    });
    (runtime, address)
}
