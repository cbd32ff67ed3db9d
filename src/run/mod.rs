//! The steps of a run. `session` takes every call through them, in this order.
//!
//! ```text
//! Runner::prepare(ApprovedScript, arguments) -> PreparedRun    arguments checked, inputs copied
//! PreparedRun::confirm(Consent)              -> ConfirmedRun   good for one run
//! Runner::execute(ConfirmedRun)              -> FinishedRun    the script's processes are dead
//! Runner::deliver(FinishedRun)               -> DeliveredRun   its files are the user's
//! ```
//!
//! Invariant: each step takes the proof of the one before. None can approve a script, or words anything for a model
//! but a failure and a warning.

mod batch;
mod confirm;
mod crash;
mod deliver;
mod delivered;
mod destination;
mod directory;
mod drafts;
mod embedded_paths;
mod execute;
mod folders;
mod harvest;
mod inputs;
mod invocation;
mod masking;
mod names;
mod network;
mod notices;
mod outputs;
mod patterns;
mod prepare;
mod prepared;
mod programs;
mod publishing;
mod question;
mod record;
mod release;
mod renames;
mod repeats;
mod report;
mod run_folder;
mod runner;
mod settings;
mod shown_names;
mod skill_start;
mod slots;
mod staging;
mod stamp;
mod state;
mod sweep;
mod waiting;

pub use batch::{Attempt, Batch, ConfirmedBatch, Details, Each, NoRun, Permit, PreparedBatch, Standing};
pub use confirm::{ConfirmedRun, Consent};
pub use deliver::{DeliveredRun, Delivery};
pub use delivered::digest_of_folder;
pub use directory::{Listed, ListedFile};
pub use folders::{FolderOptions, Folders, ReadOnlyFolder};
pub use inputs::QUIET;
pub use masking::Masking;
pub use names::name_order;
pub use prepare::{Call, check_installed, check_ready};
pub use prepared::PreparedRun;
pub use programs::folders_of as find_programs;
pub use question::{Question, Topic};
pub use record::Told;
pub use release::{Content, Release};
pub use report::{Printed, Report, Request};
pub use run_folder::Uploads;
pub use runner::Runner;
pub use settings::settings_of;
pub use shown_names::ShownNames;
pub use sweep::sweep;
pub use waiting::MAX_WAITING_SCRIPTS;
