//! For the tests: verifies and runs many modules quickly, with any release of LLVM.
//!
//! Starting `lli` costs more than a small module does, and not every release comes with it. So one
//! process loads the library, and forks for each module that it is handed.

use std::ffi::{CString, c_char, c_int};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::ptr::null_mut;

use super::api::{Opaque, function};
use super::{Context, GlobalList, Module, Value, log, verifier};
use crate::sys::{exit_now, spawn_unrandomized, was_killed};

const LIBRARY: &str = "IRSTEP_TEST_LIBRARY";
const FOLDER: &str = "IRSTEP_TEST_FOLDER";
/// Of processor time, so that a busy machine does not end a program.
const LIMIT: libc::rlimit = libc::rlimit { rlim_cur: 5, rlim_max: 5 };

pub struct Executor {
    server: Child,
    folder: tempfile::TempDir,
}

/// How a module's process ended, as `waitpid` gives it, and what it printed.
#[derive(Debug, PartialEq)]
pub struct Behaviour {
    pub status: i32,
    pub output: String,
}

impl Executor {
    pub fn start(library: &Path) -> Executor {
        let folder = tempfile::tempdir().unwrap();
        let mut server = Command::new(std::env::current_exe().unwrap());
        server.args(["--exact", "llvm::executor::serve", "--ignored", "--nocapture"]);
        server.env(LIBRARY, library).env(FOLDER, folder.path());
        server.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        // What a wrong module finds in memory and registers is then the same on every run.
        Executor { server: spawn_unrandomized(&mut server).unwrap(), folder }
    }

    /// A module that is invalid prints why. One that is valid runs its `main`, if `should_run`.
    pub fn judge(&mut self, module: &str, should_run: bool) -> Behaviour {
        std::fs::write(self.folder.path().join("module"), module).unwrap();
        let first = self.ask(should_run);
        // A pause of the whole machine counts as processor time. An endless loop is ended again.
        if was_killed(ExitStatus::from_raw(first.status)) { self.ask(should_run) } else { first }
    }

    fn ask(&mut self, should_run: bool) -> Behaviour {
        writeln!(self.server.stdin.as_mut().unwrap(), "{should_run}").unwrap();
        let mut status = String::new();
        BufReader::new(self.server.stderr.as_mut().unwrap()).read_line(&mut status).unwrap();
        let output = std::fs::read(self.folder.path().join("output")).unwrap();
        Behaviour {
            status: status.trim().parse().unwrap(),
            output: String::from_utf8_lossy(&output).into(),
        }
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.server.wait();
    }
}

#[test]
#[ignore = "the entry point of the other tests' executors"]
fn serve() {
    let Some((library, folder)) = std::env::var_os(LIBRARY).zip(std::env::var_os(FOLDER)) else {
        return;
    };
    let folder = Path::new(&folder);
    super::load(library.as_ref()).and_then(|()| log::install()).unwrap();
    super::set_options(&["-disable-auto-upgrade-debug-info".to_owned()]).unwrap();
    super::adopt_layout().unwrap();
    // SAFETY: it loads the C++ library, for the modules to call.
    unsafe { libc::dlopen(c"libstdc++.so.6".as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL) };
    // What is set up on first use is then done once, and not in each child.
    run(Context::create().parse("", b"define i32 @main() { ret i32 0 }").unwrap());
    for line in std::io::stdin().lines() {
        let (output, mut status) = (File::create(folder.join("output")).unwrap(), 0);
        // SAFETY: the only other thread is waiting, and holds no lock. The child never returns.
        unsafe {
            if libc::fork() == 0 {
                libc::dup2(output.as_raw_fd(), 1);
                libc::dup2(output.as_raw_fd(), 2);
                libc::setrlimit(libc::RLIMIT_CPU, &LIMIT);
                let code =
                    judge(&std::fs::read(folder.join("module")).unwrap(), line.unwrap() == "true");
                libc::fflush(null_mut());
                exit_now(code);
            }
            libc::wait(&mut status);
        }
        eprintln!("{status}");
    }
}

fn judge(text: &[u8], should_run: bool) -> i32 {
    let complaint = match Context::create().parse("module", text) {
        Ok(module) if !verifier::accepts(module) => verifier::first_complaint(module),
        Ok(module) => return if should_run { run(module) } else { 0 },
        Err(error) => error.to_string(),
    };
    eprintln!("invalid: {complaint}");
    1
}

fn run(module: Module) -> i32 {
    /// An `LLVMMCJITCompilerOptions`, of which zeros mean no optimization.
    type Settings = [usize; 3];
    type Create =
        unsafe extern "C" fn(*mut Opaque, Opaque, *mut Settings, usize, *mut *mut c_char) -> c_int;
    type Main = extern "C" fn(c_int, *const *const c_char) -> c_int;
    const FAST_SELECTION: usize = 1 << 32;
    const JIT_CODE_MODEL: usize = 1 << 32;
    let (mut engine, mut error) = (null_mut(), null_mut());
    let mut settings = [JIT_CODE_MODEL, FAST_SELECTION, 0];
    // SAFETY: each signature is the one that LLVM declares, and the module is the tests' own.
    unsafe {
        let create = function::<Create>(&["LLVMCreateMCJITCompilerForModule"]).unwrap();
        assert_eq!(
            create(&mut engine, module.0, &mut settings, size_of::<Settings>(), &mut error),
            0
        );
        // Rust's panics, for one, are declared and never reached.
        let map =
            function::<unsafe extern "C" fn(Opaque, Value, *const ())>(&["LLVMAddGlobalMapping"])
                .unwrap();
        for declared in
            module.globals(GlobalList::Functions).into_iter().filter(|it| !it.has_body())
        {
            let name = CString::new(declared.name().to_vec()).unwrap();
            if libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()).is_null() {
                map(engine, declared, libc::abort as *const ());
            }
        }
        let find = function::<unsafe extern "C" fn(Opaque, *const c_char) -> Main>(&[
            "LLVMGetFunctionAddress",
        ])
        .unwrap();
        let main = find(engine, c"main".as_ptr());
        function::<unsafe extern "C" fn(Opaque)>(&["LLVMRunStaticConstructors"]).unwrap()(engine);
        main(1, [c"program".as_ptr(), std::ptr::null()].as_ptr())
    }
}
