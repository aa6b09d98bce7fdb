//! The oracle of grouping: after every step the module verifies, and behaves as the input does.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::llvm::executor::Executor;
use crate::query::caption::caption;
use crate::record::Recording;
use crate::rerun::module_at;
use crate::test_support;
use crate::trace::{Input, Options, Status, Trace};

const THREADS: usize = 2;
const LEVELS: [&str; 2] = ["default<O2>", "default<O3>"];
/// Passes that the default pipelines lack, or that find little left to do there.
const OTHER_PASSES: &str = "reg2mem lower-switch newgvn gvn-hoist gvn-sink sink scalarizer \
    nary-reassociate slsr separate-const-offset-from-gep flatten-cfg lower-switch,structurizecfg lower-switch,fix-irreducible \
    lower-switch,unify-loop-exits break-crit-edges dfa-jump-threading loop-reduce loop-flatten loop-interchange \
    loop-fusion loop-unroll-and-jam loop-versioning loop-predication irce loop-bound-split consthoist \
    load-store-vectorizer mergeicmps expand-memcmp partially-inline-libcalls lower-atomic \
    tailcallelim reassociate slp-vectorizer gvn dse memcpyopt jump-threading indvars loop-unroll \
    module:argpromotion module:deadargelim module:globalopt module:ipsccp module:mergefunc \
    module:hotcoldsplit module:partial-inliner module:attributor module:loop-extract module:constmerge \
    module:global-merge<max-offset=4095> module:require<profile-summary>,function(codegenprepare)";

/// The hashes of the modules that have been judged, since pipelines share their first steps.
type Seen = Mutex<FxHashSet<u64>>;

struct Case {
    name: String,
    module: Vec<u8>,
    pipeline: String,
    release: u32,
    should_run: bool,
}

#[test]
fn every_step_of_the_programs_runs() {
    let sources = programs();
    let cases = sources.iter().flat_map(|source| at_each_level(source, 22, &[]));
    let newest = sources.iter().flat_map(|source| Case::of(source, 23, LEVELS[1], &[]));
    check(cases.chain(newest).collect());
}

#[test]
fn every_step_of_other_passes_runs() {
    let pipeline = |pass: &str| {
        let prepared = "function(sroa,early-cse,instcombine<no-verify-fixpoint>,loop(loop-rotate))";
        match pass.strip_prefix("module:") {
            Some(pass) => format!("{prepared},{pass}"),
            None => format!("{prepared},function({pass})"),
        }
    };
    let cases =
        programs().into_iter().flat_map(|source| Case::of(&source, 22, "", &[])).flat_map(|case| {
            let name = case.name.clone();
            OTHER_PASSES.split(' ').map(move |pass| Case {
                name: name.clone(),
                module: case.module.clone(),
                pipeline: pipeline(pass),
                ..case
            })
        });
    check_after(cases.collect(), Some("LoopRotatePass"));
}

#[test]
fn every_step_of_two_random_programs_runs() {
    // These cut blocks at `unreachable`, and sink code below phis that go.
    check(random_programs([12, 18]));
}

