//! Limits the disk that copies of inputs take: for one call, and for all the calls of one caller together.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::error::{Kind, Result};
use crate::text;

/// The calls that are under way may hold this many times what one may.
const CALLS_AT_THEIR_LIMIT: u64 = 2;

#[derive(Default)]
pub struct Allowance {
    in_use: Arc<AtomicU64>,
}

/// One call's share, until it is dropped.
pub struct Share {
    bytes: u64,
    in_use: Arc<AtomicU64>,
}

impl Allowance {
    pub fn take(&self, bytes: u64, limit_per_call: u64) -> Result<Share> {
        if bytes > limit_per_call {
            let (size, limit) = (text::size(bytes), text::size(limit_per_call));
            return Err(Kind::BadInput
                .because(format!("the inputs are {size} together, and one call may have {limit}"))
                .hint("Pass them in several calls. A person can raise `max_input_mb` in config.toml."));
        }
        let limit = CALLS_AT_THEIR_LIMIT * limit_per_call;
        let add = |in_use: u64| Some(in_use + bytes).filter(|total| *total <= limit || bytes == 0);
        self.in_use.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).map_err(|in_use| {
            Kind::Busy
                .because(format!("the calls that are under way hold {} of inputs already", text::size(in_use)))
                .hint("Call again when one of them has finished.")
        })?;
        Ok(Share { bytes, in_use: self.in_use.clone() })
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.in_use.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}
