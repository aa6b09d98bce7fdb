//! The system calls behind the worker process.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command};

/// The supervisor repeats this signal once the time has run out.
pub const TIME_IS_UP: libc::c_int = libc::SIGUSR1;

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

/// Starts a process that the kernel kills when the thread that started it ends.
pub fn spawn_tied(command: &mut Command) -> io::Result<Child> {
    let parent = std::process::id();
    // SAFETY: between `fork` and `exec`, it only makes system calls.
    unsafe {
        command.pre_exec(move || {
            tie_to(parent);
            Ok(())
        })
    }
    .spawn()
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
    unsafe { libc::kill(worker.id() as i32, TIME_IS_UP) };
}

/// Skips destructors: LLVM's take long, and may not run in the middle of a pass.
pub fn exit_now(code: i32) -> ! {
    // SAFETY: ends the process.
    unsafe { libc::_exit(code) }
}

/// Makes the allocator map each large block by itself, so that a growing table leaves no hole behind.
/// Left alone, glibc stops doing so once it has freed such a block.
pub fn map_large_blocks() {
    #[cfg(target_env = "gnu")]
    // SAFETY: these only set two limits of the allocator, under its own lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 << 20);
    }
}

pub fn write_error(text: &str) {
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

/// A name by which the user's other processes can open `file`, while this one holds it.
pub fn shared_path(file: &File) -> PathBuf {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()).into()
}
