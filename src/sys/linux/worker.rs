//! Starts the worker process, ends it, and tells how it ended.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};

use anyhow::{Context, Result};

use super::process::{call_time, memory_file, spawn_unrandomized};
use crate::sys::Ring;

/// In a worker's environment, the process id of its supervisor.
pub const WORKER_VARIABLE: &str = "IRSTEP_WORKER";
const TUNABLES: &str = "GLIBC_TUNABLES";
const PADDING: &str = "IRSTEP_PADDING";
const ENVIRONMENT_SIZE: usize = 64 << 10;
const MOST_OUTPUT_BYTES: u64 = 16 << 10;
const STACK_OVERFLOW: &str = "the stack overflowed: types, constants or metadata nest too deeply, or a pass \
    recurses without end\n`ulimit -s` sets the size of the stack";

/// Dropping it, or the end of the thread that started it, kills the process.
pub struct WorkerProcess {
    child: Child,
    output: File,
}

impl WorkerProcess {
    /// Why no worker can run on this system.
    pub const OBSTACLE: Option<&str> = None;

    /// The worker's standard input is one file: the ring, then the job.
    pub fn start(job: &[u8]) -> Result<(WorkerProcess, Ring)> {
        let mut shared = memory_file()?;
        shared.seek(SeekFrom::Start(Ring::SIZE as u64))?;
        shared
            .write_all(job)
            .context("cannot hand the module to the worker; `ulimit -f` may be too low")?;
        let ring = Ring::map(&shared)?;
        let output = memory_file()?;
        // This path still works when the program has been rebuilt or removed since it started.
        let mut command = Command::new("/proc/self/exe");
        command.arg0("irstep-worker");
        #[cfg(test)]
        command.args(crate::testing::WORKER_ARGUMENTS);
        command
            .env_clear()
            .envs(environment())
            .stdin(shared)
            .stdout(output.try_clone()?)
            .stderr(output.try_clone()?);
        // In a group of its own, it leaves Ctrl-C to its supervisor.
        command.process_group(0);
        let child = spawn_unrandomized(&mut command).context("cannot start the worker process")?;
        Ok((WorkerProcess { child, output }, ring))
    }

    pub fn ending(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.try_wait()
    }

    pub fn call_time(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            call_time(&self.child);
        }
    }

    pub fn kill(&mut self) {
        // Failure means that it has already ended.
        _ = self.child.kill();
    }

    pub fn last_words(&self, status: ExitStatus) -> String {
        last_words(&self.output, status)
    }
}

/// The end of what a process printed to `output`, and how it ended if that says more.
pub(super) fn last_words(output: &File, status: ExitStatus) -> String {
    let length = output.metadata().map_or(0, |metadata| metadata.len());
    let start = length.saturating_sub(MOST_OUTPUT_BYTES);
    let mut bytes = vec![0; (length - start) as usize];
    let printed = output.read_exact_at(&mut bytes, start).map(|()| String::from_utf8_lossy(&bytes));
    let printed = printed.as_deref().unwrap_or_default().trim();
    // Rust's handler reports an overflow in these words, and then aborts.
    if status.signal() == Some(libc::SIGABRT) && printed.contains("has overflowed its stack") {
        return STACK_OVERFLOW.to_owned();
    }
    let ending = match (status.signal(), status.code()) {
        (Some(signal), _) => {
            let name = signal_hook::low_level::signal_name(signal).unwrap_or("a signal");
            let meaning = match signal {
                libc::SIGSEGV => " (segmentation fault)",
                libc::SIGABRT => " (abort)",
                libc::SIGKILL => " (killed, perhaps for lack of memory)",
                _ => "",
            };
            format!("LLVM's process was ended by {name}{meaning}")
        }
        (None, Some(1)) if !printed.is_empty() => String::new(),
        (None, code) => {
            format!("LLVM's process exited with status {}", code.unwrap_or_default())
        }
    };
    format!("{printed}\n{ending}").trim().to_owned()
}

/// In the worker: what [`WorkerProcess::start`] handed over.
pub fn receive_job() -> io::Result<(Vec<u8>, Ring)> {
    let mut shared = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (mut job, ring) = (Vec::new(), Ring::map(&shared)?);
    shared.seek(SeekFrom::Start(Ring::SIZE as u64))?;
    shared.read_to_end(&mut job)?;
    Ok((job, ring))
}

/// Whether something outside ended the process, and not a fault of its own.
pub fn was_killed(status: ExitStatus) -> bool {
    use libc::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGXCPU};
    matches!(status.signal(), Some(SIGHUP | SIGINT | SIGKILL | SIGQUIT | SIGTERM | SIGXCPU))
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        self.kill();
        _ = self.child.wait();
    }
}

/// Ours, padded to one size, since the worker's stack starts where it ends. LLVM hashes the
/// addresses of locals, so a moved stack moves the heap, and with it the order of some steps.
fn environment() -> BTreeMap<OsString, OsString> {
    let mut variables: BTreeMap<_, _> = std::env::vars_os().collect();
    variables.insert(TUNABLES.into(), tunables());
    variables.insert(WORKER_VARIABLE.into(), format!("{:010}", std::process::id()).into());
    variables.insert(PADDING.into(), OsString::new());
    // The kernel aligns the texts, and the pointers to them, to 16 bytes each.
    if !variables.len().is_multiple_of(2) {
        variables.insert(format!("{PADDING}_EVEN").into(), OsString::new());
    }
    let overhead = "=\0".len() + size_of::<usize>();
    let size: usize = variables.iter().map(|(name, text)| name.len() + text.len() + overhead).sum();
    let padding = size.next_multiple_of(ENVIRONMENT_SIZE) - size;
    variables.insert(PADDING.into(), " ".repeat(padding).into());
    variables
}

/// Asks the worker's allocator for huge pages and larger caches. The user's own settings come last, and so win.
fn tunables() -> OsString {
    let mut settings = OsString::from(
        "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216:glibc.malloc.tcache_count=512:",
    );
    settings.extend(std::env::var_os(TUNABLES));
    settings
}
