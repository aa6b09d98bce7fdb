//! Real LLVM as the judge of the recorder. For each module and pipeline that `opt` accepts:
//!
//! 1. the result is byte-identical to that of `opt -S`;
//! 2. after every pass run, the replay equals LLVM's own print;
//! 3. seeking to a step equals stepping to it, from either side;
//! 4. `opt` accepts what `show --at end` prints from the saved trace.
//!
//! A library that comes without `opt` is judged by its own run without hooks, and its own verifier.
//!
//! `IRSTEP_TEST_ONLY=text` keeps the files whose path holds that text.

use crate::support;
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::Mutex,
    thread,
};

use crate::support::{Ran, files_in, in_crate, irstep, run, say};
use irstep::same_module::{Likeness, compare};

const O2: &str = "default<O2>";
const LIBBPF: &str = "/usr/include/bpf/bpf_core_read.h";
const THREADS: usize = 2;

/// Each corpus folder's own pass.
const OWN_PASSES: &[(&str, &str)] = &[
    ("bpf-core", "default<O0>"), // The CO-RE pass has no name, and this is the least that runs it.
    ("instcombine", "instcombine<no-verify-fixpoint>"),
    ("scalarrepl", "sroa"),
    ("sroa", "sroa"),
    ("tbaa", "gvn"),
    ("verifier", "verify"),
    ("AMDGPUPromoteAlloca", "amdgpu-promote-alloca"),
    ("ArgumentPromotion", "argpromotion"),
    ("ConstraintElimination", "constraint-elimination"),
    ("GVN", "gvn"),
    ("GlobalMerge", "global-merge<max-offset=100>"),
    ("GlobalSplit", "globalsplit"),
    ("InferAddressSpaces", "infer-address-spaces"),
    ("Inline", "inline"),
    ("InterleavedLoadCombine", "interleaved-load-combine"),
    ("LICM", "loop-mssa(licm)"),
    ("LoopVectorize", "loop-vectorize"),
    ("MVEGatherScatter", O2), // Its pass runs only in the back end.
    ("MemCpyOpt", "memcpyopt"),
    ("MergeICmps", "mergeicmps"),
    ("NVVMReflect", "nvvm-reflect"),
    ("RelLookupTableConverter", "rel-lookup-table-converter"),
    ("SanitizerCoverage", "sancov-module"),
    ("SimplifyCFG", "simplifycfg"),
    ("StackProtector", "require<ssp-layout>,stack-protector"),
    ("StraightLineStrengthReduce", "slsr"),
];

#[test]
fn corpus_under_o2() {
    let Some(corpus) = support::corpus() else { return };
    check_all(
        modules_in(&corpus).flat_map(|file| Case::of_llvm_test(file, O2).on_22_and_23()).collect(),
    );
}

#[test]
fn corpus_under_each_folders_own_pass() {
    let Some(corpus) = support::corpus() else { return };
    let cases = modules_in(&corpus).map(|file| {
        let folders = file.strip_prefix(&corpus).unwrap();
        let own = OWN_PASSES.iter().find(|(folder, _)| folders.iter().any(|part| part == *folder));
        let (_, pipeline) = own.unwrap_or_else(|| panic!("no pass for {}", file.display()));
        let mut case = Case::of_llvm_test(file, pipeline);
        if *pipeline == "sancov-module" {
            case.llvm_args = &["-sanitizer-coverage-level=3", "-sanitizer-coverage-trace-geps"];
        }
        case
    });
    check_all(cases.flat_map(Case::on_22_and_23).collect());
}

#[test]
fn samples() {
    check_all(valid_samples().map(Case::of_program).collect());
}

#[test]
fn samples_on_each_supported_llvm() {
    let builds = support::RELEASES.map(Build::Conda).chain([19, 22].map(Build::Debian));
    let on = |build| valid_samples().map(move |file| Case { build, ..Case::of_program(file) });
    check_all(builds.flat_map(on).collect());
}

/// The vector of GVN's expressions has the size and the first words of an instruction.
#[test]
fn what_only_looks_like_an_instruction_is_left_alone() {
    let file = in_crate("samples/gallery/phi-of-geps.ll");
    check_all(vec![Case { build: Build::Conda(19), ..Case::of_program(file) }]);
}

/// The last three add unnamed globals, take away the names of types, and change them.
#[test]
fn rare_syntax_and_things_without_names() {
    let case =
        |pipeline| Case { pipeline, ..Case::of_program(in_crate("tests/cases/rare-syntax.ll")) };
    check_all(
        [O2, "asan", "strip,function(sroa)", "metarenamer"]
            .map(case)
            .into_iter()
            .flat_map(Case::on_22_and_23)
            .collect(),
    );
}

/// Those of the gallery have their own pipelines, under which `tests/all/gallery.rs` judges them.
fn valid_samples() -> impl Iterator<Item = PathBuf> {
    let (gallery, invalid) = (in_crate("samples/gallery"), in_crate("samples/invalid.ll"));
    modules_in(&in_crate("samples"))
        .filter(move |file| !file.starts_with(&gallery) && *file != invalid)
}

