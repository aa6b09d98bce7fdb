//! Each sample of the gallery does what its notes say.

use crate::support;
use std::process::Command;

use crate::support::folder::Folder;
use crate::support::terminal::Terminal;
use crate::support::{files_in, in_crate, irstep, run};

/// A sample, its pass, a part of a line that a step of that pass removes, and one that it adds.
const REWRITES: &[[&str; 4]] = &[
    [
        "clang-geps",
        "InstCombinePass",
        "%struct.sensor, ptr %s, i64 0, i32 2",
        "nuw i8, ptr %s, i64 8",
    ],
    ["inbounds", "InstCombinePass", "icmp ult ptr %at_i, %at_j", "icmp slt i64 %i, %j"],
    ["inbounds", "InstCombinePass", "icmp eq ptr %element, null", "ret i1 false"],
    [
        "amdgpu-offsets",
        "CodeGen Prepare",
        "ptr addrspace(1) %field",
        "i8, ptr addrspace(1) %buffer, i64 28",
    ],
    ["load-store-alloca", "InstCombinePass", "load %range, ptr %from", "i8, ptr %from, i64 8"],
    ["load-store-alloca", "InstCombinePass", "store %range %span", "i8, ptr %to, i64 8"],
    ["load-store-alloca", "InstCombinePass", ", ptr %cell, i64 %index", ", ptr %cell, i64 0"],
    ["load-store-alloca", "InstCombinePass", "alloca i32, i32 8", "alloca [8 x i32]"],
    ["load-store-alloca", "InstCombinePass", "%copy = alloca", ", ptr @primes, i64 %index"],
    ["phi-of-geps", "InstCombinePass", "phi ptr [ %left_child", ", ptr %heap, i64 %left.pn"],
    [
        "argpromotion",
        "ArgumentPromotionPass",
        "%window, ptr %window, i64 0, i32 2",
        "i8, ptr %front, i64 12",
    ],
    [
        "globalsplit",
        "GlobalSplitPass",
        "inrange(-8, 8) (i8, ptr @vtables, i64 32)",
        "inbounds (i8, ptr @vtables.1, i64 8)",
    ],
    [
        "global-merge",
        "GlobalMergePass",
        "store i32 0, ptr @evictions",
        "ptr @_MergedGlobals, i32 0, i32 2)",
    ],
    [
        "rel-lookup-table",
        "RelLookupTableConverterPass",
        "[3 x ptr], ptr @names",
        "@llvm.load.relative.i64(ptr @names.rel",
    ],
    [
        "constraint-elimination",
        "ConstraintEliminationPass",
        "icmp ult ptr %port, %end",
        "and i1 true, %has_option",
    ],
    ["slsr", "StraightLineStrengthReducePass", "ptr %image, i64 %three_down", "i8, ptr %row2, i64"],
    ["slsr", "StraightLineStrengthReducePass", "ptr %image, i64 %two_down", "i8, ptr %row1, i64"],
    [
        "infer-address-spaces",
        "InferAddressSpacesPass",
        "ptr %flat, i32 %row",
        "ptr addrspace(3) %tile, i32 %row",
    ],
    [
        "mergeicmps",
        "MergeICmpsPass",
        "icmp eq i32 %a_day, %b_day",
        "@memcmp(ptr %0, ptr %1, i64 8)",
    ],
    ["memcpyopt", "MemCpyOptPass", "store i32 0, ptr %reads", "%reads, i8 0, i64 24"],
    ["memcpyopt", "MemCpyOptPass", "ptr %totals, ptr %tail", "i8, ptr %stats, i64 16"],
    ["strides", "LoopVectorizePass", "[ 0, %entry ]", "<4 x i32> <i32 0, i32 2, i32 4, i32 6>"],
    ["strides", "LoopVectorizePass", "[ 0, %entry ]", "i64 -3"],
    ["strides", "LoopVectorizePass", "[ 0, %entry ]", "store <4 x float>"],
    [
        "interleaved-load",
        "InterleavedLoadCombinePass",
        "fsub <4 x float> %left",
        "load <8 x float>, ptr %early_frames",
    ],
    [
        "mve-gather",
        "MVE gather/scatter lowering",
        "%entries = getelementptr",
        "(ptr %palette, <4 x i32> %indices, i32 32, i32 2,",
    ],
    [
        "mve-gather",
        "MVE gather/scatter lowering",
        "@llvm.masked.scatter",
        "@llvm.arm.mve.vstr.scatter.offset",
    ],
    [
        "amdgpu-promote-alloca",
        "AMDGPUPromoteAllocaPass",
        "%point, i32 0, i32 %axis",
        "extractelement <3 x float> %2, i32 %axis",
    ],
    ["nvvm-reflect", "NVVMReflectPass", "call i32 @__nvvm_reflect", "udiv i32 800, 100"],
    ["nvvm-reflect", "InstCombinePass", "{ i32, i32 }, ptr %tuning", "i8, ptr %tuning, i64 68"],
    ["stack-protector", "StackProtectorPass", "", "call void @__stack_chk_fail()"],
    ["sancov-geps", "SanitizerCoveragePass", "", "call void @__sanitizer_cov_trace_gep(i64 %rank)"],
];

