//! Finds the scripts that were written for Bun or Deno, and cannot run in Node.
//!
//! A shebang, a comment or a string proves nothing, and a file that first asks where it runs is taken to cope.

use std::collections::BTreeSet;
use std::fmt;

use super::javascript::{Token, tokens};
use super::{Files, Language, SkillPath};
use crate::text;

/// Each runtime's name, which is also its global, and the starts of the imports that Node lacks.
const RUNTIMES: [(&str, &[&str]); 2] = [("Bun", &["bun:"]), ("Deno", &["npm:", "jsr:", "https://", "http://"])];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OtherRuntime {
    name: &'static str,
    /// Such as `Bun.write`.
    usage: String,
    file: SkillPath,
    line: usize,
}

/// Words that follow the script's name.
impl fmt::Display for OtherRuntime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, usage, file, line } = self;
        let place = text::line(&format!("{} at {file} line {line}", text::cut(usage, 80)));
        write!(formatter, "needs {name}, and skillgate runs only Node: it uses {place}")
    }
}

/// Reads the entry, and each of the skill's files that it always imports.
pub fn needed_by(entry: &SkillPath, files: &Files) -> Option<OtherRuntime> {
    let (mut to_read, mut seen) = (vec![entry.clone()], BTreeSet::new());
    while let Some(file) = to_read.pop() {
        if Language::of(&file) != Some(Language::Node) || !seen.insert(file.clone()) {
            continue;
        }
        let source = String::from_utf8_lossy(files.get(file.as_str())?);
        let (starts, tokens): (Vec<_>, Vec<_>) = tokens(&source).into_iter().unzip();
        if let Some((name, usage, index)) = first_usage(&tokens) {
            let line = source[..starts[index]].matches('\n').count() + 1;
            return Some(OtherRuntime { name, usage, file, line });
        }
        // What is imported by a call may be meant for one runtime only.
        let is_choosy = RUNTIMES.iter().any(|(name, _)| asks_for(name, &tokens));
        let imports = (0..tokens.len()).filter_map(|index| import_at(&tokens, index));
        let certain = imports.filter(|import| !(import.is_call && is_choosy));
        to_read.extend(certain.filter_map(|import| own_file(&file, import.specifier, files)));
    }
    None
}

/// The runtime, what is used of it, and the token at which that is.
fn first_usage(tokens: &[Token]) -> Option<(&'static str, String, usize)> {
    let may_cope = RUNTIMES.iter().any(|(name, _)| asks_for(name, tokens));
    for index in 0..tokens.len() {
        for (name, starts) in RUNTIMES {
            if let Some(Import { specifier, is_call }) = import_at(tokens, index) {
                let is_its_own = starts.iter().any(|start| specifier.starts_with(start));
                if (is_its_own || name == "Bun" && specifier == "bun") && !(is_call && may_cope) {
                    return Some((name, format!("the import {}", text::quoted(specifier)), index));
                }
            }
            if let [Token::Word(global), Token::Sign(b'.'), Token::Word(member), ..] = tokens[index..] {
                let is_a_property = index > 0 && tokens[index - 1] == Token::Sign(b'.');
                if global == name && !is_a_property && !may_cope {
                    return Some((name, format!("{name}.{member}"), index));
                }
            }
        }
    }
    None
}

/// Whether the code tests for this runtime, or gives the name a meaning of its own.
fn asks_for(name: &str, tokens: &[Token]) -> bool {
    use Token::{Sign, Text, Word};
    (0..tokens.len()).any(|index| match tokens[index..] {
        [Word("typeof" | "as" | "class" | "enum" | "import") | Sign(b'.'), Word(word), ..]
        | [Word(word), Sign(b'=' | b',' | b'}'), ..]
        | [Text(word), Word("in"), ..]
            if word == name =>
        {
            true
        }
        [Word("versions"), Sign(b'.'), Word(word), ..] | [Word("versions"), Sign(b'?'), Sign(b'.'), Word(word), ..] => {
            word.eq_ignore_ascii_case(name)
        }
        [Word("isBun"), ..] => name == "Bun",
        _ => false,
    })
}

struct Import<'a> {
    specifier: &'a str,
    /// `import()` or `require()`, which need not be reached.
    is_call: bool,
}

fn import_at<'a>(tokens: &[Token<'a>], index: usize) -> Option<Import<'a>> {
    use Token::{Sign, Text, Word};
    match tokens[index..] {
        [Word("import" | "require"), Sign(b'('), Text(specifier), ..] => Some(Import { specifier, is_call: true }),
        [Word("import"), Text(specifier), ..] => Some(Import { specifier, is_call: false }),
        [Word("from"), Text(specifier), ..] => {
            let start = tokens[..index].iter().rposition(|token| matches!(token, Word("import" | "export")))?;
            (tokens[start + 1] != Word("type")).then_some(Import { specifier, is_call: false })
        }
        _ => None,
    }
}

/// The file that a relative import means. It may have no extension, or that of the compiled file.
fn own_file(importer: &SkillPath, specifier: &str, files: &Files) -> Option<SkillPath> {
    if !specifier.starts_with('.') {
        return None;
    }
    let mut parts: Vec<_> = importer.as_str().split('/').collect();
    parts.pop();
    for part in specifier.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." {
            parts.pop()?;
        } else {
            parts.push(part);
        }
    }
    let (written, extensions) = (parts.join("/"), Language::Node.extensions());
    let stem = extensions.iter().find_map(|extension| written.strip_suffix(extension)).unwrap_or(&written);
    let index = format!("{written}/index");
    let guesses = [stem, &index].into_iter().flat_map(|stem| extensions.iter().map(move |one| format!("{stem}{one}")));
    std::iter::once(written.clone()).chain(guesses).find(|path| files.get(path).is_some())?.parse().ok()
}
