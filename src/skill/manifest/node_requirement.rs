//! The versions of Node that a manifest allows, written as in the `engines` of a package.json.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::error::{Error, Kind, Result};
use crate::text;

type Version = [u64; 3];

const FIRST: Version = [0; 3];
const LAST: Version = [u64::MAX; 3];

/// A version such as "22", or a range such as ">=20", "^20.10 || >=22" or ">=20 <25".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeRequirement {
    written: String,
    alternatives: Vec<Range<Version>>,
}

impl NodeRequirement {
    pub fn allows(&self, version: Version) -> bool {
        self.alternatives.iter().any(|range| range.contains(&version))
    }

    /// The lowest version that it allows from `floor` on, if there is one.
    pub fn lowest_from(&self, floor: Version) -> Option<Version> {
        self.alternatives.iter().map(|range| range.start.max(floor)).filter(|version| self.allows(*version)).min()
    }

    /// The same text however the requirement was spaced or abbreviated.
    pub fn canonical(&self) -> String {
        let numbers = self.alternatives.iter().flat_map(|range| [range.start, range.end]).flatten();
        numbers.map(|number| number.to_string() + " ").collect()
    }
}

impl FromStr for NodeRequirement {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        match written.split("||").map(read_alternative).collect() {
            Some(alternatives) => Ok(Self { written: text::folded(written), alternatives }),
            None => Err(Kind::BadInput.because(format!("{} is not a Node version or range", text::quoted(written)))),
        }
    }
}

impl fmt::Display for NodeRequirement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.written)
    }
}

/// Comparisons that must all hold, such as `>=20 <25`.
fn read_alternative(written: &str) -> Option<Range<Version>> {
    let mut allowed = FIRST..LAST;
    let mut rest = written.trim();
    loop {
        let (operator, after) = rest.split_at(rest.find(|c: char| c.is_ascii_digit())?);
        let (version, others) = after.split_once([' ', ',']).unwrap_or((after, ""));
        let range = read_comparison(operator.trim_end_matches('v').trim(), version)?;
        allowed = allowed.start.max(range.start)..allowed.end.min(range.end);
        rest = others.trim();
        if rest.is_empty() {
            return Some(allowed);
        }
    }
}

fn read_comparison(operator: &str, version: &str) -> Option<Range<Version>> {
    let parts = version.trim_end_matches(".x").trim_end_matches(".*").split('.');
    let numbers: Vec<u64> = parts.map(|part| part.parse::<u32>().ok().map(u64::from)).collect::<Option<_>>()?;
    let mut first = FIRST;
    first.get_mut(..numbers.len())?.copy_from_slice(&numbers);
    // The first version that no longer starts with this many of the numbers.
    let past = |count: usize| {
        let mut next = FIRST;
        next[..count].copy_from_slice(&numbers[..count]);
        next[count - 1] += 1;
        next
    };
    Some(match operator {
        "" | "=" | "==" => first..past(numbers.len()),
        ">=" => first..LAST,
        ">" => past(numbers.len())..LAST,
        "<=" => FIRST..past(numbers.len()),
        "<" => FIRST..first,
        "^" => first..past(1),
        "~" => first..past(numbers.len().min(2)),
        _ => return None,
    })
}
