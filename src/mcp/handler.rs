//! Maps MCP's methods to the server's work.

use std::sync::{Arc, OnceLock};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CancelTaskParams, DiscoverResult, GetPromptRequestParams,
    GetPromptResponse, GetSkillRequestParams, GetSkillResult, GetTaskParams, GetTaskResult, Implementation,
    InitializeRequestParams, InitializeResult, ListPromptsResult, ListResourcesResult, ListSkillsResult,
    ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse, ServerCapabilities,
    ServerConfig, SubscriptionFilter, UpdateTaskParams,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{RoleServer, ServerHandler};
use tokio_util::task::AbortOnDropHandle;

use super::reply::{self, Reply};
use super::{Server, resources};
use crate::session::Session;

type Context = RequestContext<RoleServer>;

/// There is one for stdio. Over HTTP there is one for each session, and one for each request without a session.
pub struct Handler {
    server: Arc<Server>,
    /// Tells a client that began with `initialize` when the tools change, and ends with that client's session.
    announcer: OnceLock<AbortOnDropHandle<()>>,
}

impl Handler {
    pub(super) fn new(server: Arc<Server>) -> Self {
        Self { server, announcer: OnceLock::new() }
    }

    fn session(&self) -> &Arc<Session> {
        &self.server.session
    }

    async fn instructions(&self) -> Reply<String> {
        reply::plain(self.session().instructions().await)
    }
}

fn cursor(request: Option<PaginatedRequestParams>) -> Option<String> {
    request?.cursor
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities =
            ServerCapabilities::builder().enable_tools().enable_tool_list_changed().enable_prompts().enable_resources();
        ServerConfig::new(capabilities.enable_tasks().enable_skills().build())
            .with_server_info(Implementation::new("skillgate", env!("CARGO_PKG_VERSION")))
    }

    async fn initialize(&self, request: InitializeRequestParams, context: Context) -> Reply<InitializeResult> {
        context.peer.set_peer_info(request.clone());
        Ok(self.negotiate_initialize(&request)?.with_instructions(self.instructions().await?))
    }

    async fn discover(&self, _: Context) -> Reply<DiscoverResult> {
        let info = self.get_info().with_instructions(self.instructions().await?);
        Ok(DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), info))
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut changes = self.session().tool_changes();
        let announce = async move {
            while changes.changed().await.is_ok() && context.peer.notify_tool_list_changed().await.is_ok() {}
        };
        self.announcer.get_or_init(|| AbortOnDropHandle::new(tokio::spawn(announce)));
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    async fn listen(&self, context: SubscriptionContext) -> Reply<()> {
        let mut changes = self.session().tool_changes();
        // A change is signalled against the listing before it, so there must be one.
        self.session().refresh_listing().await;
        let announce = async {
            while let Some(Ok(())) = context.request_context().ct.run_until_cancelled(changes.changed()).await {
                let _ = context.sink().notify_tool_list_changed().await;
            }
        };
        self.server.stopping.run_until_cancelled(announce).await;
        Ok(())
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Context) -> Reply<ListToolsResult> {
        let tools = self.session().tools(self.server.detach_after.is_some()).await;
        self.session().warm_up();
        reply::tools(tools)
    }

    async fn call_tool(&self, call: CallToolRequestParams, context: Context) -> Reply<CallToolResponse> {
        self.server.dispatch(&call, &context).await
    }

    async fn list_prompts(&self, _: Option<PaginatedRequestParams>, _: Context) -> Reply<ListPromptsResult> {
        reply::prompts(self.session().prompts().await)
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, context: Context) -> Reply<GetPromptResponse> {
        reply::prompt(
            self.server.session_for(&context).prompt(request.name, request.arguments.unwrap_or_default()).await,
        )
        .map(Into::into)
    }

    async fn list_skills(&self, request: Option<PaginatedRequestParams>, _: Context) -> Reply<ListSkillsResult> {
        reply::skills(self.session().skill_texts(cursor(request), resources::entry).await)
    }

    async fn get_skill(&self, request: GetSkillRequestParams, context: Context) -> Reply<GetSkillResult> {
        let name = resources::skill_named_in(&request.uri);
        let pick = move |skill: &_| resources::entry_at(skill, &request.uri);
        reply::plain(self.server.session_for(&context).skill_text("skills/get", name, pick).await)
            .map(GetSkillResult::new)
    }

    async fn list_resources(&self, request: Option<PaginatedRequestParams>, _: Context) -> Reply<ListResourcesResult> {
        reply::resources(self.session().skill_texts(cursor(request), resources::entry).await)
    }

    async fn read_resource(&self, request: ReadResourceRequestParams, context: Context) -> Reply<ReadResourceResponse> {
        let name = resources::skill_named_in(&request.uri);
        let pick = move |skill: &_| resources::file_at(skill, &request.uri);
        reply::resource(self.server.session_for(&context).skill_text("resources/read", name, pick).await)
            .map(Into::into)
    }

    async fn get_task(&self, request: GetTaskParams, context: Context) -> Reply<GetTaskResult> {
        let task = self.server.tasks.get_task(&request.task_id)?;
        let logged = self.server.polls.log_if_changed(&self.server.session_for(&context), &task);
        Ok(reply::task(task, logged))
    }

    async fn update_task(&self, request: UpdateTaskParams, _: Context) -> Reply<()> {
        self.server.tasks.update_task(&request.task_id, request.input_responses)
    }

    async fn cancel_task(&self, request: CancelTaskParams, _: Context) -> Reply<()> {
        self.server.tasks.cancel_task(&request.task_id)
    }
}
