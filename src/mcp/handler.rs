//! Maps MCP's methods to the server's work.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::{Server, protocol_error, tools};
use crate::text;

const INSTRUCTIONS: &str = "Each tool runs a reviewed script on the user's private files, on their computer. \
    Pass files by name; never ask for their contents. You get a short result and the names of the files made. \
    Tell the user every warning.";

pub struct Handler(pub(super) Arc<Server>);

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("skillgate", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let listed = self.0.blocking(|server| {
            let offered = server.catalog.entries()?.flat_map(|entry| entry.scripts).flat_map(|script| script.offer);
            Ok(offered.map(|approved| tools::of_script(&approved)).collect())
        });
        listed.await.map(ListToolsResult::with_all_items).map_err(protocol_error)
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = call.name.clone();
        let answer = match self.0.blocking(move |server| server.catalog.script_of_tool(&tool)).await {
            Ok(Some(id)) => self.0.call_script(id, &call, &context).await,
            Ok(None) => {
                return Err(ErrorData::invalid_params(
                    format!("there is no tool named {}", text::quoted(&call.name)),
                    None,
                ));
            }
            Err(error) => Err(error),
        };
        Ok(answer.unwrap_or_else(|error| tools::answer(Err(error)).into()))
    }
}
