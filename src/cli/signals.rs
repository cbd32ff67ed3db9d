//! Turns a request to quit into a cancellation, so that a run can clean up first.

use tokio_util::sync::CancellationToken;

use crate::error::Result;

/// Must be called inside the runtime.
#[cfg(unix)]
pub fn cancelled_on_quit() -> Result<CancellationToken> {
    use tokio::signal::unix::{SignalKind, signal};
    let quit = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (mut signals, quit) = (signal(kind)?, quit.clone());
        tokio::spawn(async move {
            signals.recv().await;
            quit.cancel();
        });
    }
    Ok(quit)
}

#[cfg(windows)]
pub fn cancelled_on_quit() -> Result<CancellationToken> {
    use tokio::signal::windows::{ctrl_c, ctrl_close};
    let (mut interrupted, mut closed, quit) = (ctrl_c()?, ctrl_close()?, CancellationToken::new());
    let own = quit.clone();
    tokio::spawn(async move {
        tokio::select! { _ = interrupted.recv() => {}, _ = closed.recv() => {} }
        own.cancel();
    });
    Ok(quit)
}