fn gallery() -> Vec<String> {
    let mut files = files_in(&in_crate("samples/gallery"));
    files.retain(|file| file.extension().unwrap() == "ll");
    files.iter().map(|file| file.file_stem().unwrap().display().to_string()).collect()
}

#[test]
fn each_samples_pass_makes_its_rewrite() {
    let folder = Folder::new();
    for name in gallery() {
        let mut missing: Vec<_> = REWRITES.iter().filter(|[sample, ..]| *sample == name).collect();
        assert!(!missing.is_empty(), "no rewrite is expected of {name}");
        folder.output(&format!("record --sample {name} --check-replay -o t.irtrace"));
        let at = |step: usize| folder.output(&format!("show t.irtrace --at {step}"));
        let mut before = at(0);
        for (index, step) in folder.json("t.irtrace").iter().enumerate() {
            let after = at(index + 1);
            let grows =
                |from: &str, to: &str, part| from.matches(part).count() < to.matches(part).count();
            missing.retain(|&&[_, pass, old, new]| {
                let removes = old.is_empty() || grows(&after, &before, old);
                !(step["pass"] == pass && removes && grows(&before, &after, new))
            });
            if missing.is_empty() {
                break;
            }
            before = after;
        }
        assert!(missing.is_empty(), "no step makes {missing:?} on the way to\n{before}");
    }
}

/// Goes through what `irstep samples NAME` prints, so that its options are checked too.
#[test]
fn each_sample_gives_opts_result() {
    let Some(opt) = support::tool("opt") else { return };
    let folder = Folder::new().on(22).unwrap();
    for name in gallery() {
        let (file, text) = (format!("{name}.ll"), folder.output(&format!("samples {name}")));
        folder.write(&file, &text);
        let flags = text.lines().find_map(|line| line.strip_prefix("; Options: ")).unwrap();
        if flags.contains("--codegen") {
            continue;
        }
        let flags = flags.replace("--cpu ", "-mcpu=").replace("--llvm-arg=", "");
        let mut reference = Command::new(&opt);
        reference.current_dir(&folder.0).args(["-S", &file]).args(shlex::split(&flags).unwrap());
        let recorded = folder.output(&format!("record --sample {name} -o t.irtrace --emit-ir -"));
        assert_eq!(recorded, run(&mut reference).exits(0).stdout, "{name}");
    }
}

#[test]
fn offsets_fold_into_addressing() {
    let folder = Folder::new();
    let amdgpu = folder.output("show --sample amdgpu-offsets --assembly");
    for (function, piece) in [
        ("global_near", "off offset:400\n"),
        ("global_far", "0x4000"),
        ("global_far", "off offset:3616\n"),
        ("shared_far", "ds_read_b32 v0, v0 offset:20000\n"),
        ("other_block", "off offset:28\n"),
    ] {
        let (_, rest) = amdgpu.split_once(&format!("\n{function}:")).unwrap();
        let (body, _) = rest.split_once("s_setpc").unwrap();
        assert!(body.contains(piece), "no {piece} in {body}");
    }
    assert!(folder.output("show --sample mve-gather --assembly").contains("[r0, q0, uxtw #2]"));
}

#[test]
fn what_lacks_the_cause_is_left_alone() {
    let folder = Folder::new();
    let steps = folder.json("--sample stack-protector");
    assert!(steps.iter().all(|step| step["function"] == "may_overrun") && !steps.is_empty());
    let compared = folder.output("show --sample inbounds");
    assert_eq!(
        compared.matches("icmp ult ptr").count() + compared.matches("icmp eq ptr").count(),
        2
    );
    let has_pointers = |body: &&str| body.contains("getelementptr");
    assert!(compared.split("define ").filter(has_pointers).all(|it| it.contains("_wrapping(")));
    let traced = folder.output("show --sample sancov-geps");
    assert_eq!(traced.matches("call void @__sanitizer_cov_trace_gep").count(), 2);
}

