//! Imports run one way, which is what keeps `mcp` from approving and `skill` pure.

use include_dir::{Dir, include_dir};

static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src");

const LAYERS: [&[&str]; 9] = [
    &["cli"],
    &["mcp", "ui"],
    &["catalog", "admin", "adopt"],
    &["run"],
    &["runtime"],
    &["environment", "approval"],
    &["sandbox", "store"],
    &["skill"],
    &["error", "text", "process"],
];

fn sources(folder: &'static Dir, found: &mut Vec<(String, &'static str)>) {
    found.extend(
        folder
            .files()
            .map(|file| (file.path().to_string_lossy().into_owned(), file.contents_utf8().unwrap_or_default())),
    );
    folder.dirs().for_each(|inner| sources(inner, found));
}

#[test]
fn imports_run_one_way() {
    let layer = |module: &str| {
        LAYERS.iter().position(|layer| layer.contains(&module)).unwrap_or_else(|| panic!("{module} has no layer"))
    };
    let first_word = |text: &str| text.split(|c: char| !c.is_ascii_lowercase()).next().unwrap().to_owned();
    let mut files = Vec::new();
    sources(&SOURCE, &mut files);
    assert!(files.len() > 50);
    for (path, code) in files.iter().filter(|(path, _)| !["lib.rs", "main.rs"].contains(&path.as_str())) {
        let module = first_word(path);
        for imported in code.split("crate::").skip(1).map(first_word) {
            let is_fine = imported.is_empty() || imported == module || layer(&imported) > layer(&module);
            assert!(is_fine, "{path} imports {imported}");
            assert!(module != "mcp" || !["admin", "adopt"].contains(&imported.as_str()), "{path} could approve");
        }
        assert!(
            module != "mcp"
                || !["Editor", "store::Home", "log::details", "::trial"].iter().any(|name| code.contains(name)),
            "{path}"
        );
        assert!(
            module != "skill" || !["fs::", "fs_err", "crate::process"].iter().any(|name| code.contains(name)),
            "{path}"
        );
    }
}
