//! Tells code from data, which decides what a review may leave for a person to open.
//!
//! Invariant: a text file is code unless it is of a kind listed here and no code seems to run it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use regex::bytes::Regex;
use serde::Serialize;

use super::diff::is_binary;
use crate::skill::{Files, Language, SkillPath, is_compiled, manifest};

const DATA: [&str; 10] = [".csv", ".tsv", ".json", ".jsonl", ".geojson", ".txt", ".xml", ".xsd", ".rels", ".svg"];
const INSTRUCTIONS: [&str; 3] = [".md", ".markdown", ".rst"];
const ARCHIVES: [&str; 9] = [".zip", ".whl", ".egg", ".jar", ".tar", ".gz", ".tgz", ".xz", ".bz2"];

fn pattern(written: &str) -> Regex {
    Regex::new(&format!("(?m-u){written}")).expect("the patterns in this file are valid")
}

/// The names that look like data, but say what is installed, built or run.
static SETUP_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(package(-lock)?|npm-shrinkwrap|[jt]sconfig.*|deno|composer)\.json$|^(.*requirements.*|cmakelists)\.txt$",
    )
});
/// Scripts, macros and stylesheets inside XML or SVG.
static EMBEDDED_CODE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)<(\w+:)?script\b|/XSL/Transform|<\?php|javascript:|\son(load|error|click)\s*="));
/// Code that runs a text, which could come from any file.
static RUNS_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(^|[^\w.]|builtins\.)(exec|eval)\s*\(|\bnew Function\b|\bvm\.(run|Script)|",
        r"\b(runpy|SourceFileLoader|execfile|unsafe_load|(pickle|marshal)\.loads?)\b|",
        // A pipe into a shell, but not the word as one of a pattern's alternatives.
        r"\| *(ba)?sh([^\w|]|\|\||$)|",
        r#"\beval +["$`]|(^|[;&|]|\bthen|\bdo)[ \t]*(source|\.|bash|sh) +"?\$\{?\w+\}?"?[ \t]*($|;)"#,
    ))
});
/// Python or JavaScript that starts a program or loads a file as code. Neither cares what the file is called.
static RUNS_A_FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"["'`/]python[\d.]*[ "']|["'`]node [^ ]*[./$]|subprocess|child_process|createRequire|"#,
        r"\b(exec[lv]p?e?|(posix_)?spawn\w*|sys\.executable|importlib)\b|\b(require|import|Worker)\s*\(",
    ))
});
/// Text that starts a shell, or another interpreter that may get past a first line of markup.
static STARTS_A_SHELL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"["'`/]((ba|da|k|z)?sh|perl|ruby|php)[ "'`]|["'`]source [^ ]*[./$]|\bshell\s*[=:]|_shell\b|"#,
        r"(\bos\.|[^\w.])(system|popen)\s*\(|\bget(status)?output\b|child_process",
    ))
});
/// A syntax error to Python and Node. `<!--` is not, since Node takes it for a comment.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A(\xEF\xBB\xBF)?\s*<(\?xml|[A-Za-z])"));

/// In the order in which a review shows them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FileKind {
    Compiled,
    Archive,
    Code,
    /// The manifest, and the lists of packages.
    Setup,
    Instructions,
    Data,
    Binary,
}
serde_plain::derive_display_from_serialize!(FileKind);

impl FileKind {
    /// What a file is by its own name and bytes.
    pub fn of(path: &SkillPath, bytes: &[u8]) -> Self {
        let is_among = |extensions: &[&str]| extensions.iter().any(|extension| path.has_extension(extension));
        if is_binary(path, bytes) {
            // Python imports from a ZIP of any name, and finds one by the record at its end.
            let is_zip = memchr::memmem::rfind(bytes, b"PK\x05\x06").is_some();
            return if is_compiled(path, bytes) || bytes.starts_with(b"\0asm") {
                Self::Compiled
            } else if is_zip || is_among(&ARCHIVES) {
                Self::Archive
            } else {
                Self::Binary
            };
        }
        if bytes.starts_with(b"#!") {
            Self::Code
        } else if path.as_str().eq_ignore_ascii_case(manifest::FILE) || SETUP_NAME.is_match(name_of(path).as_bytes()) {
            Self::Setup
        } else if is_among(&INSTRUCTIONS) {
            Self::Instructions
        } else if is_among(&DATA) && !path.is_hidden() && !EMBEDDED_CODE.is_match(bytes) {
            Self::Data
        } else {
            Self::Code
        }
    }
}

