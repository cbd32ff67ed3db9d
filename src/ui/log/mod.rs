//! The log's pages: the list with its search, one run in full, its files, and the check of the chain.

mod download;
mod list;
mod result;
mod verify;

pub use download::download;
pub use list::{answer, find_file, list};
pub use result::{one, run};
pub use verify::verify;
