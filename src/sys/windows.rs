//! The same as `unix`, for Windows. There Ctrl-C arrives as a key, and a process cannot be suspended.

use std::fs::File;
use std::io;
use std::os::windows::io::AsHandle;

use super::Signal;

pub const KEYBOARD: &str = "CONIN$";

pub fn stdout_as_file() -> io::Result<File> {
    Ok(io::stdout().as_handle().try_clone_to_owned()?.into())
}

pub fn give_usual_permissions(_builder: &mut tempfile::Builder) {}

pub fn survive_file_size_limit() {}

pub fn catch_signals(_tell: impl Fn(Signal) -> bool + Send + 'static) -> io::Result<()> {
    Ok(())
}

pub fn obey(_signal: Signal) -> io::Result<()> {
    Ok(())
}
