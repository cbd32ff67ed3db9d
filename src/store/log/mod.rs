//! The log: one line for each act and call in `log.jsonl`, chained by hash, and files for what would not fit a line.
//!
//! Invariant: a line is never changed, and a file that a line vouches for is deleted only after a later line says so.
//! A run's files hold the script's raw output. They are for people, and nothing in `mcp` reads them.

mod answers;
mod attribution;
mod chain;
mod entry;
mod filter;
mod lines;
mod paths;
mod read;
mod records;
mod retention;
mod run_details;
mod seal;
mod since;
mod upgrade;
mod verify;
mod vouching;

pub use answers::{append_with_answer, long_answer};
pub use attribution::{Attribution, Client, Confirmation, Decision, How};
pub use chain::append;
pub use entry::{Action, DeliveredTo, Entry, InBatch, LoggedFile, Origin, Outcome, Run, RunId, Via, user_name};
pub use filter::{Filter, OutcomeFilter};
pub use lines::{Position, end};
pub use read::{
    Page, acts_on, additions, entry_of_run, for_each, for_each_of_job, page, run_that_delivered, start_of_last,
};
pub use records::{details, record_run};
pub use retention::{Doomed, expire, keep_expiring, older_than, output_of};
pub use run_details::{HostDecision, OutputState, RunDetails, Undelivered};
pub use since::parse_since;
pub use verify::{Verdict, verify};
