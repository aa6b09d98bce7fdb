//! Messages between irstep and one pipeline of a compiler.

use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

pub(super) const SOCKET: &str = "socket";

/// Writing to a link whose other end is gone is an error, and never a signal.
pub struct Link(pub(super) UnixStream);

impl Link {
    pub fn connect(session: &Path) -> io::Result<Link> {
        UnixStream::connect(session.join(SOCKET)).map(Link)
    }

    pub fn send(&self, message: &[u8]) -> io::Result<()> {
        (&self.0).write_all(&message.len().to_le_bytes())?;
        (&self.0).write_all(message)
    }

    /// `None` if no message has begun to arrive in time.
    pub fn receive(&self, patience: Duration) -> io::Result<Option<Vec<u8>>> {
        if !is_readable(self.0.as_raw_fd(), patience) {
            return Ok(None);
        }
        let (mut length, mut message) = ([0; 8], Vec::new());
        (&self.0).read_exact(&mut length)?;
        let length = u64::from_le_bytes(length);
        let is_whole = (&self.0).take(length).read_to_end(&mut message)? as u64 == length;
        if is_whole { Ok(Some(message)) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}

pub(super) fn is_readable(descriptor: RawFd, patience: Duration) -> bool {
    let mut wanted = libc::pollfd { fd: descriptor, events: libc::POLLIN, revents: 0 };
    // SAFETY: one record is passed, and outlives the call.
    unsafe { libc::poll(&mut wanted, 1, patience.as_millis() as i32) > 0 }
}
