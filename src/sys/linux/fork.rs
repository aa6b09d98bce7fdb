//! A copy of a compiler's process, which may do anything without the compiler noticing.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::ptr::null_mut;

use super::process::{TIME_IS_UP, exit_now, memory_file, shared_path, tie_to};
use super::worker::last_words;
use crate::sys::Ring;

/// What irstep shares with a copy: the ring, and the file for what it prints.
pub struct ForkFiles([File; 2]);

impl ForkFiles {
    pub fn new() -> io::Result<(ForkFiles, Ring)> {
        let files = [memory_file()?, memory_file()?];
        files[0].set_len(Ring::SIZE as u64)?;
        let ring = Ring::map(&files[0])?;
        Ok((ForkFiles(files), ring))
    }

    pub fn paths(&self) -> [PathBuf; 2] {
        self.0.each_ref().map(shared_path)
    }

    pub fn last_words(&self, status: ExitStatus) -> String {
        last_words(&self.0[1], status)
    }
}

/// The status that `wait` gives as `number`.
pub fn exit_status(number: i32) -> ExitStatus {
    std::os::unix::process::ExitStatusExt::from_raw(number)
}

/// The copy, as the compiler sees it.
pub struct Fork(libc::pid_t);

pub enum Forked {
    Original(Fork),
    /// Only the thread that forked runs here.
    Copy(Ring),
}

/// `files` are the paths of [`ForkFiles`].
pub fn fork(files: &[PathBuf; 2]) -> io::Result<Forked> {
    let parent = std::process::id();
    // SAFETY: the sets outlive the calls. Signals wait until the copy has dropped the compiler's
    // handlers. A lock that another thread holds stays locked there, which `is_stuck` tells.
    unsafe {
        let [mut all, mut earlier]: [libc::sigset_t; 2] = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut earlier);
        let (child, error) = (libc::fork(), io::Error::last_os_error());
        if child != 0 {
            libc::pthread_sigmask(libc::SIG_SETMASK, &earlier, null_mut());
            return if child < 0 { Err(error) } else { Ok(Forked::Original(Fork(child))) };
        }
        // LLVM's handlers delete the compiler's output files.
        for signal in 1..=libc::SIGSYS {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &all, null_mut());
    }
    tie_to(parent);
    Ok(Forked::Copy(isolate(files).unwrap_or_else(|_| exit_now(1))))
}

/// Cuts the copy off from the compiler's files: a writer of bitcode is a pass like any other.
fn isolate([ring, output]: &[PathBuf; 2]) -> io::Result<Ring> {
    extern "C" fn leave() {
        exit_now(1)
    }
    let open = |path: &Path| File::options().read(true).write(true).open(path);
    let ring = Ring::map(&open(ring)?)?;
    let (output, nowhere) = (open(output)?, open(Path::new("/dev/null"))?);
    let names = fs::read_dir("/proc/self/fd")?.flatten().map(|entry| entry.file_name());
    let descriptors: Vec<i32> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    // SAFETY: every descriptor stays open, for whoever owns it. The last handler of `exit` runs
    // first, and so keeps the compiler's own from tidying up.
    unsafe {
        libc::dup2(output.as_raw_fd(), libc::STDERR_FILENO);
        for descriptor in descriptors.into_iter().filter(|&it| it != libc::STDERR_FILENO) {
            libc::dup2(nowhere.as_raw_fd(), descriptor);
        }
        libc::atexit(leave);
    }
    Ok(ring)
}

impl Fork {
    /// The number for [`exit_status`], once it has ended. The fork must then not be used again.
    pub fn ending(&self) -> Option<i32> {
        let mut status = 0;
        // SAFETY: the status outlives the call. An error means that the system has reaped it.
        (unsafe { libc::waitpid(self.0, &mut status, libc::WNOHANG) } != 0).then_some(status)
    }

    pub fn call_time(&self) {
        self.signal(TIME_IS_UP);
    }

    pub fn kill(&self) {
        self.signal(libc::SIGKILL);
    }

    fn signal(&self, signal: i32) {
        // SAFETY: it has not been waited for, so the id is its own.
        unsafe { libc::kill(self.0, signal) };
    }

    /// Whether its one thread waits for a lock, which nobody is left to open.
    pub fn is_stuck(&self) -> bool {
        let read = |name: &str| fs::read_to_string(format!("/proc/{}/{name}", self.0));
        read("syscall").is_ok_and(|call| call.starts_with(&format!("{} ", libc::SYS_futex)))
            && read("status").is_ok_and(|status| status.contains("\nThreads:\t1\n"))
    }
}
