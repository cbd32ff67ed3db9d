//! Serves over Streamable HTTP, through rmcp's transport.
//!
//! Invariant: only a request that carries the token reaches the transport. Whoever has the token is the same caller, so
//! all connections share one session, with its questions, tasks and pending runs.

mod address;
mod connections;
mod endpoint;
mod routes;
mod token;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

pub use address::{Address, AllowedHost, AllowedOrigin};
pub use token::Token;
use tokio::net::TcpListener;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::Server;
use super::confirmation::User;
use crate::error::{Kind, Result};
use crate::session::Session;

/// How long cancelled calls get to clean up and answer, once the time to finish is over.
const TIME_TO_ANSWER: Duration = Duration::from_secs(5);
/// How long the session then gets to remove what is left.
const TIME_TO_CLOSE: Duration = Duration::from_secs(3);

pub struct Options {
    pub address: Address,
    pub token: Token,
    pub hosts: Vec<AllowedHost>,
    pub origins: Vec<AllowedOrigin>,
    pub max_sessions: usize,
    pub max_connections: usize,
    /// A session or a connection that does nothing for this long is closed.
    pub idle_timeout: Duration,
    /// How long running calls may go on once the server is told to stop.
    pub stop_timeout: Duration,
}

/// A bound address, on which nothing is served yet.
pub struct Listener {
    socket: TcpListener,
    bound: SocketAddr,
    options: Options,
}

impl Listener {
    pub async fn bind(options: Options) -> Result<Self> {
        let address = options.address.socket();
        let socket = TcpListener::bind(address).await.map_err(|error| {
            Kind::Refused
                .because(format!("cannot listen on {address}: {error}"))
                .hint("Give --http another address; port 0 takes any free port.")
        })?;
        Ok(Self { bound: socket.local_addr()?, socket, options })
    }

    pub fn url(&self) -> String {
        format!("http://{}{}", self.bound, routes::MCP_PATH)
    }

    /// Serves until `stopping` is cancelled. Then it accepts nothing more, lets running calls finish for a while, and
    /// cancels the rest.
    pub async fn serve(self, session: Arc<Session>, detach_after: Option<Duration>, stopping: CancellationToken) {
        let Self { socket, options, .. } = self;
        let user = User::elsewhere(stopping.clone());
        let server = Server::start(session, detach_after, user, stopping.clone(), CancellationToken::new());
        let endpoint = endpoint::Endpoint::new(&server, &options);
        let routes = routes::Routes::new(endpoint, options.token.clone());
        let connections = connections::accept_until(&stopping, socket, routes, &options).await;

        tracing::info!("stopping; running calls have {} s to finish", options.stop_timeout.as_secs());
        server.calls.close();
        // Connections first, since a request that is still arriving can begin a call.
        let all_done = || async {
            connections.wait().await;
            server.calls.wait().await;
        };
        let _ = timeout(options.stop_timeout, all_done()).await;
        server.shutdown.cancel();
        let _ = timeout(TIME_TO_ANSWER, all_done()).await;
        let _ = timeout(TIME_TO_CLOSE, server.session.close()).await;
    }
}
