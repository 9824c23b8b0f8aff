//! Proxies, certificates and redirects. Every address here is a socket that the test itself holds.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    sync::Arc,
    thread,
};

use lair_protocol::{ProviderError, ProviderErrorKind as Kind};
use lair_providers::{Client, HttpSettings};
use lair_testkit::{Model, Scratch, assert_has, say, status};
use rcgen::{BasicConstraints, Certificate, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::support::{Talk, config};

fn settings(variables: &[(&str, &str)]) -> HttpSettings {
    HttpSettings::from_env(|name| {
        variables.iter().find(|(known, _)| *known == name).map(|(_, value)| (*value).into())
    })
}

async fn ask(url: &str, variables: &[(&str, &str)]) -> Result<String, ProviderError> {
    let mut config = config("vllm", &Model::new([]));
    (config.base_url, config.max_retries) = (Some(url.into()), 100);
    let provider = Client::new(settings(variables)).provider(config, Vec::new());
    let provider = provider.map_err(|error| ProviderError::new(Kind::Rejected, error.to_string()))?;
    Ok(Talk::with(provider).ask().await?.text)
}

/// Hands each connection to `serve`, and returns the address.
fn listen(serve: impl Fn(TcpStream) -> io::Result<()> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(serve(stream))));
    address
}

/// A model behind TLS that answers one request on each connection. A `tunnel` is its own proxy too.
fn secure(certificate: &Certificate, key: &KeyPair, tunnel: bool) -> String {
    #[allow(deprecated, reason = "lair is built with ring")]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ServerConfig::builder_with_provider(crypto).with_safe_default_protocol_versions().unwrap();
    let key = key.serialize_der().try_into().unwrap();
    let tls = Arc::new(
        builder.with_no_client_auth().with_single_cert(vec![certificate.der().clone()], key).unwrap(),
    );
    let model = Model::new([say(if tunnel { "tunnelled" } else { "secure" }).header("connection", "close")]);
    listen(move |mut stream| {
        if tunnel {
            let head: Vec<_> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            assert!(
                head[0].starts_with("CONNECT 127.0.0.1:") && !head.concat().contains("Bearer"),
                "{head:?}"
            );
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        }
        model.serve(StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), stream))
    })
}

fn authority(name: &str) -> CertificateParams {
    let mut params = CertificateParams::new([name.to_owned()]).unwrap();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, "Test CA");
    params
}

#[tokio::test]
async fn curls_variables_choose_the_proxy() {
    let (server, proxy) = (Model::new([say("direct")]), Model::new([say("proxied")]));
    let (url, bare) = (proxy.url(), proxy.url().replace("http://", "me:secret@"));
    for (variables, expected) in [
        (&[("http_proxy", url.as_str())][..], "proxied"),
        (&[("http_proxy", ""), ("ALL_PROXY", &url), ("no_proxy", "other.example")], "proxied"),
        (&[("HTTP_PROXY", &url), ("https_proxy", &url)], "direct"),
        (&[("http_proxy", &url), ("NO_PROXY", "a.example, 127.0.0.1")], "direct"),
        (&[("http_proxy", &url), ("no_proxy", "127.0.0.0/8")], "direct"),
        (&[("http_proxy", &url), ("no_proxy", "*")], "direct"),
        (&[("http_proxy", &bare)], "proxied"),
    ] {
        assert_eq!(ask(&server.url(), variables).await.unwrap(), expected, "{variables:?}");
    }
    assert_eq!(proxy.request(2).path, server.url() + "/v1/chat/completions");
    assert_eq!(proxy.request(2).header("proxy-authorization"), Some("Basic bWU6c2VjcmV0"));
}

