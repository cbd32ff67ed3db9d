//! The sample skills, which are built into the program.

use std::collections::HashSet;

use include_dir::{Dir, File, include_dir};

use super::is_left_out;
use crate::error::{Kind, Result};
use crate::skill::Files;
use crate::text;

static SAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/sample-skills");

/// The modules that several samples use. A skill must hold all its code, so each gets its own copy of those it imports.
const SHARED: &str = "_shared";

fn samples() -> impl Iterator<Item = &'static Dir<'static>> {
    SAMPLES.dirs().filter(|folder| folder.path().as_os_str() != SHARED)
}

pub fn names() -> Vec<&'static str> {
    samples().filter_map(|sample| sample.path().to_str()).collect()
}

pub fn files(name: &str) -> Result<Files> {
    let sample = samples().find(|sample| sample.path().as_os_str() == name).ok_or_else(|| {
        Kind::BadInput
            .because(format!("there is no sample named {}", text::quoted(name)))
            .hint(format!("The samples are {}.", text::list(names())))
    })?;
    let mut files = Files::default();
    let mut folders = vec![sample];
    let mut imported = Vec::new();
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        for file in folder.files() {
            let path = file.path().strip_prefix(name).unwrap_or(file.path()).to_string_lossy();
            if !path.split(['/', '\\']).any(is_left_out) {
                files.insert(path.parse()?, file.contents())?;
                imported.extend(imports(file));
            }
        }
    }
    let mut added = HashSet::new();
    while let Some(module) = imported.pop() {
        if let Some(file) = SAMPLES.get_file(format!("{SHARED}/{module}.py"))
            && added.insert(module)
        {
            files.insert(format!("scripts/{module}.py").parse()?, file.contents())?;
            imported.extend(imports(file));
        }
    }
    Ok(files)
}

/// The module of each line such as `import labels` or `from table import Table`.
fn imports(file: &'static File) -> impl Iterator<Item = &'static str> {
    let lines = file.contents_utf8().unwrap_or_default().lines();
    lines.filter_map(|line| line.strip_prefix("from ").or(line.strip_prefix("import "))?.split(' ').next())
}
