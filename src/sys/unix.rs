//! Signals and standard streams on Linux, macOS and the other Unix systems.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use super::Signal;

/// The file from which keys are read when standard input is taken.
pub const KEYBOARD: &str = "/dev/tty";

pub fn stdout_as_file() -> io::Result<File> {
    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

/// A temporary file is private unless it is told otherwise.
pub fn give_usual_permissions(builder: &mut tempfile::Builder) {
    builder.permissions(PermissionsExt::from_mode(0o666));
}

/// Past `ulimit -f`, a write then fails as on a full disk, instead of ending the process.
pub fn survive_file_size_limit() {
    _ = signal_hook::flag::register(SIGXFSZ, Default::default());
}

/// From now on, hands `tell` each signal that would stop or end the process, until it returns false.
pub fn catch_signals(tell: impl Fn(Signal) -> bool + Send + 'static) -> io::Result<()> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP])?;
    let named = |signal| if signal == SIGTSTP { Signal::Suspend } else { Signal::End(signal) };
    std::thread::spawn(move || signals.forever().map(named).all(tell));
    Ok(())
}

/// Does what `signal` would have done if it had not been caught.
pub fn obey(signal: Signal) -> io::Result<()> {
    emulate_default_handler(match signal {
        Signal::Suspend => SIGTSTP,
        Signal::End(number) => number,
    })
}
