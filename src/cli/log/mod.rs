mod listing;

use std::path::Path;

use jiff::Timestamp;

use super::terminal::{self, field, heading, quote, say};
use crate::error::{Kind, Result};
use crate::run::digest_of_folder;
use crate::skill::{Digest, SkillName};
use crate::store::Home;
use crate::store::log::{self, Action, Filter, HostDecision, OutcomeFilter, RunDetails, RunId, Undelivered};
use crate::text::{self, local_time};

pub const BEFORE_MASKING: &str = "Before masking, which only you see";

#[derive(clap::Args)]
pub struct Args {
    /// Show this run in full, with the script's stdout and stderr
    #[arg(conflicts_with_all = ["Listing", "verify", "expect"])]
    run: Option<RunId>,
    #[command(flatten)]
    listing: Listing,
    /// Check that no entry or run record was edited or removed, and print the head
    #[arg(long, conflicts_with = "Listing")]
    verify: bool,
    /// Verify, and check that the log still holds a head that you noted earlier
    #[arg(long, value_name = "HEAD", conflicts_with = "Listing")]
    expect: Option<Digest>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct Listing {
    /// Show only the newest entries
    #[arg(short = 'n', long, value_name = "COUNT")]
    last: Option<usize>,
    /// Only entries about this skill
    #[arg(long)]
    skill: Option<SkillName>,
    /// Only entries from this time on, such as 2026-03-31, 14:00, 2h or yesterday
    #[arg(long, value_name = "TIME", value_parser = log::parse_since)]
    since: Option<Timestamp>,
    /// Only calls that ended so: ok, failed, refused, or one failure's word
    #[arg(long, value_name = "WORD")]
    outcome: Option<OutcomeFilter>,
    /// Only runs that took or made this file; one that exists is also found by its content
    #[arg(long)]
    file: Option<String>,
    /// Only entries that hold all these words
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
    /// Show the newest entries, and then each new one as it comes
    #[arg(short, long)]
    follow: bool,
}

impl Listing {
    fn filter(&self) -> Result<Filter> {
        let (mut file_name, mut file_content) = (None, None);
        if let Some(written) = &self.file {
            let path = Path::new(written);
            let hash = |file: &Path| Ok(Digest::of_copy(fs_err::File::open(file)?, std::io::sink())?.0);
            if path.is_file() {
                file_content = Some(hash(path)?);
            } else if path.is_dir() {
                file_content = Some(digest_of_folder(path, |_, file| hash(file))?);
            }
            // The log has a path as the run's caller wrote it, which need not lead to the file from here.
            let is_from_here = path.exists() || path.is_absolute() || written.starts_with("./");
            let own_name = path.file_name().filter(|_| is_from_here).map(|name| name.to_string_lossy().into_owned());
            file_name = own_name.or_else(|| Some(text::with_slashes(written).trim_end_matches('/').to_owned()));
        }
        let search = self.search.clone().unwrap_or_default();
        Ok(Filter {
            skill: self.skill.clone(),
            since: self.since,
            outcome: self.outcome,
            file_name,
            file_content,
            search,
        })
    }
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
    if args.verify || args.expect.is_some() {
        return verify(home, args);
    }
    let Listing { last, follow, .. } = args.listing;
    let filter = args.listing.filter()?;
    if follow {
        listing::follow(home, &filter, last, args.json)
    } else {
        listing::print(home, &filter, last, args.json)
    }
}

fn verify(home: &Home, args: &Args) -> Result<()> {
    let verdict = log::verify(home, args.expect.as_ref())?;
    if args.json {
        terminal::json(&verdict);
    } else {
        match &verdict.head {
            Some(head) if verdict.problems.is_empty() => {
                say(&format!("The log is intact, up to entry {}.\nhead {head}", verdict.entries));
            }
            Some(head) => say(&format!("head {head}")),
            None if verdict.problems.is_empty() => say("Nothing is chained yet. The next entry seals all before it."),
            None => {}
        }
        if let Some(note) = verdict.note() {
            say(&note);
        }
        terminal::bullets("Found after the first", verdict.problems.get(1..).unwrap_or_default());
    }
    verdict.problems.first().map_or(Ok(()), |first| {
        Err(Kind::Changed.because(first).hint("Keep a copy of the home as it is, and compare it with a backup."))
    })
}

/// The answer before masking and the value of each placeholder, if anything was masked.
pub fn unmasked(details: &RunDetails) -> Option<String> {
    let values = details.masked.iter().map(|(placeholder, value)| format!("{placeholder} is {value}"));
    Some(format!("{}\n\n{}", details.original.as_ref()?, values.collect::<Vec<_>>().join("\n")))
}

pub fn print_run(details: &RunDetails) {
    let entry = &details.entry;
    terminal::styled(terminal::BOLD, &entry.subject());
    if let Some(doubt) = details.doubt() {
        terminal::styled(terminal::RED, doubt);
    }
    field("when", &format!("{} by {}, {} ms", local_time(entry.at), entry.who(), details.milliseconds));
    if let Some(client) = &entry.attribution.client {
        field("client", &client.to_string());
    }
    if let Some(confirmation) = &entry.attribution.confirmation {
        field("consent", &confirmation.to_string());
    }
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
        if let Some(destination) = run.destination.as_ref().filter(|_| !run.outputs.is_empty()) {
            field("destination", &destination.folder);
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
    if let Some(explanation) = details.output.explanation() {
        say(&format!("\n{explanation}"));
    }
}
