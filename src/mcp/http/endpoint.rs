//! Hands a request to rmcp's transport, within the limits on bodies and sessions. rmcp checks `Host` and `Origin`.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use http_body_util::LengthLimitError;
use rmcp::transport::common::http_header::HEADER_SESSION_ID;
use rmcp::transport::streamable_http_server::session::SessionManager;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio_util::sync::CancellationToken;

use super::Options;
use super::address::LOCAL_ORIGINS;
use crate::mcp::Server;
use crate::mcp::handler::Handler;

/// Files are passed by name, so a real message is far smaller.
const MAX_BODY_BYTES: usize = 4 << 20;

pub struct Endpoint {
    transport: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
    max_sessions: usize,
    idle_timeout: Duration,
    stopping: CancellationToken,
}

impl Endpoint {
    pub fn new(server: &Arc<Server>, options: &Options) -> Self {
        let more_hosts = options.hosts.iter().map(|host| host.0.clone());
        let more_origins = options.origins.iter().map(|origin| origin.0.as_str());
        let config = StreamableHttpServerConfig::default()
            .with_allowed_hosts(options.address.own_names().into_iter().chain(more_hosts))
            .with_allowed_origins(LOCAL_ORIGINS.into_iter().chain(more_origins))
            .with_max_request_body_bytes(MAX_BODY_BYTES)
            .with_json_response(true);
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(options.idle_timeout);
        let (sessions, shared) = (Arc::new(sessions), server.clone());
        Self {
            transport: StreamableHttpService::new(move || Ok(Handler::new(shared.clone())), sessions.clone(), config),
            sessions,
            max_sessions: options.max_sessions,
            idle_timeout: options.idle_timeout,
            stopping: server.stopping.clone(),
        }
    }

    pub async fn answer(&self, request: Request) -> Response {
        let (head, body) = request.into_parts();
        let body = match self.read_whole(body).await {
            Ok(body) => body,
            Err((status, why)) => return answer_and_close(status, why),
        };
        let is_standing_stream = head.method == Method::GET;
        let response = self.transport.handle(Request::from_parts(head, body)).await.map(Body::new);
        if self.closed_surplus_session(response.headers()).await {
            let why = "The server has too many sessions. End one with DELETE, or try again later.";
            return answer_and_close(StatusCode::SERVICE_UNAVAILABLE, why);
        }
        if is_standing_stream && response.status().is_success() {
            // It never ends by itself, so a stopping server would wait for it in vain.
            let stopping = self.stopping.clone().cancelled_owned();
            return response.map(|body| Body::from_stream(body.into_data_stream().take_until(stopping)));
        }
        response
    }

    /// rmcp would wait for a stalled body for ever.
    async fn read_whole(&self, body: Body) -> Result<Body, (StatusCode, &'static str)> {
        let too_large = (StatusCode::PAYLOAD_TOO_LARGE, "The message is larger than 4 MiB. Pass large data as a file.");
        if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
            return Err(too_large);
        }
        match tokio::time::timeout(self.idle_timeout, axum::body::to_bytes(body, MAX_BODY_BYTES)).await {
            Ok(Ok(bytes)) => Ok(bytes.into()),
            Ok(Err(error)) if error.source().is_some_and(<dyn Error>::is::<LengthLimitError>) => Err(too_large),
            Ok(Err(_)) => Err((StatusCode::BAD_REQUEST, "The request's body is cut off or malformed.")),
            Err(_) => Err((StatusCode::REQUEST_TIMEOUT, "The request's body did not arrive in time.")),
        }
    }

    /// Only the answer to `initialize` names a session. Counting afterwards leaves it to rmcp to say which request
    /// begins one, and two that arrive together cannot both take the last place.
    async fn closed_surplus_session(&self, answer: &HeaderMap) -> bool {
        let Some(id) = answer.get(HEADER_SESSION_ID).and_then(|id| id.to_str().ok()) else {
            return false;
        };
        let is_surplus = self.sessions.sessions.read().await.len() > self.max_sessions;
        if is_surplus {
            let _ = self.sessions.close_session(&id.into()).await;
        }
        is_surplus
    }
}

/// An answer of one line, after which the connection is closed.
pub fn answer_and_close(status: StatusCode, line: &str) -> Response {
    (status, [(header::CONNECTION, "close")], format!("{line}\n")).into_response()
}
