//! Decides the system calls that the policy marks `ask`.
//!
//! Invariant: a call is let through by its numeric arguments alone, so the script has nothing to swap after the check.
//! One that names a path or an address is carried out by `attributes` or `sockets` in its place.

use std::collections::VecDeque;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::fs::OFlags;
use rustix::io::{Errno, ioctl_fionbio};
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType, bind, socketpair};
use rustix::process::Pid;

use super::attributes;
use super::caller::Caller;
use super::channel::Channel;
use super::messages::{Order, Report};
use super::processes::group_of;
use super::sockets::{Address, Sockets, flags_of_socket};

/// `SECCOMP_ADDFD_FLAG_SETFD`: the new descriptor takes the place of another.
const REPLACE: u32 = 1;
/// `SECCOMP_ADDFD_FLAG_SEND`: the new descriptor is the call's result.
const ADD_AND_ANSWER: u32 = 2;
/// `SECCOMP_USER_NOTIF_FLAG_CONTINUE`: let the kernel carry the call out.
const CONTINUE: u32 = 1;
/// Of an IPv4 and an IPv6 address.
const IP_LENGTHS: [i32; 2] = [16, 28];
/// How long waiting calls are tried again before the watchdog has its turn. A script can make each try slow.
const RETRY_BUDGET: Duration = Duration::from_millis(2);
/// A call that the supervisor has taken holds off the script's signal handlers, so it must not wait for ever.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

pub struct Listener {
    descriptor: OwnedFd,
    has_hosts: bool,
    sockets: Sockets,
    /// Calls to `connect` that wait for room in a listener's queue, each with its deadline.
    waiting: VecDeque<(libc::seccomp_notif, Instant)>,
}

enum Answer {
    /// The call returns zero.
    Done,
    LetThrough,
    AlreadyGiven,
    Later,
}

impl Listener {
    pub fn new(descriptor: OwnedFd, order: &Order) -> io::Result<Self> {
        Ok(Self { descriptor, has_hosts: order.has_hosts(), sockets: Sockets::new(order)?, waiting: VecDeque::new() })
    }

    /// What to wait for. The first is readable when there is a new call.
    pub fn descriptors(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        [self.descriptor.as_fd()].into_iter().chain(self.sockets.lookups.descriptors())
    }

    /// Answers what it can of the script whose process group is `group`, and never waits.
    pub fn answer(&mut self, has_new_call: bool, group: Pid, server: &Channel) {
        self.sockets.lookups.answer();
        let started = Instant::now();
        // A call that must wait on goes to the back, so that each has its turn over several passes.
        for _ in (0..self.waiting.len()).take_while(|_| started.elapsed() < RETRY_BUDGET) {
            if let Some((call, deadline)) = self.waiting.pop_front().filter(|(call, _)| self.is_still_waiting(call)) {
                self.try_call(call, deadline, group, server);
            }
        }
        if let Some(call) = has_new_call.then(|| self.receive()).flatten() {
            self.try_call(call, started + LONGEST_WAIT, group, server);
        }
    }

    fn try_call(&mut self, call: libc::seccomp_notif, deadline: Instant, group: Pid, server: &Channel) {
        match self.decide(&call, group, server) {
            Ok(Answer::Done) => self.reply(&call, 0, 0),
            Ok(Answer::LetThrough) => self.reply(&call, 0, CONTINUE),
            Ok(Answer::AlreadyGiven) => {}
            Ok(Answer::Later) if Instant::now() < deadline => self.waiting.push_back((call, deadline)),
            Ok(Answer::Later) => self.reply(&call, -libc::ETIMEDOUT, 0),
            Err(errno) => self.reply(&call, -errno.raw_os_error(), 0),
        }
    }

    fn decide(&mut self, call: &libc::seccomp_notif, group: Pid, server: &Channel) -> Result<Answer, Errno> {
        let [first, second, third, ..] = call.data.args.map(as_int);
        match libc::c_long::from(call.data.nr) {
            libc::SYS_socket => self.give_proxy_socket(call, second, third, server),
            libc::SYS_connect | libc::SYS_bind => self.connect_or_bind(call),
            _ => match attributes::Call::of(call) {
                Some(change) => change.carry_out_inside(&self.sockets.run_folder).map(|()| Answer::Done),
                None => may_signal(first, group).map(|()| Answer::LetThrough),
            },
        }
    }

