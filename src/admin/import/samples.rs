//! The sample skills, which are built into the program.

use include_dir::{Dir, include_dir};

use super::is_left_out;
use crate::error::{Kind, Result};
use crate::skill::Files;
use crate::text;

static SAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/sample-skills");

pub fn names() -> Vec<&'static str> {
    SAMPLES.dirs().filter_map(|sample| sample.path().to_str()).collect()
}

pub fn files(name: &str) -> Result<Files> {
    let sample = SAMPLES.dirs().find(|sample| sample.path().as_os_str() == name).ok_or_else(|| {
        Kind::BadInput
            .because(format!("there is no sample named {}", text::quoted(name)))
            .hint(format!("The samples are {}.", text::list(names())))
    })?;
    let mut files = Files::default();
    let mut folders = vec![sample];
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        for file in folder.files() {
            let path = file.path().strip_prefix(name).unwrap_or(file.path()).to_string_lossy();
            if !path.split(['/', '\\']).any(is_left_out) {
                files.insert(path.parse()?, file.contents())?;
            }
        }
    }
    Ok(files)
}
