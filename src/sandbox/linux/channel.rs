//! Messages between the server, the supervisor and the child: JSON lines, some with a descriptor.

use std::collections::VecDeque;
use std::io::{self, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
    recvmsg, sendmsg,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub struct Channel {
    socket: UnixStream,
    unread: Vec<u8>,
    descriptors: VecDeque<OwnedFd>,
}

impl Channel {
    pub fn pair() -> io::Result<(Self, UnixStream)> {
        UnixStream::pair().map(|(ours, theirs)| (Self::over(ours), theirs))
    }

    pub fn over(socket: UnixStream) -> Self {
        Self { socket, unread: Vec::new(), descriptors: VecDeque::new() }
    }

    pub fn send(&self, message: &impl Serialize, descriptor: Option<BorrowedFd>) -> io::Result<()> {
        self.send_with(message, descriptor, SendFlags::NOSIGNAL)
    }

    /// Fails rather than waits while the other side is not reading.
    pub fn send_now(&self, message: &impl Serialize, descriptor: BorrowedFd) -> io::Result<()> {
        self.send_with(message, Some(descriptor), SendFlags::NOSIGNAL | SendFlags::DONTWAIT)
    }

    fn send_with(&self, message: &impl Serialize, descriptor: Option<BorrowedFd>, flags: SendFlags) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        if descriptor.is_some() {
            control.push(SendAncillaryMessage::ScmRights(descriptor.as_slice()));
        }
        let sent = retry_on_intr(|| sendmsg(&self.socket, &[IoSlice::new(&line)], &mut control, flags))?;
        (&self.socket).write_all(&line[sent..])
    }

    /// `None` when the other side has closed.
    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<Option<T>> {
        loop {
            if let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') {
                let line: Vec<_> = self.unread.drain(..=end).collect();
                return Ok(Some(serde_json::from_slice(&line)?));
            }
            let mut bytes = [0; 8 << 10];
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
            let mut control = RecvAncillaryBuffer::new(&mut space);
            let mut slices = [IoSliceMut::new(&mut bytes)];
            let length =
                retry_on_intr(|| recvmsg(&self.socket, &mut slices, &mut control, RecvFlags::CMSG_CLOEXEC))?.bytes;
            if length == 0 {
                return Ok(None);
            }
            self.unread.extend(&bytes[..length]);
            for message in control.drain() {
                if let RecvAncillaryMessage::ScmRights(descriptors) = message {
                    self.descriptors.extend(descriptors);
                }
            }
        }
    }

    /// The oldest descriptor that came with a message.
    pub fn take_descriptor(&mut self) -> Option<OwnedFd> {
        self.descriptors.pop_front()
    }

    /// Whether `receive` has something to return, waiting at most `patience`.
    pub fn is_ready(&self, patience: Duration) -> bool {
        let patience = Timespec::try_from(patience).ok();
        let mut watched = [PollFd::new(&self.socket, PollFlags::IN)];
        self.has_unread() || retry_on_intr(|| poll(&mut watched, patience.as_ref())) != Ok(0)
    }

    pub fn has_unread(&self) -> bool {
        !self.unread.is_empty()
    }

    pub fn hang_up(&self) {
        let _ = self.socket.shutdown(Shutdown::Write);
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