    /// Answers a request for a TCP socket with one end of a pair, and sends the other to the proxy.
    fn give_proxy_socket(
        &self,
        call: &libc::seccomp_notif,
        kind: i32,
        protocol: i32,
        server: &Channel,
    ) -> Result<Answer, Errno> {
        let options = libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC;
        if kind & !options != libc::SOCK_STREAM || !matches!(protocol, 0 | libc::IPPROTO_TCP) {
            return Err(Errno::PERM);
        }
        let flags = SocketFlags::from_bits_truncate((kind & libc::SOCK_NONBLOCK).cast_unsigned());
        let (script, proxy) = socketpair(AddressFamily::UNIX, SocketType::STREAM, flags, None)?;
        // Libraries index into a socket's address, so each end gets one. A connected socket cannot listen.
        bind(&script, &SocketAddrUnix::new_unnamed()).and_then(|()| bind(&proxy, &SocketAddrUnix::new_unnamed()))?;
        server.send_now(&Report::Connection, proxy.as_fd()).map_err(|_| Errno::NOBUFS)?;
        self.hand_over(call, &script, None, kind & libc::SOCK_CLOEXEC != 0)?;
        Ok(Answer::AlreadyGiven)
    }

    fn connect_or_bind(&mut self, call: &libc::seccomp_notif) -> Result<Answer, Errno> {
        let (caller, is_connect) = (Caller::of(call), libc::c_long::from(call.data.nr) == libc::SYS_connect);
        let [number, place, length, ..] = call.data.args;
        let (number, length) = (as_int(number), as_int(length));
        let address = Address::read(&caller, place, length);
        // The socket leads to the proxy already. Where the script's memory may not be read, the length has to do.
        let is_ip = IP_LENGTHS.contains(&length) && matches!(address, Ok(Address::Other) | Err(_));
        if is_connect && self.has_hosts && is_ip {
            return Ok(Answer::Done);
        }
        let (address, flags) = (address?, flags_of_socket(&caller, number)?);
        let is_blocking = !flags.contains(OFlags::NONBLOCK);
        let made = if is_connect {
            self.sockets.connected_to(&address, &caller)
        } else {
            self.sockets.bound_to(&address, &caller)
        };
        let socket = match made {
            Err(Errno::AGAIN) if is_blocking => return Ok(Answer::Later),
            made => made?,
        };
        ioctl_fionbio(&socket, !is_blocking)?;
        self.hand_over(call, &socket, Some(number), flags.contains(OFlags::CLOEXEC))?;
        Ok(Answer::Done)
    }

    /// Gives the caller `socket`, in place of one of its descriptors or else as the call's result.
    fn hand_over(
        &self,
        call: &libc::seccomp_notif,
        socket: &OwnedFd,
        in_place_of: Option<i32>,
        closes_on_exec: bool,
    ) -> Result<(), Errno> {
        let addition = libc::seccomp_notif_addfd {
            id: call.id,
            flags: if in_place_of.is_some() { REPLACE } else { ADD_AND_ANSWER },
            srcfd: socket.as_raw_fd().cast_unsigned(),
            newfd: in_place_of.unwrap_or(0).cast_unsigned(),
            newfd_flags: if closes_on_exec { OFlags::CLOEXEC.bits() } else { 0 },
        };
        // SAFETY: this request reads one `seccomp_notif_addfd`.
        match unsafe { libc::ioctl(self.descriptor.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &raw const addition) }
        {
            -1 => Err(Errno::MFILE),
            _ => Ok(()),
        }
    }

    fn receive(&self) -> Option<libc::seccomp_notif> {
        // SAFETY: the structure holds only integers, and the kernel requires it to be zeroed.
        let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: this request writes one `seccomp_notif`.
        let result = unsafe { libc::ioctl(self.descriptor.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) };
        (result == 0).then_some(call)
    }

    /// The caller's death ends a call, and before Linux 5.19 so does any signal.
    fn is_still_waiting(&self, call: &libc::seccomp_notif) -> bool {
        // SAFETY: this request reads one `u64`.
        unsafe { libc::ioctl(self.descriptor.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &raw const call.id) == 0 }
    }

    fn reply(&self, call: &libc::seccomp_notif, error: i32, flags: u32) {
        let reply = libc::seccomp_notif_resp { id: call.id, val: 0, error, flags };
        // SAFETY: this request reads one `seccomp_notif_resp`. It fails only if the call has ended.
        unsafe { libc::ioctl(self.descriptor.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const reply) };
    }
}

#[expect(clippy::cast_possible_truncation, reason = "the kernel reads the argument as an int too")]
fn as_int(argument: u64) -> i32 {
    argument as i32
}

/// `target` is a process, a thread, or minus a group.
fn may_signal(target: i32, group: Pid) -> Result<(), Errno> {
    let is_inside = if target > 0 { group_of(target)? == group.as_raw_pid() } else { target == -group.as_raw_pid() };
    if is_inside { Ok(()) } else { Err(Errno::PERM) }
}
