//! The frame of every page, and the small parts that pages share.

use std::fmt::Display;

use maud::{DOCTYPE, Markup, html};

use super::Console;
use super::wording::for_a_person;
use crate::error::{Error, Kind};
use crate::skill::Digest;
use crate::text;

pub const NOT_AVAILABLE: &str = "Not available";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Good,
    Warn,
    Bad,
    Quiet,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Warn => "warn",
            Self::Bad => "bad",
            Self::Quiet => "quiet",
        }
    }
}

pub fn page(console: &Console, title: &str, body: &Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                base href=(console.path_of(""));
                title { (title) " · skillgate" }
                link rel="stylesheet" href="style.css";
                link rel="icon" href="icon.svg";
                script src="forms.js" defer {}
                script src="editor.js" defer {}
                script src="skills.js" defer {}
            }
            body {
                header {
                    nav aria-label="Main" {
                        a.brand href="." { img src="icon.svg" alt=""; "skillgate" }
                        @for (place, name) in [(".", "Skills"), ("log", "Log"), ("new", "New skill"), ("connect", "Connect")] {
                            a href=(place) aria-current=[(name == title).then_some("page")] { (name) }
                        }
                    }
                }
                main {
                    noscript { (notice(Tone::Bad, "The console's buttons need JavaScript.")) }
                    #told { @for error in console.build_failures.lock().drain(..) { (notice(Tone::Bad, &sentence(&error))) } }
                    (body)
                }
            }
        }
    }
}

/// Why an act was not done.
pub fn failure(error: &Error) -> Markup {
    html! {
        (notice(Tone::Bad, &sentence(error)))
        @if error.kind() == Kind::Changed { p { button type="button" data-reload { "Show it as it is now" } } }
    }
}

pub fn not_available(error: &Error) -> Markup {
    html! { h1 { (NOT_AVAILABLE) } (notice(Tone::Bad, &sentence(error))) p { a href="." { "Back to the skills" } } }
}

/// Foreign text, with each invisible or direction-changing character spelled out and marked.
pub fn visible(foreign: &str) -> Markup {
    marked(&text::block(foreign))
}

/// For text in which they are spelled out already.
pub fn marked(spelled: &str) -> Markup {
    let mut parts = spelled.split("<U+");
    html! {
        (parts.next().unwrap_or_default())
        @for part in parts {
            @match part.split_once('>').filter(|(digits, _)| digits.bytes().all(|digit| digit.is_ascii_hexdigit())) {
                Some((digits, rest)) => { mark title="An invisible character" { "<U+" (digits) ">" } (rest) }
                None => { "<U+" (part) }
            }
        }
    }
}

pub fn sentence(error: &Error) -> String {
    let whole = for_a_person(&error.for_a_page().to_string());
    match whole.split_once(' ') {
        // Not a name, whose case matters.
        Some((word @ ("the" | "this" | "that" | "there" | "it" | "no" | "a" | "approval"), rest)) => {
            format!("{}{} {rest}", word[..1].to_uppercase(), &word[1..])
        }
        _ => whole,
    }
}

/// Commands stand between backticks in our messages.
pub fn notice(tone: Tone, message: &str) -> Markup {
    html! {
        p.notice.(tone.class()) role=(if tone == Tone::Bad { "alert" } else { "status" }) {
            @for (index, part) in message.split('`').enumerate() {
                @if index % 2 == 1 { code { (visible(part)) } } @else { (visible(part)) }
            }
        }
    }
}

pub fn badge(tone: Tone, words: impl Display) -> Markup {
    html! { span.badge.(tone.class()) { (words) } }
}

/// After Back, a browser would put what was entered earlier beside the digest of a newer version. `autocomplete` stops it.
pub fn form(action: &str, content: &Markup) -> Markup {
    html! { form method="post" action=(action) autocomplete="off" { (content) } }
}

/// Shown only while its form is being sent.
pub fn working(words: &str) -> Markup {
    html! { p.working aria-live="polite" { progress {} " " (words) } }
}

/// Ties a form to the version that the page shows.
pub fn shown(digest: &Digest) -> Markup {
    html! { input type="hidden" name="digest" value=(digest); }
}

pub fn when(at: jiff::Timestamp) -> Markup {
    html! { time datetime=(at) { (text::local_time(at)) } }
}
