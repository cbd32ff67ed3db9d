//! Reads a moment in the past as people write it.

use jiff::civil::{DateTime, Time};
use jiff::{Span, Timestamp, ZonedDateTime};

use crate::error::{Kind, Result};
use crate::text;

pub fn parse_since(written: &str) -> Result<Timestamp> {
    moment(written.trim(), &ZonedDateTime::now()).ok_or_else(|| {
        Kind::BadInput
            .because(format!("{} is not a time", text::quoted(written)))
            .hint("Write it like 2026-03-31, 2026-03-31 14:00, 14:00, 2h, 3 days ago, today or yesterday.")
    })
}

fn moment(written: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    if let Ok(exact) = written.parse() {
        return Some(exact);
    }
    let lower_case = written.to_lowercase();
    let local = match lower_case.as_str() {
        "today" => now.date().into(),
        "yesterday" => now.date().yesterday().ok()?.into(),
        // Without the colon, 2026 would be read as 20:26.
        _ => match (written.parse::<DateTime>(), written.parse::<Time>()) {
            (Ok(local), _) => local,
            (_, Ok(time)) if written.contains(':') => now.date().to_datetime(time),
            _ => return Some(now.checked_sub(lower_case.parse::<Span>().ok()?.abs()).ok()?.timestamp()),
        },
    };
    Some(local.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_in_the_local_zone() {
        let now: ZonedDateTime = "2026-03-10T12:00+02:00[+02:00]".parse().unwrap();
        for (written, expected) in [
            ("2h", "2026-03-10T08:00:00Z"),
            ("3 days ago", "2026-03-07T10:00:00Z"),
            ("Yesterday", "2026-03-08T22:00:00Z"),
            ("2026-03-01", "2026-02-28T22:00:00Z"),
            ("2026-03-01 14:00", "2026-03-01T12:00:00Z"),
            ("2026-03-01T14:00:00Z", "2026-03-01T14:00:00Z"),
            ("09:30", "2026-03-10T07:30:00Z"),
        ] {
            assert_eq!(moment(written, &now).unwrap().to_string(), expected, "{written}");
        }
        assert_eq!([moment("2026", &now), moment("soon", &now)], [None, None]);
    }
}
