//! A run's proxy, which is its only way to the network. It ends with the run.

mod answer;
mod certificates;
mod credentials;
mod decision;
mod echoes;
mod forward;
mod interception;
#[cfg(any(test, target_os = "macos"))]
mod port;
mod reply;
mod substitution;
mod target;

use std::sync::{Arc, OnceLock};

pub use credentials::Credentials;
pub use decision::Rules;
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::TokioIo;
pub use reply::Decisions;
use reply::Log;
pub use substitution::Binding;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot};

/// Keeps a script from using up the server's descriptors.
const MAX_CONNECTIONS: usize = 128;

struct Shared {
    rules: Rules,
    upstream: Matcher,
    /// What each request must bring, once others than the script can connect.
    login: OnceLock<String>,
    log: Arc<Log>,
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
                login: OnceLock::new(),
                log: Arc::default(),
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
        self.shared.log.decisions()
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::sandbox::{Job, Reach};
    use crate::skill::manifest::Credential;

    /// The script is forked from the launcher, which is sent the job.
    #[test]
    fn a_job_is_sent_and_shown_without_its_credentials() {
        let credential = Credential { env: "API_KEY".parse().unwrap(), host: "api.test".parse().unwrap() };
        let binding = Binding { credential, stand_in: Binding::random_stand_in(), value: "quokka7-wombat9".into() };
        let (credentials, _) = Credentials::new(vec![binding], b"").unwrap();
        let job = |rules| Job { reach: Reach::Hosts(rules), ..Job::new(Path::new("a"), &[], Path::new("b")) };
        let (with, without) = (job(Rules { credentials, ..Rules::default() }), job(Rules::default()));
        assert_eq!(serde_json::to_string(&with).unwrap(), serde_json::to_string(&without).unwrap());
        assert!(format!("{with:?}").contains(r#"credentials: {"api.test"}"#));
    }
}
