//! Carries out one request of a script: a tunnel for HTTPS, or a plain HTTP request.
//!
//! Invariant: every request is decided on its own, even on a connection that carried an allowed one.

use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr, ToSocketAddrs, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Either, Empty, Full};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{HOST, PROXY_AUTHORIZATION};
use hyper::http::uri::Authority;
use hyper::upgrade::Upgraded;
use hyper::{Method, Request, Response, StatusCode, Uri};
use hyper_util::client::proxy::matcher::Intercept;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::OwnedSemaphorePermit;

use super::Shared;
use super::decision::{self, Route};

const PATIENCE: Duration = Duration::from_secs(10);

type Reply = Response<Either<Incoming, Full<Bytes>>>;
type Failure = Box<dyn std::error::Error + Send + Sync>;
/// A connection's share of the limit, which its tunnel keeps.
type Place = Arc<OwnedSemaphorePermit>;

struct Target {
    host: String,
    port: u16,
    upstream: Option<Intercept>,
}

pub async fn handle(shared: Arc<Shared>, place: Place, request: Request<Incoming>) -> Result<Reply, Infallible> {
    let brought = request.headers().get(PROXY_AUTHORIZATION);
    if shared.credentials.get().is_some_and(|wanted| brought.is_none_or(|brought| brought != wanted)) {
        return Ok(reply(StatusCode::PROXY_AUTHENTICATION_REQUIRED, String::new()));
    }
    let default_port = if request.method() == Method::CONNECT { 443 } else { 80 };
    let port = request.uri().port_u16().unwrap_or(default_port);
    let shown = format!("{}:{port}", request.uri().host().unwrap_or("(no host)").to_ascii_lowercase());
    let turn_down = |status, verdict: String| {
        let reply = reply(status, format!("skillgate: {shown} {verdict}\n"));
        shared.log(&shown, verdict);
        reply
    };
    match decide(&shared, &request, port).await {
        Err(why) => {
            let refusal = turn_down(StatusCode::FORBIDDEN, format!("refused: {why}"));
            // Hanging up on a body that is still coming would show the script a reset, and not the reason.
            let mut body = request.into_body();
            let _ = tokio::time::timeout(PATIENCE, async { while let Some(Ok(_)) = body.frame().await {} }).await;
            Ok(refusal)
        }
        Ok((target, route)) => {
            shared.log(&shown, "allowed".to_owned());
            let carried = carry(request, &target, route, place).await;
            Ok(carried.unwrap_or_else(|failure| turn_down(StatusCode::BAD_GATEWAY, format!("then failed: {failure}"))))
        }
    }
}

fn reply(status: StatusCode, text: String) -> Reply {
    let mut reply = Response::new(Either::Right(Full::from(text)));
    *reply.status_mut() = status;
    reply
}

async fn decide(shared: &Arc<Shared>, request: &Request<Incoming>, port: u16) -> Result<(Target, Route), &'static str> {
    let is_tunnel = request.method() == Method::CONNECT;
    let authority = request.uri().authority().ok_or("not a proxy request")?;
    if authority.as_str().contains('@') || !is_tunnel && request.uri().scheme_str() != Some("http") {
        return Err("not a plain address");
    }
    if request.method() == Method::TRACE {
        return Err("TRACE would echo the upstream proxy's password");
    }
    let plain = |host: &str| host.trim_end_matches('.').to_ascii_lowercase();
    let names_target = |header: &hyper::header::HeaderValue| {
        Authority::try_from(header.as_bytes()).is_ok_and(|named| plain(named.host()) == plain(authority.host()))
    };
    if !request.headers().get_all(HOST).iter().all(names_target) {
        return Err("the Host header names another host");
    }
    let url = format!("{}://{authority}", if is_tunnel { "https" } else { "http" });
    let upstream = url.parse().ok().and_then(|url| shared.upstream.intercept(&url));
    let (shared, written, has_upstream) = (shared.clone(), authority.host().to_owned(), upstream.is_some());
    let deciding = tokio::task::spawn_blocking(move || {
        let request = decision::Request { host: &written, port, is_tunnel, has_upstream };
        shared.rules.decide(&request, |host| {
            Ok((host.as_str(), port).to_socket_addrs()?.map(|found| unless_ours(found.ip())).collect())
        })
    });
    let route = deciding.await.map_err(|_| "the run is over")??;
    let upstream = upstream.filter(|_| route == Route::Upstream);
    Ok((Target { host: plain(authority.host()), port, upstream }, route))
}

/// A public address can be this machine's own, which only it can bind to. That one counts as loopback.
fn unless_ours(address: IpAddr) -> IpAddr {
    if UdpSocket::bind((address, 0)).is_ok() { Ipv4Addr::LOCALHOST.into() } else { address }
}

async fn carry(mut request: Request<Incoming>, target: &Target, route: Route, place: Place) -> Result<Reply, Failure> {
    let stream = connect(target, route).await?;
    if request.method() == Method::CONNECT {
        if target.upstream.is_some() {
            splice(request, TokioIo::new(tunnel_through_upstream(stream, target).await?), place);
        } else {
            splice(request, stream, place);
        }
        return Ok(reply(StatusCode::OK, String::new()));
    }
    let authority = if target.port == 80 { target.host.clone() } else { format!("{}:{}", target.host, target.port) };
    let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
    *request.uri_mut() =
        if target.upstream.is_some() { format!("http://{authority}{path}").parse()? } else { path.parse::<Uri>()? };
    for hop_by_hop in ["connection", "proxy-connection", "proxy-authorization", "keep-alive", "upgrade"] {
        request.headers_mut().remove(hop_by_hop);
    }
    request.headers_mut().insert(HOST, authority.parse()?);
    Ok(send(stream, request, target).await?.map(Either::Left))
}

async fn connect(target: &Target, route: Route) -> Result<TcpStream, Failure> {
    let addresses = match (route, &target.upstream) {
        (Route::Direct(addresses), _) => addresses,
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

async fn send<B>(stream: TcpStream, mut request: Request<B>, target: &Target) -> Result<Response<Incoming>, Failure>
where
    B: Body<Data: Send, Error: Into<Failure>> + Send + 'static,
{
    if let Some(credentials) = target.upstream.as_ref().and_then(Intercept::basic_auth) {
        request.headers_mut().insert(PROXY_AUTHORIZATION, credentials.clone());
    }
    let mut client = hyper::client::conn::http1::Builder::new();
    let (mut sender, connection) =
        client.preserve_header_case(true).title_case_headers(true).handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection.with_upgrades());
    Ok(sender.send_request(request).await?)
}

async fn tunnel_through_upstream(stream: TcpStream, target: &Target) -> Result<Upgraded, Failure> {
    let authority = format!("{}:{}", target.host, target.port);
    let request = Request::connect(&authority).header(HOST, &authority).body(Empty::<Bytes>::new())?;
    let reply = send(stream, request, target).await?;
    if !reply.status().is_success() {
        return Err(format!("the upstream proxy answered {}", reply.status()).into());
    }
    Ok(hyper::upgrade::on(reply).await?)
}

/// Joins the script's connection to `remote` once our reply has gone out.
fn splice(request: Request<Incoming>, mut remote: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, place: Place) {
    tokio::spawn(async move {
        if let Ok(script) = hyper::upgrade::on(request).await {
            let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(script), &mut remote).await;
        }
        drop(place);
    });
}
