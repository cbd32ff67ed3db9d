//! Sends a tool call to the tool that it names.

use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, JsonObject};
use rmcp::service::RequestContext;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Server;
use super::tools::{LIST_FILES, LIST_SKILLS, READ_SKILL, RUN_SKILL_SCRIPT, WAIT_FOR_RUN};
use crate::error::{Kind, Result};
use crate::skill::{ScriptId, ScriptName, SkillName};
use crate::store::log::RunId;
use crate::text;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RunSkillScript {
    skill: SkillName,
    script: ScriptName,
    arguments: Option<JsonObject>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WaitForRun {
    run: RunId,
}

fn typed<T: DeserializeOwned>(arguments: JsonObject) -> Result<T> {
    serde_json::from_value(Value::Object(arguments)).map_err(|error| {
        Kind::BadInput.because(text::cut(&error.to_string(), 400)).hint("Correct the arguments and call again.")
    })
}

impl Server {
    /// `None` if there is no such tool.
    pub(super) async fn dispatch(
        self: &Arc<Self>,
        call: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<Option<CallToolResponse>> {
        let arguments = call.arguments.clone().unwrap_or_default();
        let work = match (&*call.name, &call.request_state) {
            (_, Some(token)) => {
                let (run, consent) = self.questions.resolve(token, call)?;
                self.resume(run, consent)
            }
            (LIST_SKILLS, _) => {
                return self
                    .at_once(|server| server.list_skills(typed(arguments)?).map(CallToolResult::structured))
                    .await;
            }
            (LIST_FILES, _) => {
                return self
                    .at_once(|server| server.list_files(typed(arguments)?).map(CallToolResult::structured))
                    .await;
            }
            (READ_SKILL, _) => {
                return self
                    .at_once(|server| {
                        Ok(CallToolResult::success(vec![ContentBlock::text(server.read_skill(typed(arguments)?)?)]))
                    })
                    .await;
            }
            (WAIT_FOR_RUN, _) if self.options.detach_after.is_some() => {
                self.detached.find(&typed::<WaitForRun>(arguments)?.run)?
            }
            (RUN_SKILL_SCRIPT, _) if self.options.compact => {
                let RunSkillScript { skill, script, arguments } = typed(arguments)?;
                self.begin(ScriptId { skill, script }, arguments.unwrap_or_default(), context)
            }
            _ if self.options.compact => return Ok(None),
            (tool, _) => {
                // A script that an agent was started with gets its reason, even if it is not installed.
                let named = self
                    .options
                    .agent
                    .iter()
                    .flat_map(|agent| &agent.scripts)
                    .find(|id| id.tool_name() == tool)
                    .cloned();
                let tool = tool.to_owned();
                let Some(id) = self.blocking(move |server| server.catalog.script_of_tool(&tool)).await?.or(named)
                else {
                    return Ok(None);
                };
                self.begin(id, arguments, context)
            }
        };
        self.wait_for(work, call, context).await.map(Some)
    }

    async fn at_once(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<CallToolResult> + Send + 'static,
    ) -> Result<Option<CallToolResponse>> {
        Ok(Some(self.blocking(work).await?.into()))
    }
}