#[test]
fn compiler_output_with_and_without_debug_info() {
    check_compiler_output(22);
}

#[test]
fn the_newest_clangs_output() {
    check_compiler_output(23);
}

fn check_compiler_output(release: u32) {
    let Some(clang) = support::tool_of(release, &format!("clang-{release}")) else { return };
    let scratch = tempfile::tempdir().unwrap();
    let mut cases = Vec::new();
    let folders = ["run", "scalarrepl"].map(|name| in_crate("tests/programs").join(name));
    let has_other_tests = |source: &PathBuf| folders.iter().any(|it| source.starts_with(it));
    for source in
        files_in(&in_crate("tests/programs")).into_iter().filter(|it| !has_other_tests(it))
    {
        let is_rust = source.extension().unwrap() == "rs";
        if is_rust && support::default_release() != release {
            continue;
        }
        let is_bpf = source.to_string_lossy().ends_with(".bpf.c");
        if is_bpf && support::require(LIBBPF.into(), "install libbpf-dev").is_none() {
            continue;
        }
        // CO-RE takes its field names from debug info, so clang refuses it without.
        for debug_flag in [Some("-g"), None].into_iter().take(if is_bpf { 1 } else { 2 }) {
            let name = source.file_name().unwrap().display();
            let module = scratch.path().join(format!("{}-{name}.ll", cases.len()));
            let (compiler, flags) = if is_rust {
                let flags = "--edition 2024 --crate-type lib -O -C no-prepopulate-passes \
                             -C codegen-units=1 --emit llvm-ir";
                (Path::new("rustc"), flags)
            } else {
                (&*clang, "--no-default-config -O2 -Xclang -disable-llvm-passes -S -emit-llvm")
            };
            let mut command = Command::new(compiler);
            command.args(flags.split_whitespace()).args(debug_flag);
            if is_bpf {
                command.args(["--target=bpfel", "-idirafter", "/usr/include"]);
            }
            run(command.arg(&source).arg("-o").arg(&module)).exits(0);
            cases.push(Case { build: Build::usual(release), ..Case::of_program(module) });
        }
    }
    check_all(cases);
}

fn modules_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files_in(folder).into_iter().filter(|file| file.extension().is_some_and(|end| end == "ll"))
}

#[derive(Clone, Copy, Debug)]
enum Build {
    Toolchain,
    Conda(u32),
    Debian(u32),
}

impl Build {
    /// The toolchain's, if it is of that release.
    fn usual(release: u32) -> Build {
        if support::default_release() == release { Build::Toolchain } else { Build::Conda(release) }
    }

    /// The library to name, and the `opt` of just the same version. `None` if either is missing.
    fn tools(self) -> Option<(Option<PathBuf>, Option<PathBuf>)> {
        let opt = |release| {
            if release == 23 { Some(None) } else { support::tool_of(release, "opt").map(Some) }
        };
        Some(match self {
            Build::Toolchain => (None, opt(support::default_release())?),
            Build::Conda(release) => (Some(support::library(release)?), opt(release)?),
            Build::Debian(release) => (Some(support::debian_library(release)?), None),
        })
    }
}

#[derive(Clone)]
struct Case {
    file: PathBuf,
    pipeline: &'static str,
    triple: Option<String>,
    llvm_args: &'static [&'static str],
    /// Whether it is a fault of the test if `opt` refuses the file.
    is_known_valid: bool,
    build: Build,
}

impl Case {
    fn of_program(file: PathBuf) -> Case {
        Case {
            file,
            pipeline: O2,
            triple: None,
            llvm_args: &[],
            is_known_valid: true,
            build: Build::Toolchain,
        }
    }

    /// A test of LLVM's may name its target only on a `RUN` line.
    fn of_llvm_test(file: PathBuf, pipeline: &'static str) -> Case {
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        let triple = text.split_once("-mtriple").filter(|_| !text.contains("\ntarget triple"));
        let triple = triple.and_then(|(_, rest)| rest.get(1..)?.split_whitespace().next());
        let triple = triple.map(|triple| triple.trim_matches(['"', '\'']).to_owned());
        Case {
            file,
            pipeline,
            triple,
            llvm_args: &[],
            is_known_valid: false,
            build: Build::Toolchain,
        }
    }

    fn on_22_and_23(self) -> [Case; 2] {
        [22, 23].map(|release| Case { build: Build::usual(release), ..self.clone() })
    }

    /// irstep's `command` on this case.
    fn irstep(&self, command: &str, library: Option<&Path>) -> Command {
        let mut irstep = irstep();
        irstep.arg(command).arg(&self.file).args(["-p", self.pipeline, "--timeout", "60"]);
        irstep.args(self.triple.iter().map(|triple| format!("--triple={triple}")));
        irstep.args(self.llvm_args.iter().map(|arg| format!("--llvm-arg={arg}")));
        irstep.envs(library.map(|library| ("IRSTEP_LLVM", library)));
        // Freed memory is overwritten, so that a hook that reads it fails here.
        irstep.env("MALLOC_PERTURB_", "165").env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0");
        irstep
    }

