use serde_json::json;

use super::{review, terminal};
use crate::approval::Review;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::skill::SkillName;
use crate::store::Home;

#[derive(clap::Args)]
pub struct Args {
    skill: SkillName,
    /// Show the whole skill, as for its first review
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let snapshot = home.snapshot(&args.skill)?;
    let review = if args.all { Review::between(None, &snapshot) } else { Catalog::new(home).changes(&snapshot)? };
    if args.json {
        terminal::json(&json!({
            "name": args.skill,
            "approved_digest": review.base_digest(),
            "digest": review.snapshot().digest(),
            "notices": review.notices(),
            "permissions": review.permission_changes(),
            "files": review.file_changes(),
        }));
    } else {
        terminal::page(&review::whole(&review, |_| true, Some(home)).0);
    }
    Ok(())
}
