//! One script, once for each of many files, on one confirmation.
//!
//! ```text
//! Runner::prepare_batch(call, pattern)  -> PreparedBatch     every input hashed, and none copied
//! PreparedBatch::confirm(Consent)       -> ConfirmedBatch
//! Runner::begin(ConfirmedBatch)         -> Batch, Permits    the folder of results and its report exist
//! Runner::prepare_permitted(Permit)     -> ConfirmedRun      from here on it is a run like any other
//! ```
//!
//! Invariant: a permit confirms one run, and only if its code, settings and input bytes are those of the question.

mod coverage;
mod earlier;
mod folder;
mod folder_names;
mod permit;
mod prepare;
mod progress_report;
mod results;

pub use permit::{Attempt, NoRun, Permit};
pub use prepare::{ConfirmedBatch, Each, PreparedBatch};
pub use progress_report::{Details, Standing};
pub use results::Batch;
