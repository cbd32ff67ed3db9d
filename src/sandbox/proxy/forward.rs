//! Carries out one request of a script: a tunnel for HTTPS, or a plain HTTP request.
//!
//! Invariant: every request is decided on its own, even on a connection that carried an allowed one.

use std::convert::Infallible;
use std::io;
use std::net::{IpAddr, Ipv4Addr, ToSocketAddrs, UdpSocket};
use std::sync::Arc;

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::header::PROXY_AUTHORIZATION;
use hyper::upgrade::Upgraded;
use hyper::{Method, Request, StatusCode, Uri};
use hyper_util::rt::TokioIo;
use tokio::sync::OwnedSemaphorePermit;

use super::Shared;
use super::decision::{self, Route};
use super::interception::Interception;
use super::reply::{Failure, Reply, reply};
use super::target::{Target, plain_host, require_host_header};

/// A connection's share of the limit, which its tunnel keeps.
type Place = Arc<OwnedSemaphorePermit>;

pub async fn handle(shared: Arc<Shared>, place: Place, request: Request<Incoming>) -> Result<Reply, Infallible> {
    let brought = request.headers().get(PROXY_AUTHORIZATION);
    if shared.login.get().is_some_and(|wanted| brought.is_none_or(|brought| brought != wanted)) {
        return Ok(reply(StatusCode::PROXY_AUTHENTICATION_REQUIRED, String::new()));
    }
    let is_tunnel = request.method() == Method::CONNECT;
    let port = request.uri().port_u16().unwrap_or(if is_tunnel { 443 } else { 80 });
    let shown = format!("{}:{port}", request.uri().host().unwrap_or("(no host)").to_ascii_lowercase());
    let target = match decide(&shared, &request, port).await {
        Ok(target) => target,
        Err(why) => return Ok(shared.log.refuse(&shown, why, request).await),
    };
    shared.log.granted(&shown, "allowed".to_owned());
    let carried =
        if is_tunnel { tunnel(&shared, request, target, place).await } else { send_plain(request, &target).await };
    Ok(carried.unwrap_or_else(|failure| shared.log.fail(&shown, &failure)))
}

async fn decide(shared: &Arc<Shared>, request: &Request<Incoming>, port: u16) -> Result<Target, &'static str> {
    let is_tunnel = request.method() == Method::CONNECT;
    let authority = request.uri().authority().ok_or("not a proxy request")?;
    if authority.as_str().contains('@') || !is_tunnel && request.uri().scheme_str() != Some("http") {
        return Err("not a plain address");
    }
    if request.method() == Method::TRACE {
        return Err("TRACE would echo the upstream proxy's password");
    }
    require_host_header(request.headers(), authority.host())?;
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
    Ok(Target { host: plain_host(authority.host()), port, route, upstream })
}

/// A public address can be this machine's own, which only it can bind to. That one counts as loopback.
fn unless_ours(address: IpAddr) -> IpAddr {
    if UdpSocket::bind((address, 0)).is_ok() { Ipv4Addr::LOCALHOST.into() } else { address }
}

/// Plain HTTP goes out as the script wrote it, so it never carries a credential.
async fn send_plain(mut request: Request<Incoming>, target: &Target) -> Result<Reply, Failure> {
    let authority = target.address(request.headers_mut(), 80)?;
    let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
    *request.uri_mut() =
        if target.upstream.is_some() { format!("http://{authority}{path}").parse()? } else { path.parse::<Uri>()? };
    Ok(target.send(request).await?.map(|body| body.map_err(io::Error::other).boxed_unsync()))
}

/// The proxy reads only what goes to a credential's host. To any other it passes the bytes on.
async fn tunnel(shared: &Shared, request: Request<Incoming>, target: Target, place: Place) -> Result<Reply, Failure> {
    if let Some(bound) = shared.rules.credentials.for_host(&target.host) {
        let interception = Interception::open(target, bound, shared.log.clone()).await?;
        after_our_reply(request, place, |script| interception.serve(script));
    } else {
        let mut remote = target.open_tunnel().await?;
        after_our_reply(request, place, |mut script| async move {
            let _ = tokio::io::copy_bidirectional(&mut script, &mut remote).await;
        });
    }
    Ok(reply(StatusCode::OK, String::new()))
}

/// Gives the script's connection to `work` once our reply to its CONNECT has gone out.
fn after_our_reply<W, F>(request: Request<Incoming>, place: Place, work: W)
where
    W: FnOnce(TokioIo<Upgraded>) -> F + Send + 'static,
    F: Future<Output = ()> + Send,
{
    tokio::spawn(async move {
        if let Ok(script) = hyper::upgrade::on(request).await {
            work(TokioIo::new(script)).await;
        }
        drop(place);
    });
}
