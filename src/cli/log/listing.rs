//! Prints entries as they are read, so that a log of any length takes the same memory.

use std::fmt::Write;
use std::io::Write as _;
use std::time::Duration;

use crate::cli::terminal;
use crate::error::Result;
use crate::store::Home;
use crate::store::log::{self, Action, Entry, Filter, Position};
use crate::text::{self, local_time};

const HEADER: [&str; 6] = ["WHEN", "WHO", "ACTION", "WHAT", "DIGEST", "DETAILS"];
/// `--json` has the whole text.
const MAX_TOLD_COLUMNS: usize = 80;
const MAX_SUBJECT_COLUMNS: usize = 50;
const ROWS_AT_ONCE: usize = 1000;
const SHOWN_BEFORE_FOLLOWING: usize = 10;
const LOOK_EVERY: Duration = Duration::from_millis(200);

pub fn print(home: &Home, filter: &Filter, last: Option<usize>, as_json: bool) -> Result<()> {
    let start = last.map_or(Ok(Position::default()), |count| log::start_of_last(home, filter, count))?;
    let (mut table, mut count) = (Table::default(), 0);
    // An element is printed once it is known whether a comma follows it.
    let mut held_back = "[".to_owned();
    log::for_each(home, filter, start, |entry| {
        // More may have been appended since the start was found.
        if last == Some(count) {
            return Ok(());
        }
        if as_json {
            print_line(&format!("{held_back}{}", if count == 0 { "" } else { "," }));
            held_back = format!("  {}", json_of(home, entry, true)?.replace('\n', "\n  "));
        } else {
            table.add(&entry);
        }
        count += 1;
        Ok(())
    })?;
    match (as_json, count) {
        (true, 0) => print_line("[]"),
        (true, _) => print_line(&format!("{held_back}\n]")),
        (false, 0) if log::end(home)? == Position::default() => print_line("Nothing has happened in this home yet."),
        (false, 0) => print_line("No entry matches."),
        (false, _) => table.flush(),
    }
    Ok(())
}

/// Ends only with an error or a signal. As JSON, each entry is one line.
pub fn follow(home: &Home, filter: &Filter, last: Option<usize>, as_json: bool) -> Result<()> {
    let all_since = filter.since.map(|_| usize::MAX);
    let mut position = log::start_of_last(home, filter, last.or(all_since).unwrap_or(SHOWN_BEFORE_FOLLOWING))?;
    let mut table = Table::default();
    loop {
        position = log::for_each(home, filter, position, |entry| {
            if as_json {
                print_line(&json_of(home, entry, false)?);
            } else {
                table.add(&entry);
            }
            Ok(())
        })?;
        table.flush();
        std::thread::sleep(LOOK_EVERY);
    }
}

/// `text` is safe to show already. When its reader goes, as `head` does, there is nothing left to do.
fn print_line(text: &str) {
    if let Err(error) = writeln!(std::io::stdout(), "{text}") {
        let has_reader_gone = error.kind() == std::io::ErrorKind::BrokenPipe;
        if !has_reader_gone {
            terminal::report(&error.into());
        }
        std::process::exit(i32::from(!has_reader_gone));
    }
}

fn json_of(home: &Home, mut entry: Entry, is_indented: bool) -> serde_json::Result<String> {
    if let Some(digest) = &entry.answer_sha256 {
        entry.answer = log::long_answer(home, digest).inspect_err(|error| terminal::warn(error.cause())).ok().flatten();
    }
    let json = if is_indented { serde_json::to_string_pretty(&entry) } else { serde_json::to_string(&entry) };
    Ok(text::json(&json?))
}

/// A table that is printed in parts. Its columns widen when a later part needs that.
#[derive(Default)]
struct Table {
    rows: Vec<[String; 6]>,
    widths: [usize; 6],
    has_header: bool,
}

impl Table {
    fn add(&mut self, entry: &Entry) {
        if !std::mem::replace(&mut self.has_header, true) {
            self.rows.push(HEADER.map(str::to_owned));
        }
        self.rows.push(row(entry).map(|cell| text::line(&cell)));
        if self.rows.len() >= ROWS_AT_ONCE {
            self.flush();
        }
    }

    fn flush(&mut self) {
        for row in &self.rows {
            for (width, cell) in self.widths.iter_mut().zip(row) {
                *width = cell.chars().count().max(*width);
            }
        }
        let mut lines = Vec::new();
        for [cells @ .., details] in self.rows.drain(..) {
            let mut line = String::new();
            for (width, cell) in self.widths.iter().zip(cells) {
                let _ = write!(line, "{cell:width$}  ");
            }
            lines.push((line + &details).trim_end().to_owned());
        }
        if !lines.is_empty() {
            print_line(&lines.join("\n"));
        }
    }
}

fn row(entry: &Entry) -> [String; 6] {
    let batch = entry.batch.as_ref().map(|batch| format!(", in batch {}", batch.id)).unwrap_or_default();
    let run = entry.run.as_ref().map(|run| format!("{} {}{batch}", run.id, run.outcome));
    let refusal = entry.refusal.as_ref().map(|told| text::cut(told, MAX_TOLD_COLUMNS));
    let released = entry.released.as_ref().map(|file| format!("{} ({})", file.name, text::size(file.bytes)));
    let asked =
        entry.note.as_ref().filter(|_| entry.action == Action::Call).map(|note| text::cut(note, MAX_TOLD_COLUMNS));
    let doubt = entry.doubt.map(|doubt| format!("[{}] ", doubt.words().to_uppercase())).unwrap_or_default();
    [
        local_time(entry.at),
        entry.who(),
        entry.action.to_string(),
        text::cut(&entry.subject(), MAX_SUBJECT_COLUMNS),
        entry.digest.as_ref().map_or("", |digest| digest.short()).to_owned(),
        doubt + &run.or(refusal).or(released).or(asked).or_else(|| entry.note.clone()).unwrap_or_default(),
    ]
}
