//! Remembers successful runs, so that nobody pays twice after a retry.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::PreparedRun;
use crate::skill::Digest;
use crate::store::log::RunId;
use crate::store::{Durability, Home, read_json, write_json};
use crate::text;

const MAX_NAMED: usize = 10;

#[derive(Serialize, Deserialize)]
struct Earlier {
    run: RunId,
    at: Timestamp,
    files: Vec<String>,
}

fn path(home: &Home, run: &PreparedRun) -> PathBuf {
    let inputs: Vec<_> = run.inputs.iter().map(|input| &input.file.sha256).collect();
    let same =
        json!([run.approved.snapshot().digest(), run.approved.script().name, run.arguments.parameters(), inputs]);
    home.root().join("repeats").join(format!("{}.json", Digest::of(same.to_string().as_bytes())))
}

pub fn warning(home: &Home, run: &PreparedRun) -> Option<String> {
    let Earlier { run, at, files } = read_json(&path(home, run), "").ok()??;
    let when = at.strftime("%Y-%m-%d %H:%M UTC");
    let made = match files.len() {
        0 => String::new(),
        1..=MAX_NAMED => format!(" It made {}; use only one of the two results.", text::list(&files)),
        all => format!(
            " It made {} and {} more; use only one of the two results.",
            text::list(&files[..MAX_NAMED]),
            all - MAX_NAMED
        ),
    };
    Some(format!("This repeats run {run} of {when}, with the same script, parameters and input.{made}"))
}

pub fn remember(home: &Home, run: &PreparedRun, files: &[String]) -> std::io::Result<()> {
    let this = Earlier { run: run.id().clone(), at: Timestamp::now(), files: files.to_vec() };
    write_json(&path(home, run), &this, Durability::Cached)
}
