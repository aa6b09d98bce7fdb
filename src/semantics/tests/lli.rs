//! The interpreter beside `lli`, on whole programs before and after optimization.

use std::path::Path;
use std::process::Command;

use super::{outcome, output_of};
use crate::ir::Module;
use crate::semantics::{Calls, End, Interpreter, Options, World};
use crate::test_support;

/// The program as the front end makes it, and after `-O2` and `-O3` with wide vectors.
fn versions(source: &Path, flags: &[&str]) -> Option<Vec<String>> {
    let levels: &[&str] = &["-O2 -Xclang -disable-llvm-passes", "-O2", "-O3 -msse4.2"];
    if source.extension().unwrap() == "rs" {
        let flags =
            "--edition 2024 --crate-type lib -O -Cpanic=abort --emit llvm-ir -o -".split(' ');
        let compile = |more: &[&str]| {
            output_of(Command::new("rustc").args(flags.clone()).args(more).arg(source))
        };
        return (test_support::default_release() <= 22)
            .then(|| vec![compile(&["-Cno-prepopulate-passes"]), compile(&[])]);
    }
    let clang = test_support::tool("clang-22")?;
    let compile = |level: &&str| {
        let words = "--no-default-config -w -S -emit-llvm -o -".split(' ').chain(level.split(' '));
        output_of(Command::new(&clang).args(words).args(flags).arg(source))
    };
    Some(levels.iter().map(compile).collect())
}

/// The numbers given to `printf`, with None for a string. The error is how the run ended otherwise.
fn interpreted(text: &str, fuel: u64) -> Result<Vec<Option<f64>>, String> {
    let module = Module::parse(text);
    let options = Options { fuel, calls: Calls::Run, at_start: true, log: false };
    let run = Interpreter::new(&module, module.function("main").unwrap())
        .run(&mut World::new(0), &options);
    if !matches!(run.end, End::Returned(_)) {
        return Err(outcome(&run));
    }
    let prints = run.events.iter().filter(|event| event.callee == "@printf");
    Ok(prints
        .flat_map(|event| &event.arguments[1..])
        .map(|value| value.to_string().parse().ok())
        .collect())
}

fn printed(lli: &Path, text: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    String::from_utf8(Command::new(lli).arg("-O0").arg(file.path()).output().unwrap().stdout)
        .unwrap()
}

#[test]
fn programs_print_what_they_print_under_lli() {
    let Some(lli) = test_support::tool("lli") else { return };
    for source in test_support::files_in(&test_support::in_crate("tests/programs/run")) {
        let versions = versions(&source, &[]).unwrap_or_default();
        // Before optimization, Rust names panics that `lli` cannot link.
        let Some(expected) = versions.last().map(|text| printed(&lli, text)) else { continue };
        let words: Vec<&str> = expected.split_whitespace().collect();
        assert!(!words.is_empty(), "{source:?}");
        for text in &versions {
            let numbers =
                interpreted(text, 5_000_000).unwrap_or_else(|end| panic!("{source:?}: {end}"));
            assert_eq!(numbers.len(), words.len(), "{source:?}");
            for (number, word) in numbers.iter().zip(&words) {
                let Some(number) = number else { continue };
                let theirs: f64 = word.parse().unwrap();
                let is_rounded = word.contains(['.', 'e']) && (number / theirs - 1.0).abs() < 1e-5;
                assert!(
                    is_rounded || [0.0, 2_f64.powi(32)].contains(&(theirs - number)),
                    "{source:?}: {number} for {word}"
                );
            }
        }
    }
}

/// csmith's programs have no undefined behaviour, and print a checksum of their variables.
#[test]
fn seeded_programs_have_the_checksums_that_they_have_under_lli() {
    let csmith = test_support::require("/usr/bin/csmith".into(), "install csmith");
    let (Some(csmith), Some(lli)) = (csmith, test_support::tool("lli")) else { return };
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("seeded.c");
    let mut compared = 0;
    for seed in 1..=8 {
        let mut command = Command::new(&csmith);
        command.args("--max-funcs 3 --max-block-depth 3 --max-array-dim 2 --no-argc".split(' '));
        output_of(
            command
                .args(["--seed", &seed.to_string(), "-o"])
                .arg(&source)
                .current_dir(folder.path()),
        );
        let Some(versions) = versions(&source, &["-I/usr/include/csmith"]) else { return };
        let mut sums = versions.iter().map(|text| interpreted(text, 200_000)).peekable();
        // Some of these programs never end.
        if sums.peek().unwrap().as_ref().is_err_and(|end| end.starts_with("OutOfFuel")) {
            continue;
        }
        let expected = printed(&lli, &versions[1]);
        for sum in sums {
            let sum = sum.unwrap_or_else(|end| panic!("seed {seed}: {end}"))[0].unwrap();
            assert_eq!(format!("checksum = {:X}\n", sum as i32), expected, "seed {seed}");
        }
        compared += 1;
    }
    assert!(compared >= 5, "only {compared} programs ended");
}
