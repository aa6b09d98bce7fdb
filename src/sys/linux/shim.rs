//! The library that every program of a recorded build loads. It notes the program's name, and
//! loads irstep itself only into a program that has LLVM. The build script compiles it on its own.
#![no_std]

use core::ffi::{CStr, c_char, c_int, c_long, c_uint, c_void};
use core::ptr::null_mut;

const PIPELINE_ENTRY: &CStr =
    c"_ZN4llvm11PassManagerINS_6ModuleENS_15AnalysisManagerIS1_JEEEJEE3runERS1_RS3_";
const APPEND_ONLY: c_int = 0o1 | 0o2000 | 0o400000 | 0o2000000;
const RTLD_NOW: c_int = 2;
const SYS_FSTAT: c_long = 5;
/// The place of `st_uid` in a `struct stat`, in words of 32 bits.
const OWNER: usize = 7;

#[link(name = "c")]
#[link(name = "dl")]
unsafe extern "C" {
    static program_invocation_short_name: *const c_char;
    safe fn __errno_location() -> *mut c_int;
    safe fn abort() -> !;
    safe fn geteuid() -> c_uint;
    fn close(file: c_int) -> c_int;
    fn dlerror() -> *const c_char;
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    fn getenv(name: *const c_char) -> *const c_char;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn snprintf(text: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
    fn syscall(number: c_long, ...) -> c_long;
    fn write(file: c_int, bytes: *const c_char, length: usize) -> isize;
}

#[used]
#[unsafe(link_section = ".init_array")]
static START: extern "C" fn() = start;

extern "C" fn start() {
    // SAFETY: the program has one thread so far. It finds the error states as they were.
    unsafe {
        let (session, error) = (getenv(c"IRSTEP_BUILD".as_ptr()), *__errno_location());
        if !session.is_null() {
            join(session);
            dlerror();
            *__errno_location() = error;
        }
    }
}

/// # Safety
/// `session` must be a C string.
unsafe fn join(session: *const c_char) {
    let mut buffer = [0; 256];
    let (size, text) = (buffer.len(), buffer.as_mut_ptr());
    let mut facts = [0u32; 36];
    // SAFETY: each text is cut to the buffer, and `facts` has the size of a `struct stat`.
    unsafe {
        snprintf(text, size, c"%s/programs".as_ptr(), session);
        let log = open(text, APPEND_ONLY);
        if log < 0 {
            return;
        }
        // A daemon may outlive the session, whose name may then be someone else's.
        let is_own = syscall(SYS_FSTAT, log, facts.as_mut_ptr()) == 0 && facts[OWNER] == geteuid();
        let entry = dlsym(null_mut(), PIPELINE_ENTRY.as_ptr());
        if is_own {
            let length = snprintf(text, size, c"%.100s\n".as_ptr(), program_invocation_short_name);
            write(log, text, length as usize);
        }
        close(log);
        if !is_own || entry.is_null() {
            return;
        }
        snprintf(text, size, c"%s/irstep".as_ptr(), session);
        let irstep = dlopen(text, RTLD_NOW);
        let attach =
            if irstep.is_null() { null_mut() } else { dlsym(irstep, c"irstep_attach".as_ptr()) };
        type Attach = Option<unsafe extern "C" fn(*const c_char, *mut c_void)>;
        if let Some(attach) = core::mem::transmute::<*mut c_void, Attach>(attach) {
            attach(session, entry);
        }
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}