fn name_of(path: &SkillPath) -> &str {
    path.as_str().rsplit('/').next().unwrap_or_default()
}

/// The kinds of one version's files.
#[derive(Default)]
pub struct Kinds<'a> {
    pub by_path: BTreeMap<&'a SkillPath, FileKind>,
    /// A file that runs text as code, if the skill has data that this text could be.
    pub runs_text: Option<&'a SkillPath>,
}

impl<'a> Kinds<'a> {
    pub fn of(files: &'a Files) -> Self {
        let mut by_path: BTreeMap<_, _> = files.iter().map(|(path, bytes)| (path, FileKind::of(path, bytes))).collect();
        let bytes_of = |path: &SkillPath| files.get(path.as_str()).unwrap_or_default();
        let having = |kinds: &[FileKind]| -> Vec<_> {
            by_path.iter().filter(|(_, own)| kinds.contains(own)).map(|(path, _)| *path).collect()
        };
        if having(&[FileKind::Data]).is_empty() {
            return Self { by_path, runs_text: None };
        }
        let (code, mut unsearched) = (having(&[FileKind::Code]), having(&[FileKind::Code, FileKind::Setup]));
        let mut unnamed = having(&[FileKind::Data, FileKind::Instructions]);

        // One file can hold a name and another run it, so these are asked of the whole skill.
        let is_shell_or_unknown = |path: &&SkillPath| {
            !matches!(Language::of_script(path, bytes_of(path)), Some(Language::Python | Language::Node))
        };
        let starts_a_shell = |path: &&SkillPath| STARTS_A_SHELL.is_match(bytes_of(path));
        let has_shell = code.iter().any(|path| is_shell_or_unknown(path) || starts_a_shell(path));
        if has_shell || code.iter().any(|path| RUNS_A_FILE.is_match(bytes_of(path))) {
            let is_markup = |path: &&SkillPath| MARKUP.is_match(bytes_of(path));
            let others = having(&[FileKind::Setup, FileKind::Data]);
            if !has_shell && !others.iter().any(|path| !is_markup(path) && starts_a_shell(path)) {
                unnamed.retain(|path| !is_markup(path));
            }
            let names = unnamed.iter().map(|path| name_of(path));
            let names = AhoCorasick::builder().ascii_case_insensitive(true).build(names);
            let names = names.expect("a skill's names are within the limits of the search");
            let mut unnamed: Vec<_> = unnamed.into_iter().map(Some).collect();
            while let Some(path) = unsearched.pop() {
                let found = names.find_overlapping_iter(bytes_of(path));
                for named in found.filter_map(|found| unnamed[found.pattern().as_usize()].take()) {
                    // It may run another file in turn.
                    unsearched.push(named);
                    if by_path[named] == FileKind::Data {
                        by_path.insert(named, FileKind::Code);
                    }
                }
            }
        }
        let mut code = by_path.iter().filter(|(_, kind)| **kind == FileKind::Code).map(|(path, _)| *path);
        let runs_text = code.find(|path| RUNS_TEXT.is_match(bytes_of(path)));
        Self { by_path, runs_text }
    }

    /// Whether nothing was seen that could run this file.
    pub fn is_only_data(&self, path: &SkillPath) -> bool {
        self.runs_text.is_none() && self.by_path.get(path) == Some(&FileKind::Data)
    }
}
