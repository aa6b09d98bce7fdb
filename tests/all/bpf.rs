//! The BPF lens against the relocations that `opt` makes.

use crate::support;
use std::{fs, path::Path, process::Command};

use crate::support::{files_in, in_crate, irstep, run};
use serde_json::Value;

/// The least pipeline that holds BPF's passes.
const PIPELINE: &str = "default<O0>";

/// A function's name and a relocation's.
type Use = (String, String);

fn show(file: &Path, at: &str, flags: &[&str]) -> String {
    let mut command = irstep();
    command.arg("show").arg(file).args(["-p", PIPELINE, "--pane", "bpf", "--at", at]);
    run(command.args(flags)).stdout
}

fn chains(file: &Path, at: &str, flags: &[&str]) -> Vec<Value> {
    let json: Value =
        serde_json::from_str(&show(file, at, &[flags, &["--json"]].concat())).unwrap();
    json["chains"].as_array().unwrap().clone()
}

fn uses(chains: &[Value]) -> Vec<Use> {
    let named = |chain: &Value| {
        Some((chain["function"].as_str()?.into(), chain["relocation"].as_str()?.into()))
    };
    chains.iter().filter_map(named).collect()
}

/// Each load of a relocation in `ir`, in order.
fn loads(ir: &str) -> Vec<Use> {
    let (mut function, mut loads) = ("", Vec::new());
    for line in ir.lines() {
        let Some((before, name)) = line.split_once('@') else { continue };
        if before.starts_with("define") {
            function = name.split('(').next().unwrap();
        } else if before.contains("= load") && name.starts_with("\"llvm.") {
            loads.push((function.into(), name.split('"').nth(1).unwrap().into()));
        }
    }
    loads
}

/// Checks the predictions at step 0 and the decoding at the end, and returns both.
fn check(opt: &Path, file: &Path) -> [Vec<Value>; 2] {
    let has_triple = fs::read_to_string(file).unwrap().contains("\ntarget triple");
    let mut command = Command::new(opt);
    command
        .arg(file)
        .args(["-S", "-passes", PIPELINE])
        .args((!has_triple).then_some("-mtriple=bpf"));
    let made = loads(&run(&mut command).exits(0).stdout);
    ["0", "end"].map(|at| {
        let chains = chains(file, at, if has_triple { &[] } else { &["--triple", "bpf"] });
        assert_eq!(uses(&chains), made, "{} at {at}", file.display());
        chains
    })
}

#[test]
fn predictions_on_llvms_own_tests_are_exact() {
    let (Some(opt), Some(corpus)) = (support::tool("opt"), support::corpus()) else { return };
    let files = files_in(&corpus.join("bpf-core"));
    let chains = files.iter().flat_map(|file| check(&opt, file).into_iter().next().unwrap());
    let predicted = chains.filter(|chain| chain["state"] == "predicted").count();
    support::say(&format!("bpf: {predicted} relocations predicted in {} files", files.len()));
    assert!(predicted >= 100);
}

#[test]
fn predictions_on_libbpfs_macros_are_exact_in_both_byte_orders() {
    let (Some(opt), Some(clang)) = (support::tool("opt"), support::tool("clang-22")) else {
        return;
    };
    if support::require("/usr/include/bpf/bpf_core_read.h".into(), "install libbpf-dev").is_none() {
        return;
    }
    let scratch = tempfile::tempdir().unwrap();
    let module = scratch.path().join("module.ll");
    let (mut predicted, mut decoded) = (Vec::new(), Vec::new());
    for program in ["chains", "relocations"] {
        for target in ["--target=bpfel", "--target=bpfeb"] {
            let flags = "--no-default-config -g -O2 -Xclang -disable-llvm-passes -S -emit-llvm -idirafter /usr/include -o";
            let source = in_crate(&format!("tests/programs/{program}.bpf.c"));
            run(Command::new(&clang).arg(target).arg(source).args(flags.split(' ')).arg(&module))
                .exits(0);
            let [before, after] = check(&opt, &module);
            predicted.extend(before);
            decoded.extend(after);
        }
    }
    support::say(&format!(
        "bpf: {} relocations predicted in compiled programs",
        uses(&predicted).len()
    ));
    let kinds: std::collections::HashSet<_> =
        predicted.iter().filter_map(|it| it["kind"].as_str()).collect();
    assert_eq!(kinds.len(), 13, "{kinds:?}");
    for expression in [
        "node->parent->parent->users.counter",
        "node->grid[2][1][1].marks[2]",
        "node[3].extra[1]",
        "node->parent->low",
        "root.grid[1][0][1].row",
        "node->grid[1][3][1].marks[1]",
        "BUSY",
    ] {
        for chains in [&predicted, &decoded] {
            assert!(chains.iter().any(|chain| chain["expression"] == expression), "{expression}");
        }
    }
    let notes: String = predicted.iter().map(|chain| chain["notes"].to_string()).collect();
    for note in [
        "matches node at load time",
        "Broken by a cast",
        "variable index",
        "pointer variable",
        "Passed to bpf_probe_read_kernel",
    ] {
        assert!(notes.contains(note), "{note}");
    }
}

