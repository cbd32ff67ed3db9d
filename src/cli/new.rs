use std::path::PathBuf;

use super::terminal::say;
use crate::admin::scaffold;
use crate::error::Result;
use crate::skill::{SkillName, manifest};
use crate::store::folder;

#[derive(clap::Args)]
pub struct Args {
    /// The skill's name, or a path that ends in it
    #[arg(value_name = "NAME", value_parser = super::paths::expanded)]
    folder: PathBuf,
}

pub fn run(Args { folder: root }: &Args) -> Result<()> {
    let name: SkillName = root.file_name().unwrap_or_default().to_string_lossy().parse()?;
    if root.symlink_metadata().is_ok() {
        return Err(folder::already_there(root));
    }
    fs_err::create_dir_all(root.join("scripts"))?;
    for (path, bytes) in scaffold::files(&name)?.iter() {
        let text = String::from_utf8_lossy(bytes);
        let text = if path.as_str() == manifest::FILE { scaffold::with_schema_line(&text).into() } else { text };
        folder::write_new(&root.join(path.as_str()), text.as_bytes())?;
    }
    folder::write_new(&root.join(scaffold::SCHEMA_FILE), scaffold::SCHEMA.as_bytes())?;
    let (root, script) = (root.display(), scaffold::SCRIPT);
    say(&format!("Made {root}. It runs as it is:\n  skillgate try {root} {script} --workdir . -i FILE.txt"));
    say(&format!("If your script needs packages:\n  skillgate lock {root} PACKAGE..."));
    Ok(())
}