    /// `None` if LLVM refuses the case; otherwise what is wrong with irstep's run of it.
    fn faults(&self) -> Option<Vec<String>> {
        match self.build.tools().expect("the tools were there at the start") {
            (library, Some(opt)) => self.faults_beside(&opt, library.as_deref()),
            (library, None) => self.faults_alone(library.as_deref()),
        }
    }

    fn faults_alone(&self, library: Option<&Path>) -> Option<Vec<String>> {
        let examined = run(&mut self.irstep("doctor", library));
        if examined.code == Some(0) && examined.stdout.contains("gives the same module") {
            return Some(Vec::new());
        }
        let failed = examined.stdout.split_once("FAILED").map(|(_, rest)| format!("{rest:.600}"));
        let refused = || self.is_known_valid.then(|| complaint("doctor", &examined));
        Some(vec![failed.or_else(refused)?])
    }

    fn faults_beside(&self, opt: &Path, library: Option<&Path>) -> Option<Vec<String>> {
        let mut reference = Command::new(opt);
        reference.arg(&self.file).args(["-S", "-passes", self.pipeline]).args(self.llvm_args);
        let expected = run(reference.args(self.triple.iter().map(|it| format!("-mtriple={it}"))));
        if expected.code != Some(0) {
            return self.is_known_valid.then(|| vec![complaint("opt", &expected)]);
        }

        let scratch = tempfile::tempdir().unwrap();
        let [trace, shown_file] = ["t.irtrace", "shown.ll"].map(|name| scratch.path().join(name));
        let mut record = self.irstep("record", library);
        let recorded = run(record.args(["--check-replay", "--emit-ir", "-", "-o"]).arg(&trace));

        let mut faults = Vec::new();
        if recorded.code != Some(0) || !recorded.stderr.contains("the replay equals") {
            faults.push(complaint("record", &recorded));
        }
        if recorded.stdout.is_empty() {
            return Some(faults);
        }
        if let Likeness::Different { one, other } = compare(&expected.stdout, &recorded.stdout) {
            faults.push(format!("the result is not opt's\n  opt:    {one}\n  irstep: {other}"));
        }
        let shown = run(irstep().arg("show").arg(&trace).args(["--at", "end"]));
        fs::write(&shown_file, &shown.stdout).unwrap();
        let reread = run(Command::new(opt).arg(&shown_file).arg("-disable-output"));
        if shown.code != Some(0) {
            faults.push(complaint("show", &shown));
        } else if reread.code != Some(0) || reread.stderr.contains("ignoring invalid debug info") {
            faults.push(complaint("opt, on what show printed,", &reread));
        }
        Some(faults)
    }
}

fn complaint(who: &str, ran: &Ran) -> String {
    let lines: Vec<String> =
        ran.stderr.lines().take(10).map(|line| format!("  {line:.240}")).collect();
    format!("{who} exits with {:?}\n{}", ran.code, lines.join("\n"))
}

fn check_all(mut cases: Vec<Case>) {
    if !cases.iter().all(|case| case.build.tools().is_some()) {
        return;
    }
    let only = std::env::var("IRSTEP_TEST_ONLY").unwrap_or_default();
    cases.retain(|case| case.file.to_string_lossy().contains(&only));
    let queue = Mutex::new(cases.iter());
    let next = || queue.lock().unwrap().next();
    let work = || -> Vec<_> {
        std::iter::from_fn(next).filter_map(|case| Some((case, case.faults()?))).collect()
    };
    let judged: Vec<_> = thread::scope(|scope| {
        let threads = [(); THREADS].map(|()| scope.spawn(work));
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });

    let failed = judged.iter().filter(|(_, faults)| !faults.is_empty());
    let mut reports: Vec<String> = failed
        .map(|(Case { file, pipeline, triple, build, .. }, faults)| {
            let triple = triple.as_ref().map(|it| format!(" --triple {it}")).unwrap_or_default();
            format!(
                "== {} -p '{pipeline}'{triple} {build:?}\n{}",
                file.display(),
                faults.join("\n")
            )
        })
        .collect();
    reports.sort();
    let tally = format!(
        "{}: {} judged, {} failed, {} refused by LLVM",
        thread::current().name().unwrap_or("oracles"),
        judged.len(),
        reports.len(),
        cases.len() - judged.len()
    );
    say(&tally);
    assert!(reports.is_empty(), "{}\n\n{tally}", reports.join("\n\n"));
    assert!(!cases.is_empty(), "no case matches `{only}`");
    assert!(!only.is_empty() || judged.len() * 2 > cases.len(), "too few were judged: {tally}");
}
