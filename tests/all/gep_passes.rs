//! LLVM's tests of the passes that rewrite GEPs, each under its own `RUN` lines. irstep's result
//! must be `opt`'s, or its assembly `llc`'s, with the machine code as LLVM prints it after every pass.
//!
//! `IRSTEP_TEST_ONLY=text` keeps the files whose path holds that text.

use crate::support;
use std::{collections::BTreeSet, fs, path::Path, process::Command, sync::Mutex, thread};

use crate::run_lines::{Invocation, invocations};
use crate::support::{files_in, irstep, run, say};

const THREADS: usize = 2;

/// Files, and their lines for `opt` and for `llc`, as `docs/reference/gallery.md` has them.
const EXPECTED: [usize; 3] = [110, 137, 42];

#[test]
fn each_run_line_gives_llvms_result() {
    let (Some(corpus), Some(opt)) = (support::corpus(), support::tool("opt")) else { return };
    let only = std::env::var("IRSTEP_TEST_ONLY").unwrap_or_default();
    let mut files = files_in(&corpus.join("gep-passes"));
    files.retain(|file| file.to_string_lossy().contains(&only));
    assert!(!files.is_empty(), "no file matches `{only}`");
    let of_file = |file| invocations(file).into_iter().map(move |line| (file, line));
    let lines: Vec<(&Path, Invocation)> = files.iter().map(|it| &**it).flat_map(of_file).collect();
    let count = |tool| lines.iter().filter(|(_, line)| line.tool == tool).count();
    let counts = [files.len(), count("opt"), count("llc")];

    // Some lines differ only in what FileCheck looks for.
    let queue = Mutex::new(lines.iter().collect::<BTreeSet<_>>().into_iter());
    let next = || queue.lock().unwrap().next();
    let report = |(file, line): &(&Path, Invocation)| {
        let fault = judge(line, &opt.with_file_name(&line.tool)).err()?;
        Some(format!("== {}: {} {}\n{fault}", file.display(), line.tool, line.options.join(" ")))
    };
    let faults: Vec<String> = thread::scope(|scope| {
        let work = || std::iter::from_fn(next).filter_map(report).collect::<Vec<_>>();
        let threads = [(); THREADS].map(|()| scope.spawn(work));
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    say(&format!("gep-passes: {counts:?} files, opt lines and llc lines; {} failed", faults.len()));
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert!(!only.is_empty() || counts == EXPECTED, "the corpus has changed: {counts:?}");
}

fn judge(line: &Invocation, tool: &Path) -> Result<(), String> {
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("in.ll"), &line.module).unwrap();
    let in_scratch = |command: &mut Command| run(command.current_dir(&scratch));
    let is_opt = line.tool == "opt";
    let mut reference = Command::new(tool);
    reference.args(["in.ll", "-o", "-"]).args(is_opt.then_some("-S")).args(&line.options);
    let expected = in_scratch(&mut reference);
    let mut record = support::irstep_22();
    record.args(["record", "in.ll", "-o", "t.irtrace", "--emit-ir", "-"]).args(line.irstep_flags());
    let recorded = in_scratch(record.args((!is_opt).then_some("--check-replay")));

    let complaints =
        format!("{}: {:.600}\nirstep: {:.600}", line.tool, expected.stderr, recorded.stderr);
    if [&expected, &recorded].iter().any(|ran| (ran.code != Some(0)) != line.must_fail) {
        return Err(complaints);
    }
    if line.must_fail {
        let reason = expected.stderr.lines().find_map(|line| line.split_once("error: "));
        let is_repeated = reason.is_some_and(|(_, reason)| recorded.stderr.contains(reason));
        return if is_repeated { Ok(()) } else { Err(complaints) };
    }
    if is_opt {
        return first_difference(&expected.stdout, &recorded.stdout, str::to_owned);
    }
    if !recorded.stderr.contains("the replay equals") {
        return Err(complaints);
    }
    let shown = in_scratch(irstep().args(["show", "t.irtrace", "--assembly"])).exits(0);
    same_assembly(&expected.stdout, &shown.stdout)
}

pub fn same_assembly(llc: &str, shown: &str) -> Result<(), String> {
    // A trace holds no tabs or nulls. The C API's machines assume that floating point does not trap, and
    // `llc`'s that it may, which Arm's assembly notes.
    let spaced = |line: &str| match line.ends_with("Tag_ABI_FP_exceptions") {
        true => String::new(),
        false => line.replace('\0', "\\00").split_whitespace().collect::<Vec<_>>().join(" "),
    };
    first_difference(llc, shown, spaced)
}

fn first_difference(llvm: &str, ours: &str, normal: impl Fn(&str) -> String) -> Result<(), String> {
    let [llvm, ours] = [llvm, ours].map(|text| text.split('\n').map(&normal).collect::<Vec<_>>());
    let at = llvm.iter().zip(&ours).take_while(|(one, other)| one == other).count();
    match (llvm.get(at), ours.get(at)) {
        (None, None) => Ok(()),
        (llvm, ours) => Err(format!("line {}\n  LLVM:   {llvm:?}\n  irstep: {ours:?}", at + 1)),
    }
}
