//! A run's proxy, which is its only way to the network. It ends with the run.

mod decision;
mod forward;
#[cfg(any(test, target_os = "macos"))]
mod port;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

pub use decision::Rules;
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot};

/// Keeps a script from using up the server's descriptors.
const MAX_CONNECTIONS: usize = 128;
const MAX_LOGGED: usize = 200;

/// How often each destination was asked for, with the verdict: `allowed`, `refused: why` or `then failed: why`.
pub type Decisions = BTreeMap<(String, String), u64>;

struct Shared {
    rules: Rules,
    upstream: Matcher,
    /// What each request must bring, once others than the script can connect.
    credentials: OnceLock<String>,
    decisions: Mutex<Decisions>,
}

impl Shared {
    fn log(&self, target: &str, verdict: String) {
        let mut decisions = self.decisions.lock();
        let mut key = (crate::text::cut(target, 300), verdict);
        if decisions.len() >= MAX_LOGGED && key.1 != "allowed" && !decisions.contains_key(&key) {
            key = ("other hosts".to_owned(), "refused".to_owned());
        }
        *decisions.entry(key).or_default() += 1;
    }
}

/// Dropping it closes every connection.
pub struct Proxy {
    shared: Arc<Shared>,
    runtime: Handle,
    places: Arc<Semaphore>,
    _stop: oneshot::Sender<()>,
}

impl Proxy {
    pub fn start(rules: &Rules) -> std::io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (stop, stopped) = oneshot::channel();
        let proxy = Self {
            shared: Arc::new(Shared {
                rules: rules.clone(),
                upstream: Matcher::from_env(),
                credentials: OnceLock::new(),
                decisions: Mutex::default(),
            }),
            runtime: runtime.handle().clone(),
            places: Arc::new(Semaphore::new(MAX_CONNECTIONS)),
            _stop: stop,
        };
        std::thread::spawn(move || {
            let _ = runtime.block_on(stopped);
            runtime.shutdown_background();
        });
        Ok(proxy)
    }

    /// What points HTTP clients at a proxy that they know as `url`.
    pub fn variables(url: &str) -> [(String, String); 4] {
        ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"].map(|name| (name.to_owned(), url.to_owned()))
    }

    /// Serves one connection of the script. `adopt` hands it to the proxy's runtime.
    pub fn serve<S>(&self, adopt: impl FnOnce() -> std::io::Result<S>)
    where
        S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    {
        let _inside = self.runtime.enter();
        let (Ok(place), Ok(stream)) = (self.places.clone().try_acquire_owned(), adopt()) else { return };
        let (shared, place) = (self.shared.clone(), Arc::new(place));
        let service =
            hyper::service::service_fn(move |request| forward::handle(shared.clone(), place.clone(), request));
        let mut server = hyper::server::conn::http1::Builder::new();
        server.preserve_header_case(true).half_close(true).auto_date_header(false);
        tokio::spawn(server.serve_connection(TokioIo::new(stream), service).with_upgrades());
    }

    pub fn decisions(&self) -> Decisions {
        self.shared.decisions.lock().clone()
    }
}
