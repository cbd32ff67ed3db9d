//! Remembers successful runs, so that nobody pays twice after a retry.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::prepared::PreparedRun;
use crate::skill::Digest;
use crate::store::log::RunId;
use crate::store::{Durability, Home, read_json, write_json};
use crate::text;

const MAX_NAMED: usize = 10;

/// The first run stays on record, since its files are the likeliest to have been used.
#[derive(Serialize, Deserialize)]
struct History {
    first: RunId,
    at: Timestamp,
    destination: PathBuf,
    latest: RunId,
    runs: usize,
    /// The earliest of the files that these runs delivered to `destination`.
    files: Vec<String>,
}

/// The same for runs with the same code, parameters and input bytes. A saved parameter counts like one that was passed.
pub fn fingerprint(run: &PreparedRun) -> Digest {
    let inputs: Vec<_> = run.inputs.named.iter().map(|input| &input.file.sha256).collect();
    let same = json!([run.approved.snapshot().digest(), run.approved.script().name, run.arguments.values(), inputs]);
    Digest::of(same.to_string().as_bytes())
}

fn path(home: &Home, fingerprint: &Digest) -> PathBuf {
    home.root().join("repeats").join(format!("{fingerprint}.json"))
}

fn history(home: &Home, fingerprint: &Digest) -> Option<History> {
    read_json(&path(home, fingerprint), "").ok()?
}

/// `show` masks the name of an earlier file as it was masked then.
pub fn warning(
    home: &Home,
    fingerprint: &Digest,
    destination: &Path,
    has_state: bool,
    show: impl Fn(&str) -> String,
) -> Option<String> {
    let History { first, at, destination: earlier_destination, runs, files, .. } = history(home, fingerprint)?;
    let others = if runs > 1 { format!(" and {} since", runs - 1) } else { String::new() };
    let place = if earlier_destination == destination { "" } else { " in another folder" };
    let advice = if has_state { "" } else { "; use only one result" };
    let effect = if has_state { " The script keeps state, so each of these runs took effect." } else { "" };
    let made = match text::list(files.iter().map(|file| show(file))) {
        names if names.is_empty() => String::new(),
        names => format!(" That made {names}{}{place}{advice}.", if files.len() == MAX_NAMED { ", ..." } else { "" }),
    };
    let when = at.strftime("%Y-%m-%d %H:%M UTC");
    Some(format!(
        "This repeats run {first} of {when}{others}, with the same script, parameters and input.{made}{effect}"
    ))
}

pub fn remember(
    home: &Home,
    fingerprint: &Digest,
    run: &RunId,
    destination: &Path,
    files: &[String],
) -> std::io::Result<()> {
    let mut history = match history(home, fingerprint) {
        Some(history) if history.latest == *run => return Ok(()),
        Some(history) => History { latest: run.clone(), runs: history.runs + 1, ..history },
        None => {
            let destination = destination.to_owned();
            History {
                first: run.clone(),
                at: Timestamp::now(),
                destination,
                latest: run.clone(),
                runs: 1,
                files: Vec::new(),
            }
        }
    };
    if history.destination == destination {
        history.files.extend_from_slice(files);
        history.files.truncate(MAX_NAMED);
    }
    write_json(&path(home, fingerprint), &history, Durability::Cached)
}
