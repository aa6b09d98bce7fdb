//! The processes that a command has started.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;

use super::preload::{Preload, SESSION_VARIABLE};

/// Each living process, with its parent.
fn processes() -> Vec<(u32, u32)> {
    let with_parent = |entry: fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let facts = fs::read(entry.path().join("stat")).ok()?;
        let facts = String::from_utf8_lossy(&facts);
        let mut facts = facts.rsplit_once(") ")?.1.split(' ');
        facts.next().filter(|state| *state != "Z")?;
        Some((id, facts.next()?.parse().ok()?))
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(with_parent).collect()
}

/// Those that `is_root` accepts, and all below them.
fn family(is_root: impl Fn(u32) -> bool) -> Vec<u32> {
    let (mut members, mut others): (Vec<_>, Vec<_>) =
        processes().into_iter().partition(|&(id, _)| is_root(id));
    let mut next = 0;
    while let Some(&(member, _)) = members.get(next) {
        members.extend(others.extract_if(.., |&mut (_, parent)| parent == member));
        next += 1;
    }
    members.into_iter().map(|(id, _)| id).collect()
}

/// The files of the programs that run now as `root` or below it.
pub fn running_programs(root: u32) -> Vec<PathBuf> {
    let file = |id: u32| fs::read_link(format!("/proc/{id}/exe")).ok();
    family(|id| id == root).into_iter().filter_map(file).collect()
}

impl Preload {
    /// Signals all that runs under this preload or below `root`, and returns whether anything does.
    /// A process that has lost its parent is known by its environment.
    pub fn signal_all(&self, root: Option<u32>, signal: i32) -> bool {
        let setting =
            [SESSION_VARIABLE.as_bytes(), self.session.as_os_str().as_bytes()].join(&b'=');
        let has_setting = |all: Vec<u8>| all.split(|&byte| byte == 0).any(|it| it == setting);
        let members = family(|id| {
            Some(id) == root || fs::read(format!("/proc/{id}/environ")).is_ok_and(has_setting)
        });
        for &id in &members {
            // SAFETY: it only sends a signal.
            unsafe { libc::kill(id as i32, signal) };
        }
        !members.is_empty()
    }
}

pub const KILL: i32 = libc::SIGKILL;

/// As a shell gives it.
pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}
