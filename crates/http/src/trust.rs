//! Trusting the user's own certificates.

use std::{fs, path::Path, sync::Arc};

use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_name,
    },
    crypto::CryptoProvider,
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};

use crate::{Error, HttpSettings};

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with only a C compiler")]
pub(super) fn crypto() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// The TLS settings for the user's certificates, if any are named.
pub(super) fn custom(settings: &HttpSettings) -> Result<Option<ClientConfig>, Error> {
    let Some(source) = settings.ca_file.as_ref().or(settings.ca_dir.as_ref()) else { return Ok(None) };
    let unusable = |cause: &dyn std::fmt::Display| {
        Error(format!(
            "The CA certificates in {} cannot be used: {cause}. Name a file of PEM certificates.",
            source.display()
        ))
    };
    let mut trusted = match &settings.ca_file {
        Some(file) => read(file).map_err(|error| unusable(&error))?,
        None => Vec::new(),
    };
    // Such folders also hold keys, lists and dangling links, which OpenSSL passes over too.
    let folders = settings.ca_dir.iter().flat_map(std::env::split_paths);
    let entries = folders.flat_map(fs::read_dir).flatten().flatten();
    trusted.extend(
        entries
            .map(|entry| entry.path())
            .filter(|path| path.is_file())
            .flat_map(|path| read(&path))
            .flatten(),
    );

    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.iter().cloned());
    if roots.is_empty() {
        return Err(unusable(&"there are none"));
    }
    let crypto = Arc::new(crypto());
    let chains = WebPkiServerVerifier::builder_with_provider(roots.into(), crypto.clone())
        .build()
        .map_err(|error| unusable(&error))?;
    let mut config = ClientConfig::builder_with_provider(crypto)
        .with_safe_default_protocol_versions()
        .map_err(|error| unusable(&error))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier { chains, trusted }))
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(Some(config))
}

fn read(file: &Path) -> std::io::Result<Vec<CertificateDer<'static>>> {
    let bytes = fs::read(file)?;
    let pem = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes);
    CertificateDer::pem_slice_iter(pem).collect::<Result<_, _>>().map_err(std::io::Error::other)
}

/// The usual checks, but for one: a server may present a trusted certificate itself. `openssl req -x509`
/// marks what it makes as a CA, which curl accepts from a server and webpki does not.
#[derive(Debug)]
struct Verifier {
    chains: Arc<WebPkiServerVerifier>,
    trusted: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match self.chains.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            // Dates are checked first and have errors of their own, so only the name is left.
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(_)))
                if self.trusted.contains(certificate) =>
            {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chains.supported_verify_schemes()
    }
}
