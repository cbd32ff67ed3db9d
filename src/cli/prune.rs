use std::time::Duration;

use super::terminal::{self, say};
use crate::admin::Admin;
use crate::error::Result;
use crate::store::Home;

#[derive(clap::Args)]
pub struct Args {
    /// Keep versions, run logs and long answers that are younger than this
    #[arg(long, value_name = "DAYS", default_value_t = 30)]
    older_than: u32,
    /// Only say what would be removed
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let pruned = Admin::new(home).prune(Duration::from_hours(24) * args.older_than, args.dry_run)?;
    if args.json {
        terminal::json(&pruned);
        return Ok(());
    }
    say(&format!("{} {}.", if args.dry_run { "Would remove" } else { "Removed" }, pruned.summary()));
    Ok(())
}
