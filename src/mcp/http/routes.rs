//! Which request goes where, and the check of the token.
//!
//! Invariant: a request without the token is answered from its headers alone, and its connection is then closed. So
//! a stranger can neither make the server read a body nor keep one of its connections.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};

use super::endpoint::{Endpoint, answer_and_close};
use super::token::Token;

pub const MCP_PATH: &str = "/mcp";

pub struct Routes {
    pub usual: Router,
    /// For a connection beyond the limit. The health check still passes, or a busy server would be restarted.
    pub when_full: Router,
}

impl Routes {
    pub fn new(endpoint: Endpoint, token: Token) -> Self {
        let common = Router::new()
            .route("/healthz", get(async || answer_and_close(StatusCode::OK, "ok")))
            .method_not_allowed_fallback(async || answer_and_close(StatusCode::METHOD_NOT_ALLOWED, "Use GET."))
            .fallback(async || answer_and_close(StatusCode::NOT_FOUND, "MCP is served at /mcp."));
        let mcp = any(async |State(endpoint): State<Arc<Endpoint>>, request: Request| endpoint.answer(request).await)
            .layer(from_fn_with_state(token, require_token))
            .with_state(Arc::new(endpoint));
        let busy = any(async || {
            answer_and_close(StatusCode::SERVICE_UNAVAILABLE, "The server has too many connections. Try again later.")
        });
        Self { usual: common.clone().route(MCP_PATH, mcp), when_full: common.route(MCP_PATH, busy) }
    }
}

async fn require_token(State(token): State<Token>, mut request: Request, next: Next) -> Response {
    // Taken out, since rmcp passes a request's headers on to the handler and to its own log.
    let authorization = request.headers_mut().remove(header::AUTHORIZATION);
    if authorization.is_some_and(|value| token.is_in(&value)) {
        return next.run(request).await;
    }
    let refusal =
        answer_and_close(StatusCode::UNAUTHORIZED, "Send the server's token as `Authorization: Bearer TOKEN`.");
    ([(header::WWW_AUTHENTICATE, "Bearer")], refusal).into_response()
}
