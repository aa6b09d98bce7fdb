//! The back end's work reads as acts.

use std::process::Command;

use serde_json::Value;

use crate::support::folder::Folder;
use crate::support::{self, in_crate, run};

/// The steps for `tests/cases/back-end.c` on x86-64.
fn steps(function: &str) -> Option<Vec<Value>> {
    let (clang, folder) = (support::tool("clang-22")?, Folder::new().on(22)?);
    let flags =
        "--no-default-config --target=x86_64-linux-gnu -O2 -S -emit-llvm -fno-discard-value-names";
    let mut compile = Command::new(clang);
    compile.args(flags.split(' ')).arg(in_crate("tests/cases/back-end.c"));
    run(compile.arg("-o").arg(folder.path("m.ll"))).exits(0);
    let mut steps = folder.json("m.ll -p no-op-module --codegen");
    steps.retain(|step| step["function"] == function);
    Some(steps)
}

fn summaries<'a>(steps: &'a [Value], pass: &str) -> Vec<&'a str> {
    let own = steps
        .iter()
        .filter(|it| it["pass"].as_str().unwrap().ends_with(pass) && it["noise"].is_null());
    own.map(|step| step["summary"].as_str().unwrap()).collect()
}

#[test]
fn allocation_reads_as_spills_reloads_and_assignments() {
    let Some(steps) = steps("pressure") else { return };
    let allocation = summaries(&steps, "Greedy Register Allocator");
    for verb in ["spill %", "reload %", "fold a reload of %stack."] {
        assert!(allocation.iter().any(|it| it.contains(verb)), "no {verb} in {allocation:#?}");
    }
    let acts = ["spill", "reload", "fold", "split", "rematerialize", "add"];
    assert!(
        allocation.iter().all(|it| acts.iter().any(|act| it.starts_with(act))),
        "{allocation:#?}"
    );

    let assignments = summaries(&steps, "Virtual Register Rewriter");
    let mut registers: Vec<&str> = assignments
        .iter()
        .map(|it| it.strip_prefix("assign ").unwrap().split(' ').next().unwrap())
        .collect();
    registers.sort();
    registers.dedup();
    assert!(registers.len() == assignments.len() && registers.len() >= 13, "{assignments:#?}");
}

#[test]
fn selection_has_a_step_for_each_block_and_the_frame_has_its_own() {
    let Some(steps) = steps("dispatch") else { return };
    let selection = summaries(&steps, "Instruction Selection");
    assert!(selection[0].starts_with("select %entry as bb.0"), "{selection:#?}");
    assert!(selection.len() >= 8 && selection.iter().all(|it| it.starts_with("select %")));
    let frame = summaries(&steps, "Frame Finalization");
    for start in ["lay out the frame", "build the frame with", "%stack.0.scratch gets its address"]
    {
        assert!(frame.iter().any(|it| it.starts_with(start)), "no {start} in {frame:#?}");
    }
    let phis = steps.iter().filter(|it| it["summary"].as_str().unwrap().contains(" = PHI "));
    let mut authors = phis.filter_map(|it| it["author"].as_str());
    assert!(authors.any(|author| author.contains("PHIElimination")));
}
