use super::terminal::{self, field, heading, quote, say};
use crate::error::Result;
use crate::store::Home;
use crate::store::log::{self, Action, Entry, HostDecision, RunDetails, RunId, Undelivered};
use crate::text::{self, local_time};

/// `--json` has the whole text.
const MAX_REFUSAL_COLUMNS: usize = 80;

pub const BEFORE_MASKING: &str = "Before masking, which only you see";

#[derive(clap::Args)]
pub struct Args {
    /// Show this run in full, with the script's stdout and stderr
    run: Option<RunId>,
    /// Show only the newest entries
    #[arg(short = 'n', long, value_name = "COUNT", conflicts_with = "run")]
    last: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    if let Some(id) = &args.run {
        let details = log::details(home, id)?;
        if args.json {
            terminal::json(&details)
        } else {
            print_run(&details)
        }
        return Ok(());
    }
    let entries = log::entries(home, args.last.unwrap_or(usize::MAX))?;
    if args.json {
        terminal::json(&entries);
    } else if entries.is_empty() {
        say("Nothing has happened in this home yet.");
    } else {
        terminal::table(&["WHEN", "WHO", "ACTION", "WHAT", "DIGEST", "DETAILS"], entries.iter().map(row).collect());
    }
    Ok(())
}

/// The answer before masking and the value of each placeholder, if anything was masked.
pub fn unmasked(details: &RunDetails) -> Option<String> {
    let values = details.masked.iter().map(|(placeholder, value)| format!("{placeholder} is {value}"));
    Some(format!("{}\n\n{}", details.original.as_ref()?, values.collect::<Vec<_>>().join("\n")))
}

fn row(entry: &Entry) -> Vec<String> {
    let batch = entry.batch.as_ref().map(|batch| format!(", in batch {}", batch.id)).unwrap_or_default();
    let run = entry.run.as_ref().map(|run| format!("{} {}{batch}", run.id, run.outcome));
    let refusal = entry.refusal.as_ref().map(|told| text::cut(told, MAX_REFUSAL_COLUMNS));
    let released = entry.released.as_ref().map(|file| format!("{} ({})", file.name, text::size(file.bytes)));
    vec![
        local_time(entry.at),
        entry.who(),
        entry.action.to_string(),
        entry.subject(),
        entry.digest.as_ref().map_or("", |digest| digest.short()).to_owned(),
        run.or(refusal).or(released).or_else(|| entry.note.clone()).unwrap_or_default(),
    ]
}

pub fn print_run(details: &RunDetails) {
    let entry = &details.entry;
    terminal::styled(terminal::BOLD, &entry.subject());
    field("when", &format!("{} by {}, {} ms", local_time(entry.at), entry.who(), details.milliseconds));
    if entry.action == Action::Try {
        field("approval", "none: this was an author's trial");
    }
    if let Some(batch) = &entry.batch {
        field("batch", batch.id.as_str());
    }
    if let Some(digest) = &entry.digest {
        field("digest", digest.as_str());
    }
    field("parameters", &serde_json::json!(details.parameters).to_string());
    if let Some(run) = &entry.run {
        for file in &run.inputs {
            field("input", &file.to_string());
        }
        for file in &run.outputs {
            field("output", &file.to_string());
        }
        field("outcome", &run.outcome.to_string());
    }
    for Undelivered { name, reason } in &details.undelivered {
        field("undelivered", &format!("{name} ({reason})"));
    }
    for HostDecision { target, verdict, times } in &details.hosts {
        field("host", &format!("{target} {verdict} ({times}x)"));
    }
    if let Some(code) = &details.exit_code {
        field("exit code", &code.to_string());
    }
    let original = unmasked(details).unwrap_or_default();
    let drafts = details.drafts.iter().map(|(name, text)| (name.as_str(), text));
    let answer =
        if entry.batch.is_some() { "Its result, which the batch summed up" } else { "What the caller was told" };
    let told = [(answer, &details.answer), (BEFORE_MASKING, &original)];
    for (title, content) in drafts.chain(told).chain([("stdout", &details.stdout), ("stderr", &details.stderr)]) {
        if !content.is_empty() {
            heading(&text::line(title));
            quote(content);
        }
    }
}
