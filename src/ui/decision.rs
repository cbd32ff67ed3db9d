//! The form that approves a version.

use maud::{Markup, html};

use super::{Console, layout};
use crate::approval::Status;
use crate::catalog::{Entry, ScriptEntry, Standing};
use crate::store::{Mode, Snapshot};
use crate::text;

/// What the form's ticks were made from. Sent from an outdated tab, they would undo a later decision.
pub fn standings(entry: &Entry) -> String {
    let of_script = |one| format!("{} {}", entry.standing_of(one), is_unasked(entry, one));
    text::list(entry.scripts.iter().map(of_script))
}

fn is_unasked(entry: &Entry, one: &ScriptEntry) -> bool {
    one.status == Status::Approved && entry.record.approvals.get(&one.id.script).is_some_and(|it| it.no_confirm)
}

pub fn form(console: &Console, entry: &Entry, snapshot: &Snapshot) -> Markup {
    let (name, digest) = (snapshot.name(), snapshot.digest());
    let needs_signatures = console.home.policy().is_ok_and(|policy| policy.mode == Mode::TwoParty);
    let is_text_only = entry.scripts.is_empty();
    let open: Vec<_> = entry
        .scripts
        .iter()
        .filter(|one| !needs_signatures || one.signature_problem.is_none() && one.status != Status::Approved)
        .collect();
    // Once some scripts of this version are approved, the others were left out on purpose.
    let is_decided = entry.scripts.iter().any(|one| one.status == Status::Approved);
    let is_ticked = |one: &ScriptEntry| match entry.standing_of(one) {
        Standing::Approved => true,
        Standing::Revoked => false,
        Standing::Changed | Standing::NotApproved => needs_signatures || !is_decided,
    };
    html! {
        @if needs_signatures && is_text_only || entry.scripts.iter().any(|one| one.signature_problem.is_some()) {
            h2 { "Approval takes two people here" }
            .card.decision {
                p { "Its author signs it:" }
                pre { code { "skillgate sign " (name) " --key KEY_FILE" } }
                p { "Then a listed reviewer signs exactly the version on this page:" }
                pre { code { "skillgate approve " (name) " --digest " (digest) " --key KEY_FILE" } }
            }
        }
        @if !needs_signatures && is_text_only || !open.is_empty() {
            h2 { "Your decision" }
            (layout::form(&format!("skills/{name}/approve"), &html! {
                .card.decision {
                    (layout::shown(digest))
                    input type="hidden" name="standings" value=(standings(entry));
                    @for one in open {
                        .choice role="group" aria-label=(one.id.script) {
                            input type="hidden" name="listed" value=(one.id.script);
                            label { input type="checkbox" name="script" value=(one.id.script) checked[is_ticked(one)]; strong { (one.id.script) } }
                            @if !one.script.network.is_denied() { span.hint { "Always confirmed, since it can send your data out" } }
                            @else if !needs_signatures {
                                label { input type="checkbox" name="no_confirm" value=(one.id.script) checked[is_unasked(entry, one)]; "Run without confirmation" }
                            }
                        }
                    }
                    p.actions {
                        button.primary { "Approve version " (digest.short()) }
                        span.hint { "Any later change to a file needs a new approval." }
                        @if is_decided && !needs_signatures { span.hint { "An approved script that you untick is revoked." } }
                    }
                }
            }))
        }
    }
}
