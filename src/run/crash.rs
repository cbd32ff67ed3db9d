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
    let name = Path::new(runtime::CRASH_REPORT);
    let file = folder::open(&run.folder.work()).and_then(|work| folder::open_plain_file(&work, name)).ok()?;
    let mut report = Vec::new();
    file.take(MAX_REPORT_BYTES).read_to_end(&mut report).ok()?;
    let report = String::from_utf8_lossy(&report);
    let class = report.lines().next().filter(|class| is_a_name(class))?;
    let place = report.lines().skip(1).find_map(|frame| place_in_skill(run, frame));
    let place = place.map(|place| format!(" at {place}")).unwrap_or_default();
    let detail = report.lines().skip(1).find_map(detail_in).unwrap_or_default();
    Some(format!("{class}{place}{detail}"))
}

fn is_a_name(word: &str) -> bool {
    word.len() <= MAX_CLASS_BYTES
        && word.starts_with(|first: char| !first.is_ascii_digit())
        && word.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
}

fn detail_in(line: &str) -> Option<String> {
    match line.split_once(' ')? {
        ("code", code) if is_a_name(code) => Some(format!(" ({code})")),
        ("needs", other @ ("Bun" | "Deno")) => Some(format!(": it needs {other}, and skillgate runs only Node")),
        _ => None,
    }
}

fn place_in_skill(run: &PreparedRun, frame: &str) -> Option<String> {
    let (line, path) = frame.split_once(' ')?;
    let path = text::with_slashes(Path::new(path).strip_prefix(run.folder.skill()).ok()?.to_str()?);
    let last_line = run.approved.snapshot().files().get(&path)?.split(|byte| *byte == b'\n').count();
    let line = line.parse::<usize>().ok().filter(|line| (1..=last_line).contains(line))?;
    Some(format!("{} line {line}", text::line(&path)))
}
