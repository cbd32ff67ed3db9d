//! What one script may do, and where its approval stands.

use maud::{Markup, html};

use super::badges;
use super::layout::{self, marked, visible};
use crate::approval::{Status, Topic, permissions};
use crate::catalog::{Entry, ScriptEntry, Setting};

pub fn show(entry: &Entry, one: &ScriptEntry, saved: &[Setting]) -> Markup {
    let ScriptEntry { id, script, status, signature_problem, offer } = one;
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
                    @if let Err(why) = offer { dt { "Not offered" } dd { (visible(&why.to_string())) } }
                }
                @if let Some(why) = signature_problem { dt { "Signatures" } dd { (visible(&format!("It {why}. {}.", why.next_step(&id.skill)))) } }
            }
        }
    }
}
