//! The prompt `draft_skill`. It only produces text; saving and adding a skill are a person's acts.

use rmcp::model::{GetPromptResult, JsonObject, Prompt, PromptArgument, PromptMessage, Role};

pub const NAME: &str = "draft_skill";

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

pub fn listed() -> Prompt {
    let task = PromptArgument::new("task").with_description("What the skill should do").with_required(false);
    Prompt::new(NAME, Some("Propose a SKILL.md for a task. Nothing is saved."), Some(vec![task]))
}

pub fn filled(arguments: Option<&JsonObject>) -> GetPromptResult {
    let task = arguments.and_then(|arguments| arguments.get("task")?.as_str()).filter(|task| !task.trim().is_empty());
    let task = task.map_or_else(|| "Start by asking what it should do.".to_owned(), |task| format!("The task: {task}"));
    GetPromptResult::new(vec![PromptMessage::new_text(Role::User, format!("{GUIDE}\n\n{task}"))])
}
