//! The memory that a worker shares with its supervisor.

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::MmapRaw;

/// A queue of bytes from one process to another. What is in it outlives its writer's crash.
pub struct Ring(MmapRaw);

impl Ring {
    const COUNTERS: usize = 128;
    const CAPACITY: usize = 8 << 20;
    /// How much of its file a ring takes, from the start.
    pub const SIZE: usize = Self::COUNTERS + Self::CAPACITY;

    pub fn map(file: &File) -> io::Result<Ring> {
        if file.metadata()?.len() < Self::SIZE as u64 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        memmap2::MmapOptions::new().len(Self::SIZE).map_raw(file).map(Ring)
    }

    /// The bytes written and read so far, on a cache line each.
    fn counters(&self) -> [&AtomicUsize; 2] {
        // SAFETY: the mapping starts with them, and both processes use them only as atomics.
        [0, 64]
            .map(|offset| unsafe { AtomicUsize::from_ptr(self.0.as_mut_ptr().add(offset).cast()) })
    }

    /// Writes as much as fits in one piece, and returns how much that was.
    pub fn write(&mut self, bytes: &[u8]) -> usize {
        let [written, read] = self.counters();
        let end = written.load(Ordering::Relaxed);
        let free = Self::CAPACITY.saturating_sub(end.wrapping_sub(read.load(Ordering::Acquire)));
        let length = bytes.len().min(free).min(Self::CAPACITY - end % Self::CAPACITY);
        // SAFETY: the piece lies in the mapping, and the reader is done with it.
        unsafe {
            self.0
                .as_mut_ptr()
                .add(Self::COUNTERS + end % Self::CAPACITY)
                .copy_from(bytes.as_ptr(), length)
        };
        written.store(end + length, Ordering::Release);
        length
    }

    /// Appends the next piece to `out`, and returns its length.
    pub fn read(&mut self, out: &mut Vec<u8>) -> usize {
        const LARGEST_PIECE: usize = 256 << 10;
        let [written, read] = self.counters();
        let start = read.load(Ordering::Relaxed);
        let waiting = written.load(Ordering::Acquire).wrapping_sub(start);
        let length = waiting.min(LARGEST_PIECE).min(Self::CAPACITY - start % Self::CAPACITY);
        // SAFETY: the piece lies in the mapping, and the writer is done with it.
        out.extend_from_slice(unsafe {
            std::slice::from_raw_parts(
                self.0.as_ptr().add(Self::COUNTERS + start % Self::CAPACITY),
                length,
            )
        });
        read.store(start.wrapping_add(length), Ordering::Release);
        length
    }
}
