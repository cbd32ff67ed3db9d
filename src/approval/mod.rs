//! The approval gate, and what a person is shown before approving.
//!
//! Invariant: [`ApprovedScript`] is the only source of a run's code, hosts and limits. It comes from
//! [`Approvals::admit`], or for an author's own folder from [`ApprovedScript::trial`].

mod diff;
mod gate;
mod index;
mod kinds;
mod permissions;
mod refusal;
mod review;
mod reviewers;
mod signatures;
mod statement;
pub mod trusted;
mod watch;
mod words;

pub use diff::{Body, Change, FileChange, Line};
pub use gate::{Approvals, ApprovedScript, Grant, Status};
pub use index::IndexedFile;
pub use kinds::FileKind;
pub use permissions::{PermissionChange, Topic, permissions};
pub use refusal::{Refusal, changed_meanwhile, require_no_problems, script_named};
pub use review::Review;
pub use reviewers::Reviewers;
pub use signatures::{SignatureProblem, Signatures, WAS_LISTED};
pub use statement::{Act, NAMESPACE, Signed, Statement};
pub use watch::ApprovalWatch;
pub use words::uncut;
