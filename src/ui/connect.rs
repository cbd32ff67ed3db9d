//! Connecting an assistant.

use std::sync::Arc;

use maud::html;
use serde::Deserialize;

use super::Console;
use super::layout::{self, Tone, visible};
use super::request::{Reply, Request};
use crate::admin::connect::{self, Client, Launch, UserFolders};
use crate::error::Result;
use crate::run::FolderOptions;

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
                                @if connect::is_connected(client, &file) { span.badge.good { "connected" } }
                            }
                            span.hint { (visible(&file.to_string_lossy())) }
                        }
                    }
                }
                label.field {
                    "Working folder" span.hint { "Its full path. Scripts take their files from here and deliver them here." }
                    input name="workdir" required;
                }
                button.primary { "Connect" }
            }
        }))
    };
    Ok(Reply::page("Connect", body))
}

pub fn submit(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    match edit_settings(console, request) {
        Ok(report) => console.tell(Tone::Good, report.join(" ")),
        Err(error) => console.tell(Tone::Bad, layout::sentence(&error)),
    }
    Ok(Reply::Go("connect".into()))
}

fn edit_settings(console: &Console, request: &Request) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Form {
        client: Client,
        workdir: String,
    }
    let Form { client, workdir } = request.form()?;
    let (user, written) = (&console.options.user, workdir.trim());
    let workdir = written.strip_prefix("~/").map_or_else(|| written.into(), |below| user.home.join(below));
    let launch = Launch::new(
        client,
        &console.home,
        &FolderOptions { workdir: Some(workdir.clone()), ..FolderOptions::default() },
        Vec::new(),
    )?;
    let file = client.config_file(&UserFolders { project: dunce::canonicalize(workdir)?, ..user.clone() });
    Ok(connect::connect(client, &file, &launch)?.report(client, &file))
}
