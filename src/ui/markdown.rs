//! Renders a skill's instructions.
//!
//! Invariant: nothing in them is markup. HTML and comments show as text, and so do the addresses of
//! links and images, none of which is followed or loaded.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::layout::visible;
use crate::skill::front_matter;

pub fn instructions(bytes: &[u8]) -> Markup {
    let whole = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n");
    let source = front_matter::split(&whole).map_or(whole.as_str(), |(_, body)| body);
    let parser = Parser::new_ext(source, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    let mut definitions: Vec<_> = parser.reference_definitions().iter().map(|(_, found)| found.span.clone()).collect();
    definitions.sort_by_key(|span| span.start);
    let ours = |markup: Markup| Event::InlineHtml(markup.0.into());
    let mut addresses = Vec::new();
    let events = parser.map(|event| match event {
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
            (PreEscaped(rendered))
            @for span in definitions { pre { code { (visible(&source[span])) } } }
        }
    }
}

fn below_ours(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6)
}
