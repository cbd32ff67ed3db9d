//! Marks where one run's output ends. The program that forks the runs keeps their pipes open, so these never end.

use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;

use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll};
use rustix::io::retry_on_intr;

/// While it is set, a reader that has emptied its pipe is at the end.
pub struct Pause(Arc<OwnedFd>);

impl Pause {
    pub fn new() -> io::Result<Self> {
        Ok(Self(Arc::new(eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?)))
    }

    /// The counter is readable while it is above zero, and reading it makes it zero. Either may be so already.
    pub fn set(&self, is_set: bool) {
        let _ = if is_set {
            rustix::io::write(&self.0, &1_u64.to_ne_bytes())
        } else {
            rustix::io::read(&self.0, &mut [0; 8])
        };
    }

    pub fn ends<P: Read + AsFd>(&self, pipe: P) -> Output<P> {
        Output { pipe, pause: self.0.clone() }
    }
}

pub struct Output<P> {
    pipe: P,
    pause: Arc<OwnedFd>,
}

impl<P: Read + AsFd> Read for Output<P> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut sources = [PollFd::new(&self.pipe, PollFlags::IN), PollFd::new(&self.pause, PollFlags::IN)];
        retry_on_intr(|| poll(&mut sources, None))?;
        // The last bytes and the pause may both have come after the kernel looked at the pipe, so it looks again.
        let is_empty = sources[0].revents().is_empty()
            && retry_on_intr(|| poll(&mut sources[..1], Some(&Timespec::default())))? == 0;
        if is_empty { Ok(0) } else { self.pipe.read(buffer) }
    }
}
