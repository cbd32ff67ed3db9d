//! What the proxy itself says to a script, and writes into the run's log.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::{Request, Response, StatusCode};
use parking_lot::Mutex;

const MAX_LOGGED: usize = 200;
const PATIENCE: Duration = Duration::from_secs(10);

pub type Body = UnsyncBoxBody<Bytes, io::Error>;
pub type Reply = Response<Body>;
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// How often each destination was asked for, with the verdict: `allowed`, `was sent NAME` for a credential,
/// `refused: why` or `then failed: why`.
pub type Decisions = BTreeMap<(String, String), u64>;

#[derive(Default)]
pub struct Log(Mutex<Decisions>);

impl Log {
    pub fn decisions(&self) -> Decisions {
        self.0.lock().clone()
    }

    /// For what an approved host got. That is always listed, so a script cannot hide it behind many refusals.
    pub fn granted(&self, target: &str, verdict: String) {
        *self.0.lock().entry((crate::text::cut(target, 300), verdict)).or_default() += 1;
    }

    pub async fn refuse(&self, target: &str, why: &str, request: Request<Incoming>) -> Reply {
        let refusal = self.turn_down(target, StatusCode::FORBIDDEN, format!("refused: {why}"));
        // Hanging up on a body that is still coming would show the script a reset, and not the reason.
        let mut body = request.into_body();
        let _ = tokio::time::timeout(PATIENCE, async { while let Some(Ok(_)) = body.frame().await {} }).await;
        refusal
    }

    pub fn fail(&self, target: &str, failure: &Failure) -> Reply {
        self.turn_down(target, StatusCode::BAD_GATEWAY, format!("then failed: {failure}"))
    }

    fn turn_down(&self, target: &str, status: StatusCode, verdict: String) -> Reply {
        let reply = reply(status, format!("skillgate: {target} {verdict}\n"));
        let mut decisions = self.0.lock();
        let mut key = (crate::text::cut(target, 300), verdict);
        if decisions.len() >= MAX_LOGGED && !decisions.contains_key(&key) {
            key = ("other hosts".to_owned(), "refused".to_owned());
        }
        *decisions.entry(key).or_default() += 1;
        reply
    }
}

pub fn reply(status: StatusCode, text: String) -> Reply {
    let mut reply = Response::new(whole_body(text.into()));
    *reply.status_mut() = status;
    reply
}

pub fn whole_body(bytes: Bytes) -> Body {
    Full::new(bytes).map_err(|never| match never {}).boxed_unsync()
}
