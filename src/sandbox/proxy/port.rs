//! The proxy on a loopback port, for a sandbox that can hold a script to one port.
//!
//! Invariant: any program on the machine can connect to it, so each request must bring the run's token.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, TcpListener};
use std::sync::Arc;

use base64::Engine;

use super::Proxy;

const ATTEMPTS: usize = 16;

impl Proxy {
    /// Returns the URL, token included, and the port. The port closes with the proxy.
    pub fn listen(self: &Arc<Self>) -> io::Result<(String, u16)> {
        let token = uuid::Uuid::new_v4().simple().to_string();
        let header = format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(format!("run:{token}")));
        self.shared.login.set(header).map_err(|_| io::Error::other("the proxy has a port already"))?;
        let (listeners, port) = (1..ATTEMPTS).fold(bind(), |bound, _| bound.or_else(|_| bind()))?;
        let _inside = self.runtime.enter();
        for listener in listeners {
            listener.set_nonblocking(true)?;
            let (listener, proxy) = (tokio::net::TcpListener::from_std(listener)?, Arc::downgrade(self));
            tokio::spawn(async move {
                while let (accepted, Some(proxy)) = (listener.accept().await, proxy.upgrade()) {
                    proxy.serve(|| accepted.map(|(stream, _)| stream));
                }
            });
        }
        Ok((format!("http://run:{token}@{}:{port}", Ipv4Addr::LOCALHOST), port))
    }
}

/// A rule for "localhost" covers both kinds of address, so no other program may have the port on either.
fn bind() -> io::Result<(Vec<TcpListener>, u16)> {
    let first = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let port = first.local_addr()?.port();
    match TcpListener::bind((Ipv6Addr::LOCALHOST, port)) {
        Err(error) if error.kind() == io::ErrorKind::AddrInUse => Err(error),
        second => Ok(([first].into_iter().chain(second).collect(), port)),
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::TcpStream;

    use super::*;
    use crate::sandbox::Rules;

    #[test]
    fn only_a_request_with_the_token_is_served() {
        let server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let connect_to = [("a.test:443".to_owned(), server.local_addr().unwrap())].into();
        let rules = Rules { hosts: ["a.test".parse().unwrap()].into(), connect_to, ..Rules::default() };
        let proxy = Arc::new(Proxy::start(&rules).unwrap());
        let (url, port) = proxy.listen().unwrap();
        let status = |login: &str| {
            let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
            let login = base64::prelude::BASE64_STANDARD.encode(login);
            write!(stream, "CONNECT a.test:443 HTTP/1.1\r\nProxy-Authorization: Basic {login}\r\n\r\n").unwrap();
            let mut line = [0; 12];
            stream.read_exact(&mut line).unwrap();
            String::from_utf8_lossy(&line[9..]).into_owned()
        };
        assert_eq!([status(""), status("run:guess")], ["407", "407"]);
        assert!(proxy.decisions().is_empty());
        assert_eq!(status(url["http://".len()..].split('@').next().unwrap()), "200");
    }
}
