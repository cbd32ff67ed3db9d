//! Where the server listens, and by which names it may be reached.

use std::net::SocketAddr;
use std::str::FromStr;

use axum::http::uri::Authority;
use url::{Host, Url};

use crate::error::{Error, Kind, Result};

/// The `Origin` values that need no flag: pages that this machine serves. They need the token like any client.
pub(super) const LOCAL_ORIGINS: [&str; 3] = ["http://localhost:*", "http://127.0.0.1:*", "http://[::1]:*"];

/// Proof that an address is on loopback, or that a person asked for more.
#[derive(Clone, Copy)]
pub struct Address(SocketAddr);

impl Address {
    pub fn new(address: SocketAddr, allow_remote: bool) -> Result<Self> {
        if allow_remote || address.ip().to_canonical().is_loopback() {
            return Ok(Self(address));
        }
        Err(Kind::Refused
            .because(format!("other machines could reach {address}, and skillgate does not encrypt HTTP"))
            .hint("Listen on 127.0.0.1, or put TLS in front of it and give --allow-remote."))
    }

    pub(super) fn socket(self) -> SocketAddr {
        self.0
    }

    /// The `Host` values that need no flag. No web page can make one of these its own name.
    pub(super) fn own_names(self) -> Vec<String> {
        let mut names = ["localhost", "127.0.0.1", "::1"].map(str::to_owned).to_vec();
        if !self.0.ip().is_unspecified() {
            names.push(self.0.ip().to_string());
        }
        names
    }
}

/// A value of the `Host` header. Without a port it matches any port.
#[derive(Clone)]
pub struct AllowedHost(pub(super) String);

impl FromStr for AllowedHost {
    type Err = Error;

    /// rmcp takes any text, and a mistake would only show as a refusal of every client.
    fn from_str(written: &str) -> Result<Self> {
        let is_plain = |authority: Authority| {
            let port = authority.port_u16().map(|port| format!(":{port}")).unwrap_or_default();
            written == format!("{}{port}", authority.host()) && Host::parse(authority.host()).is_ok()
        };
        if written.parse().is_ok_and(is_plain) && !written.contains('*') {
            return Ok(Self(written.to_owned()));
        }
        Err(Kind::BadInput.because("write it as NAME or NAME:PORT, with no scheme, path or wildcard"))
    }
}

/// A value of the `Origin` header, with its port written out: without one, rmcp would match any port.
#[derive(Clone)]
pub struct AllowedOrigin(pub(super) String);

impl FromStr for AllowedOrigin {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        let spelled_out = |url: Url| {
            let is_only_an_origin = url.as_str() == format!("{}/", url.origin().ascii_serialization());
            let origin = format!("{}://{}:{}", url.scheme(), url.host()?, url.port_or_known_default()?);
            (is_only_an_origin && !origin.contains('*')).then_some(Self(origin))
        };
        written.parse().ok().and_then(spelled_out).ok_or_else(|| {
            Kind::BadInput.because("write it as https://NAME or https://NAME:PORT, with no path or wildcard")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_needs_no_flag() {
        let is_allowed = |address: &str, flag| Address::new(address.parse().unwrap(), flag).is_ok();
        for local in ["127.0.0.1:80", "127.8.9.1:0", "[::1]:80", "[::ffff:127.0.0.1]:80"] {
            assert!(is_allowed(local, false), "{local}");
        }
        for remote in ["0.0.0.0:80", "[::]:80", "192.0.2.1:80", "[2001:db8::1]:80", "[::ffff:192.0.2.1]:80"] {
            assert!(!is_allowed(remote, false) && is_allowed(remote, true), "{remote}");
        }
    }
}
