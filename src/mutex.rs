//! Locking between threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic in one call must not end the others, so a poisoned lock is taken as it is.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
