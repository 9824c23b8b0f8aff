//! Reaching Temporal.

use std::{error::Error as StdError, iter, path::PathBuf, time::Duration};

use lair_config::{redact_url, sections::ClusterSettings};
use lair_team::Error;
use secrecy::ExposeSecret;
use temporalio_client::{
    Client, ClientOptions, ClientTlsOptions, ConnectionOptions, TlsOptions, Url,
    errors::ClientConnectError,
    tonic::{Code, IntoRequest, Status},
};
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeNamespaceRequest;

const USUAL_PORT: u16 = 7233;
const CONNECT_LIMIT: Duration = Duration::from_secs(15);

/// A client for the namespace of the settings, which is known to exist.
pub(crate) async fn connect(address: &str, settings: &ClusterSettings) -> Result<Client, Error> {
    let url = url_of(address, wants_tls(settings))?;
    let tls = (url.scheme() == "https").then(|| tls_options(settings)).transpose()?;
    let hint = if tls.is_some() { "the TLS settings" } else { "whether it needs `cluster.tls`" };
    let unreachable = |cause: String| {
        Error::Failed(format!(
            "cannot reach Temporal at {address}: {cause}. Check that it runs there, and {hint}"
        ))
    };
    let options = ConnectionOptions::new(url)
        .maybe_tls_options(tls)
        .maybe_api_key(settings.api_key.as_ref().map(|key| key.expose_secret().to_owned()))
        // Balancing would try each address of a name, also one such as `::1` where nothing listens.
        .dns_load_balancing(None)
        .build();
    let connecting = async {
        let client = Client::connect(options, ClientOptions::new(&settings.namespace).build()).await;
        let client = client.map_err(|error| unreachable(cause_of(&error)))?;
        let request =
            DescribeNamespaceRequest { namespace: settings.namespace.clone(), ..Default::default() };
        match client.connection().workflow_service().describe_namespace(request.into_request()).await {
            Ok(_) => Ok(client),
            Err(status) => {
                Err(refusal(&status, settings).unwrap_or_else(|| unreachable(root_cause(&status))))
            }
        }
    };
    let late = || unreachable(format!("no answer in {} s", CONNECT_LIMIT.as_secs()));
    tokio::time::timeout(CONNECT_LIMIT, connecting).await.map_err(|_| late())?
}

fn wants_tls(settings: &ClusterSettings) -> bool {
    let files = [&settings.tls_ca, &settings.tls_certificate, &settings.tls_key];
    settings.tls
        || settings.tls_name.is_some()
        || settings.api_key.is_some()
        || files.iter().any(|file| file.is_some())
}

fn url_of(address: &str, wants_tls: bool) -> Result<Url, Error> {
    let (scheme, host) = address.split_once("://").unwrap_or(("http", address));
    let is_known =
        ["http", "https"].contains(&scheme) && !host.trim_end_matches('/').contains(['/', '@', '?', '#']);
    let scheme = if wants_tls { "https" } else { scheme };
    // Under a scheme that it does not know, `Url` keeps a port such as 443.
    let bare = Url::parse(&format!("grpc://{host}")).ok().filter(|_| is_known);
    let url = bare.and_then(|bare| {
        Url::parse(&format!("{scheme}://{}:{}", bare.host_str()?, bare.port().unwrap_or(USUAL_PORT))).ok()
    });
    url.ok_or_else(|| {
        Error::Usage(format!(
            "--temporal takes HOST:PORT, as in localhost:{USUAL_PORT}, and not {:?}",
            redact_url(address)
        ))
    })
}

fn tls_options(settings: &ClusterSettings) -> Result<TlsOptions, Error> {
    let identity =
        match (read("tls_certificate", &settings.tls_certificate)?, read("tls_key", &settings.tls_key)?) {
            (Some(certificate), Some(key)) => {
                Some(ClientTlsOptions::builder().client_cert(certificate).client_private_key(key).build())
            }
            (None, None) => None,
            _ => {
                return Err(Error::usage(
                    "set both `cluster.tls_certificate` and `cluster.tls_key`, or neither",
                ));
            }
        };
    Ok(TlsOptions::builder()
        .maybe_server_root_ca_cert(read("tls_ca", &settings.tls_ca)?)
        .maybe_domain(settings.tls_name.clone())
        .maybe_client_tls_options(identity)
        .build())
}

fn read(setting: &str, path: &Option<PathBuf>) -> Result<Option<Vec<u8>>, Error> {
    let Some(path) = path else { return Ok(None) };
    let unusable = |cause: String| {
        Error::Usage(format!("cannot use {} as `cluster.{setting}`: {cause}", path.display()))
    };
    let bytes = std::fs::read(path).map_err(|error| unusable(error.to_string()))?;
    let text = lair_protocol::text::decode(&bytes).map_err(|error| unusable(error.to_string()))?;
    if !text.contains("-----BEGIN ") {
        return Err(unusable("it is not in the PEM format".to_owned()));
    }
    Ok(Some(text.into_bytes()))
}

fn refusal(status: &Status, settings: &ClusterSettings) -> Option<Error> {
    let namespace = &settings.namespace;
    Some(Error::Usage(match status.code() {
        Code::NotFound => {
            format!("Temporal has no namespace {namespace:?}. Create it, or change `cluster.namespace`")
        }
        Code::Unauthenticated | Code::PermissionDenied => format!(
            "Temporal refuses access to the namespace {namespace:?}. Check `cluster.api_key` or `cluster.tls_certificate`"
        ),
        _ => return None,
    }))
}

fn cause_of(error: &ClientConnectError) -> String {
    match error {
        ClientConnectError::SystemInfoCallError(status) => root_cause(status),
        _ => root_cause(error),
    }
}

/// The outer errors of gRPC say only "transport error".
pub(crate) fn root_cause(error: &(dyn StdError + 'static)) -> String {
    let root = iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    root.downcast_ref::<Status>().map_or_else(|| root.to_string(), |status| status.message().to_owned())
}

#[cfg(test)]
mod tests {
    use super::url_of;

    #[test]
    fn an_address_needs_neither_scheme_nor_port() {
        for (address, wants_tls, url) in [
            ("temporal.test", false, "http://temporal.test:7233/"),
            ("127.0.0.1:9", false, "http://127.0.0.1:9/"),
            ("[::1]:9", true, "https://[::1]:9/"),
            ("https://temporal.test:443/", false, "https://temporal.test/"),
            ("http://temporal.test", true, "https://temporal.test:7233/"),
        ] {
            assert_eq!(url_of(address, wants_tls).unwrap().as_str(), url);
        }
    }

    #[test]
    fn anything_else_is_refused_without_its_password() {
        for address in ["", "a b", "host:port", "host:99999", "ftp://host", "host/path", "me:secret@host"] {
            let message = url_of(address, false).unwrap_err().to_string();
            assert!(message.contains("HOST:PORT") && !message.contains("secret"), "{message}");
        }
    }
}
