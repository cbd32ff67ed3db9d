//! What a skill's source files say, beside its manifest.

use std::borrow::Cow;

use super::manifest::{self, Manifest, Reveal};
use super::{Files, INSTRUCTIONS_FILE, Language, Problem, SkillPath, is_typescript, npm};

/// The text that masking takes for the author's words: the code with its files' names, the manifest and SKILL.md. Data
/// files and tests are left out, since they are full of names and amounts like the user's.
pub fn authors_text<'a>(manifest: &Manifest, files: &'a Files) -> Vec<Cow<'a, str>> {
    let is_entry = |path: &SkillPath| manifest.scripts.iter().any(|script| script.entry == *path);
    let is_library = |path: &SkillPath| npm::is_in_packages_folder(path.as_str()) || path.as_str().contains(".min.");
    let is_authors = |path: &SkillPath| !is_test(path) && !is_library(path);
    // In a skill that cannot run it, JavaScript is a web page's asset, and often a library with lists of names.
    let may_run = |path: &SkillPath| Language::of(path) != Some(Language::Node) || manifest.node.is_some();
    let is_own_code = |path: &SkillPath, source: &[u8]| {
        is_authors(path) && (source.starts_with(b"#!") || Language::of(path).is_some() && may_run(path))
    };
    let code = files.iter().filter(|(path, source)| is_entry(path) || is_own_code(path, source));
    let prose = [manifest::FILE, INSTRUCTIONS_FILE].into_iter().filter_map(|name| files.get_in_any_case(name));
    let texts = code.flat_map(|(path, source)| [path.as_str().as_bytes(), source]).chain(prose);
    texts.map(|bytes| encoding_rs::UTF_8.decode(bytes).0).collect()
}

fn is_test(path: &SkillPath) -> bool {
    const FOLDERS: [&str; 8] =
        ["test", "tests", "__tests__", "__mocks__", "__fixtures__", "testdata", "fixtures", "evals"];
    let path = path.as_str().to_lowercase();
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", &path));
    let mut words_of_name = name.split(['_', '-', '.']);
    folders.split('/').any(|folder| FOLDERS.contains(&folder))
        || name.contains(".spec.")
        || words_of_name.any(|word| ["test", "tests", "conftest"].contains(&word))
}

/// Covers each entry, and each helper that another script names. Any other file never runs, and may stay as it is.
pub fn misread_scripts(manifest: &Manifest, files: &Files) -> Vec<Problem> {
    let of_entry = |path: &SkillPath| Some(manifest.scripts.iter().find(|script| script.entry == *path)?.language);
    let all_code = || {
        files.iter().filter_map(|(path, source)| Some((path, source, Language::of(path).or_else(|| of_entry(path))?)))
    };
    let scripts = || all_code().filter(|(.., language)| *language != Language::Node || manifest.node.is_some());
    let may_run = |path: &SkillPath| {
        let name = path.as_str().rsplit('/').next().unwrap_or_default();
        manifest.scripts.iter().any(|script| script.entry == *path)
            || scripts().any(|(other, source, _)| other != path && String::from_utf8_lossy(source).contains(name))
    };
    let mut problems = Vec::new();
    for (path, source, language) in scripts() {
        if let Some(why) = language.misreading(source).filter(|_| may_run(path)) {
            problems.push(Problem::new(path, why, "Save it as UTF-8 with LF line endings, as `dos2unix` does."));
        }
    }
    problems
}

/// A waiting interpreter passes these over, since their code would run before the call that it belongs to.
pub fn own_modules_in_preload(manifest: &Manifest, files: &Files) -> Vec<String> {
    let mut warnings = Vec::new();
    for script in &manifest.scripts {
        let folder = script.entry.as_str().rsplit_once('/').map_or("", |(folder, _)| folder);
        for module in &script.preload {
            let top = module.split('.').next().unwrap_or(module);
            let is_it = |path: &str| path.split(['/', '.']).next() == Some(top);
            let beside_entry =
                |path: &str| path.strip_prefix(folder).is_some_and(|rest| is_it(rest.trim_start_matches('/')));
            let mut sources = files.iter().filter(|(path, _)| Language::of(path) == Some(script.language));
            if sources.any(|(path, _)| is_it(path.as_str()) || beside_entry(path.as_str())) {
                warnings.push(format!(
                    "{} preloads {module}, which is the skill's own and so is never preloaded",
                    script.name
                ));
            }
        }
    }
    warnings
}

/// In an earlier Node, `if (import.meta.main)` is false, so the script does nothing and succeeds.
pub fn main_checks_of_a_later_node(manifest: &Manifest, files: &Files) -> Vec<String> {
    const LACKING: [[u64; 3]; 2] = [[20, 99, 0], [22, 0, 0]];
    let allows_lacking = manifest.node.iter().any(|node| LACKING.iter().any(|version| node.allows(*version)));
    // A TypeScript entry brings a later Node for the whole skill.
    if !allows_lacking || manifest.scripts.iter().any(|script| is_typescript(&script.entry)) {
        return Vec::new();
    }
    let has_check = |source: &[u8]| memchr::memmem::find(source, b"(import.meta.main)").is_some();
    let scripts = manifest.scripts.iter().filter(|script| files.get(script.entry.as_str()).is_some_and(has_check));
    let fix = "write `node: \"^22.18 || >=24.2\"`";
    scripts.map(|script| format!("{} tests import.meta.main, which earlier Nodes lack; {fix}", script.name)).collect()
}

/// A misspelled name would leave its metric masked, with no word of why.
pub fn unknown_metrics_in_reveal(manifest: &Manifest, files: &Files) -> Vec<String> {
    let mut warnings = Vec::new();
    for script in &manifest.scripts {
        let Reveal::Metrics(names) = &script.reveal else { continue };
        for name in names {
            let mut code = files.iter().filter(|(path, _)| Language::of(path).is_some());
            if !code.any(|(_, source)| memchr::memmem::find(source, name.as_bytes()).is_some()) {
                warnings.push(format!("{} reveals {name}, which is nowhere in the skill's code", script.name));
            }
        }
    }
    warnings
}
