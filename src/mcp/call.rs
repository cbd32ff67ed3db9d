//! Takes one call of a script through the run path.

use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{CallToolRequestParams, CallToolResponse};
use rmcp::service::RequestContext;

use super::confirmation::{self, Way};
use super::{Server, tools};
use crate::error::Result;
use crate::run::Consent;
use crate::skill::ScriptId;

impl Server {
    pub(super) async fn call_script(
        self: &Arc<Self>,
        id: ScriptId,
        call: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse> {
        let (run, consent) = if let Some(token) = &call.request_state {
            self.questions.resolve(token, call)?
        } else {
            let (arguments, cancel) = (call.arguments.clone().unwrap_or_default(), context.ct.clone());
            let run = self
                .blocking(move |server| server.runner.prepare(server.runner.admit(&id)?, arguments, &cancel))
                .await?;
            let consent = match confirmation::way(context).filter(|_| run.needs_confirmation()) {
                None => Consent::NotAsked,
                Some(Way::Retry) => return Ok(self.questions.ask(call, run).into()),
                Some(Way::Request) => {
                    let asked = context.ct.run_until_cancelled(confirmation::ask_by_request(&context.peer, &run));
                    asked.await.unwrap_or(Consent::Withheld)
                }
            };
            (run, consent)
        };
        let cancel = context.ct.clone();
        Ok(tools::answer(self.blocking(move |server| server.runner.execute(run.confirm(consent)?, &cancel)).await)
            .into())
    }
}
