//! Connecting an assistant.

use std::sync::Arc;

use maud::{Markup, html};
use serde::Deserialize;

use super::Console;
use super::layout::{self, Tone, visible};
use super::request::{Reply, Request};
use crate::admin::connect::{self, Client, Keep, Launch, Standing, UserFolders};
use crate::error::{Kind, Result};
use crate::run::FolderOptions;
use crate::text;

pub fn form(console: &Arc<Console>, _: &Request) -> Result<Reply> {
    // Some assistants keep their settings in the project, which here is the working folder.
    let user = UserFolders { project: "<working folder>".into(), ..console.options.user.clone() };
    let body = html! {
        h1 { "Connect an assistant" }
        p.lead { "This adds skillgate to the assistant's settings. The rest of them stays, and the old file is kept." }
        (layout::form("connect", &html! {
            .card {
                fieldset {
                    legend { "Assistant" }
                    @for client in Client::ALL {
                        @let file = client.config_file(&user);
                        .choice {
                            label {
                                input type="radio" name="client" value=(client) required;
                                strong { (client.title()) }
                                @if let Some(standing) = Standing::of(client, &file, &console.home) { (badge(standing)) }
                            }
                            span.hint { (visible(&file.to_string_lossy())) }
                        }
                    }
                }
                label.field {
                    "Working folder" span.hint { "Its full path. Scripts take their files from here and deliver them here, unless the assistant's settings name another folder for that." }
                    input name="workdir" required;
                }
                p { label { input type="checkbox" name="replace" value="true"; " Drop the options that it has already, such as a limit to some skills" } }
                button.primary { "Connect" }
            }
        }))
    };
    Ok(Reply::page("Connect", body))
}

fn badge(standing: Standing) -> Markup {
    match standing {
        Standing::SetUp => layout::badge(Tone::Good, "set up"),
        Standing::TurnedOff => layout::badge(Tone::Warn, "turned off"),
        Standing::ProgramMissing => layout::badge(Tone::Bad, "its program is missing"),
        Standing::OtherHome => layout::badge(Tone::Warn, "set up for other skills than these"),
    }
}

pub fn submit(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Form {
        client: Client,
        workdir: String,
        #[serde(default)]
        replace: bool,
    }
    let Form { client, workdir, replace } = request.form()?;
    let (user, written) = (&console.options.user, workdir.trim());
    let workdir = written.strip_prefix("~/").map_or_else(|| written.into(), |below| user.home.join(below));
    if !workdir.is_absolute() || !workdir.is_dir() {
        let hint =
            format!("Give the whole path of one that exists, such as {}.", user.home.join("Documents").display());
        return Err(Kind::BadInput.because(format!("there is no folder {}", text::quoted(written))).hint(hint));
    }
    let launch = Launch::new(
        client,
        &console.home,
        &FolderOptions { workdir: Some(workdir.clone()), ..FolderOptions::default() },
        Vec::new(),
    )?;
    let file = client.config_file(&UserFolders { project: dunce::canonicalize(workdir)?, ..user.clone() });
    let connected = connect::connect(client, &file, &launch, if replace { Keep::Nothing } else { Keep::All })?;
    request.tell(Tone::Good, connected.report(client, &file).join(" "));
    Ok(Reply::Go("connect".into()))
}
