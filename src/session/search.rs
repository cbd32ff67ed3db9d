//! Ranks skills and scripts by the words of a query.

use std::collections::BTreeSet;

use super::listing::{ListedScript, ListedSkill};
use crate::text;

/// What a search finds: a script, or a skill that has none.
pub type Hit<'a> = (&'a ListedSkill, Option<&'a ListedScript>);

fn words(text: &str) -> BTreeSet<String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Best first. A word counts for more the rarer it is, and when it matches exactly or is the script's own.
pub fn ranked<'a>(hits: Vec<Hit<'a>>, query: &str) -> Vec<Hit<'a>> {
    let wanted = words(&text::cut(query, 500));
    if wanted.is_empty() {
        return hits;
    }
    let vocabularies: Vec<_> = hits
        .iter()
        .map(|(skill, script)| {
            let own = script.map(|script| format!("{} {}", script.id.script, script.description));
            [words(&own.unwrap_or_default()), words(&format!("{} {}", skill.name, skill.description))]
        })
        .collect();
    let mut totals = vec![0; hits.len()];
    for word in &wanted {
        // A shared beginning stands in for a stemmer: "payments" finds "payment".
        let is_near = |other: &String| {
            word.len().min(other.len()) >= 4
                && !word.starts_with(char::is_numeric)
                && (other.starts_with(word) || word.starts_with(other))
        };
        let closeness =
            |words: &BTreeSet<String>| if words.contains(word) { 2 } else { usize::from(words.iter().any(is_near)) };
        let found: Vec<_> =
            vocabularies.iter().map(|[own, skill]| (3 * closeness(own)).max(2 * closeness(skill))).collect();
        let rarity =
            1 + (hits.len() / found.iter().filter(|strength| **strength > 0).count().max(1)).max(1).ilog2() as usize;
        for (total, strength) in totals.iter_mut().zip(found) {
            *total += strength * rarity;
        }
    }
    let mut scored: Vec<_> = totals.into_iter().zip(hits).filter(|(score, _)| *score > 0).collect();
    scored.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    scored.into_iter().map(|(_, hit)| hit).collect()
}
