//! Renders a skill's instructions.
//!
//! Invariant: every word that a model would read is shown, and none is markup. HTML and comments show as text, and so do the addresses of
//! links and images, none of which is followed or loaded.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::layout::visible;
use crate::skill::front_matter;

pub fn instructions(bytes: &[u8]) -> Markup {
    let whole = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n");
    let (header, source) = front_matter::split(&whole).unwrap_or(("", &whole));
    let parser = Parser::new_ext(source, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    let mut is_shown = vec![false; source.len()];
    let ours = |markup: Markup| Event::InlineHtml(markup.0.into());
    let mut addresses = Vec::new();
    let events = parser.into_offset_iter().map(|(event, span)| {
        let end = match &event {
            Event::Text(_)
            | Event::Html(_)
            | Event::InlineHtml(_)
            | Event::Code(_)
            | Event::Start(Tag::Link { .. } | Tag::Image { .. }) => span.end,
            Event::Start(Tag::CodeBlock(_)) => {
                source[span.clone()].find('\n').map_or(span.end, |length| span.start + length)
            }
            _ => span.start,
        };
        is_shown[span.start..end].fill(true);
        event
    });
    let events = events.map(|event| match event {
        Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => ours(visible(&text)),
        Event::Code(text) => ours(html! { code { (visible(&text)) } }),
        Event::Start(Tag::Link { dest_url, title, .. } | Tag::Image { dest_url, title, .. }) => {
            addresses.push(format!("{dest_url} {title}"));
            Event::Text("".into())
        }
        Event::End(TagEnd::Link | TagEnd::Image) => {
            ours(html! { " " span.address { "(" (visible(addresses.pop().unwrap_or_default().trim())) ")" } })
        }
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(label))) if !label.is_empty() => {
            Event::Html(format!("{}<pre><code>", html! { span.address { (visible(&label)) } }.0).into())
        }
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
        // Alignment would need inline styles, which the page forbids.
        Event::Start(Tag::Table(_)) => Event::Start(Tag::Table(Vec::new())),
        Event::Start(Tag::Heading { level, .. }) => {
            Event::Start(Tag::Heading { level: below_ours(level), id: None, classes: Vec::new(), attrs: Vec::new() })
        }
        Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(below_ours(level))),
        other => other,
    });
    let mut rendered = String::new();
    pulldown_cmark::html::push_html(&mut rendered, events);
    html! {
        .prose {
            @if !header.is_empty() { pre.address { (visible(header.trim().trim_start_matches("---").trim())) } }
            (PreEscaped(rendered))
            @for line in left_out(source, &is_shown) { pre { code { (visible(line)) } } }
        }
    }
}

/// The lines with words that rendering drops, such as the definition of a link or a cell beyond a table's columns.
fn left_out<'a>(source: &'a str, is_shown: &'a [bool]) -> impl Iterator<Item = &'a str> {
    let mut end = 0;
    source.split_inclusive('\n').filter(move |line| {
        end += line.len();
        let is_word = |character: char| character.is_alphabetic() || !character.is_ascii();
        line.char_indices().any(|(at, character)| is_word(character) && !is_shown[end - line.len() + at])
    })
}

fn below_ours(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6)
}
