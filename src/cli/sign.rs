use std::path::PathBuf;

use super::review;
use super::terminal::say;
use crate::admin::Admin;
use crate::approval::Review;
use crate::error::Result;
use crate::skill::SkillName;
use crate::store::Home;

#[derive(clap::Args)]
pub struct Args {
    skill: SkillName,
    /// Your SSH key, or the .pub file of one in your agent
    #[arg(long, value_name = "FILE", value_parser = super::paths::expanded)]
    key: PathBuf,
}

pub fn run(home: &Home, Args { skill, key }: &Args) -> Result<()> {
    let review = Review::between(None, &home.snapshot(skill)?);
    review::print_overview(review.snapshot());
    let signed = Admin::new(home).sign(&review, key)?;
    say(&format!("Signed as its author, with {}.", signed.fingerprint()));
    say(&format!("To pass it to a reviewer: skillgate export {skill} --signed -o FILE"));
    Ok(())
}
