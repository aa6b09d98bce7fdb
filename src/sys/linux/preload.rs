//! Gets irstep into the programs that a command starts, and hears from those that have LLVM.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::{NamedTempFile, TempDir};

use super::link::{Link, SOCKET, is_readable};
use super::process::shared_path;

const SHIM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/shim.so"));
/// The shim knows these three names too.
pub(super) const SESSION_VARIABLE: &str = "IRSTEP_BUILD";
const PROGRAMS: &str = "programs";
const IRSTEP: &str = "irstep";

/// Defines the function that the shim calls in a program that has LLVM. `$attach` gets the name of
/// the session and the address of the function that runs a pipeline.
macro_rules! define_attach {
    ($attach:path) => {
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn irstep_attach(session: *const std::ffi::c_char, entry: usize) {
            // SAFETY: the shim passes a C string.
            let session = unsafe { std::ffi::CStr::from_ptr(session) };
            $attach(session.to_string_lossy().as_ref().into(), entry);
        }
    };
}
pub(crate) use define_attach;

pub struct Preload {
    /// The folder's name under `/proc`, which is short enough for a socket and holds no space.
    pub(super) session: PathBuf,
    listener: UnixListener,
    shim: PathBuf,
    _folder: (File, TempDir),
}

impl Preload {
    /// The shim is kept in `cache`, since a daemon that the build starts goes on loading it.
    pub fn new(cache: Option<&Path>) -> Result<Preload> {
        let prepare = || -> io::Result<Preload> {
            let folder = tempfile::Builder::new().prefix("irstep-").tempdir()?;
            let handle = File::open(folder.path())?;
            let session = shared_path(&handle);
            File::create(session.join(PROGRAMS))?;
            let program = format!("/proc/{}/exe", std::process::id());
            std::os::unix::fs::symlink(program, session.join(IRSTEP))?;
            let listener = UnixListener::bind(session.join(SOCKET))?;
            // The loader splits its list at these.
            let can_be_listed =
                |path: &&Path| !path.as_os_str().as_bytes().iter().any(|it| b" :".contains(it));
            let cached = cache.filter(can_be_listed).and_then(|cache| keep_shim(cache).ok());
            let shim = cached.map_or_else(|| keep_shim(&session), Ok)?;
            Ok(Preload { session, listener, shim, _folder: (handle, folder) })
        };
        prepare().context("cannot prepare a temporary folder; TMPDIR says where")
    }

    pub fn enter(&self, command: &mut Command) {
        let before = |own: OsString, variable: &str| {
            let given = std::env::var_os(variable).filter(|given| !given.is_empty());
            [Some(own), given].into_iter().flatten().collect::<Vec<_>>().join(":".as_ref())
        };
        command.env(SESSION_VARIABLE, &self.session);
        command.env("LD_PRELOAD", before(self.shim.clone().into(), "LD_PRELOAD"));
        // A program built with AddressSanitizer otherwise refuses to run after a preloaded library.
        command.env("ASAN_OPTIONS", before("verify_asan_link_order=0".into(), "ASAN_OPTIONS"));
    }

    pub fn accept(&self, patience: Duration) -> io::Result<Option<Link>> {
        if !is_readable(self.listener.as_raw_fd(), patience) {
            return Ok(None);
        }
        Ok(Some(Link(self.listener.accept()?.0)))
    }

    /// The names of the programs that have loaded the shim.
    pub fn programs(&self) -> BTreeSet<String> {
        let log = fs::read(self.session.join(PROGRAMS)).unwrap_or_default();
        String::from_utf8_lossy(&log).lines().map(str::to_owned).collect()
    }
}

fn keep_shim(folder: &Path) -> io::Result<PathBuf> {
    let path = folder.join(format!("shim-{:08x}.so", crc32fast::hash(SHIM)));
    if !fs::read(&path).is_ok_and(|bytes| bytes == SHIM) {
        fs::create_dir_all(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(SHIM)?;
        fs::rename(file.path(), &path)?;
    }
    // SAFETY: the mapping is never read. Making it fails where no code may be loaded from.
    unsafe { memmap2::MmapOptions::new().map_exec(&File::open(&path)?)? };
    Ok(path)
}
