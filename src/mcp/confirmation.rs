//! Asks the user through the client, or else on the desktop.
//!
//! Invariant: anything but an explicit yes is a no.

use std::sync::Arc;

use rmcp::model::{
    CancelledNotificationParam, ClientResult, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationCapability, ElicitationSchema, ErrorCode, ProtocolVersion, ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestContext};
use rmcp::{Peer, RoleServer, ServiceError};
use serde_json::{Value, json};
use tokio::sync::{Mutex, Semaphore};
use tokio_util::sync::CancellationToken;

use super::dialog;
use super::run_handle::{RunHandle, Stage};
use crate::error::{Error, Kind, Result};
use crate::session::{ConfirmationChannel, Progress, Question, Topic};
use crate::skill::ScriptId;

pub const FIELD: &str = "confirm";
/// Each open question holds copies of its inputs, and nobody reads more.
pub const MAX_OPEN_QUESTIONS: usize = 32;

/// How a client can be asked.
enum Elicitation {
    Unsupported,
    /// Up to protocol 2025-11-25, the server sends a request and waits.
    ByRequest(Peer<RoleServer>),
    /// From 2026-07-28, it replies to the call with the question, and the client repeats the call with the answer.
    ByRetry,
}

/// What all the questions of one server share.
pub struct User {
    /// Held while a dialog is open.
    screen: Mutex<()>,
    open_questions: Semaphore,
}

impl Default for User {
    fn default() -> Self {
        Self { screen: Mutex::default(), open_questions: Semaphore::new(MAX_OPEN_QUESTIONS) }
    }
}

pub struct ClientChannel {
    elicitation: Elicitation,
    run: RunHandle,
    user: Arc<User>,
}

impl ClientChannel {
    pub fn new(context: &RequestContext<RoleServer>, run: RunHandle, user: Arc<User>) -> Self {
        let declared = context.client_capabilities().and_then(|client| client.elicitation);
        let elicitation = match declared.filter(ElicitationCapability::supports_form) {
            None => Elicitation::Unsupported,
            Some(_) if is_modern(context) => Elicitation::ByRetry,
            Some(_) => Elicitation::ByRequest(context.peer.clone()),
        };
        Self { elicitation, run, user }
    }
}

impl ConfirmationChannel for ClientChannel {
    async fn ask(&self, question: Question) -> Result<bool> {
        if let Elicitation::ByRetry = self.elicitation {
            return Ok(self.run.leave_question(question).await);
        }
        let _open = self.user.open_questions.try_acquire().map_err(|_| {
            Kind::Busy
                .because(format!("the user has {MAX_OPEN_QUESTIONS} questions to answer already"))
                .hint("Call again when they have answered some.")
        })?;
        self.run.enter(Stage::Asking);
        if let Elicitation::ByRequest(peer) = &self.elicitation
            && let Some(answer) = ask_by_request(peer, &question).await
        {
            return Ok(answer);
        }
        // One at a time, so that a model cannot bury the screen in dialogs.
        let _screen = self.user.screen.lock().await;
        dialog::ask(question.text(), question.labels()).await?.ok_or_else(|| cannot_ask(&question))
    }

    fn report(&self, progress: Progress) {
        self.run.enter(match progress {
            Progress::Queued | Progress::WaitingFor(_) => Stage::Queued,
            Progress::SettingsChanged => Stage::Preparing,
            Progress::Running => Stage::Running,
            Progress::Files { done, total } => Stage::Files { done, total },
        });
    }
}

fn cannot_ask(question: &Question) -> Error {
    let ways =
        "A person can use a client with elicitation, give the server a desktop (on Linux, DISPLAY and zenity), or";
    let (subject, hint) = match &question.topic {
        Topic::Release => ("reading a file".to_owned(), format!("{ways} open the file and tell you what you need.")),
        Topic::Run { script: id, could_be_waived, .. } => {
            let ScriptId { skill, script } = id;
            let waive = format!(" Or they can approve it with `skillgate approve {skill} {script} --no-confirm`.");
            (id.to_string(), format!("{ways} use `skillgate run {id}`.{}", if *could_be_waived { &waive } else { "" }))
        }
    };
    Kind::NotConfirmed
        .because(format!(
            "{subject} needs the user's confirmation, but this client cannot ask and no dialog can be shown"
        ))
        .hint(hint)
}

pub fn is_modern(context: &RequestContext<RoleServer>) -> bool {
    context.protocol_version().is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str())
}

/// Some clients accept a form without fields unasked, so this one has a required box with no default.
pub fn form(question: &Question) -> ElicitRequest {
    let requested_schema = ElicitationSchema::builder()
        .required_bool_with(FIELD, |field| field.title(question.labels().0))
        .build_unchecked();
    let message = question.text().to_owned();
    ElicitRequest::new(ElicitRequestParams::FormElicitationParams { meta: None, message, requested_schema })
}

/// For an answer that came as plain JSON, in a repeated call or an update of a task.
pub fn says_yes(answer: &Value) -> bool {
    serde_json::from_value(answer.clone()).is_ok_and(is_yes)
}

fn is_yes(answer: ElicitResult) -> bool {
    answer.action == ElicitationAction::Accept && answer.content.is_some_and(|content| content[FIELD] == json!(true))
}

/// `None` if the client turns out not to know the request. Dropping the future withdraws the question.
async fn ask_by_request(peer: &Peer<RoleServer>, question: &Question) -> Option<bool> {
    let request = ServerRequest::ElicitRequest(form(question));
    let Ok(handle) = peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await else {
        return Some(false);
    };
    let (abandoned, peer, id) = (CancellationToken::new(), peer.clone(), handle.id.clone());
    let guard = abandoned.clone().drop_guard();
    let withdrawal = tokio::spawn(async move {
        abandoned.cancelled().await;
        peer.notify_cancelled(CancelledNotificationParam::new(Some(id), None)).await
    });
    let answer = handle.await_response().await;
    withdrawal.abort();
    guard.disarm();
    match answer {
        Ok(ClientResult::ElicitResult(answer)) => Some(is_yes(answer)),
        Err(ServiceError::McpError(error)) if error.code == ErrorCode::METHOD_NOT_FOUND => None,
        _ => Some(false),
    }
}
