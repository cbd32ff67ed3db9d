//! How tools and their results appear to a client.

use std::sync::Arc;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

use super::Options;
use super::listing::Listing;
use crate::approval::ApprovedScript;
use crate::error::Result;
use crate::run::RunResult;
use crate::text;

pub const LIST_SKILLS: &str = "list_skills";
pub const READ_SKILL: &str = "read_skill";
pub const LIST_FILES: &str = "list_files";
pub const RUN_SKILL_SCRIPT: &str = "run_skill_script";
pub const WAIT_FOR_RUN: &str = "wait_for_run";

/// Claude Code cuts descriptions at 2 KB.
const MAX_DESCRIPTION: usize = 1500;

fn object(value: Value) -> Arc<JsonObject> {
    Arc::new(match value {
        Value::Object(object) => object,
        _ => JsonObject::new(),
    })
}

/// The tool list, in a stable order.
pub fn all(options: &Options, listing: &Listing) -> Vec<Tool> {
    let text = |description: &str| json!({"type": "string", "description": description});
    let page = json!({"type": "integer", "description": "From 1; the answer says if there is a next page"});
    let own = |name, description, properties: Value, required: &[&str]| {
        let schema =
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        let annotations = ToolAnnotations::new().read_only(true).destructive(false).idempotent(true).open_world(false);
        Tool::new(name, description, object(schema)).with_annotations(annotations)
    };
    let mut tools = vec![
        own(
            LIST_SKILLS,
            "Lists or searches the skills, with each script's tool or why it is not offered.",
            json!({"query": text("Words to search for; best matches come first"), "page": page}),
            &[],
        ),
        own(
            READ_SKILL,
            "Reads a skill's instructions and how to call its scripts, or another of its text files.",
            json!({"skill": text("The skill's name"), "path": text("A file of the skill, or one script's name; leave out for SKILL.md"), "page": page}),
            &["skill"],
        ),
        own(
            LIST_FILES,
            "Lists folders, and the user's files that a script could take, newest first. It never shows contents.",
            json!({"path": text("A folder; leave out for the working folder"), "page": page}),
            &[],
        ),
    ];
    if options.detach_after.is_some() {
        let description = "Waits for a run whose result said `pending`, and returns its result or `pending` again.";
        tools.push(
            own(WAIT_FOR_RUN, description, json!({"run": text("The id from `pending`")}), &["run"])
                .with_raw_output_schema(result_schema()),
        );
    }
    if options.compact {
        let arguments = json!({"type": "object", "additionalProperties": true, "description": "As read_skill gives them for this script"});
        let properties =
            json!({"skill": text("The skill's name"), "script": text("The script's name"), "arguments": arguments});
        let tool = own(
            RUN_SKILL_SCRIPT,
            "Runs one approved script of a skill. Pass files by name.",
            properties,
            &["skill", "script"],
        );
        let annotations = ToolAnnotations::new().read_only(false).destructive(false).idempotent(false).open_world(true);
        tools.push(tool.with_annotations(annotations).with_raw_output_schema(result_schema()));
    } else {
        tools.extend(listing.offered().map(|(_, tool)| tool.clone()));
    }
    tools
}

pub fn of_script(approved: &ApprovedScript) -> Tool {
    let script = approved.script();
    let mut description = text::cut(&text::folded(&script.description), MAX_DESCRIPTION);
    if !script.network.is_denied() {
        description = format!("{description} It may send the data to {}.", text::list(script.network.hosts()));
    }
    let annotations = ToolAnnotations::new()
        .read_only(!script.may_deliver() && script.network.is_denied())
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
        "properties": {"summary": {"type": "string"}, "warnings": texts, "metrics": {"type": "object"}, "files": texts, "pending": {"type": "string"}},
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
