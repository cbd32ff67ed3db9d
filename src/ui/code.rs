//! Shows files and diffs, line by line, with their syntax coloured.
//!
//! Invariant: however long a page is, every line is on it as text that the browser can search.

use std::ops::Range;
use std::sync::LazyLock;

use maud::{Markup, PreEscaped, html};
use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, ScopeStack, SyntaxSet};

use super::layout::marked;
use crate::approval::{Body, FileChange, Line, uncut};
use crate::skill::Language;
use crate::store::Snapshot;
use crate::text;

/// A page with more than these has no colours and no element for each line, which a browser would take long to lay out.
const MAX_TABLE_LINES: usize = 6000;
const MAX_TABLE_BYTES: usize = 500 << 10;
/// It has blocks of about this size instead, and the browser lays out only those in sight.
const BLOCK_BYTES: usize = 16 << 10;
/// Beyond these, colouring a page would take longer than a person waits.
const MAX_COLOURED_BYTES: usize = 150 << 10;
const MAX_COLOURED_LINE: usize = 1000;
/// The start of a scope's name, and the class that it gets. The first that fits wins.
const CLASSES: [(&str, &str); 7] = [
    ("comment", "c"),
    ("entity.name", "n"),
    ("string", "s"),
    ("constant", "l"),
    ("keyword.operator", ""),
    ("keyword", "k"),
    ("storage", "k"),
];

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_nonewlines);

/// Shows the files of one page, within what a page can afford.
pub struct Painter<'a> {
    snapshot: &'a Snapshot,
    pub is_long: bool,
    bytes_to_colour: usize,
}

impl<'a> Painter<'a> {
    pub fn for_page<'b>(snapshot: &'a Snapshot, files: impl IntoIterator<Item = &'b FileChange>) -> Self {
        let (mut lines, mut bytes) = (0, 0);
        for file in files {
            lines += file.lines().count();
            bytes += file.text_bytes();
        }
        let is_long = lines > MAX_TABLE_LINES || bytes > MAX_TABLE_BYTES;
        Self { snapshot, is_long, bytes_to_colour: MAX_COLOURED_BYTES }
    }

    /// Without `is_diff`, the lines are not marked as added.
    pub fn show(&mut self, file: &FileChange, is_diff: bool) -> Markup {
        match &file.body {
            Body::Binary { bytes, sha256 } => {
                html! { p.binary { "Binary, not shown: " (text::size(*bytes)) ", SHA-256 " code { (sha256) } } }
            }
            Body::Hunks(hunks) if self.is_long => blocks(hunks, is_diff),
            Body::Hunks(hunks) => table(hunks, &self.colours(file).unwrap_or_default(), is_diff),
        }
    }

    /// For the whole file from its first line, since a hunk may begin inside a string.
    fn colours(&mut self, FileChange { file, .. }: &FileChange) -> Option<Vec<Markup>> {
        let data_format = || [".yaml", ".json"].into_iter().find(|extension| file.has_extension(extension));
        let extension = Language::of(file).map(Language::extension).or_else(data_format)?;
        let files = self.snapshot.files();
        self.bytes_to_colour = self.bytes_to_colour.checked_sub(files.get(file.as_str())?.len())?;
        colour(&FileChange::whole(files, file.as_str())?, extension.trim_start_matches('.'))
    }
}

