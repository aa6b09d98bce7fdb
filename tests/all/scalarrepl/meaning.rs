//! Programs give the same results after the pass as before.
//!
//! `IRSTEP_TEST_SEED=n` starts the random functions at another seed.

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use crate::scalarrepl::generator::{self, Target};
use crate::scalarrepl::{EVERY_KIND, Tally, Transformed, allocas, functions, transform};
use crate::support::{self, files_in, in_crate, irstep, run, say};

fn seeds(skipped: u64, count: u64) -> Range<u64> {
    let first = std::env::var("IRSTEP_TEST_SEED").map_or(0, |seed| seed.parse().unwrap());
    first + skipped..first + skipped + count
}

fn output_of(lli: &Path, ir: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, ir).unwrap();
    run(Command::new(lli).arg("-O0").arg(file.path())).exits(0).stdout
}

fn transformed(ir: &str, pipeline: &str, llvm: Option<&Path>) -> Transformed {
    let file = tempfile::Builder::new().suffix(".ll").tempfile().unwrap();
    fs::write(&file, ir).unwrap();
    // The tools that run the result are LLVM 22's, and cannot read what a newer release prints.
    let llvm = llvm.map(Path::to_owned).or_else(|| support::library(22));
    transform(file.path(), pipeline, llvm.as_deref()).unwrap_or_else(|fault| panic!("{fault}"))
}

fn body<'a>(ir: &'a str, name: &str) -> &'a str {
    functions(ir).find(|(other, _)| *other == name).unwrap().1
}

fn compare_random(seeds: Range<u64>, llvm: Option<&Path>, tally: &mut Tally) {
    let Some(lli) = support::tool("lli") else { return };
    let before = generator::module(Target::Host, seeds.clone());
    let after = transformed(&before, "scalarrepl", llvm);
    tally.add(&after);
    let [expected, got] = [&before, &after.ir].map(|ir| output_of(&lli, ir));
    assert_eq!([expected.lines().count(), got.lines().count()], [seeds.clone().count(); 2]);
    let results = seeds.zip(expected.lines().zip(got.lines()));
    let wrong: Vec<u64> = results.filter(|(_, (one, other))| one != other).map(|it| it.0).collect();
    if let Some(name) = wrong.first().map(|seed| format!("seed{seed}")) {
        panic!("{wrong:?} differ:\n{}\n\n{}", body(&before, &name), body(&after.ir, &name));
    }
    say(&format!("allocas: {} before, {} after", allocas(&before), allocas(&after.ir)));
}

#[test]
fn random_functions_give_the_same_results() {
    let Some(_) = support::tool("lli") else { return };
    let mut tally = Tally::default();
    compare_random(seeds(0, 120), None, &mut tally);
    tally.assert_has(5, EVERY_KIND);
}

#[test]
fn random_functions_give_the_same_results_on_older_llvms() {
    let mut tally = Tally::default();
    for major in 19..=21 {
        let Some(library) = support::tool("lli").and(support::library(major)) else { return };
        compare_random(seeds(u64::from(major) * 100, 24), Some(&library), &mut tally);
    }
    tally.assert_has(3, EVERY_KIND);
}

#[test]
fn big_endian_functions_fold_to_what_sroa_gives() {
    const FOLD: &str = "instcombine<no-verify-fixpoint>,simplifycfg";
    let Some(opt) = support::tool("opt") else { return };
    let folded = |ir: &str, pipeline: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, ir).unwrap();
        run(Command::new(&opt).arg(file.path()).args(["-S", "-passes", pipeline])).exits(0).stdout
    };
    let constant = |body: &str| body.split_once("ret i64 ")?.1.trim().parse::<i64>().ok();
    let before = generator::module(Target::BigEndian, seeds(1000, 120));
    let after = transformed(&before, "scalarrepl", None);
    let expected = folded(&before, &format!("sroa,{FOLD},sroa,{FOLD}"));
    let got = folded(&after.ir, &format!("{FOLD},{FOLD}"));
    let mut compared = 0;
    for ((name, expected), (_, got)) in functions(&expected).zip(functions(&got)) {
        // Folding alone does not see through the allocas that the pass refused.
        let Some((expected, got)) = constant(expected).zip(constant(got)) else { continue };
        assert_eq!(expected, got, "{}\n\n{}", body(&before, name), body(&after.ir, name));
        compared += 1;
    }
    say(&format!("big-endian: {compared} of 120 functions fold to a constant both ways"));
    assert!(compared >= 60, "only {compared} functions were compared");
    let mut tally = Tally::default();
    tally.add(&after);
    tally.assert_has(3, EVERY_KIND);
}

#[test]
fn c_programs_give_the_same_results() {
    let Some((clang, lli)) = support::tool("clang-22").zip(support::tool("lli")) else { return };
    let builds = [
        ("-O0 -Xclang -disable-O0-optnone -g", "scalarrepl"),
        ("-O2 -Xclang -disable-llvm-passes", "cgscc(inline,function(scalarrepl))"),
    ];
    let (scratch, mut tally) = (tempfile::tempdir().unwrap(), Tally::default());
    let module = scratch.path().join("program.ll");
    for source in files_in(&in_crate("tests/programs/scalarrepl")) {
        for (flags, pipeline) in builds {
            let mut compile = Command::new(&clang);
            compile.args(["--no-default-config", "-S", "-emit-llvm"]).args(flags.split(' '));
            run(compile.arg(&source).arg("-o").arg(&module)).exits(0);
            let before = fs::read_to_string(&module).unwrap();
            let after = transformed(&before, pipeline, None);
            let expected = output_of(&lli, &before);
            assert!(expected.lines().count() >= 4, "{expected}");
            assert_eq!(expected, output_of(&lli, &after.ir), "{} {flags}", source.display());
            let (had, has) = (allocas(&before), allocas(&after.ir));
            say(&format!(
                "{} {flags}: {had} allocas, then {has}",
                source.file_name().unwrap().display()
            ));
            assert!(has * 2 < had);
            tally.add(&after);
        }
        run(irstep().arg("doctor").arg(&module).args(["-p", builds[1].1])).exits(0);
    }
    tally.assert_has(1, EVERY_KIND);
}
