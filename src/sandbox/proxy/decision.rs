//! Decides where a script's request may go.
//!
//! Invariant: a name is looked up once, and the connection is made to the very addresses that were checked.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use super::credentials::Credentials;
use crate::skill::manifest::Host;

/// Ranges that are private, local, reserved or otherwise not the public internet.
const NOT_PUBLIC_V4: [([u8; 4], u32); 15] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    ([168, 63, 129, 16], 32), // Azure's platform address
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 88, 99, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// Empty allows nothing.
    pub hosts: BTreeSet<Host>,
    /// From `host:port` to the address that the home's owner chose for it.
    pub connect_to: BTreeMap<String, SocketAddr>,
    pub credentials: Credentials,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Route {
    Direct(Vec<SocketAddr>),
    /// Through the user's own proxy, which looks the name up.
    Upstream,
}

pub struct Request<'a> {
    pub host: &'a str,
    pub port: u16,
    pub is_tunnel: bool,
    pub has_upstream: bool,
}

impl Rules {
    /// The error is the reason for the refusal.
    pub fn decide(
        &self,
        request: &Request,
        resolve: impl FnOnce(&Host) -> io::Result<Vec<IpAddr>>,
    ) -> Result<Route, &'static str> {
        let host =
            request.host.parse::<Host>().ok().filter(|host| self.hosts.contains(host)).ok_or("not an approved host")?;
        let redirect = self.connect_to.get(&format!("{host}:{}", request.port));
        // A tunnel to port 80 would carry plain requests past the check of their Host header.
        if request.port == 80 && request.is_tunnel || !matches!(request.port, 80 | 443) && redirect.is_none() {
            return Err("only HTTP on port 80 and HTTPS on port 443 are allowed");
        }
        if let Some(address) = redirect {
            return Ok(Route::Direct(vec![*address]));
        }
        if host.as_str().rsplit('.').next() == Some("localhost") {
            return Err("not a public address");
        }
        if request.has_upstream {
            return Ok(Route::Upstream);
        }
        let addresses =
            resolve(&host).ok().filter(|addresses| !addresses.is_empty()).ok_or("the name was not found")?;
        if !addresses.iter().copied().all(is_public) {
            return Err("not a public address");
        }
        Ok(Route::Direct(addresses.into_iter().map(|address| (address, request.port).into()).collect()))
    }
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let is_in = |&(first, prefix): &([u8; 4], u32)| {
                (address.to_bits() ^ u32::from_be_bytes(first)).leading_zeros() >= prefix
            };
            !NOT_PUBLIC_V4.iter().any(is_in)
        }
        IpAddr::V6(address) => match address.segments() {
            // NAT64 stands for the IPv4 address at its end.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] => {
                is_public(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)).into())
            }
            // Protocol assignments such as Teredo, documentation, and 6to4.
            [0x2001, ..0x200 | 0xdb8, ..] | [0x2002 | 0x3fff, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

/// These test the decision alone: the resolver is injected, and nothing is connected.
#[cfg(test)]
mod tests {
    use super::*;

    const PUBLIC: &str = "93.184.215.14";

    fn decide(rules: &Rules, host: &str, port: u16, answer: &[&str]) -> Result<Route, &'static str> {
        let request = Request { host, port, is_tunnel: true, has_upstream: false };
        rules.decide(&request, |_| Ok(answer.iter().map(|address| address.parse().unwrap()).collect()))
    }

    fn rules() -> Rules {
        Rules { hosts: ["api.example.com".parse().unwrap()].into(), ..Rules::default() }
    }

    #[test]
    fn an_empty_list_allows_nothing() {
        assert!(decide(&Rules::default(), "api.example.com", 443, &[PUBLIC]).is_err());
        assert!(decide(&rules(), "api.example.com", 443, &[PUBLIC]).is_ok());
    }

    #[test]
    fn only_the_approved_name_matches_and_no_other_is_looked_up() {
        for same in ["API.Example.COM", "api.example.com."] {
            assert!(decide(&rules(), same, 443, &[PUBLIC]).is_ok(), "{same}");
        }
        for host in [
            "example.com",
            "xapi.example.com",
            "x.api.example.com",
            "api.example.com.other.test",
            "api.example.com..",
            "api.example.com\0.other.test",
            "api.example.com\r\nx",
            "user@api.example.com",
            "api%2eexample.com",
            PUBLIC,
            "0x5db8d70e",
            "1572394766",
            "",
        ] {
            let request = Request { host, port: 443, is_tunnel: true, has_upstream: false };
            assert_eq!(rules().decide(&request, |_| panic!("{host} was looked up")), Err("not an approved host"));
        }
    }

    #[test]
    fn other_ports_are_refused() {
        for port in [22, 80, 8443] {
            assert!(decide(&rules(), "api.example.com", port, &[PUBLIC]).unwrap_err().contains("port"));
        }
    }

    #[test]
    fn one_address_that_is_not_public_refuses_the_whole_answer() {
        for address in [
            "127.0.0.1",
            "0.0.0.0",
            "10.1.2.3",
            "172.31.0.1",
            "192.168.1.1",
            "169.254.1.1",
            "100.100.1.1",
            "224.0.0.1",
            "255.255.255.255",
            "::1",
            "::",
            "fe80::1",
            "fd00::1",
            "ff02::1",
            "::ffff:10.0.0.1",
            "64:ff9b::7f00:1",
            "2002:7f00:1::",
        ] {
            assert_eq!(
                decide(&rules(), "api.example.com", 443, &[PUBLIC, address]),
                Err("not a public address"),
                "{address}"
            );
        }
    }

    #[test]
    fn the_route_is_the_answer_that_was_checked() {
        let answer = [PUBLIC, "172.32.0.1", "2606:2800::1", "64:ff9b::5db8:d70e"];
        let expected = answer.map(|address| SocketAddr::new(address.parse().unwrap(), 443));
        assert_eq!(decide(&rules(), "api.example.com", 443, &answer), Ok(Route::Direct(expected.into())));
    }

    #[test]
    fn connect_to_redirects_an_approved_host_and_approves_none() {
        let address = "127.0.0.1:8000".parse().unwrap();
        let connect_to = ["api.example.com:443", "other.test:443"].map(|name| (name.to_owned(), address)).into();
        let rules = Rules { connect_to, ..rules() };
        assert_eq!(decide(&rules, "api.example.com", 443, &[]), Ok(Route::Direct(vec![address])));
        assert!(decide(&rules, "other.test", 443, &[]).is_err());
    }
}
