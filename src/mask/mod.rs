//! Decides which of a script's words a model may read: the author's and its own, and nothing else.
//!
//! ```text
//! text -> tokens -> units (words, numbers, dates) -> a verdict on each -> stretches -> placeholders
//! ```
//!
//! Invariant: this module is pure, and it hides what it is unsure of. It reads no file: it asks which numbers and dates
//! are values of the inputs, and hides those until it is answered.

mod checks;
mod dates;
mod figures;
mod finder;
mod key_labels;
mod labels;
mod lists;
mod metrics;
mod numbers;
mod placeholders;
mod rule;
mod search;
mod secrets;
mod spellings;
mod stretches;
mod tokens;
mod units;
mod value;
mod vocabulary;

pub use lists::load_lists;
pub use placeholders::{Placeholders, has_placeholder};
pub use rule::{Context, Masker, Revealing};
pub use search::{Block, Findings, MARGIN, Search};
pub use secrets::is_too_small_to_hide;
pub use stretches::Masked;
pub use vocabulary::Vocabulary;
