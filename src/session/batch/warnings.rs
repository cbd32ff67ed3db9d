//! Groups the warnings of a batch's runs, so that each kind is told once.

use std::collections::HashSet;
use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;

use crate::mask::Placeholders;
use crate::text;

const MAX_KINDS: usize = 12;
/// A run can have thousands of outputs, and each warning is searched for each name.
const MAX_NAMES_TO_BLANK: usize = 20;

/// Warnings that differ only in their numbers, masked values and the names of their run's files.
struct Similar {
    first: String,
    times: usize,
    files: usize,
}

#[derive(Default)]
pub struct GroupedWarnings {
    kinds: IndexMap<String, Similar>,
    others: usize,
}

impl GroupedWarnings {
    /// Adds the warnings of one run. `names` are those of its file and its outputs, and `quote` words an example.
    pub fn add<'a>(
        &mut self,
        warnings: impl IntoIterator<Item = &'a String>,
        names: &[&str],
        quote: impl Fn(&str) -> String,
    ) {
        let mut of_this_file = HashSet::new();
        for warning in warnings {
            let kind = kind_of(warning, names);
            if self.kinds.len() >= MAX_KINDS && !self.kinds.contains_key(&kind) {
                self.others += 1;
                continue;
            }
            let first = || Similar { first: quote(warning), times: 0, files: 0 };
            let similar = self.kinds.entry(kind.clone()).or_insert_with(first);
            similar.times += 1;
            similar.files += usize::from(of_this_file.insert(kind));
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = String> {
        let in_words = |Similar { first, times, files }: &Similar| match times {
            1 => first.clone(),
            _ => format!("{times} warnings in {} are like this one of {first}", text::count(*files, "file")),
        };
        let others =
            (self.others > 0).then(|| format!("The report has {}.", text::count(self.others, "other warning")));
        self.kinds.values().map(in_words).chain(others)
    }
}

/// A warning without its numbers, run ids and placeholders, and without these `names` of files.
fn kind_of(warning: &str, names: &[&str]) -> String {
    static NUMBERS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("run [0-9a-f]{12}|[0-9]+([.,][0-9]+)*").expect("this expression is valid"));
    let blanked = |text: &str| Placeholders::blank(text).split_whitespace().collect::<Vec<_>>().join(" ");
    let mut kind = blanked(warning);
    for name in names.iter().take(MAX_NAMES_TO_BLANK) {
        let (folders, own) = name.rsplit_once('/').unwrap_or(("", name));
        // A name without an extension could be any word.
        if own.find('.').is_some_and(|dot| dot > 0) {
            kind = kind.replace(&blanked(own), " ");
        }
        for folder in folders.split('/') {
            kind = kind.replace(&blanked(&format!("/{folder}/")), "/ /");
        }
    }
    blanked(&NUMBERS.replace_all(&kind, " "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_numbers_placeholders_and_names_of_files_do_not_count() {
        let of_a = |warning| kind_of(warning, &["in/a b.csv", "results/a b/o.txt"]);
        let of_c = |warning| kind_of(warning, &["in/c.csv", "results/c/o.txt"]);
        assert_eq!(of_a("a b.csv, line 1,200: <<k3f9q2>>"), of_c("c.csv, line 7: <<a1b2c3>>"));
        assert_eq!(of_a("run 0123456789ab made old/a b/o.txt"), of_c("run ffff0000ffff made old/c/o.txt"));
        assert_ne!(of_a("Totals (checked)"), of_c("Totals (NOT-checked)"));
        assert_ne!(of_a("空行を無視しました。"), of_c("合計が一致しません。"));
    }
}
