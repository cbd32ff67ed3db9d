//! What a script is given, and what it reports about its own work.

use std::io::Read;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::{Kind, Result};

pub const MAX_STDOUT: u64 = 64 << 10;

/// The JSON file that `CW_REQUEST` names.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "Request")]
pub struct Request<'a> {
    /// The call's parameters, with defaults filled in.
    pub parameters: &'a Map<String, Value>,
    /// Copies of the call's files, in its order, relative to the script's folder.
    pub inputs: Vec<String>,
}

/// The one JSON object that a script prints. The model reads it, with the user's values masked.
#[derive(Deserialize, JsonSchema)]
#[schemars(title = "Result", extend("anyOf" = [{"required": ["summary"]}, {"required": ["error"]}]))]
pub struct Printed {
    /// What was done. Cut at 4,000 characters.
    summary: Option<String>,
    /// The first 50 are passed on, each cut at 500 characters.
    warnings: Option<Vec<String>>,
    metrics: Option<Map<String, Value>>,
    /// Ignored: the caller gets the names under which the files were delivered.
    #[expect(dead_code, reason = "it documents the key in the schema")]
    files: Option<Value>,
    /// In place of `summary`: fails the run with this reason. Cut at 500 characters.
    error: Option<String>,
}

/// The script's own words about a run that succeeded, neither masked nor cut.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub summary: String,
    pub warnings: Vec<String>,
    pub metrics: Map<String, Value>,
}

impl Report {
    /// Reads a script's stdout. A parser's own message may quote its input, so none is passed on.
    pub fn from_stdout(stdout: &[u8]) -> Result<Self> {
        let bad = |why: &str| Kind::BadResult.because(format!("the script's result {why}"));
        if stdout.trim_ascii().is_empty() {
            return Err(bad("is missing: it printed nothing"));
        }
        let object: Map<String, Value> = serde_json::from_slice(stdout).map_err(|error| {
            if is_at_non_number(stdout, &error) {
                return bad(
                    "holds NaN or Infinity, which JSON does not allow. The script must print null or text there",
                );
            }
            bad(&format!("is not exactly one JSON object, from line {} of its output", error.line()))
        })?;
        let printed: Printed = serde_json::from_value(Value::Object(object)).map_err(|_| {
            bad("has a wrong type: `summary` and `error` are text, `warnings` a list of texts, `metrics` an object")
        })?;
        if let Some(reason) = printed.error.filter(|reason| !reason.is_empty()) {
            return Err(Kind::Script.because(reason));
        }
        Ok(Self {
            summary: printed.summary.ok_or_else(|| bad("has no `summary`"))?,
            warnings: printed.warnings.unwrap_or_default(),
            metrics: printed.metrics.unwrap_or_default(),
        })
    }
}

/// The first `limit` bytes of what the script printed, and how many more there are.
pub fn printed(path: &Path, limit: u64) -> std::io::Result<(Vec<u8>, u64)> {
    let file = fs_err::File::open(path)?;
    let (size, mut start) = (file.metadata()?.len(), Vec::new());
    file.take(limit).read_to_end(&mut start)?;
    Ok((start, size.saturating_sub(limit)))
}

/// The metrics beside an `error`. They are not passed on, but `reveal` lets the reason quote them.
pub fn metrics_of_failure(stdout: &[u8]) -> Map<String, Value> {
    serde_json::from_slice::<Printed>(stdout).ok().and_then(|printed| printed.metrics).unwrap_or_default()
}

/// Whether parsing stopped at `NaN` or `Infinity`, which Python's `json` writes unasked.
fn is_at_non_number(stdout: &[u8], error: &serde_json::Error) -> bool {
    let line = stdout.split(|byte| *byte == b'\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
    let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
    rest.starts_with(b"NaN") || rest.starts_with(b"Infinity")
}
