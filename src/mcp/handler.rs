//! Maps MCP's methods to the server's work.

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CancelTaskParams, DiscoverResult, GetPromptRequestParams,
    GetPromptResponse, GetSkillRequestParams, GetSkillResult, GetTaskParams, GetTaskResult, Implementation,
    InitializeRequestParams, InitializeResult, ListPromptsResult, ListResourcesResult, ListSkillsResult,
    ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
    ServerCapabilities, ServerConfig, SubscriptionFilter, UpdateTaskParams,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::{Server, prompt, tools};
use crate::error::Result;
use crate::text;

type Context = RequestContext<RoleServer>;
type Reply<T> = Result<T, ErrorData>;

pub struct Handler(pub(super) Arc<Server>);

impl Handler {
    async fn read<T: Send + 'static>(&self, work: impl FnOnce(&Server) -> Result<T> + Send + 'static) -> Reply<T> {
        self.0.blocking(work).await.map_err(|error| ErrorData::internal_error(error.for_model(), None))
    }

    async fn instructions(&self) -> Reply<String> {
        self.read(|server| Ok(server.listing()?.instructions(&server.options))).await
    }

    /// Signals each change of the tools after this moment.
    async fn changes(&self) -> tokio::sync::watch::Receiver<()> {
        let changes = self.0.shelf.changes();
        let _ = self.read(|server| server.listing_within(Duration::MAX)).await;
        changes
    }
}

fn cursor(request: Option<PaginatedRequestParams>) -> Option<String> {
    request?.cursor
}

fn unknown(what: &str, name: &str) -> String {
    format!("there is no {what} {}", text::quoted(name))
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
        let mut changes = self.0.shelf.changes();
        tokio::spawn(async move {
            while changes.changed().await.is_ok() && context.peer.notify_tool_list_changed().await.is_ok() {}
        });
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    async fn listen(&self, context: SubscriptionContext) -> Reply<()> {
        let mut changes = self.changes().await;
        while context
            .request_context()
            .ct
            .run_until_cancelled(changes.changed())
            .await
            .is_some_and(|change| change.is_ok())
        {
            let _ = context.sink().notify_tool_list_changed().await;
        }
        Ok(())
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Context) -> Reply<ListToolsResult> {
        let tools = self.read(|server| Ok(tools::all(&server.options, &*server.listing()?))).await?;
        let server = self.0.clone();
        self.0.tracker.spawn_blocking(move || server.runner.warm_up());
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(&self, call: CallToolRequestParams, context: Context) -> Reply<CallToolResponse> {
        match self.0.dispatch(&call, &context).await {
            Ok(Some(response)) => Ok(response),
            Ok(None) => Err(ErrorData::invalid_params(unknown("tool named", &call.name), None)),
            Err(error) => Ok(tools::answer(Err(error)).into()),
        }
    }

    async fn list_prompts(&self, _: Option<PaginatedRequestParams>, _: Context) -> Reply<ListPromptsResult> {
        Ok(ListPromptsResult::with_all_items(vec![prompt::listed()]))
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, _: Context) -> Reply<GetPromptResponse> {
        if request.name != prompt::NAME {
            return Err(ErrorData::invalid_params(unknown("prompt named", &request.name), None));
        }
        Ok(prompt::filled(request.arguments.as_ref()).into())
    }

    async fn list_skills(&self, request: Option<PaginatedRequestParams>, _: Context) -> Reply<ListSkillsResult> {
        self.read(|server| server.skill_entries(cursor(request).as_deref())).await
    }

    async fn get_skill(&self, request: GetSkillRequestParams, _: Context) -> Reply<GetSkillResult> {
        let missing = ErrorData::invalid_params(unknown("skill at", &request.uri), None);
        self.read(move |server| Ok(server.skill_entry(&request.uri))).await?.map(GetSkillResult::new).ok_or(missing)
    }

    async fn list_resources(&self, request: Option<PaginatedRequestParams>, _: Context) -> Reply<ListResourcesResult> {
        let (resources, next_cursor) = self.read(|server| server.skill_resources(cursor(request).as_deref())).await?;
        Ok(ListResourcesResult { next_cursor, ..ListResourcesResult::with_all_items(resources) })
    }

    async fn read_resource(&self, request: ReadResourceRequestParams, _: Context) -> Reply<ReadResourceResponse> {
        let missing = ErrorData::resource_not_found(unknown("resource", &request.uri), None);
        let contents = self.read(move |server| Ok(server.skill_file(&request.uri))).await?;
        Ok(ReadResourceResult::new(vec![contents.ok_or(missing)?]).into())
    }

    async fn get_task(&self, request: GetTaskParams, _: Context) -> Reply<GetTaskResult> {
        self.0.tasks.get_task(&request.task_id).map(GetTaskResult::new)
    }

    async fn update_task(&self, request: UpdateTaskParams, _: Context) -> Reply<()> {
        self.0.tasks.update_task(&request.task_id, request.input_responses)
    }

    async fn cancel_task(&self, request: CancelTaskParams, _: Context) -> Reply<()> {
        self.0.tasks.cancel_task(&request.task_id)
    }
}
