//! Limits how many scripts run at once, across every process that shares the home.
//!
//! A slot is a lock. A process's calls wait in a line, where they hold no thread and do nothing. Only the first of them
//! looks at the slots. If it has to wait it holds a ticket, and of all processes only the oldest live ticket may try.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::{Mutex, Notify};

use crate::error::Result;
use crate::skill::ScriptId;
use crate::store::log::RunId;
use crate::store::{Home, Lock, names_in};

/// Another process gives no signal when it frees a slot, so that is looked for.
const LOOK_EVERY: Duration = Duration::from_millis(20);
/// While this process holds every slot, it wakes only to renew its ticket.
const RENEW_EVERY: Duration = Duration::from_millis(400);
/// A waiter that was suspended, as by Ctrl-Z, is passed over after this long.
const ASLEEP: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Queue {
    /// Held by the call at the front. It is granted in the order in which it was asked for.
    line: Mutex<()>,
    own_slots: Arc<OwnSlots>,
}

#[derive(Default)]
struct OwnSlots {
    count: AtomicUsize,
    freed: Notify,
}

/// The right to run one script, until it is dropped.
pub struct Slot {
    lock: Option<Lock>,
    own_slots: Arc<OwnSlots>,
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.lock = None;
        self.own_slots.count.fetch_sub(1, Ordering::Relaxed);
        self.own_slots.freed.notify_one();
    }
}

impl Queue {
    /// `on_wait` is called with the scripts that are running, if the call has to wait for them.
    pub async fn wait(
        &self,
        home: &Home,
        run: &RunId,
        script: &ScriptId,
        on_wait: impl Fn(Vec<ScriptId>),
    ) -> Result<Slot> {
        let _at_the_front = self.line.lock().await;
        let folder = home.root().join("slots");
        let slots: Vec<_> =
            (1..=home.config()?.max_parallel_runs()).map(|number| folder.join(number.to_string())).collect();
        let mut ticket: Option<Ticket> = None;
        loop {
            if is_first_in_line(&folder, ticket.as_ref())?
                && let Some(slot) = self.take_one(&slots, script)?
            {
                return Ok(slot);
            }
            if let Some(ticket) = &ticket {
                ticket.renew();
            } else {
                ticket = Some(Ticket::draw(&folder, run)?);
                on_wait(slots.iter().filter_map(|slot| holder_of(slot)).collect());
            }
            let holds_all = self.own_slots.count.load(Ordering::Relaxed) >= slots.len();
            let pause = if holds_all { RENEW_EVERY } else { LOOK_EVERY };
            let _ = tokio::time::timeout(pause, self.own_slots.freed.notified()).await;
        }
    }

    fn take_one(&self, slots: &[PathBuf], script: &ScriptId) -> Result<Option<Slot>> {
        for slot in slots {
            if let Some(lock) = Lock::try_exclusive(slot)? {
                if holder_of(slot).as_ref() != Some(script) {
                    // This only tells a waiting person what they wait for.
                    let _ = std::fs::write(slot.with_extension("script"), script.to_string());
                }
                self.own_slots.count.fetch_add(1, Ordering::Relaxed);
                return Ok(Some(Slot { lock: Some(lock), own_slots: self.own_slots.clone() }));
            }
        }
        Ok(None)
    }
}

/// The script that took the slot last.
fn holder_of(slot: &Path) -> Option<ScriptId> {
    std::fs::read_to_string(slot.with_extension("script")).ok()?.parse().ok()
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
