//! The tool `draft_input`, which keeps the model's own text for a later call. It writes to no folder.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Session;
use super::tools::{BuiltIn, DraftInput, JsonObject, typed};
use super::view::ModelView;
use crate::error::Kind;

impl Session {
    pub async fn draft_input(self: &Arc<Self>, mut arguments: JsonObject) -> ModelView<Value> {
        // The text is kept with the output of the run that takes it, and expires with that.
        let asked = json!({"name": arguments.get("name")});
        self.look_up(BuiltIn::DraftInput, asked, move |session| {
            if !session.caller.may_draft() {
                return Err(Kind::Refused
                    .because("nobody would read this server's drafts before they run")
                    .hint("A person can start the server with --allow-drafts."));
            }
            // Some clients parse a text that is JSON, and send the list or object in its place.
            if let Some(text) = arguments.get_mut("text").filter(|text| text.is_array() || text.is_object()) {
                *text = json!(text.to_string());
            }
            let DraftInput { name, text } = typed(arguments)?;
            Ok(json!({"input": session.runner.keep_draft(&name, text)?}))
        })
        .await
    }
}
