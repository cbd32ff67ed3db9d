//! The hints of a review. The page asks for them once it has loaded, so that it never waits for Python.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use maud::{Markup, html};
use parking_lot::Mutex;
use serde::Deserialize;

use super::layout::{self, Tone, badge, marked};
use super::request::{Reply, Request};
use super::{Console, acts};
use crate::adopt::Hints;
use crate::approval::Review;
use crate::error::Result;
use crate::skill::Digest;

const MAX_KEPT: usize = 64;

/// A version, and the base that it is compared with.
type Versions = (Digest, Option<Digest>);

#[derive(Default)]
pub struct Cache(Mutex<IndexMap<Versions, Arc<OnceLock<Hints>>>>);

impl Cache {
    fn slot(&self, review: &Review) -> Arc<OnceLock<Hints>> {
        let mut slots = self.0.lock();
        if slots.len() > MAX_KEPT {
            slots.shift_remove_index(0);
        }
        let slot = slots.entry((review.snapshot().digest().clone(), review.base_digest().cloned())).or_default();
        // Python may have been installed since.
        if slot.get().is_some_and(|hints| hints.has_failed) {
            *slot = Arc::default();
        }
        slot.clone()
    }
}

pub fn section(console: &Console, review: &Review) -> Markup {
    let snapshot = review.snapshot();
    let address =
        format!("skills/{}/hints?digest={}&update={}", snapshot.name(), snapshot.digest(), review.is_update());
    html! {
        h2 { (Hints::title(review)) }
        @match console.hints.slot(review).get() {
            Some(hints) => #hints.card { (show(hints)) },
            None => #hints.card data-load=(address) { p.hint { "Reading the code…" } },
        }
    }
}

pub fn fragment(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let failure = |error| html! { p { "No hints could be made. " (layout::visible(&layout::sentence(&error))) } };
    Ok(Reply::Fragment(read(console, request).unwrap_or_else(failure)))
}

fn read(console: &Console, request: &Request) -> Result<Markup> {
    #[derive(Deserialize)]
    struct Query {
        update: bool,
    }
    let snapshot = console.home.snapshot(&request.skill()?)?;
    acts::require_shown(request, &snapshot)?;
    let is_update = request.form::<Query>()?.update;
    let review = if is_update { console.catalog.review(&snapshot, &[])? } else { Review::between(None, &snapshot) };
    Ok(show(console.hints.slot(&review).get_or_init(|| Hints::of(&console.home, &review))))
}

fn show(hints: &Hints) -> Markup {
    html! {
        p.hint { (Hints::CAUTION) }
        dl {
            @for (topic, all) in &hints.by_topic {
                dt { (topic) }
                dd {
                    @for hint in all {
                        div {
                            code { (marked(&hint.name)) } " " span.hint { (marked(&hint.place)) } " "
                            @if hint.is_not_allowed { (badge(Tone::Warn, Hints::NOT_ALLOWED)) }
                        }
                    }
                }
            }
        }
        @for remark in &hints.remarks { p { (marked(remark)) } }
    }
}
