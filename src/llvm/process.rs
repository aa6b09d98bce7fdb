//! The system calls behind the worker process, and the memory that it shares with its supervisor.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::FromRawFd;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::MmapRaw;

/// Starts a process that has the same addresses in every run, since some passes work in address order.
///
/// `pre_exec` would make this a `fork`, which stalls every thread while it copies a large trace's pages.
pub fn spawn_unrandomized(command: &mut Command) -> io::Result<Child> {
    const ONLY_ASK: libc::c_ulong = 0xffff_ffff;
    // SAFETY: it sets flags of this thread alone, which matter to the programs that the thread starts.
    let personality = |flags| unsafe { libc::personality(flags) as libc::c_ulong };
    let usual = personality(ONLY_ASK);
    personality(usual | libc::ADDR_NO_RANDOMIZE as libc::c_ulong);
    let child = command.spawn();
    personality(usual);
    child
}

/// Makes this process die with the thread of `parent` that started it, and leave no core file.
pub fn tie_to(parent: u32) {
    // SAFETY: plain system calls, and the limit outlives its call.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    if std::os::unix::process::parent_id() != parent {
        exit_now(1);
    }
}

/// Asks a worker to say where LLVM is, and to end.
pub fn call_time(worker: &Child) {
    // SAFETY: the child has not been waited for since it was last seen alive, so the id is its own.
    unsafe { libc::kill(worker.id() as i32, super::fault::TIME_IS_UP) };
}

/// Skips destructors: LLVM's take long, and may not run in the middle of a pass.
pub fn exit_now(code: i32) -> ! {
    // SAFETY: ends the process.
    unsafe { libc::_exit(code) }
}

pub(super) fn write_error(text: &str) {
    // With standard error gone there is nobody left to tell.
    _ = io::stderr().write_all(text.as_bytes());
}

/// A file that lives in memory, so that recording needs no disk.
pub fn memory_file() -> io::Result<File> {
    // SAFETY: a descriptor that the call returns is new and ours.
    unsafe {
        match libc::memfd_create(c"irstep".as_ptr(), libc::MFD_CLOEXEC) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(File::from_raw_fd(descriptor)),
        }
    }
}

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
