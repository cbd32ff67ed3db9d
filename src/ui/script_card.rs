//! What one script may do, and where its approval stands.

use maud::{Markup, html};

use super::badges;
use super::layout::{self, marked, visible};
use crate::approval::{Status, Topic, permissions};
use crate::catalog::{Entry, ScriptEntry, Setting};
use crate::text;

pub fn show(entry: &Entry, one: &ScriptEntry, saved: &[Setting]) -> Markup {
    let ScriptEntry { id, script, status, signature_problem, .. } = one;
    let approval = entry.record.approvals.get(&id.script).filter(|_| *status == Status::Approved);
    html! {
        section.card {
            .head {
                h3 { (id.script) " " (badges::script(entry.standing_of(one))) }
                @if approval.is_some() {
                    .actions {
                        a.button.small href={ "skills/" (id.skill) "/try/" (id.script) } { "Try it" }
                        (layout::form(&format!("skills/{}/revoke", id.skill), &html! {
                            button.small.danger name="revoke" value=(id.script) aria-label={ "Revoke " (id.script) } { "Revoke" }
                        }))
                    }
                }
            }
            p { (visible(&script.description)) }
            dl {
                dt { "Tool" } dd { code { (id.tool_name()) } }
                @for (topic, value) in permissions(script) {
                    dt { (topic) } dd.online[topic == Topic::Hosts && !script.network.is_denied()] { (marked(&value)) }
                }
                @for Setting { name, value, .. } in saved.iter().filter(|setting| setting.script == id.script) {
                    dt { "Setting" } dd { code { (visible(&format!("{name} = {value}"))) } }
                }
                @if let Some(approval) = approval {
                    dt { "Approved" }
                    dd {
                        "by " (visible(&approval.by)) " on " (layout::when(approval.at)) ", "
                        (if approval.no_confirm { "runs without confirmation" } else { "confirmed before each run" })
                    }
                }
                @if let Some(why) = signature_problem { dt { "Signatures" } dd { (visible(&format!("It {why}. {}.", why.next_step(&id.skill)))) } }
            }
            .offer id=(offer_id(one)) { (offer(one, saved)) }
        }
    }
}

pub fn offer_id(one: &ScriptEntry) -> String {
    format!("offer-{}", one.id.script)
}

/// Why an approved script cannot run, with the way to what it lacks.
pub fn offer(one: &ScriptEntry, saved: &[Setting]) -> Markup {
    let Some(why) = one.offer.as_ref().err().filter(|_| one.status == Status::Approved) else { return html! {} };
    let unfit = saved.iter().filter(|setting| setting.script == one.id.script && setting.problem.is_some());
    let unfit = text::list(unfit.map(|setting| &setting.name));
    let settings_page = format!("skills/{}/settings", one.id.skill);
    html! {
        p.notice.warn {
            strong { "It cannot run now. " }
            @if !one.missing_credentials.is_empty() {
                "It needs " (text::list(&one.missing_credentials)) ". "
                a href={ (settings_page) "#credentials" } { "Give the credential" }
            } @else if !unfit.is_empty() {
                "What is saved for " (visible(&unfit)) " does not fit this version. "
                a href=(settings_page) { "Change what is saved" }
            } @else { (visible(&layout::sentence(why))) }
        }
    }
}
