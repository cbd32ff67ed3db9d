//! Starting a skill of one's own.

use std::sync::Arc;

use maud::html;
use serde::Deserialize;

use super::request::{Reply, Request};
use super::{Console, layout};
use crate::admin::scaffold;
use crate::error::Result;
use crate::skill::SkillName;

pub fn form(_: &Arc<Console>, _: &Request) -> Result<Reply> {
    let body = html! {
        h1 { "New skill" }
        p.lead { "It starts with a small script that counts words, for you to replace." }
        (layout::form("new", &html! {
            .card.narrow {
                label.field {
                    "Name" span.hint { "Lower-case letters, digits and hyphens" }
                    input name="name" required pattern="[a-z0-9]+(-[a-z0-9]+)*" maxlength="64" autofocus;
                }
                button.primary { "Create" }
            }
        }))
    };
    Ok(Reply::page("New skill", body))
}

pub fn create(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Form {
        name: SkillName,
    }
    let Form { name } = request.form()?;
    console.admin.save(&name, None, scaffold::files(&name)?)?;
    Ok(Reply::Go(format!("skills/{name}/edit")))
}
