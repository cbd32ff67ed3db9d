//! One connection of a script to a host that gets a credential. The proxy ends the script's TLS, and makes its own.
//!
//! Invariant: a value is sent only over a connection on which the bound host has proved its name.

use std::convert::Infallible;
use std::sync::Arc;

use hyper::body::Incoming;
use hyper::client::conn::http1::SendRequest;
use hyper::header::{ACCEPT_ENCODING, EXPECT, HeaderValue, TE, UPGRADE};
use hyper::upgrade::Upgraded;
use hyper::{Method, Request, Version};
use hyper_util::rt::TokioIo;
use rustls::pki_types::ServerName;
use tokio::sync::Mutex;

use super::answer;
use super::credentials::BoundHost;
use super::reply::{Failure, Log, Reply};
use super::substitution::Substitution;
use super::target::{Target, plain_host, require_host_header, speak_http};

pub struct Interception {
    target: Target,
    bound: Arc<BoundHost>,
    log: Arc<Log>,
    /// Kept from one request to the next, for as long as the host keeps it.
    to_host: Mutex<SendRequest<Incoming>>,
}

impl Interception {
    /// Connects at once, so that a host that cannot be reached or trusted fails the script's CONNECT.
    pub async fn open(target: Target, bound: Arc<BoundHost>, log: Arc<Log>) -> Result<Self, Failure> {
        let to_host = Mutex::new(connect(&target, &bound).await?);
        Ok(Self { target, bound, log, to_host })
    }

    pub async fn serve(self, script: TokioIo<Upgraded>) {
        let script = match self.bound.tls.towards_script.accept(script).await {
            Ok(script) => script,
            Err(error) => {
                let why = format!("the script must speak HTTP/1.1 over TLS and trust SSL_CERT_FILE ({error})");
                self.log.fail(&self.target.host_and_port(), &why.into());
                return;
            }
        };
        let this = Arc::new(self);
        let service = hyper::service::service_fn(move |request| this.clone().handle(request));
        let mut server = hyper::server::conn::http1::Builder::new();
        server.preserve_header_case(true).title_case_headers(true).auto_date_header(false);
        let _ = server.serve_connection(TokioIo::new(script), service).await;
    }

    async fn handle(self: Arc<Self>, request: Request<Incoming>) -> Result<Reply, Infallible> {
        let shown = self.target.host_and_port();
        if let Err(why) = self.check(&request) {
            return Ok(self.log.refuse(&shown, why, request).await);
        }
        Ok(self.exchange(request).await.unwrap_or_else(|failure| self.log.fail(&shown, &failure)))
    }

    fn check(&self, request: &Request<Incoming>) -> Result<(), &'static str> {
        require_host_header(request.headers(), &self.target.host)?;
        if request.uri().host().is_some_and(|host| plain_host(host) != self.target.host) {
            return Err("the address names another host");
        }
        if request.method() == Method::TRACE {
            return Err("TRACE would echo the credential");
        }
        if request.method() == Method::CONNECT || request.headers().contains_key(UPGRADE) {
            return Err("a host that gets a credential is reached by ordinary requests only, and not by WebSocket");
        }
        Ok(())
    }

    async fn exchange(&self, request: Request<Incoming>) -> Result<Reply, Failure> {
        let (mut head, body) = request.into_parts();
        head.version = Version::HTTP_11;
        self.target.address(&mut head.headers, 443)?;
        // The proxy answers an Expect itself, and must be able to read the host's answer.
        head.headers.remove(EXPECT);
        head.headers.remove(TE);
        head.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        let Substitution { used, logins, .. } = Substitution::apply(&self.bound.bindings, &mut head)?;
        let echoes = Arc::new(self.bound.echoes.with_logins(logins));

        let mut to_host = self.to_host.lock().await;
        if to_host.ready().await.is_err() {
            *to_host = connect(&self.target, &self.bound).await?;
        }
        for name in used {
            self.log.granted(&self.target.host_and_port(), format!("was sent {name}"));
        }
        let answer = match to_host.try_send_request(Request::from_parts(head, body)).await {
            Ok(answer) => answer,
            Err(mut failure) => {
                // The request comes back only if the host hung up before any of it was written.
                let Some(unsent) = failure.take_message() else { return Err(failure.into_error().into()) };
                *to_host = connect(&self.target, &self.bound).await?;
                to_host.send_request(unsent).await?
            }
        };
        answer::clean(answer, echoes).await
    }
}

async fn connect(target: &Target, bound: &BoundHost) -> Result<SendRequest<Incoming>, Failure> {
    let name = ServerName::try_from(target.host.clone())?;
    let tunnel = target.open_tunnel().await?;
    let stream = bound.tls.towards_host.connect(name, tunnel).await?;
    Ok(speak_http(stream).await?)
}
