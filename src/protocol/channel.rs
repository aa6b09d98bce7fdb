//! Events as bytes in the ring.

use std::time::Duration;

use super::Event;
use crate::sys::Ring;

/// The worker's end of the ring.
pub struct Sender {
    ring: Ring,
    buffer: Vec<u8>,
}

impl Sender {
    pub fn new(ring: Ring) -> Sender {
        Sender { ring, buffer: Vec::new() }
    }

    /// The event waits for [`Sender::flush`].
    pub fn queue(&mut self, event: &Event) {
        let start = self.buffer.len();
        self.buffer.extend([0; 4]);
        let buffer = std::mem::take(&mut self.buffer);
        self.buffer =
            postcard::to_extend(event, buffer).expect("an event can be written to memory");
        let length = (self.buffer.len() - start - 4) as u32;
        self.buffer[start..][..4].copy_from_slice(&length.to_le_bytes());
        if self.buffer.len() > 1 << 16 {
            self.flush();
        }
    }

    pub fn send(&mut self, event: &Event) {
        self.queue(event);
        self.flush();
    }

    /// Puts the queued events where a crash cannot lose them.
    pub fn flush(&mut self) {
        let mut rest = self.buffer.as_slice();
        while !rest.is_empty() {
            match self.ring.write(rest) {
                0 => std::thread::sleep(Duration::from_millis(1)),
                written => rest = &rest[written..],
            }
        }
        self.buffer.clear();
    }
}

/// Takes the whole events from the front of `bytes`.
pub fn take_events(bytes: &mut Vec<u8>) -> postcard::Result<Vec<Event>> {
    let (mut events, mut rest) = (Vec::new(), bytes.as_slice());
    while let Some((length, after)) = rest.split_first_chunk()
        && let Some((event, after)) = after.split_at_checked(u32::from_le_bytes(*length) as usize)
    {
        events.push(postcard::from_bytes(event)?);
        rest = after;
    }
    bytes.drain(..bytes.len() - rest.len());
    Ok(events)
}
