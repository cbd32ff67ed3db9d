//! Reads a program's output in bounded memory.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};

const KEPT_AT_EACH_END: usize = 32 << 10;

/// Copies at most `limit` bytes. If more come, it raises `overflowed` and stops reading.
pub fn copy_up_to(mut from: impl Read, to: &mut dyn Write, limit: u64, overflowed: &AtomicBool) -> io::Result<()> {
    io::copy(&mut from.by_ref().take(limit), to)?;
    if from.read(&mut [0])? > 0 {
        overflowed.store(true, Ordering::Relaxed);
    }
    Ok(())
}

/// The start and the end of a stream: the first shows what began, and the last holds the traceback.
pub fn ends_of(mut stream: impl Read) -> Vec<u8> {
    let mut kept = Vec::new();
    let _ = stream.by_ref().take(KEPT_AT_EACH_END as u64).read_to_end(&mut kept);
    let mut tail = VecDeque::<u8>::new();
    let mut dropped = 0;
    let mut buffer = [0; 8 << 10];
    while let Ok(length @ 1..) = stream.read(&mut buffer) {
        tail.extend(&buffer[..length]);
        dropped += tail.drain(..tail.len().saturating_sub(KEPT_AT_EACH_END)).len();
    }
    if dropped > 0 {
        kept.extend(format!("\n[{dropped} bytes left out]\n").bytes());
    }
    kept.extend(tail);
    kept
}
