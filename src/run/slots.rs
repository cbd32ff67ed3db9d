//! Limits how many scripts run at once, across every process that shares the home.
//!
//! A slot is a lock. Whoever has to wait holds a ticket, and only the oldest live ticket tries the slots.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};
use crate::store::log::RunId;
use crate::store::{Home, Lock, names_in};

const RETRY: Duration = Duration::from_millis(10);
/// A waiter that was suspended, as by Ctrl-Z, is passed over after this long.
const ASLEEP: Duration = Duration::from_secs(1);

pub fn wait_for_slot(home: &Home, id: &RunId, cancel: &CancellationToken) -> Result<Lock> {
    let slots = home.root().join("slots");
    let count = home.config()?.max_parallel_runs();
    let mut ticket: Option<Ticket> = None;
    while !cancel.is_cancelled() {
        if is_first_in_line(&slots, ticket.as_ref())? {
            for number in 1..=count {
                if let Some(slot) = Lock::try_exclusive(&slots.join(number.to_string()))? {
                    return Ok(slot);
                }
            }
        }
        match &ticket {
            None => ticket = Some(Ticket::draw(&slots, id)?),
            Some(ticket) => ticket.renew(),
        }
        std::thread::sleep(RETRY);
    }
    Err(Error::cancelled())
}

fn is_first_in_line(slots: &Path, ticket: Option<&Ticket>) -> Result<bool> {
    for name in names_in(&slots.join("queue"))? {
        let other = slots.join("queue").join(name);
        if ticket.is_some_and(|ticket| ticket.path <= other) {
            break;
        }
        if !Lock::is_held(&other)? {
            // At worst this is a ticket not yet locked, whose holder then only loses precedence.
            let _ = std::fs::remove_file(other);
        } else if other
            .metadata()
            .and_then(|file| file.modified())
            .is_ok_and(|at| at.elapsed().unwrap_or_default() < ASLEEP)
        {
            return Ok(false);
        }
    }
    Ok(true)
}

struct Ticket {
    path: PathBuf,
    _lock: Lock,
}

impl Ticket {
    /// Shows the waiters behind this one that its process is not suspended.
    fn renew(&self) {
        let _ = std::fs::File::options()
            .write(true)
            .open(&self.path)
            .and_then(|file| file.set_modified(std::time::SystemTime::now()));
    }

    fn draw(slots: &Path, id: &RunId) -> Result<Self> {
        let path = slots.join("queue").join(format!("{:020}-{id}", jiff::Timestamp::now().as_microsecond()));
        Ok(Self { _lock: Lock::exclusive(&path)?, path })
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
    }
}
