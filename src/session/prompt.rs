//! The prompt `draft_skill`. It only produces text; saving and adding a skill are a person's acts.

use std::sync::Arc;

use super::Session;
use super::tools::JsonObject;
use super::view::{ModelView, Subject};
use crate::error::Kind;
use crate::text;

pub struct Prompt {
    pub name: &'static str,
    pub description: &'static str,
    /// The name and description of each argument. All are optional.
    pub arguments: &'static [(&'static str, &'static str)],
}

const DRAFT_SKILL: Prompt = Prompt {
    name: "draft_skill",
    description: "Propose a SKILL.md for a task. Nothing is saved.",
    arguments: &[("task", "What the skill should do")],
};

/// The answer repeats the task, and the log keeps the answer.
const MAX_TASK: usize = 4000;

const GUIDE: &str = "\
Help me write a SKILL.md for skillgate. Ask about whatever you cannot infer, but never for the contents of my files: \
column names and invented examples are enough.

Then show the whole file in one code block:
- It starts with YAML front matter between two `---` lines.
- `name`: up to 64 lower-case letters, digits and single hyphens.
- `description`: up to 1,024 characters on what the skill does and when to use it. A model chooses the skill by this alone.
- The instructions follow, in under 5,000 tokens: the steps, what to ask the user for, and what to report back.
- If the work has fixed rules, name the script that should apply them, and say that files are passed by name.

You cannot save it. End by telling me to put it in a folder of the same name and run `skillgate add FOLDER`.";

impl Session {
    pub async fn prompts(self: &Arc<Self>) -> ModelView<Vec<Prompt>> {
        self.list_offer(Subject::tool("prompts/list"), |_| Ok(vec![DRAFT_SKILL])).await
    }

    pub async fn prompt(self: &Arc<Self>, name: String, arguments: JsonObject) -> ModelView<String> {
        self.look_up("prompts/get", serde_json::json!({"name": name}), move |_| {
            if name != DRAFT_SKILL.name {
                return Err(Kind::BadInput.because(format!("there is no prompt named {}", text::quoted(&name))));
            }
            Ok(match arguments.get("task").and_then(|task| task.as_str()).filter(|task| !task.trim().is_empty()) {
                Some(task) if task.chars().count() > MAX_TASK => {
                    return Err(Kind::BadInput.because(format!("the task is longer than {MAX_TASK} characters")));
                }
                Some(task) => format!("{GUIDE}\n\nThe task: {task}"),
                None => format!("{GUIDE}\n\nStart by asking what it should do."),
            })
        })
        .await
    }
}
