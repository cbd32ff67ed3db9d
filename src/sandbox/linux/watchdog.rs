//! Measures what a process tree really uses.
//!
//! The kernel's own limits do not fit: the one on processes never binds for root, and the ones on memory
//! count address space, of which numpy reserves several times what it touches.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::process::Pid;

use super::messages::Order;
use super::processes::{folder_of, members_of};
use super::usage::{Usage, children, shared_mapping};
use crate::sandbox::Resource;
use crate::sandbox::disk::{charge, folder_size};
use crate::skill::manifest::Limits;

const THREADS_PER_PROCESS: u64 = 16;

/// Threads are not processes: a numeric library starts one for each core.
pub fn max_threads(limits: Limits) -> u64 {
    (limits.processes * THREADS_PER_PROCESS).max(1024)
}

fn ticks_of_collected_processes() -> u64 {
    Usage::of(Path::new("/proc/self")).map_or(0, |supervisor| supervisor.reaped_ticks)
}

pub struct Watchdog<'a> {
    order: &'a Order,
    /// The inputs, which the script is not charged for.
    disk_at_start: u64,
    /// The CPU time of earlier runs in this sandbox.
    ticks_at_start: u64,
    members: Vec<PathBuf>,
    /// At the last two looks.
    newest_pids: [Option<String>; 2],
    /// Each process's own CPU time when it was last seen, since no parent need collect it.
    ticks_seen: HashMap<(PathBuf, u64), u64>,
    shared_mappings: u64,
    processes_due: Schedule,
    disk_due: Schedule,
}

/// Spaces a measurement so that it takes at most a tenth of the time.
struct Schedule {
    next: Instant,
    pause: Duration,
}

impl Schedule {
    fn every(milliseconds: u64) -> Self {
        let pause = Duration::from_millis(milliseconds);
        Self { next: Instant::now() + pause, pause }
    }

    fn begin(&self) -> Option<Instant> {
        Some(Instant::now()).filter(|now| *now >= self.next)
    }

    fn end(&mut self, began: Instant) {
        self.next = Instant::now() + (began.elapsed() * 10).clamp(self.pause, 10 * self.pause);
    }
}

impl<'a> Watchdog<'a> {
    pub fn new(order: &'a Order) -> Self {
        Self {
            order,
            disk_at_start: folder_size(&order.job.folder, u64::MAX),
            ticks_at_start: ticks_of_collected_processes(),
            members: Vec::new(),
            newest_pids: [None, None],
            ticks_seen: HashMap::new(),
            shared_mappings: 0,
            processes_due: Schedule::every(9),
            disk_due: Schedule::every(50),
        }
    }

    /// The limit that the tree has passed, if any. A stopped `template` is not the run's.
    pub fn look(&mut self, group: Pid, template: Option<Pid>) -> Option<Resource> {
        let began = self.processes_due.begin()?;
        self.find_members(group, template);
        let exceeded = self.look_at_processes(template);
        self.processes_due.end(began);
        exceeded.or_else(|| {
            let began = self.disk_due.begin()?;
            self.shared_mappings = self.anonymous_shared_mappings();
            let exceeded = self.look_at_disk();
            self.disk_due.end(began);
            exceeded
        })
    }

    /// A script can fill its folder and exit between two looks.
    pub fn last_look(&mut self) -> Option<Resource> {
        self.members.clear();
        self.look_at_disk()
    }

    fn find_members(&mut self, group: Pid, template: Option<Pid>) {
        // While the machine has started no process, the tree has none that is new. A new id shows
        // a moment before its process does, hence the second look.
        let newest_pid =
            fs::read_to_string("/proc/loadavg").ok().and_then(|text| Some(text.rsplit_once(' ')?.1.to_owned()));
        if newest_pid.is_some() && self.newest_pids.iter().all(|earlier| *earlier == newest_pid) {
            return;
        }
        self.newest_pids = [self.newest_pids[1].take(), newest_pid];
        let members = members_of(group, self.order.tier).filter(|member| Some(*member) != template);
        self.members = members.map(folder_of).collect();
    }

