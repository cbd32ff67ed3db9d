//! Asks the user through the client.
//!
//! Up to 2025-11-25 the server sends a request and waits. From 2026-07-28 it answers the call with the
//! question, and the client repeats the call with the reply. Invariant: anything but an explicit yes is
//! a no, and a yes releases only the prepared run that the question described, once.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::ServiceError;
use rmcp::model::{
    CallToolRequestParams, CancelledNotificationParam, ClientResult, ElicitRequest, ElicitRequestParams, ElicitResult,
    ElicitationAction, ElicitationSchema, ErrorCode, InputRequest, InputRequiredResult, JsonObject, ProtocolVersion,
    ServerRequest,
};
use rmcp::service::PeerRequestOptions;
use rmcp::service::RequestContext;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::error::{Kind, Result};
use crate::run::{Consent, PreparedRun};

pub const EXPIRY: Duration = Duration::from_mins(10);
/// Each open question holds copies of its inputs.
const MAX_OPEN: usize = 32;
const FIELD: &str = "confirm";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Request,
    Retry,
}

/// How this client can be asked, if it can.
pub fn way(context: &RequestContext<RoleServer>) -> Option<Way> {
    context.client_capabilities()?.elicitation.filter(rmcp::model::ElicitationCapability::supports_form)?;
    Some(if is_modern(context) { Way::Retry } else { Way::Request })
}

pub fn is_modern(context: &RequestContext<RoleServer>) -> bool {
    context.protocol_version().is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str())
}

/// Some clients accept a form without fields unasked, so this one has a required box with no default.
fn form(run: &PreparedRun) -> ElicitRequestParams {
    let schema =
        ElicitationSchema::builder().required_bool_with(FIELD, |field| field.title("Yes, run it")).build_unchecked();
    ElicitRequestParams::FormElicitationParams { meta: None, message: run.question(), requested_schema: schema }
}

fn consent(reply: Option<ElicitResult>) -> Consent {
    let is_yes = |reply: ElicitResult| {
        reply.action == ElicitationAction::Accept && reply.content.is_some_and(|content| content[FIELD] == json!(true))
    };
    if reply.is_some_and(is_yes) { Consent::Given } else { Consent::Withheld }
}

/// [`Consent::NotAsked`] if the client turns out not to know the request. Dropping the future withdraws the question.
pub async fn ask_by_request(peer: &rmcp::Peer<RoleServer>, run: &PreparedRun) -> Consent {
    let request = ServerRequest::ElicitRequest(ElicitRequest::new(form(run)));
    let Ok(handle) = peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await else {
        return Consent::Withheld;
    };
    let (abandoned, peer, id) = (CancellationToken::new(), peer.clone(), handle.id.clone());
    let guard = abandoned.clone().drop_guard();
    let withdrawal = tokio::spawn(async move {
        abandoned.cancelled().await;
        peer.notify_cancelled(CancelledNotificationParam::new(Some(id), None)).await
    });
    let reply = handle.await_response().await;
    withdrawal.abort();
    guard.disarm();
    match reply {
        Ok(ClientResult::ElicitResult(reply)) => consent(Some(reply)),
        Err(ServiceError::McpError(error)) if error.code == ErrorCode::METHOD_NOT_FOUND => Consent::NotAsked,
        _ => Consent::Withheld,
    }
}

struct OpenQuestion {
    token: String,
    tool: String,
    arguments: Option<JsonObject>,
    run: PreparedRun,
}

/// The runs that wait for a client to repeat its call.
#[derive(Clone, Default)]
pub struct OpenQuestions(Arc<Mutex<VecDeque<OpenQuestion>>>);

impl OpenQuestions {
    pub fn ask(&self, call: &CallToolRequestParams, run: PreparedRun) -> InputRequiredResult {
        let token = uuid::Uuid::new_v4().to_string();
        let request = InputRequest::Elicitation(ElicitRequest::new(form(&run)));
        let mut open = self.0.lock();
        open.push_back(OpenQuestion {
            token: token.clone(),
            tool: call.name.to_string(),
            arguments: call.arguments.clone(),
            run,
        });
        if open.len() > MAX_OPEN {
            open.pop_front();
        }
        let (questions, expiring) = (self.clone(), token.clone());
        tokio::spawn(async move {
            tokio::time::sleep(EXPIRY).await;
            questions.take(&expiring);
        });
        InputRequiredResult::new(Some(BTreeMap::from([(FIELD.to_owned(), request)])), Some(token))
    }

    fn take(&self, token: &str) -> Option<OpenQuestion> {
        let mut open = self.0.lock();
        let index = open.iter().position(|question| question.token == token)?;
        open.remove(index)
    }

    /// The run that a repeated call replies to, and the reply.
    pub fn resolve(&self, token: &str, call: &CallToolRequestParams) -> Result<(PreparedRun, Consent)> {
        let refuse =
            |why: &str| Kind::NotConfirmed.because(why).hint("Make the call afresh, and the user is asked again.");
        let question = self.take(token).ok_or_else(|| refuse("this question has expired or was answered already"))?;
        if question.tool != call.name
            || question.arguments.unwrap_or_default() != call.arguments.clone().unwrap_or_default()
        {
            return Err(refuse("the call is not the one that the user was asked about"));
        }
        let reply =
            call.input_responses.as_ref().and_then(|replies| serde_json::from_value(replies.get(FIELD)?.clone()).ok());
        Ok((question.run, consent(reply)))
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}
