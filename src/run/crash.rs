//! Says how a script crashed, in words that cannot be the user's: a class's name, and a line of the skill's own code.

use std::io::Read;
use std::path::Path;

use super::prepared::PreparedRun;
use crate::store::folder;
use crate::{runtime, text};

const MAX_CLASS_BYTES: usize = 60;
/// A runaway recursion has a thousand frames, and the first of them are enough.
const MAX_REPORT_BYTES: u64 = 64 << 10;

/// Such as `ValueError at scripts/go.py line 9`. The script could write the runtime's report too, so all of it is checked.
pub fn describe(run: &PreparedRun) -> Option<String> {
    let name = runtime::of(run.approved.script().language).crash_report()?;
    let file =
        folder::open(&run.folder.work()).and_then(|work| folder::open_plain_file(&work, Path::new(name))).ok()?;
    let mut report = Vec::new();
    file.take(MAX_REPORT_BYTES).read_to_end(&mut report).ok()?;
    let report = String::from_utf8_lossy(&report);
    let mut lines = report.lines();
    let is_a_name = |class: &&str| {
        class.len() <= MAX_CLASS_BYTES
            && class.starts_with(|first: char| !first.is_ascii_digit())
            && class.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
    };
    let class = lines.next().filter(is_a_name)?;
    Some(match lines.find_map(|frame| place_in_skill(run, frame)) {
        Some(place) => format!("{class} at {place}"),
        None => class.to_owned(),
    })
}

fn place_in_skill(run: &PreparedRun, frame: &str) -> Option<String> {
    let (line, path) = frame.split_once(' ')?;
    let path = text::with_slashes(Path::new(path).strip_prefix(run.folder.skill()).ok()?.to_str()?);
    let last_line = run.approved.snapshot().files().get(&path)?.split(|byte| *byte == b'\n').count();
    let line = line.parse::<usize>().ok().filter(|line| (1..=last_line).contains(line))?;
    Some(format!("{} line {line}", text::line(&path)))
}