#[test]
fn three_calls_are_one_relocation() {
    let [chain] = &chains(&in_crate("tests/cases/core-nested-chain.ll"), "0", &[])[..] else {
        panic!()
    };
    assert_eq!(chain["relocation"], "llvm.job:0:24$0:1:2:1");
    assert!(chain["expression"].as_str().unwrap().ends_with("->marks[2].nsec"));
    let offsets: Vec<_> =
        chain["frames"].as_array().unwrap().iter().map(|it| &it["offset"]).collect();
    assert_eq!(offsets, [4, 20, 24]);
}

#[test]
fn a_plain_bitfield_access_shows_both_offsets() {
    let file = in_crate("tests/cases/core-bitfield-offset.ll");
    let [chain] = &chains(&file, "0", &[])[..] else { panic!() };
    assert_eq!(chain["relocation"], "llvm.conn:0:4$0:2");
    let warning = chain["notes"][0].as_str().unwrap();
    assert!(
        ["at byte 6", "gives byte 4", "`port`"].iter().all(|it| warning.contains(it)),
        "{warning}"
    );
}

#[test]
fn input_that_makes_the_pass_abort_is_explained() {
    let Some(opt) = support::tool("opt") else { return };
    let sound = fs::read_to_string(in_crate("tests/cases/core-bitfield-offset.ll")).unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let file = scratch.path().join("broken.ll");
    let load = "%bits = load i8, ptr %bits.addr, align 2";
    let info = |kind| {
        format!(
            "%info = call i32 @llvm.bpf.preserve.field.info.p0(ptr %bits.addr, i64 {kind})\n%bits = trunc i32 %info to i8"
        )
    };
    for (old, new, ours, llvms) in [
        (
            "size: 1, offset: 48",
            "size: 20, offset: 48",
            "cross a boundary",
            "cross alignment boundary",
        ),
        (
            "size: 1, offset: 48",
            "size: 33, offset: 0",
            "exceed the record's alignment",
            "greater than record alignment",
        ),
        (load, &*info(40), "a kind from 0 to 5", "Incorrect info_kind"),
    ] {
        fs::write(&file, sound.replace(old, new)).unwrap();
        run(Command::new(&opt).arg(&file).args(["-disable-output", "-passes", PIPELINE]))
            .says(&[llvms]);
        let chain = &chains(&file, "0", &[])[0];
        assert_eq!(chain["state"], "aborts");
        assert!(chain["reason"].as_str().unwrap().contains(ours), "{chain}");
    }
}

#[test]
fn a_chain_is_one_step_and_its_leftovers_are_noise() {
    let log = run(irstep().args(["log", "--sample", "bpf-core"])).exits(0).stdout;
    let shown = || log.lines().filter(|line| !line.contains("noise: "));
    assert_eq!(shown().filter(|line| line.contains("BPFAbstract")).count(), 3, "{log}");
    assert!(log.contains("sk->common.dport becomes relocation llvm.sock:0:8$0:0:2:1:0"), "{log}");
    assert!(!shown().any(|line| line.contains("gep %struct")), "{log}");
}

#[test]
fn a_gep_that_is_used_is_no_leftover() {
    let Some(corpus) = support::corpus() else { return };
    let file = corpus.join("bpf-core/offset-reloc-ignore.ll");
    let log = run(irstep().arg("log").arg(file).args(["-p", PIPELINE])).exits(0).stdout;
    assert!(log.contains("-> gep") && !log.contains("leftovers"), "{log}");
}
