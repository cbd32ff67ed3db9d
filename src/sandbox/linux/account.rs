//! The one account that a script knows of: its own, under a fixed name, with the run's `HOME`.
//!
//! With namespaces it is in the new root's `/etc/passwd` and `/etc/group`. Without them those files are the machine's
//! and stay closed, so the supervisor plays `nscd`, the cache that glibc asks before it opens them.
//! Invariant: nothing here comes from the machine's own accounts.

use std::collections::VecDeque;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::io::Errno;
use rustix::net::{RecvFlags, SendFlags, recv, send};
use rustix::process::{getegid, geteuid};

use crate::sandbox::Job;

pub const NAME: &str = "user";
pub const USERS_FILE: &str = "/etc/passwd";
pub const GROUPS_FILE: &str = "/etc/group";
pub const NSCD_SOCKET: &str = "/var/run/nscd/socket";
const SHELL: &str = "/bin/sh";
const NO_PASSWORD: &str = "x";

/// These numbers, and the order of a reply's fields, are from glibc's `nscd/nscd-client.h`.
const NSCD_VERSION: u32 = 2;
const USER_BY_NAME: u32 = 0;
const USER_BY_ID: u32 = 1;
const GROUP_BY_NAME: u32 = 2;
const GROUP_BY_ID: u32 = 3;
const MAX_OPEN_LOOKUPS: usize = 64;

pub struct Account {
    user: u32,
    group: u32,
    home: String,
}

impl Account {
    pub fn of(job: &Job) -> Self {
        // A line of /etc/passwd has no way to quote these two characters.
        let home = job.variables.get("HOME").filter(|home| !home.contains([':', '\n']));
        Self { user: geteuid().as_raw(), group: getegid().as_raw(), home: home.map_or("/", String::as_str).to_owned() }
    }

    /// Each file's path and its one line.
    pub fn files(&self) -> [(&'static str, String); 2] {
        let Self { user, group, home } = self;
        [
            (USERS_FILE, format!("{NAME}:{NO_PASSWORD}:{user}:{group}::{home}:{SHELL}\n")),
            (GROUPS_FILE, format!("{NAME}:{NO_PASSWORD}:{group}:\n")),
        ]
    }

    /// A request is a version, a kind and the key's length, and then the key. `None` if it is about something else.
    fn reply_to(&self, request: &[u8]) -> Option<Vec<u8>> {
        let kind = u32::from_ne_bytes(request.get(4..8)?.try_into().ok()?);
        let key = request.get(12..)?.strip_suffix(b"\0")?;
        let own_key = match kind {
            USER_BY_NAME | GROUP_BY_NAME => NAME.to_owned(),
            USER_BY_ID => self.user.to_string(),
            GROUP_BY_ID => self.group.to_string(),
            _ => return None,
        };
        let is_found = key == own_key.as_bytes();
        let size = |text: &str| u32::try_from(text.len() + 1).unwrap_or(0);
        let mut numbers = vec![NSCD_VERSION, is_found.into(), size(NAME), size(NO_PASSWORD)];
        let mut texts = vec![NAME, NO_PASSWORD];
        if matches!(kind, USER_BY_NAME | USER_BY_ID) {
            let full_name = "";
            numbers.extend([self.user, self.group, size(full_name), size(&self.home), size(SHELL)]);
            texts.extend([full_name, &self.home, SHELL]);
        } else {
            let members = 0;
            numbers.extend([self.group, members]);
        }
        let texts = texts.into_iter().flat_map(|text| text.bytes().chain([0]));
        Some(numbers.into_iter().flat_map(u32::to_ne_bytes).chain(texts).collect())
    }
}

/// The supervisor's ends of the connections on which the script is about to ask for an account.
pub struct Lookups {
    account: Account,
    open: VecDeque<OwnedFd>,
}

impl Lookups {
    pub fn new(account: Account) -> Self {
        Self { account, open: VecDeque::new() }
    }

    pub fn add(&mut self, connection: OwnedFd) {
        if self.open.len() == MAX_OPEN_LOOKUPS {
            self.open.pop_front();
        }
        self.open.push_back(connection);
    }

    pub fn descriptors(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.open.iter().map(AsFd::as_fd)
    }

    /// Answers and closes each connection whose request has come. It never waits.
    pub fn answer(&mut self) {
        self.open.retain(|connection| {
            let mut request = [0; 2048];
            let received = recv(connection, &mut request, RecvFlags::DONTWAIT);
            if let Some(reply) = received.ok().and_then(|(length, _)| self.account.reply_to(&request[..length])) {
                // If the script has hung up, nobody wants the answer.
                let _ = send(connection, &reply, SendFlags::DONTWAIT | SendFlags::NOSIGNAL);
            }
            received == Err(Errno::AGAIN)
        });
    }
}