#[test]
#[ignore = "slow; `cargo test every_step_of_twenty -- --ignored` runs it"]
fn every_step_of_twenty_random_programs_runs() {
    let first = std::env::var("IRSTEP_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    check(random_programs(first..=first + 19));
}

#[test]
fn every_step_of_the_corpus_verifies() {
    let Some(corpus) = test_support::corpus() else { return };
    let files = test_support::files_in(&corpus)
        .into_iter()
        .filter(|it| it.extension().is_some_and(|it| it == "ll"));
    let case = |file: PathBuf| Case {
        name: file.display().to_string(),
        module: std::fs::read(file).unwrap(),
        pipeline: LEVELS[0].to_owned(),
        release: 22,
        should_run: false,
    };
    // The module is printed at each step, so the largest files would take most of the time.
    check(files.map(case).filter(|case| case.module.len() < 20_000).collect());
}

#[test]
fn every_step_of_the_samples_verifies() {
    let Some(library) = test_support::library(22) else { return };
    let mut executor = Executor::start(&library);
    for sample in crate::samples::Sample::all().filter(|sample| sample.name != "invalid") {
        let options =
            Options { llvm: Some(library.clone()), ..sample.options(&Options::default()) };
        let trace = Recording::start(sample.input(), &options, None).and_then(Recording::wait);
        let trace = trace.unwrap().trace;
        for (step, number) in trace.rewrites().iter().zip(1..) {
            let found = executor.judge(&module_at(&trace, step.after), false);
            assert_eq!(found.status, 0, "{} step {number}: {}", sample.name, found.output);
        }
    }
}

fn programs() -> Vec<PathBuf> {
    test_support::files_in(&test_support::in_crate("tests/programs/run"))
}

fn at_each_level(source: &Path, release: u32, flags: &[&str]) -> Vec<Case> {
    LEVELS.iter().filter_map(|level| Case::of(source, release, level, flags)).collect()
}

/// csmith's programs have no undefined behaviour, and print a checksum of their variables.
fn random_programs(seeds: impl IntoIterator<Item = u32>) -> Vec<Case> {
    let Some(csmith) = test_support::require("/usr/bin/csmith".into(), "install csmith") else {
        return Vec::new();
    };
    let folder = tempfile::tempdir().unwrap();
    let cases = seeds.into_iter().flat_map(|seed| {
        let source = folder.path().join(format!("csmith-{seed}.c"));
        // A seed may give a program that does nothing, that runs for ages, or that unrolls into
        // more steps than can be run. Then the next is tried.
        let mut attempts = (0..100).map(|attempt| {
            let mut command = Command::new(&csmith);
            command
                .args("--max-funcs 3 --max-block-depth 3 --max-array-dim 2 --no-argc".split(' '));
            command.args(["--seed", &(seed * 100 + attempt).to_string(), "-o"]).arg(&source);
            assert!(command.current_dir(folder.path()).status().unwrap().success());
            at_each_level(&source, 22, &["-w", "-I/usr/include/csmith"])
        });
        let is_usable = |case: &Case| {
            let text = str::from_utf8(&case.module).unwrap();
            let ends = || {
                Executor::start(&test_support::library(22).unwrap()).judge(text, true).status == 0
            };
            let is_short = || case.record().unwrap().rewrites().len() < 2500;
            (40_000..120_000).contains(&text.len()) && ends() && is_short()
        };
        attempts.find(|cases| cases.last().is_none_or(is_usable)).unwrap()
    });
    cases.collect()
}

impl Case {
    /// `None` if the compiler is missing, or is a rustc that is newer than the release.
    fn of(source: &Path, release: u32, pipeline: &str, flags: &[&str]) -> Option<Case> {
        let (mut compiler, own_flags) = match source.extension().unwrap() == "rs" {
            true if test_support::default_release() > release => return None,
            true => (
                Command::new("rustc"),
                "--edition 2024 --crate-type lib -O -Cpanic=abort -Cno-prepopulate-passes --emit llvm-ir",
            ),
            false => (
                Command::new(test_support::tool_of(release, &format!("clang-{release}"))?),
                "--no-default-config -O2 -Xclang -disable-llvm-passes -fno-discard-value-names -S -emit-llvm",
            ),
        };
        let made = compiler.args(own_flags.split(' ')).args(flags).arg(source).args(["-o", "-"]);
        let made = made.output().unwrap();
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
        let name = source.file_name().unwrap().display().to_string();
        Some(Case {
            name,
            module: made.stdout,
            pipeline: pipeline.to_owned(),
            release,
            should_run: true,
        })
    }

    fn record(&self) -> anyhow::Result<Trace> {
        let options = Options {
            llvm: test_support::library(self.release),
            pipeline: self.pipeline.as_str().into(),
            ..Options::default()
        };
        let input = Input { name: self.name.clone(), bytes: self.module.clone() };
        Ok(Recording::start(input, &options, None)?.wait()?.trace)
    }

    /// How many steps were judged, and those that are wrong. Steps up to the last run of
    /// `prelude` in their function are left out, as other cases judge the same.
    fn wrong_steps(
        &self,
        executor: &mut Executor,
        prelude: Option<&str>,
        seen: &Seen,
    ) -> (usize, Vec<String>) {
        let trace = match self.record() {
            Ok(trace) if trace.outcome().unwrap().status == Status::Finished => trace,
            _ if !self.should_run => return (0, Vec::new()),
            Ok(trace) => return (0, vec![format!("{}: {:?}", self.title(), trace.outcome())]),
            Err(error) => return (0, vec![format!("{}: {error}", self.title())]),
        };
        let expected = executor.judge(&module_at(&trace, trace.start()), self.should_run);
        assert!(
            expected.status == 0 && expected.output.is_empty() != self.should_run,
            "{}: {expected:?}",
            self.title()
        );
        let first = trace.runs().iter().rfind(|run| Some(trace.text(run.pass)) == prelude);
        let steps =
            trace.rewrites().iter().zip(1..).skip(first.map_or(0, |run| run.rewrites.end.index()));
        let count = steps.clone().count();
        let wrong = steps.filter_map(|(step, number): (_, usize)| {
            let module = module_at(&trace, step.after);
            let is_new = seen.lock().unwrap().insert(FxBuildHasher.hash_one(&module));
            let found = is_new.then(|| executor.judge(&module, self.should_run))?;
            let (pass, author) = (trace.pass(step), trace.author(step).unwrap_or("inferred"));
            let how = found.output.lines().next().unwrap_or_default().to_owned();
            (found != expected).then(|| {
                format!(
                    "{} step {number} {pass} [{author}] {}: {} {how:.100}",
                    self.title(),
                    caption(&trace, step),
                    found.status
                )
            })
        });
        (count, wrong.collect())
    }

    fn title(&self) -> String {
        format!("{} {} on {}", self.name, self.pipeline.rsplit("),").next().unwrap(), self.release)
    }
}

fn check(cases: Vec<Case>) {
    check_after(cases, None);
}

fn check_after(cases: Vec<Case>, prelude: Option<&str>) {
    let libraries = [22, 23].map(test_support::library);
    let [Some(older), Some(newer)] = &libraries else { return };
    let seen = Seen::default();
    let queue = Mutex::new(cases.iter());
    let next = || queue.lock().unwrap().next();
    let work = || {
        let mut executors = [older, newer].map(|library| Executor::start(library));
        let judge = |case: &Case| {
            case.wrong_steps(&mut executors[usize::from(case.release == 23)], prelude, &seen)
        };
        std::iter::from_fn(next).map(judge).collect::<Vec<_>>()
    };
    let (counts, wrong): (Vec<usize>, Vec<Vec<String>>) = std::thread::scope(|scope| {
        [(); THREADS]
            .map(|()| scope.spawn(work))
            .into_iter()
            .flat_map(|it| it.join().unwrap())
            .unzip()
    });
    let (steps, wrong) = (counts.iter().sum::<usize>(), wrong.concat());
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    test_support::say(&format!(
        "{test}: {} of {steps} steps in {} runs are wrong",
        wrong.len(),
        cases.len()
    ));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(steps > cases.len() || cases.is_empty(), "too few steps were judged");
}
