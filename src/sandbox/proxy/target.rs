//! An approved host, and the connection to it: direct, or through the user's own proxy.

use std::time::Duration;

use http_body_util::Empty;
use hyper::body::{Body, Bytes, Incoming};
use hyper::client::conn::http1::SendRequest;
use hyper::header::{HOST, HeaderMap, HeaderValue, PROXY_AUTHORIZATION};
use hyper::http::uri::Authority;
use hyper::upgrade::Upgraded;
use hyper::{Request, Response};
use hyper_util::client::proxy::matcher::Intercept;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_util::either::Either;

use super::decision::Route;
use super::reply::Failure;

const PATIENCE: Duration = Duration::from_secs(10);

pub struct Target {
    /// In its plain form.
    pub host: String,
    pub port: u16,
    pub route: Route,
    pub upstream: Option<Intercept>,
}

/// One name has many spellings, such as `API.example.com.`.
pub fn plain_host(host: &str) -> String {
    host.trim_end_matches('.').to_ascii_lowercase()
}

/// A server that holds many sites goes by the Host header, whichever name the connection was made to.
pub fn require_host_header(headers: &HeaderMap, host: &str) -> Result<(), &'static str> {
    let names_it = |header: &HeaderValue| {
        Authority::try_from(header.as_bytes()).is_ok_and(|named| plain_host(named.host()) == plain_host(host))
    };
    if headers.get_all(HOST).iter().all(names_it) { Ok(()) } else { Err("the Host header names another host") }
}

impl Target {
    /// Makes the script's headers fit to be sent on, and returns the host as the Host header now has it.
    pub fn address(&self, headers: &mut HeaderMap, default_port: u16) -> Result<String, Failure> {
        let authority = if self.port == default_port { self.host.clone() } else { self.host_and_port() };
        for hop_by_hop in ["connection", "proxy-connection", "proxy-authorization", "keep-alive", "upgrade"] {
            headers.remove(hop_by_hop);
        }
        headers.insert(HOST, authority.parse()?);
        Ok(authority)
    }

    pub fn host_and_port(&self) -> String {
        format!("{}:{}", self.host, self.port)
    }

    /// A stream whose other end is the host itself.
    pub async fn open_tunnel(&self) -> Result<Either<TcpStream, TokioIo<Upgraded>>, Failure> {
        if self.upstream.is_none() {
            return Ok(Either::Left(self.connect().await?));
        }
        let authority = self.host_and_port();
        let request = Request::connect(&authority).header(HOST, &authority).body(Empty::<Bytes>::new())?;
        let reply = self.send(request).await?;
        if !reply.status().is_success() {
            return Err(format!("the upstream proxy answered {}", reply.status()).into());
        }
        Ok(Either::Right(TokioIo::new(hyper::upgrade::on(reply).await?)))
    }

    /// Sends one request without TLS, to the upstream proxy if there is one.
    pub async fn send<B>(&self, mut request: Request<B>) -> Result<Response<Incoming>, Failure>
    where
        B: Body<Data: Send, Error: Into<Failure>> + Send + 'static,
    {
        if let Some(login) = self.upstream.as_ref().and_then(Intercept::basic_auth) {
            request.headers_mut().insert(PROXY_AUTHORIZATION, login.clone());
        }
        let mut sender = speak_http(self.connect().await?).await?;
        Ok(sender.send_request(request).await?)
    }

    async fn connect(&self) -> Result<TcpStream, Failure> {
        let addresses = match (&self.route, &self.upstream) {
            (Route::Direct(addresses), _) => addresses.clone(),
            (Route::Upstream, Some(upstream)) if upstream.uri().scheme_str() == Some("http") => {
                let host = upstream.uri().host().unwrap_or_default().trim_matches(['[', ']']);
                tokio::net::lookup_host((host, upstream.uri().port_u16().unwrap_or(80))).await?.collect()
            }
            (Route::Upstream, _) => return Err("the upstream proxy's address must start with http://".into()),
        };
        let mut failure = "there is no address".into();
        for address in addresses {
            match tokio::time::timeout(PATIENCE, TcpStream::connect(address)).await {
                Ok(Ok(stream)) => return Ok(stream.set_nodelay(true).map(|()| stream)?),
                Ok(Err(error)) => failure = error.into(),
                Err(elapsed) => failure = elapsed.into(),
            }
        }
        Err(failure)
    }
}

pub async fn speak_http<S, B>(stream: S) -> hyper::Result<SendRequest<B>>
where
    S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    B: Body<Data: Send, Error: Into<Failure>> + Send + 'static,
{
    let mut client = hyper::client::conn::http1::Builder::new();
    let (sender, connection) =
        client.preserve_header_case(true).title_case_headers(true).handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection.with_upgrades());
    Ok(sender)
}
