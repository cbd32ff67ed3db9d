use serde_json::json;

use super::{review, terminal};
use crate::catalog::Catalog;
use crate::error::Result;
use crate::skill::SkillName;
use crate::store::Home;

#[derive(clap::Args)]
pub struct Args {
    skill: SkillName,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let review = Catalog::new(home).changes(&home.snapshot(&args.skill)?)?;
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
        terminal::page(&review::changes(&review).0);
        review::print_notices(&review.notices());
    }
    Ok(())
}
