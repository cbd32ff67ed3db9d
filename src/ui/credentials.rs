//! The credentials on a skill's settings page.
//!
//! Invariant: a value goes from its form to the home, and into no page, address or message.

use std::sync::Arc;

use maud::{Markup, html};

use super::layout::{self, Tone, badge, notice};
use super::request::{Reply, Request};
use super::{Console, acts};
use crate::approval::changed_meanwhile;
use crate::catalog::{CredentialEntry, CredentialStatus};
use crate::error::{Kind, Result};
use crate::skill::SkillName;
use crate::text;

pub fn section(console: &Console, skill: &SkillName) -> Markup {
    match console.catalog.credentials(skill) {
        Err(damage) => notice(Tone::Bad, &layout::sentence(&damage)),
        Ok(entries) if entries.is_empty() => html! {},
        Ok(entries) => html! {
            h2 #credentials { "Credentials" }
            p.hint { "Neither a script nor a model ever gets the value. skillgate puts it into the requests to the host." }
            @for entry in &entries { (form(entry)) }
        },
    }
}

fn form(CredentialEntry { skill, env, hosts, status }: &CredentialEntry) -> Markup {
    let (hosts, action) = (text::list(hosts), format!("skills/{skill}/credentials/{env}"));
    let (tone, standing, explanation) = match status {
        CredentialStatus::Given => {
            (Tone::Good, "saved", format!("Sent only to {hosts}. A new value replaces the saved one."))
        }
        CredentialStatus::Missing => (Tone::Warn, "missing", format!("It will be sent only to {hosts}.")),
        CredentialStatus::HostChanged => (
            Tone::Warn,
            "new host",
            format!("This version sends it to {hosts}, which is new. If that is right, give the value again."),
        ),
        CredentialStatus::Unused => (Tone::Quiet, "unused", "No script of this version asks for it.".to_owned()),
    };
    let is_asked_for = *status != CredentialStatus::Unused;
    let content = html! {
        .card.narrow {
            input type="hidden" name="hosts" value=(hosts);
            label.field {
                span { (env) " " (badge(tone, standing)) }
                span.hint { (explanation) }
                @if is_asked_for { input type="password" name="value" required autocomplete="off"; }
            }
            .actions {
                @if is_asked_for { button.small aria-label={ "Save " (env) } { "Save" } }
                @if *status != CredentialStatus::Missing {
                    button.small.danger formaction={ (action) "/delete" } formnovalidate aria-label={ "Delete " (env) } { "Delete" }
                }
            }
        }
    };
    layout::form(&action, &content)
}

/// The credential that the form was for, if its hosts are still those that the form named.
fn shown_entry(console: &Console, request: &Request) -> Result<CredentialEntry> {
    let skill = request.skill()?;
    let is_shown = |entry: &CredentialEntry| {
        entry.env.as_str() == request.text("env") && text::list(&entry.hosts) == request.text("hosts")
    };
    console.catalog.credentials(&skill)?.into_iter().find(is_shown).ok_or_else(|| changed_meanwhile(&skill))
}

pub fn give(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let CredentialEntry { skill, env, hosts, status } = shown_entry(console, request)?;
    if status == CredentialStatus::Unused {
        return Err(changed_meanwhile(&skill));
    }
    console.admin.give_credential(&skill, &env, &hosts, request.text("value").to_owned()).map_err(|error| {
        if error.kind() == Kind::BadInput {
            error.hint("Nothing was saved. Paste the whole key, and nothing else.")
        } else {
            error
        }
    })?;
    request.tell(Tone::Good, format!("Saved {env}. It is sent only to {}.", text::list(hosts)));
    Ok(Reply::Go(format!("skills/{skill}/settings")))
}

pub fn delete(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let CredentialEntry { skill, env, status, .. } = shown_entry(console, request)?;
    if status == CredentialStatus::Missing {
        return Err(acts::already(&format!("{env} is not saved any more")));
    }
    console.admin.remove_credential(&skill, &env)?;
    request.tell(Tone::Good, format!("Deleted {env}."));
    Ok(Reply::Go(format!("skills/{skill}/settings")))
}