#[tokio::test]
async fn a_private_ca_is_trusted_from_a_file_or_a_folder_and_through_a_proxy() {
    let (ca_key, key) = (KeyPair::generate().unwrap(), KeyPair::generate().unwrap());
    let ca = authority("ca.example").self_signed(&ca_key).unwrap();
    let issuer = Issuer::new(authority("ca.example"), ca_key);
    let certificate =
        CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &issuer).unwrap();
    let url = format!("https://{}", secure(&certificate, &key, false));
    let proxy = secure(&certificate, &key, true);

    let scratch = Scratch::new(env!("CARGO_TARGET_TMPDIR"));
    scratch.write("notes.txt", "not a certificate");
    let file = scratch.write("ca.pem", format!("\u{feff}{}", ca.pem().replace('\n', "\r\n")));
    let (file, folder) = (file.to_str().unwrap(), scratch.workspace.to_str().unwrap());
    for variable in [("SSL_CERT_FILE", file), ("CURL_CA_BUNDLE", file), ("SSL_CERT_DIR", folder)] {
        assert_eq!(ask(&url, &[variable]).await.unwrap(), "secure");
    }
    assert_eq!(ask(&url, &[("SSL_CERT_FILE", file), ("HTTPS_PROXY", &proxy)]).await.unwrap(), "tunnelled");
    assert!(ask(&url, &[]).await.is_err());
}

#[tokio::test]
async fn a_self_signed_certificate_counts_only_if_trusted_current_and_for_this_host() {
    let scratch = Scratch::new(env!("CARGO_TARGET_TMPDIR"));
    let mut expired = authority("127.0.0.1");
    expired.not_after = rcgen::date_time_ymd(2001, 1, 1);
    let stranger = authority("127.0.0.1").self_signed(&KeyPair::generate().unwrap()).unwrap();
    for (params, trusted, accepted) in [
        (authority("127.0.0.1"), None, true),
        (authority("127.0.0.1"), Some(&stranger), false),
        (authority("other.example"), None, false),
        (expired, None, false),
    ] {
        let key = KeyPair::generate().unwrap();
        let certificate = params.self_signed(&key).unwrap();
        let file = scratch.write("ca.pem", trusted.unwrap_or(&certificate).pem());
        let url = format!("https://{}", secure(&certificate, &key, false));
        let outcome = ask(&url, &[("SSL_CERT_FILE", file.to_str().unwrap())]).await;
        assert_eq!(outcome.is_ok(), accepted, "{outcome:?}");
        assert!(outcome.err().is_none_or(|error| error.message.contains("SSL_CERT_FILE")));
    }
}

#[tokio::test]
async fn bad_network_settings_are_named_and_certificates_are_not_read_for_plain_http() {
    let (server, scratch) = (Model::new([say("plain")]), Scratch::new(env!("CARGO_TARGET_TMPDIR")));
    let https = server.url().replace("http", "https");
    for file in [scratch.path("missing.pem"), scratch.write("empty.pem", "")] {
        let variables = [("SSL_CERT_FILE", file.to_str().unwrap())];
        assert_eq!(ask(&server.url(), &variables).await.unwrap(), "plain");
        assert_has(&ask(&https, &variables).await.unwrap_err().message, variables[0].1);
    }
    let error = ask(&server.url(), &[("http_proxy", "http://me:secret@")]).await.unwrap_err();
    assert_eq!(
        error.message,
        "The proxy (http_proxy) is not a URL. Write it like http://proxy.example:3128."
    );
}

#[tokio::test]
async fn a_redirect_is_followed_only_within_the_server() {
    let elsewhere = Model::new([say("elsewhere")]);
    let redirect = |to: &str| status(307, "").header("location", format!("{to}/moved/chat/completions"));
    let server = Model::new([redirect(""), say("moved"), redirect(&elsewhere.url())]);
    assert_eq!(ask(&server.url(), &[]).await.unwrap(), "moved");
    let error = ask(&server.url(), &[]).await.unwrap_err();
    assert_has(&error.message, &format!("it redirects to {}", elsewhere.url()));
    assert_eq!(elsewhere.request_count(), 0);
}

#[tokio::test]
async fn a_server_that_is_not_there_is_soon_given_up_on_however_many_retries_are_allowed() {
    // Bound but not listening: connections are refused, and nothing else can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let proxy = [("http_proxy", &*url.replace("//", "//me:secret@"))];
    let (direct, proxied) = tokio::join!(ask(&url, &[]), ask(&url, &proxy));
    let error = direct.unwrap_err();
    assert_eq!(error.kind, Kind::Unreachable);
    assert_has(&error.message, &format!("vllm at {url}/v1 cannot be reached: Connection"));
    assert_has(&proxied.unwrap_err().message, &format!("the proxy {url};"));
}
