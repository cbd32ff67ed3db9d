//! The MCP server.
//!
//! Invariant: it holds a [`Catalog`] and a [`Runner`], and neither can add, change or approve anything.
//! Nothing is cached for a call: each one reads the skill from disk and checks its digest and approval.

mod browse;
mod call;
mod confirmation;
mod dialog;
mod dispatch;
mod handler;
mod listing;
mod prompt;
mod resources;
mod selection;
mod stdio;
mod tools;
mod waiting;

use std::sync::Arc;
use std::time::Duration;

use rmcp::task_manager::TaskManager;
pub use selection::{Agent, Options};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::catalog::Catalog;
use crate::error::{Kind, Result};
use crate::run::Runner;

/// How long the end of the server waits for runs to stop and clean up. Scripts die with it regardless.
const GRACE: Duration = Duration::from_millis(600);

struct Server {
    catalog: Catalog,
    runner: Runner,
    questions: confirmation::OpenQuestions,
    options: Options,
    shelf: listing::Shelf,
    detached: waiting::Detached,
    tasks: TaskManager,
    /// Held while a dialog is open.
    screen: tokio::sync::Mutex<()>,
    tracker: TaskTracker,
    shutdown: CancellationToken,
}

/// Serves on stdin and stdout until stdin closes or `shutdown` is cancelled.
pub async fn serve(catalog: Catalog, runner: Runner, options: Options, shutdown: CancellationToken) -> Result<()> {
    let server = Arc::new(Server {
        catalog,
        runner,
        questions: confirmation::OpenQuestions::default(),
        options,
        shelf: listing::Shelf::default(),
        detached: waiting::Detached::default(),
        tasks: TaskManager::new(),
        screen: tokio::sync::Mutex::default(),
        tracker: TaskTracker::new(),
        shutdown: shutdown.clone(),
    });
    tokio::spawn(server.clone().follow_the_home());
    let transport = stdio::Stdio::open(shutdown.clone());
    let written = transport.written();
    let service =
        rmcp::service::serve_server_with_ct(handler::Handler(server.clone()), transport, shutdown.child_token()).await;
    match service {
        Ok(_running) => shutdown.cancelled().await,
        Err(_) if shutdown.is_cancelled() => {}
        Err(error) => {
            return Err(Kind::Refused
                .because(format!("the client's first message failed: {error}"))
                .hint("Start it from an MCP client."));
        }
    }
    server.questions.clear();
    server.runner.dismiss_spares();
    server.tracker.close();
    let _ = tokio::time::timeout(GRACE, async { tokio::join!(server.tracker.wait(), written) }).await;
    Ok(())
}

impl Server {
    /// Runs disk and process work off the thread that serves the connection.
    async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let server = self.clone();
        let crashed =
            |_| Kind::Refused.because("skillgate failed while handling the call").hint("Please report this as a bug.");
        self.tracker.spawn_blocking(move || work(&server)).await.map_err(crashed)?
    }
}
