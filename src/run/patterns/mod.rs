//! Finds the files that a pattern such as `exports/*.csv` stands for.
//!
//! Invariant: a pattern reaches only what a plain name could, and tells a model nothing of a name that `list_files`
//! would mask.

mod matcher;
mod walk;

use std::collections::{BTreeSet, HashSet};

use matcher::Matcher;
pub use walk::Match;
use walk::{Start, Walk};

use super::drafts;
use super::folders::{KB, OUT};
use super::runner::Runner;
use crate::error::{Error, Kind, Result};
use crate::skill::manifest::{Inputs, Takes};
use crate::store::log::Via;
use crate::text;

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];
/// As many as a list of files may have.
const MAX_WORDS: usize = 1000;

pub struct Matches {
    /// In name order.
    pub files: Vec<Match>,
    /// About what the caller may have meant too, and did not get.
    pub warnings: Vec<String>,
}

fn refuse(pattern: &str, why: &str, hint: &str) -> Error {
    Kind::BadInput.because(format!("{} {why}", text::quoted(pattern))).hint(hint)
}

impl Runner {
    /// The names in one argument, with each pattern replaced by its matches. `warnings` gets those of the patterns.
    pub(super) fn expand(
        &self,
        names: Vec<String>,
        takes: &Takes,
        via: Via,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<String>> {
        match takes {
            Takes::Files(rule) => self.expand_files(names, rule, via, warnings),
            Takes::Words => self.expand_words(names, via, warnings),
        }
    }

    fn expand_files(
        &self,
        names: Vec<String>,
        rule: &Inputs,
        via: Via,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<String>> {
        if !names.iter().any(|name| self.is_pattern(name)) {
            return Ok(names);
        }
        let limit = usize::try_from(rule.max).unwrap_or(usize::MAX);
        let mut seen: HashSet<_> = names.iter().flat_map(|name| self.start_at(name)).map(|found| found.path).collect();
        let mut expanded = Vec::new();
        for name in names {
            if !self.is_pattern(&name) {
                expanded.push(name);
                continue;
            }
            if limit == 1 {
                let hint = "To run the script once for each file that a pattern matches, use run_for_each, or \
                            `skillgate run --each PATTERN`.";
                return Err(refuse(&name, "names no file, and a pattern cannot stand where one file is taken", hint));
            }
            let matches = self.matches(&name, rule, via, limit)?;
            warnings.extend(matches.warnings);
            // A file that two patterns match would be counted twice in a sum.
            let new = matches.files.into_iter().filter(|file| seen.insert(file.path.clone()));
            expanded.extend(new.map(|file| file.shown));
        }
        Ok(expanded)
    }

    /// As in a shell, a word that matches nothing stays. So do all words beside a folder, which the script may search
    /// with the pattern itself.
    fn expand_words(&self, words: Vec<String>, via: Via, warnings: &mut Vec<String>) -> Result<Vec<String>> {
        let is_for_files = |word: &str| {
            (word.contains("*.") || word.ends_with("/*")) && !word.starts_with('-') && self.is_pattern(word)
        };
        if !words.iter().any(|word| is_for_files(word)) || words.iter().any(|word| self.is_folder(word)) {
            return Ok(words);
        }
        let mut expanded = Vec::new();
        for word in words {
            let Some(Ok((matcher, start))) = is_for_files(&word).then(|| self.read_pattern(&word, via)) else {
                expanded.push(word);
                continue;
            };
            let found = self.search(&word, &matcher, start, &Inputs::any_file(), MAX_WORDS)?;
            if found.files.is_empty() {
                warnings.extend(found.warnings);
                expanded.push(word);
                continue;
            }
            let (pattern, files) = (text::quoted(&word), text::count(found.files.len(), "file"));
            warnings.push(format!("In the place of the word {pattern}, the script got the {files} that it matches."));
            warnings.extend(found.warnings);
            let not_an_option = |name: String| if name.starts_with(['-', '@']) { format!("./{name}") } else { name };
            expanded.extend(found.files.into_iter().map(|file| not_an_option(file.shown)));
        }
        Ok(expanded)
    }

    /// A file that is really called `a[1].csv` is that file.
    fn is_pattern(&self, written: &str) -> bool {
        written.contains(WILDCARDS) && !written.starts_with(drafts::PREFIX) && self.start_at(written).is_err()
    }

    fn is_folder(&self, written: &str) -> bool {
        !written.is_empty() && self.start_at(written).is_ok_and(|found| found.path.is_dir())
    }

    fn start_at(&self, written: &str) -> Result<Start> {
        let name = self.placeholders.fill(written, &mut BTreeSet::new())?;
        let path = self.folders.locate(&name, written)?.path();
        Ok(Start { written: written.to_owned(), name, path })
    }

    /// The files of the `rule`'s types that match. More than `limit` of them are an error, and so are none.
    pub(super) fn matches(&self, pattern: &str, rule: &Inputs, via: Via, limit: usize) -> Result<Matches> {
        let (matcher, start) = self.read_pattern(pattern, via)?;
        let Matches { files, warnings } = self.search(pattern, &matcher, start, rule, limit)?;
        if files.is_empty() {
            let types = match text::list(&rule.extensions) {
                types if types.is_empty() => types,
                types => format!(" that this script takes ({types})"),
            };
            let hint = "Compare it with the names in list_files. * stays within one folder, **/ goes into all below, \
                        and neither finds hidden files.";
            let error = refuse(pattern, &format!("matches no file{types}"), hint);
            return Err(warnings.iter().fold(error, |error, warning| error.and_then_say(warning)));
        }
        Ok(Matches { files, warnings })
    }

    /// Splits a pattern into the folder that it names plainly, and what is to be matched below that.
    fn read_pattern(&self, pattern: &str, via: Via) -> Result<(Matcher, Start)> {
        if self.is_folder(pattern) {
            return Err(refuse(pattern, "is a folder", "Add /* for the files in it."));
        }
        let (folder, rest) = pattern.split_at(self.end_of_plain_folder(pattern));
        let rest = if self.is_pattern(pattern) { rest.to_owned() } else { globset::escape(rest) };
        // Whoever types a command sees the real names in their own folders.
        let matcher = Matcher::new(&rest, &self.placeholders, via == Via::Cli)
            .map_err(|error| error.about(format!("the pattern {}", text::quoted(pattern))))?;
        Ok((matcher, self.start_at(folder)?))
    }

    /// It fails only if there is too much: to go through, or to take.
    fn search(&self, pattern: &str, matcher: &Matcher, start: Start, rule: &Inputs, limit: usize) -> Result<Matches> {
        let mut walk = Walk::new(self, matcher, rule, limit);
        walk.search(start).map_err(|error| error.about(format!("the pattern {}", text::quoted(pattern))))?;
        let warnings = walk.warnings(pattern);
        Ok(Matches { files: walk.into_matches(), warnings })
    }

    /// How much of a pattern is the plain name of a folder. That may be one such as `Reports [2026]/`.
    fn end_of_plain_folder(&self, pattern: &str) -> usize {
        let is_plain = |end: &usize| !pattern[..*end].contains(WILDCARDS) || self.is_folder(&pattern[..*end]);
        let prefix = [OUT, KB].into_iter().find(|prefix| pattern.starts_with(prefix)).unwrap_or_default();
        pattern.rmatch_indices('/').map(|(slash, _)| slash + 1).find(is_plain).unwrap_or(prefix.len())
    }
}
