//! Reads what one process uses from /proc.

use std::fs;
use std::path::{Path, PathBuf};

/// The inode behind a line of `maps`, and how far into it the mapping reaches.
pub fn shared_mapping(line: &str) -> Option<(u64, u64)> {
    let hex = |digits| u64::from_str_radix(digits, 16).ok();
    let [range, _, offset, _, inode, name, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let (start, end) = range.split_once('-').filter(|_| name == "/dev/zero" || name.starts_with("[anon_shmem"))?;
    Some((inode.parse().ok()?, hex(offset)? + hex(end)? - hex(start)?))
}

pub fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub struct Usage {
    pub process: PathBuf,
    pub started: u64,
    /// The /proc folder of a live thread. That of a main thread which has exited shows no memory.
    pub thread: PathBuf,
    pub threads: u64,
    pub own_ticks: u64,
    pub reaped_ticks: u64,
    pub resident: u64,
}

impl Usage {
    pub fn of(process: &Path) -> Option<Self> {
        let whole = Self::read(process.to_owned())?;
        if whole.resident > 0 {
            return Some(whole);
        }
        let live = children(&process.join("task")).filter_map(Self::read).find(|thread| thread.resident > 0);
        Some(match live {
            Some(Self { thread, resident, .. }) => Self { thread, resident, ..whole },
            None => whole,
        })
    }

    fn read(thread: PathBuf) -> Option<Self> {
        let stat = fs::read(thread.join("stat")).ok()?;
        // The name before the last parenthesis is the script's to choose, and need not be text.
        let after_name = std::str::from_utf8(stat.rsplit(|byte| *byte == b')').next()?).ok()?;
        let fields: Vec<_> = after_name.split_whitespace().collect();
        // Numbered as in proc_pid_stat(5).
        let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
        Some(Self {
            process: thread.clone(),
            started: field(22)?,
            threads: field(20)?,
            own_ticks: field(14)? + field(15)?,
            reaped_ticks: field(16)? + field(17)?,
            resident: field(24)? * rustix::param::page_size() as u64,
            thread,
        })
    }

    /// Private memory, with the pages of forked processes divided among them.
    pub fn own_share(&self) -> u64 {
        self.sum_of(&["Pss_Anon:", "SwapPss:"]).unwrap_or(self.resident)
    }

    /// The part of [`Self::own_share`] that is for pages which other processes use too.
    pub fn share_of_common_pages(&self) -> u64 {
        self.own_share().saturating_sub(self.sum_of(&["Private_Dirty:"]).unwrap_or(0))
    }

    fn sum_of(&self, fields: &[&str]) -> Option<u64> {
        let rollup = fs::read_to_string(self.thread.join("smaps_rollup")).ok()?;
        let kilobytes = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [field, number, _] if fields.contains(&field) => number.parse::<u64>().ok(),
            _ => None,
        };
        Some(rollup.lines().filter_map(kilobytes).sum::<u64>() << 10)
    }
}