fn table(hunks: &[Vec<Line>], coloured: &[Markup], is_diff: bool) -> Markup {
    html! {
        table.code {
            @for hunk in hunks {
                tbody {
                    @for line in hunk {
                        @let sign = if is_diff { line.sign } else { ' ' };
                        tr.added[sign == '+'].removed[sign == '-'] {
                            th scope="row" { (line.number) }
                            td.sign { (sign) }
                            td {
                                @match coloured.get(line.number - 1).filter(|_| sign != '-' && line.changed_words.is_empty()) {
                                    Some(markup) => (markup),
                                    None => (with_changed_words(line, 0..line.text.len())),
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn with_changed_words(line: &Line, part: Range<usize>) -> Markup {
    let (mut markup, mut at) = (String::new(), part.start);
    for word in line.changed_words.iter().filter(|word| word.start < part.end && part.start < word.end) {
        let word = word.start.max(part.start)..word.end.min(part.end);
        markup += &html! { (marked(&line.text[at..word.start])) b.word { (marked(&line.text[word.clone()])) } }.0;
        at = word.end;
    }
    markup += &marked(&line.text[at..part.end]).0;
    PreEscaped(markup)
}

/// The lines as running text behind their numbers. A very long line goes on in the next block.
fn blocks(hunks: &[Vec<Line>], is_diff: bool) -> Markup {
    let mut blocks = Blocks::default();
    for (index, hunk) in hunks.iter().enumerate() {
        if index > 0 {
            blocks.last_run(' ').push_str("     ⋮\n");
        }
        for line in hunk {
            blocks.push(line, if is_diff { line.sign } else { ' ' });
        }
    }
    html! {
        @for runs in blocks.full.iter().chain([&blocks.open]).filter(|runs| !runs.is_empty()) {
            pre.lines.deferred {
                @for (sign, markup) in runs {
                    @match sign {
                        '+' => span.added { (PreEscaped(markup)) },
                        '-' => span.removed { (PreEscaped(markup)) },
                        _ => (PreEscaped(markup)),
                    }
                }
            }
        }
    }
}

/// The sign that neighbouring lines share, and their markup.
type Run = (char, String);

#[derive(Default)]
struct Blocks {
    full: Vec<Vec<Run>>,
    open: Vec<Run>,
    open_bytes: usize,
}

impl Blocks {
    fn last_run(&mut self, sign: char) -> &mut String {
        if self.open.last().is_none_or(|(last, _)| *last != sign) {
            self.open.push((sign, String::new()));
        }
        let last = self.open.len() - 1;
        &mut self.open[last].1
    }

    fn push(&mut self, line: &Line, sign: char) {
        let number = format!("{:>6} {sign} ", line.number);
        self.last_run(sign).push_str(&number);
        self.open_bytes += number.len();
        let mut at = 0;
        loop {
            let end = end_of_part(&line.text, at);
            let is_last_part = end == line.text.len();
            let run = self.last_run(sign);
            run.push_str(&with_changed_words(line, at..end).0);
            run.extend(is_last_part.then_some('\n'));
            self.open_bytes += end - at;
            if self.open_bytes >= BLOCK_BYTES {
                self.full.push(std::mem::take(&mut self.open));
                self.open_bytes = 0;
            }
            if is_last_part {
                return;
            }
            at = end;
        }
    }
}

/// A search does not match across two blocks, so a part ends after a word where it can.
fn end_of_part(line: &str, start: usize) -> usize {
    const LONGEST_WORD: usize = 1000;
    let least = start + BLOCK_BYTES;
    let Some(rest) = line.as_bytes().get(least..) else { return line.len() };
    let gap = rest.iter().take(LONGEST_WORD).position(|byte| b" ,;".contains(byte));
    gap.map_or_else(|| uncut(line, least).end, |gap| least + gap + 1)
}

fn colour(whole: &FileChange, extension: &str) -> Option<Vec<Markup>> {
    if whole.lines().any(|line| line.text.len() > MAX_COLOURED_LINE) {
        return None;
    }
    let (mut parser, mut scopes) = (ParseState::new(SYNTAXES.find_syntax_by_extension(extension)?), ScopeStack::new());
    let colour_line = |line: &Line| {
        let steps = parser.parse_line(&line.text, &SYNTAXES).ok()?;
        let mut pieces: Vec<(&str, String)> = Vec::new();
        for (piece, step) in ScopeRegionIterator::new(&steps, &line.text) {
            scopes.apply(step).ok()?;
            let names: Vec<_> = scopes.as_slice().iter().map(|scope| scope.build_string()).collect();
            let class = CLASSES.iter().find(|(start, _)| names.iter().any(|name| name.starts_with(start)));
            match (class.map_or("", |(_, class)| class), pieces.last_mut()) {
                (class, Some((last, text))) if class == *last => text.push_str(piece),
                (class, _) => pieces.push((class, piece.to_owned())),
            }
        }
        // The mark on an invisible character matters more than colour, which would cut it apart.
        Some(if line.text.contains("<U+") {
            marked(&line.text)
        } else {
            html! { @for (class, text) in pieces { @if class.is_empty() { (text) } @else { span.(class) { (text) } } } }
        })
    };
    whole.lines().map(colour_line).collect()
}
