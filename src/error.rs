//! The one error type. Every error has a stable word, a cause and a next step.
//!
//! Invariant: an error may be shown to a model, so it never quotes a user's file, or a script's output before masking.

use std::{fmt, io};

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What an agent can act on. Each is displayed as its stable word, such as `bad_input`, which is public contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    BadInput,
    NotApproved,
    Changed,
    NotReady,
    NotConfirmed,
    Refused,
    /// Too many calls wait already. The same call can succeed later.
    Busy,
    /// The script itself gave a reason.
    #[serde(rename = "error")]
    Script,
    Exit,
    Timeout,
    Limit,
    BadResult,
    Sandbox,
}

serde_plain::derive_display_from_serialize!(Kind);

impl Kind {
    pub fn because(self, cause: impl Into<String>) -> Error {
        Error { kind: self, cause: cause.into(), hint: None, on_a_page: None }
    }
}

#[derive(Clone, Debug)]
pub struct Error {
    kind: Kind,
    cause: String,
    hint: Option<String>,
    on_a_page: Option<String>,
}

impl Error {
    pub fn cancelled() -> Self {
        Kind::Refused.because("the call was cancelled").hint("Nothing was delivered.")
    }

    #[must_use]
    pub fn hint(mut self, next_step: impl Into<String>) -> Self {
        self.hint = Some(next_step.into());
        self
    }

    /// The next step in the console, where the usual one names a command or speaks to a model.
    #[must_use]
    pub fn on_a_page(mut self, next_step: impl Into<String>) -> Self {
        self.on_a_page = Some(next_step.into());
        self
    }

    /// Adds a line after the next step.
    #[must_use]
    pub fn and_then_say(self, more: &str) -> Self {
        let hint = self.hint.as_ref().map_or_else(|| more.to_owned(), |hint| format!("{hint}\n{more}"));
        self.hint(hint)
    }

    /// Says which thing the failure is about.
    #[must_use]
    pub fn about(mut self, thing: impl fmt::Display) -> Self {
        self.cause = format!("{thing}: {}", self.cause);
        self
    }

    /// Adds a detail, such as the run id, after the cause.
    #[must_use]
    pub fn detail(mut self, detail: impl fmt::Display) -> Self {
        self.cause = format!("{} ({detail})", self.cause.trim_end_matches('.'));
        self
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn cause(&self) -> &str {
        &self.cause
    }

    pub fn next_step(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// The same error, with the next step for a person in the console.
    #[must_use]
    pub fn for_a_page(&self) -> Self {
        Self { hint: self.on_a_page.clone().or_else(|| self.hint.clone()), ..self.clone() }
    }

    /// The text of a failed call, which starts with the stable word.
    pub fn for_model(&self) -> String {
        format!("{}: {self}", self.kind)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.hint {
            Some(hint) => write!(formatter, "{}. {hint}", self.cause.trim_end_matches('.')),
            None => formatter.write_str(&self.cause),
        }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{NotFound, PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
        let hint = match error.kind() {
            StorageFull | QuotaExceeded => "The disk is full: free some space, then try again.",
            ReadOnlyFilesystem => "The folder is read-only: make it writable or choose another, then try again.",
            PermissionDenied => "Give this user access to it or choose another place, then try again.",
            NotFound => "Check the path, then try again.",
            _ => "Fix that, then try again.",
        };
        Kind::Refused.because(error.to_string()).hint(hint)
    }
}
