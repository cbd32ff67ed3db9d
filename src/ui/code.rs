//! Shows files and diffs, line by line, with their syntax coloured.

use std::sync::LazyLock;

use maud::{Markup, html};
use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, ScopeStack, SyntaxSet};

use super::layout::marked;
use crate::approval::{Body, FileChange, Line};
use crate::skill::Language;
use crate::text;

/// Beyond these, colouring would take longer than a person waits.
const MAX_COLOURED_BYTES: usize = 100 << 10;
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

pub fn lines_of(file: &FileChange) -> impl Iterator<Item = &Line> {
    let hunks = if let Body::Hunks(hunks) = &file.body { &hunks[..] } else { &[] };
    hunks.iter().flatten()
}

/// `whole` is the same file from its first line, since a hunk may begin inside a string. Without it, `file` is whole.
pub fn show(file: &FileChange, whole: Option<&FileChange>) -> Markup {
    let hunks = match &file.body {
        Body::Hunks(hunks) => hunks,
        Body::Binary { bytes, sha256 } => {
            return html! { p.binary { "Binary, not shown: " (text::size(*bytes)) ", SHA-256 " code { (sha256) } } };
        }
    };
    let coloured = colour(whole.unwrap_or(file)).unwrap_or_default();
    html! {
        table.code {
            @for hunk in hunks {
                tbody {
                    @for line in hunk {
                        @let sign = if whole.is_some() || line.sign == '-' { line.sign } else { ' ' };
                        tr.added[sign == '+'].removed[sign == '-'] {
                            th scope="row" { (line.number) }
                            td.sign { (sign) }
                            td {
                                @match coloured.get(line.number - 1).filter(|_| sign != '-') {
                                    Some(markup) => (markup),
                                    None => (marked(&line.text)),
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn colour(whole: &FileChange) -> Option<Vec<Markup>> {
    let data_format = || [".yaml", ".json"].into_iter().find(|extension| whole.file.has_extension(extension));
    let extension = Language::of(&whole.file).map(Language::extension).or_else(data_format)?.trim_start_matches('.');
    let lengths = || lines_of(whole).map(|line| line.text.len());
    if lengths().sum::<usize>() > MAX_COLOURED_BYTES || lengths().any(|length| length > MAX_COLOURED_LINE) {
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
    lines_of(whole).map(colour_line).collect()
}
