//! Both ends of TLS for the hosts that get a credential: what the script sees, and what the proxy trusts.
//!
//! Invariant: no private key is written anywhere. The authority's key signs one certificate and is dropped.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use super::reply::Failure;

/// Longer than any run, on either side of its start, so that a clock that is set meanwhile does no harm.
const VALIDITY: Duration = Duration::from_hours(3);
/// The proxy must read each request, and speaks no other protocol.
const PROTOCOL: &[u8] = b"http/1.1";

#[derive(Clone)]
pub struct Tls {
    pub towards_script: TlsAcceptor,
    pub towards_host: TlsConnector,
}

/// Also returns what the script must trust, as PEM: the run's authority, and the roots for its other hosts.
pub fn set_up(hosts: Vec<String>, own_roots: &[u8]) -> Result<(Tls, String), Failure> {
    let mut roots = rustls_native_certs::load_native_certs().certs;
    for root in CertificateDer::pem_slice_iter(own_roots) {
        roots.push(root.map_err(|_| "ca_file in config.toml is not a PEM file of certificates")?);
    }
    let (authority, server) = pose_as(hosts)?;
    let bundle: Vec<_> =
        [&authority].into_iter().chain(&roots).map(|root| pem::Pem::new("CERTIFICATE", root.to_vec())).collect();
    let bundle = pem::encode_many_config(&bundle, pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF));

    let mut trusted = RootCertStore::empty();
    trusted.add_parsable_certificates(roots);
    let client = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    let mut client = client.with_root_certificates(trusted).with_no_client_auth();
    client.alpn_protocols = vec![PROTOCOL.to_vec()];
    Ok((Tls { towards_script: Arc::new(server).into(), towards_host: Arc::new(client).into() }, bundle))
}

/// Returns a new authority's certificate, and a server that it vouches for under these names.
///
/// Python 3.13 insists on the key usage and on both key identifiers.
fn pose_as(hosts: Vec<String>) -> Result<(CertificateDer<'static>, ServerConfig), Failure> {
    let mut authority = short_lived("skillgate authority for one run", Vec::new())?;
    authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

    let mut leaf = short_lived("skillgate proxy", hosts)?;
    leaf.is_ca = IsCa::ExplicitNoCa;
    leaf.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    leaf.use_authority_key_identifier_extension = true;
    let key = KeyPair::generate()?;
    let chain = vec![leaf.signed_by(&key, &authority)?.into()];

    let key = PrivatePkcs8KeyDer::from(key.serialize_der());
    let server = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    let mut server = server.with_no_client_auth().with_single_cert(chain, key.into())?;
    server.alpn_protocols = vec![PROTOCOL.to_vec()];
    Ok((authority.der().clone(), server))
}

/// ring chooses its code by what the processor has, and so runs on old ones too.
#[expect(deprecated, reason = "it has no post-quantum key exchange, but the provider with one needs a large C library")]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn short_lived(name: &str, hosts: Vec<String>) -> Result<CertificateParams, rcgen::Error> {
    let mut certificate = CertificateParams::new(hosts)?;
    certificate.distinguished_name.push(DnType::CommonName, name);
    certificate.not_before = (SystemTime::now() - VALIDITY).into();
    certificate.not_after = (SystemTime::now() + VALIDITY).into();
    Ok(certificate)
}
