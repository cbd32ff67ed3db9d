//! Accepts connections, and bounds their number and how long each may say nothing. axum's own loop does neither.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::Options;
use super::routes::Routes;

/// How many connections beyond the limit are being told so at one time. Any more wait in the system's queue.
const MAX_TURNED_AWAY: usize = 64;
/// Until the headers of its first request are in, a connection may be a stranger's.
const TIME_FOR_FIRST_HEADERS: Duration = Duration::from_secs(10);
const MAX_HEADER_BYTES: usize = 64 << 10;
const TIME_TO_HANG_UP: Duration = Duration::from_secs(1);
/// hyper can only answer a request that it has read.
const TOO_SLOW: &[u8] = b"HTTP/1.1 408 Request Timeout\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

/// Closes the socket once `stopping` is cancelled, and returns the connections that are still open. Each of those
/// ends after the answer that it is giving.
pub async fn accept_until(
    stopping: &CancellationToken,
    mut socket: TcpListener,
    routes: Routes,
    options: &Options,
) -> TaskTracker {
    let connections = TaskTracker::new();
    let served = Arc::new(Semaphore::new(options.max_connections));
    let accepted = Arc::new(Semaphore::new(options.max_connections + MAX_TURNED_AWAY));
    let accept_all = async {
        while let Ok(place) = accepted.clone().acquire_owned().await {
            // Unlike tokio's, this `accept` waits out an error, such as a lack of file descriptors.
            let (stream, _) = Listener::accept(&mut socket).await;
            let turn = served.clone().try_acquire_owned();
            let chosen = if turn.is_ok() { &routes.usual } else { &routes.when_full };
            let connection = serve(stream, chosen.clone(), options.idle_timeout, stopping.clone());
            connections.spawn(async move {
                connection.await;
                drop((turn, place));
            });
        }
    };
    stopping.run_until_cancelled(accept_all).await;
    connections.close();
    connections
}

async fn serve(mut stream: TcpStream, router: Router, idle_timeout: Duration, stopping: CancellationToken) {
    // An answer is several small writes, and each would otherwise wait 40 ms for the one before to be acknowledged.
    let _ = stream.set_nodelay(true);
    let has_asked = CancellationToken::new();
    let router = TowerToHyperService::new(router);
    let service = service_fn(|request| {
        has_asked.cancel();
        router.call(request)
    });
    let never_asks = async {
        if timeout(TIME_FOR_FIRST_HEADERS.min(idle_timeout), has_asked.cancelled()).await.is_ok() {
            std::future::pending::<()>().await;
        }
    };
    let converse = async {
        // hyper counts the time for headers from the end of the answer before, so it is also the idle time.
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(idle_timeout)
            .max_buf_size(MAX_HEADER_BYTES)
            .serve_connection(TokioIo::new(&mut stream), service);
        let mut connection = std::pin::pin!(connection);
        if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    };
    let is_too_slow = tokio::select! {
        biased;
        () = never_asks => true,
        () = converse => false,
    };
    let _ = timeout(TIME_TO_HANG_UP, hang_up(stream, if is_too_slow { TOO_SLOW } else { b"" })).await;
}

/// Discards what the client still sends. Closing a socket with unread bytes resets it, and a client that was refused
/// in the middle of its request would see that and not the reason.
async fn hang_up(mut stream: TcpStream, last_words: &[u8]) -> std::io::Result<u64> {
    stream.write_all(last_words).await?;
    stream.shutdown().await?;
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}
