//! Takes one call of a script through the run path. The work goes on in its own task, so that it can
//! outlive the request that began it.

use std::sync::Arc;

use rmcp::model::JsonObject;
use rmcp::service::RequestContext;
use rmcp::{Peer, RoleServer};

use super::confirmation::{self, EXPIRY, Way};
use super::waiting::{Stage, Work};
use super::{Server, dialog};
use crate::error::Result;
use crate::run::{Consent, PreparedRun};
use crate::skill::ScriptId;
use crate::store::log::RunId;

impl Server {
    pub(super) fn begin(
        self: &Arc<Self>,
        id: ScriptId,
        arguments: JsonObject,
        context: &RequestContext<RoleServer>,
    ) -> Work {
        let work = Work::new(RunId::random(), self.shutdown.child_token());
        let (server, own, way, peer) = (self.clone(), work.clone(), confirmation::way(context), context.peer.clone());
        self.tracker.spawn(async move {
            let (run_id, cancel) = (own.id().clone(), own.cancel().clone());
            let prepared = server.blocking(move |server| {
                server.options.require_script(&id)?;
                let approved = server.options.permit(server.runner.admit(&id)?)?;
                server.runner.prepare(run_id, approved, arguments, &cancel)
            });
            match prepared.await {
                Ok(run) => server.confirm(&own, run, way, &peer).await,
                Err(error) => own.finish(Err(error)),
            }
        });
        work
    }

    async fn confirm(self: &Arc<Self>, work: &Work, run: PreparedRun, way: Option<Way>, peer: &Peer<RoleServer>) {
        let consent = if self.options.agent.is_some() {
            Ok(Consent::Given)
        } else if !run.needs_confirmation() && !self.options.always_confirm {
            Ok(Consent::NotAsked)
        } else if way == Some(Way::Retry) {
            return work.hand_back(run);
        } else {
            work.enter(Stage::Asking);
            let asking = tokio::time::timeout(EXPIRY, self.ask(&run, way, peer));
            work.cancel().run_until_cancelled(asking).await.and_then(Result::ok).unwrap_or(Ok(Consent::Withheld))
        };
        match consent {
            Ok(consent) => self.carry_out(work, run, consent).await,
            Err(error) => work.finish(Err(error)),
        }
    }

    async fn ask(&self, run: &PreparedRun, way: Option<Way>, peer: &Peer<RoleServer>) -> Result<Consent> {
        let mut consent = if way.is_some() { confirmation::ask_by_request(peer, run).await } else { Consent::NotAsked };
        if consent == Consent::NotAsked {
            // One at a time, so that a model cannot bury the screen in dialogs.
            let _screen = self.screen.lock().await;
            consent = dialog::ask(&run.question()).await?;
        }
        Ok(if consent == Consent::NotAsked { Consent::Unobtainable } else { consent })
    }

    /// Goes on with a run whose question the client has answered by repeating its call.
    pub(super) fn resume(self: &Arc<Self>, run: PreparedRun, consent: Consent) -> Work {
        let work = Work::new(run.id().clone(), self.shutdown.child_token());
        let (server, own) = (self.clone(), work.clone());
        self.tracker.spawn(async move { server.carry_out(&own, run, consent).await });
        work
    }

    async fn carry_out(self: &Arc<Self>, work: &Work, run: PreparedRun, consent: Consent) {
        work.enter(Stage::Queued);
        let own = work.clone();
        let execute = move |server: &Self| {
            server.runner.execute(run.confirm(consent)?, own.cancel(), &|| own.enter(Stage::Running))
        };
        work.finish(self.blocking(execute).await);
    }
}
