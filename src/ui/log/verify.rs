//! Checks the log's chain, and shows its head.

use std::sync::Arc;

use maud::html;

use crate::error::Result;
use crate::skill::Digest;
use crate::store::log;
use crate::ui::Console;
use crate::ui::layout::{Tone, notice};
use crate::ui::request::{Reply, Request};

pub fn verify(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let written = request.text("expect").trim();
    let expected = written.to_lowercase().parse::<Digest>().ok();
    let verdict = log::verify(&console.home, expected.as_ref())?;
    let body = html! {
        .head { h1 { "Verify the log" } a.button href="log" { "Back to the log" } }
        @if !verdict.problems.is_empty() {
            (notice(Tone::Bad, "The log is not as it was written."))
            .card { ol #problems { @for problem in &verdict.problems { li { (problem) } } } }
        } @else if !written.is_empty() && expected.is_none() {
            (notice(Tone::Bad, "That is not a head, so nothing was compared. A head has 64 letters and digits."))
        } @else if verdict.head.is_none() {
            (notice(Tone::Warn, "There is nothing to check yet. The next entry protects all that came before it."))
        } @else {
            @let noted = if expected.is_some() { " It still holds the head that you noted." } else { "" };
            (notice(Tone::Good, &format!("The log is intact, up to entry {}.{noted}", verdict.entries)))
        }
        @if let Some(note) = verdict.note() { (notice(Tone::Warn, &note)) }
        @if let Some(head) = &verdict.head {
            h2 { "The head" }
            pre #head { (head) }
            p {
                "This code stands for the whole log up to now. Note it somewhere outside this computer. Someone who can "
                "change the files here could write the whole log anew, and only a head that you noted would show that."
            }
        }
        form.card.narrow method="get" action="log/verify" {
            label.field { "A head that you noted earlier" input name="expect" value=(written) required; }
            button { "Compare" }
        }
    };
    Ok(Reply::page("Verify the log", body))
}
