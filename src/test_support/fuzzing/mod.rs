//! What the targets in `tests/fuzz` do with an input. A panic, a hang or much memory is a finding.

mod mutator;

use std::fs;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use tempfile::TempDir;

pub use mutator::Mutator;

use crate::kernel;
use crate::trace::index::{self, Entry, Index};
use crate::trace::{BuildStage, CompilerRun, Trace, file};
use crate::view::catalogue::Catalogue;

/// `@` stands for the input, and `#` for one of its steps.
const COMMANDS: [&str; 21] = [
    "log @ --changes --remarks",
    "log @ --json",
    "log @ --function main --where op:add",
    "show @ --renumber",
    "show @ --at #",
    "show @ --assembly",
    "show @ --at # --pane alloca",
    "show @ --at # --pane tbaa",
    "show @ --pane bpf",
    "why @ --value %next",
    "why @ --variable total",
    "show @ --pane assembly",
    "show @ --at # --pane selection",
    "why @ --function main --instruction 3",
    "why @ --function main --instruction 12 --json",
    "export @ --at # --pane assembly --format svg -o -",
    "stats @",
    "diff @ @ --codegen",
    "export @ --at # --format md -o -",
    "export @ --at # --format svg -o -",
    "export @ --at # --format html -o -",
];

static SCRATCH: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a folder"));

/// A command may start this program as its worker.
pub fn begin() {
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    crate::capture::serve_if_worker();
}

/// Reads the trace and, if it opens, gives it to a command: alone, or as two stages of a build.
pub fn try_trace(bytes: &[u8]) {
    let Ok(trace) = file::read(bytes) else { return };
    let (choice, steps) = (crc32fast::hash(bytes) as usize, trace.rewrites().len());
    let path = SCRATCH.path().join("fuzzed.irtrace");
    fs::write(&path, bytes).expect("room for the trace");
    if choice % 7 > 0 {
        return try_command(&path, choice, steps);
    }
    let entry = Entry::of("fuzzed.irtrace".to_owned(), &trace);
    let stages = [BuildStage::Compile, BuildStage::Link].map(|stage| Entry {
        run: CompilerRun { stage, ..CompilerRun::default() },
        ..entry.clone()
    });
    let text = Index::new(stages.into(), Vec::new()).into_json().expect("an index is JSON");
    fs::write(SCRATCH.path().join(index::FILE_NAME), text).expect("room for the index");
    try_command(SCRATCH.path(), choice, 2 * steps);
}

/// Puts the index into `folder`, which holds the traces of a build, and opens that.
pub fn try_index(bytes: &[u8], folder: &Path) {
    const STEPS: usize = 200;
    fs::write(folder.join(index::FILE_NAME), bytes).expect("room for the index");
    let Ok(build) = crate::trace::Build::open(folder, &[]) else { return };
    let catalogue = Catalogue::of(&build);
    catalogue.search(&build, "main seed", 0..catalogue.items.len());
    try_command(folder, crc32fast::hash(bytes) as usize, STEPS);
}

/// Reads the log, and explains it against the BPF program whose trace is the file `program`.
pub fn try_kernel_log(bytes: &[u8], program: &Path) {
    static TRACE: OnceLock<Trace> = OnceLock::new();
    if kernel::log::read(bytes).is_empty() {
        return;
    }
    if !crc32fast::hash(bytes).is_multiple_of(8) {
        let read = || file::read(&fs::read(program).expect("a file")).expect("a trace");
        _ = kernel::diagnose(TRACE.get_or_init(read), &String::from_utf8_lossy(bytes), &[]);
        return;
    }
    let log = SCRATCH.path().join("fuzzed.log");
    fs::write(&log, bytes).expect("room for the log");
    let words = ["verify".as_ref(), program, "--kernel-log".as_ref(), &log];
    crate::cli::run_words(words.map(Path::as_os_str).into_iter());
}

/// One command for each input keeps the fuzzer quick.
fn try_command(input: &Path, choice: usize, steps: usize) {
    let step = (choice / COMMANDS.len() % (steps + 1)).to_string();
    let words = COMMANDS[choice % COMMANDS.len()].split(' ').map(|word| match word {
        "@" => input.as_os_str(),
        "#" => step.as_ref(),
        _ => word.as_ref(),
    });
    crate::cli::run_words(words);
}
