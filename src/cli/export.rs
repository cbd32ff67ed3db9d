use std::path::PathBuf;

use super::terminal::say;
use crate::admin::export;
use crate::error::Result;
use crate::skill::SkillName;
use crate::store::{Home, folder};

#[derive(clap::Args)]
pub struct Args {
    skill: SkillName,
    /// The ZIP file to write [default: SKILL.zip]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(home: &Home, Args { skill, output }: Args) -> Result<()> {
    let snapshot = home.snapshot(&skill)?;
    let path = output.unwrap_or_else(|| format!("{skill}.zip").into());
    folder::write_new(&path, &export::zip(&snapshot)?)?;
    say(&format!("Wrote {skill} {} to {}.", snapshot.digest().short(), path.display()));
    if let Some(own) =
        snapshot.skill().front_matter.as_ref().and_then(|head| head.name.as_ref()).filter(|own| **own != skill)
    {
        say(&format!("Its SKILL.md calls it {own}, so add it with `--as {skill}` to keep it apart."));
    }
    Ok(())
}
