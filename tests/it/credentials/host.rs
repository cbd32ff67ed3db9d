//! A host on loopback that speaks HTTPS and plain HTTP, and can stand in for the user's own proxy too.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

const MAX_CONNECTIONS: usize = 50;
/// The first byte that a client sends.
const TLS_HANDSHAKE: u8 = 22;

type Heads = Arc<Mutex<Vec<String>>>;

/// Answers each request with its head, and keeps that.
pub struct Host {
    pub address: SocketAddr,
    /// The certificate of its authority, as PEM.
    pub authority: String,
    heads: Heads,
}

impl Host {
    pub fn start(names: &[&str]) -> Self {
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, "A test's authority");
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.key_usages = vec![rcgen::KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let mut leaf = CertificateParams::new(names.iter().map(ToString::to_string).collect::<Vec<_>>()).unwrap();
        leaf.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate().unwrap();
        let chain = vec![leaf.signed_by(&key, &authority).unwrap().into()];
        let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
        #[expect(deprecated, reason = "it is the one provider that the program is built with")]
        let tls = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let tls = tls.with_safe_default_protocol_versions().unwrap();
        let tls = Arc::new(tls.with_no_client_auth().with_single_cert(chain, key).unwrap());

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let host = Self { address: listener.local_addr().unwrap(), authority: authority.pem(), heads: Arc::default() };
        let heads = host.heads.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take(MAX_CONNECTIONS) {
                serve(stream, &tls, &heads);
            }
        });
        host
    }

    pub fn heads(&self) -> Vec<String> {
        self.heads.lock().unwrap().clone()
    }
}

fn serve(mut stream: TcpStream, tls: &Arc<ServerConfig>, heads: &Heads) {
    let mut first = [0];
    let _ = stream.peek(&mut first);
    if first == [TLS_HANDSHAKE] {
        answer(&mut StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), stream), heads);
    } else if answer(&mut stream, heads).starts_with("CONNECT") {
        serve(stream, tls, heads);
    }
}

fn answer(stream: &mut (impl Read + Write), heads: &Heads) -> String {
    let lines = BufReader::new(&mut *stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head = lines.collect::<Vec<_>>().join("\n");
    if !head.is_empty() {
        heads.lock().unwrap().push(head.clone());
        let rest = if head.starts_with("CONNECT") {
            "\r\n".to_owned()
        } else {
            format!("Content-Length: {}\r\n\r\n{head}", head.len())
        };
        let _ = stream.write_all(format!("HTTP/1.1 200 OK\r\n{rest}").as_bytes());
    }
    head
}