    fn look_at_processes(&mut self, template: Option<Pid>) -> Option<Resource> {
        let limits = self.order.job.limits;
        let usages = self.usages();
        let sum = |part: fn(&Usage) -> u64| usages.iter().map(part).sum::<u64>();
        if usages.len() as u64 > limits.processes || sum(|usage| usage.threads) > max_threads(limits) {
            return Some(Resource::Processes);
        }
        let orphans = ticks_of_collected_processes().saturating_sub(self.ticks_at_start);
        self.ticks_seen.extend(usages.iter().map(|usage| ((usage.process.clone(), usage.started), usage.own_ticks)));
        let ticks = (orphans + sum(|usage| usage.own_ticks + usage.reaped_ticks)).max(self.ticks_seen.values().sum());
        if ticks > limits.cpu_seconds * rustix::param::clock_ticks_per_second() {
            return Some(Resource::Cpu);
        }
        // Processes are read one after another. If one forks or ends meanwhile, the pages that they share are counted
        // more than once, so an excess counts only if a second reading shows it too.
        let has_too_much = |usages: &[Usage]| self.has_too_much_memory(usages, template);
        (has_too_much(&usages) && has_too_much(&self.usages())).then_some(Resource::Memory)
    }

    fn usages(&self) -> Vec<Usage> {
        self.members.iter().filter_map(|process| Usage::of(process)).collect()
    }

    fn has_too_much_memory(&self, usages: &[Usage], template: Option<Pid>) -> bool {
        let sum = |part: fn(&Usage) -> u64| usages.iter().map(part).sum::<u64>();
        let limits = self.order.job.limits;
        let allowed = (limits.memory_mb << 20).saturating_sub(self.shared_memory() + self.shared_mappings);
        // The run pays in full for what it has inherited, as it would after a start of its own.
        let inherited =
            || template.and_then(|pid| Usage::of(&folder_of(pid))).map_or(0, |one| one.share_of_common_pages());
        // Forked processes share pages, so the quick sum is only an upper bound.
        sum(|usage| usage.resident) > allowed && sum(Usage::own_share) + inherited() > allowed
    }

    fn shared_memory(&self) -> u64 {
        let private = self.order.tier.namespaces.then(|| rustix::fs::statvfs("/dev/shm").ok()).flatten();
        private.map_or(0, |space| (space.f_blocks - space.f_bfree) * space.f_frsize)
    }

    /// Their pages stay in memory even when no process has them resident, so they count at their full size.
    fn anonymous_shared_mappings(&self) -> u64 {
        let mut sizes = HashMap::new();
        for maps in self.members.iter().filter_map(|process| fs::read(Usage::of(process)?.thread.join("maps")).ok()) {
            for (inode, end) in String::from_utf8_lossy(&maps).lines().filter_map(shared_mapping) {
                sizes.entry(inode).and_modify(|size: &mut u64| *size = end.max(*size)).or_insert(end);
            }
        }
        sizes.values().sum()
    }

    fn look_at_disk(&self) -> Option<Resource> {
        let allowed = self.disk_at_start.saturating_add(self.order.job.limits.disk_mb << 20);
        let used = folder_size(&self.order.job.folder, allowed).saturating_add(self.deleted_but_open());
        (used > allowed).then_some(Resource::Disk)
    }

    fn deleted_but_open(&self) -> u64 {
        let mut seen = HashSet::new();
        let descriptors = self
            .members
            .iter()
            .filter_map(|process| Usage::of(process))
            .flat_map(|usage| children(&usage.thread.join("fd")));
        let files = descriptors.filter_map(|descriptor| fs::metadata(descriptor).ok());
        files
            .filter(|file| file.is_file() && file.nlink() == 0 && seen.insert(file.ino()))
            .map(|file| charge(&file))
            .sum()
    }
}