#[test]
fn captions_say_what_happened() {
    let folder = Folder::new();
    for (name, caption) in [
        ("globalsplit", "store (gep i8, @vtables, 32), %writer -> store (gep i8, @vtables.1, 8)"),
        ("global-merge", "replace global @hits with @_MergedGlobals"),
        ("infer-address-spaces", "2 memory operations: addrspace(0) -> addrspace(3)"),
        ("amdgpu-offsets", "%write, %done is made anew"),
        ("globalsplit", "split @vtables into @vtables.0 and @vtables.1"),
        ("argpromotion", "%window.12.val); the loads move to @bytes_to_paint"),
        ("amdgpu-promote-alloca", "%point = alloca [3 x float] becomes a <3 x float> value"),
        ("stack-protector", "with a call of @__stack_chk_fail"),
        ("memcpyopt", "merge 4 writes into memset(%reads, 0, 24, false)"),
        ("memcpyopt", "memcpy to %totals now reads from (gep i8, %stats, 16), not from %tail"),
        ("mergeicmps", "merge the comparisons %same_month and %same_day into call @memcmp("),
        ("mergeicmps", "%same: phi of one value -> %2"),
        ("constraint-elimination", "%has_port: icmp ult %port, %end becomes true in %has_both"),
        ("load-store-alloca", "%span: load %from splits into 2 loads"),
        ("interleaved-load", "shufflevector (load <8 x float>, %early_frames), poison"),
        ("nvvm-reflect", "(addrspacecast @question)"),
        ("nvvm-reflect", "has i64 in place of i32 as the type of an index"),
    ] {
        let log = folder.output(&format!("log --sample {name}"));
        assert!(log.contains(caption), "no {caption} in\n{log}");
    }
}

#[test]
fn flags_override_a_samples_options() {
    let folder = Folder::new();
    let shown = |words: &str| folder.output(&format!("show --sample {words}"));
    assert!(shown("nvvm-reflect --cpu sm_90").contains("ptr %tuning, i64 76"));
    assert!(folder.json("--sample rel-lookup-table --relocation-model static").is_empty());
    assert_eq!(
        shown("strides --llvm-arg=-force-vector-interleave=2").matches("store <4").count(),
        2
    );
    assert_eq!(shown("strides --llvm-arg=-force-vector-width=16").matches("store <16").count(), 1);
    assert!(shown("strides --features +avx2").contains("store <8 x float>"));
    assert!(!shown("mve-gather --triple x86_64-unknown-linux-gnu").contains("cortex"));
}

#[test]
fn a_trace_keeps_its_target_settings() {
    let folder = Folder::new();
    folder.output("record --sample rel-lookup-table -o t.irtrace");
    assert!(folder.output("record t.irtrace -o u.irtrace --emit-ir -").contains("load.relative"));
    let extracted = folder.run("extract t.irtrace --at 1 -o step.ll").exits(0);
    assert!((extracted.stdout + &extracted.stderr).contains("-relocation-model=pic"));
    folder.run("log t.irtrace --code-model large").exits(2).says(&["--code-model cannot apply"]);
}

#[test]
fn a_given_layout_or_alias_analysis_replaces_the_default() {
    let folder = Folder::new();
    let load = "define i64 @f(ptr %p) {\n  %v = load i64, ptr %p\n  ret i64 %v\n}\n";
    folder.write("own.ll", format!("target datalayout = \"e-i64:64\"\n{load}"));
    let shown = folder.output("show own.ll -p no-op-module --data-layout E-i64:16");
    assert!(shown.contains("\"E-i64:16\"") && shown.contains("ptr %p, align 2"), "{shown}");
    folder.run("log own.ll --data-layout nonsense").exits(2).says(&["--data-layout: "]);

    let loads = |flags: &str| {
        folder.output(&format!("show --sample tbaa {flags}")).matches(" = load ").count()
    };
    assert_eq!(loads("--aa-pipeline basic-aa"), loads("") + 2);
    folder.run("log f.ll --aa-pipeline nonsense").exits(2).says(&["nonsense"]);
}

#[test]
fn another_llvm_is_named_whether_or_not_the_sample_runs() {
    let Some(library) = support::library(19) else { return };
    for (name, code) in [("mergeicmps", 0), ("mve-gather", 2)] {
        let ran = run(irstep().args(["log", "--sample", name, "--llvm"]).arg(&library));
        ran.exits(code)
            .says(&[&format!("the sample `{name}` is written for LLVM 22 and 23, not 19")]);
    }
}

#[test]
fn the_picker_scrolls_to_a_sample_that_opens_with_its_notes() {
    let mut terminal = Terminal::spawn(&irstep(), 80, 24);
    terminal.shows("samples 1/").press("G").shows("▸ sancov-geps").shows("Each variable term");
    terminal.press("\r").shows("What to watch").shows("Each variable term").shows("pinned");
    terminal.press("nn").shows("@__sanitizer_cov_trace_gep(%rank)");
}

#[test]
fn clangs_sample_has_its_source() {
    let mut terminal = Terminal::spawn(irstep().args(["--sample", "clang-geps"]), 120, 40);
    terminal.shows("What to watch").press("nnw").shows("return s->limit;");
}
