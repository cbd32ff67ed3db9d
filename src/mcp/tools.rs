//! How scripts and their results appear to a client.

use std::sync::Arc;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

use crate::approval::ApprovedScript;
use crate::error::Result;
use crate::run::RunResult;
use crate::text;

/// Claude Code cuts descriptions at 2 KB.
const MAX_DESCRIPTION: usize = 1500;

pub fn object(value: Value) -> Arc<JsonObject> {
    Arc::new(match value {
        Value::Object(object) => object,
        _ => JsonObject::new(),
    })
}

pub fn of_script(approved: &ApprovedScript) -> Tool {
    let script = approved.script();
    let mut description = text::cut(&text::folded(&script.description), MAX_DESCRIPTION);
    if !script.network.is_denied() {
        description = format!("{description} It may send the data to {}.", text::list(script.network.hosts()));
    }
    let annotations = ToolAnnotations::new()
        .read_only(script.outputs.extensions.is_empty() && script.network.is_denied())
        .destructive(false)
        .idempotent(false)
        .open_world(!script.network.is_denied());
    Tool::new(approved.id().tool_name(), description, object(script.advertised_schema()))
        .with_raw_output_schema(result_schema())
        .with_annotations(annotations)
}

fn result_schema() -> Arc<JsonObject> {
    let texts = json!({"type": "array", "items": {"type": "string"}});
    object(json!({
        "type": "object",
        "properties": {"summary": {"type": "string"}, "warnings": texts, "metrics": {"type": "object"}, "files": texts},
        "required": ["summary", "warnings", "metrics", "files"],
    }))
}

/// A success is the same as text and as structure, since each client shows the model only one of them.
/// A failure is text alone, since some clients check even a failure's structure against the schema.
pub fn answer(outcome: Result<RunResult>) -> CallToolResult {
    match outcome {
        Ok(result) => CallToolResult::structured(json!(result)),
        Err(error) => CallToolResult::error(vec![ContentBlock::text(error.for_model())]),
    }
}
