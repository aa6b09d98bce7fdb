//! Programs that show what irstep does. `samples/regenerate` compiles them.

use super::Sample;

pub const PROGRAMS: &[Sample] = &[
    Sample {
        name: "scale",
        title: "A C loop through -O2",
        about: "A call is inlined, the loop rotated and a division hoisted, but aliasing keeps it scalar.",
        pipeline: "default<O2>",
        ir: include_str!("../../samples/scale.ll"),
        source: include_str!("../../samples/scale.c"),
        ..Sample::PLAIN
    },
    Sample {
        name: "folds",
        title: "InstCombine, fold by fold",
        about: "Six peepholes: a shift, a swap, a common factor, a minimum, a range check and a rotate.",
        pipeline: "instcombine",
        ir: include_str!("../../samples/folds.ll"),
        source: include_str!("../../samples/folds.ll"),
        ..Sample::PLAIN
    },
    Sample {
        name: "vectorize",
        title: "Two loops that vectorize",
        about: "saxpy and a dot product each get a vector body and a scalar remainder.",
        pipeline: "default<O2>",
        ir: include_str!("../../samples/vectorize.ll"),
        source: include_str!("../../samples/vectorize.c"),
        ..Sample::PLAIN
    },
    Sample {
        name: "sroa",
        title: "SROA takes a struct apart",
        about: "Structs are cut into registers, while a variable index keeps an array in memory.",
        pipeline: "sroa,instcombine<no-verify-fixpoint>",
        ir: include_str!("../../samples/sroa.ll"),
        source: include_str!("../../samples/sroa.c"),
        ..Sample::PLAIN
    },
    Sample {
        name: "tbaa",
        title: "Type-based alias analysis",
        about: "Three loads follow a store; types remove two of them, and the third must stay.",
        pipeline: "default<O2>",
        ir: include_str!("../../samples/tbaa.ll"),
        source: include_str!("../../samples/tbaa.c"),
        ..Sample::PLAIN
    },
    Sample {
        name: "gep",
        title: "Fields become byte offsets",
        about: "InstCombine flattens, merges and splits getelementptrs, and their flags come and go.",
        pipeline: "sroa,instcombine<no-verify-fixpoint>",
        ir: include_str!("../../samples/gep.ll"),
        source: include_str!("../../samples/gep.c"),
        ..Sample::PLAIN
    },
    Sample {
        name: "iterator",
        title: "A Rust iterator chain",
        about: "filter, map and sum are inlined into one loop, which then vectorizes.",
        pipeline: "default<O2>",
        ir: include_str!("../../samples/iterator.ll"),
        source: include_str!("../../samples/iterator.rs"),
        ..Sample::PLAIN
    },
    Sample {
        name: "exceptions",
        title: "C++ templates and exceptions",
        about: "A lock guard is inlined on both paths, and invokes that cannot throw become calls.",
        pipeline: "default<O2>",
        ir: include_str!("../../samples/exceptions.ll"),
        source: include_str!("../../samples/exceptions.cpp"),
        ..Sample::PLAIN
    },
    Sample {
        name: "bpf-core",
        title: "BPF CO-RE relocations",
        about: "Each chain of field accesses collapses into one offset that the loader can patch.",
        pipeline: "default<O2>",
        ir: include_str!("../../samples/bpf-core.ll"),
        source: include_str!("../../samples/bpf-core.c"),
        ..Sample::PLAIN
    },
    Sample {
        name: "bpf-refused",
        title: "A BPF program that the kernel refuses",
        about: "LLVM removes a bounds check that it can prove needless, and the kernel's verifier cannot.",
        pipeline: "default<O2>",
        cpu: Some("v3"),
        codegen: true,
        kernel_log: Some(include_str!("../../samples/bpf-refused.log")),
        ir: include_str!("../../samples/bpf-refused.ll"),
        source: include_str!("../../samples/bpf-refused.c"),
        ..Sample::PLAIN
    },
    Sample {
        name: "scalarrepl",
        title: "The pass that SROA replaced",
        about: "irstep's own scalarrepl splits a struct, turns a union into an integer, and says why.",
        pipeline: "scalarrepl",
        ir: include_str!("../../samples/scalarrepl.ll"),
        source: include_str!("../../samples/scalarrepl.c"),
        ..Sample::PLAIN
    },
    Sample {
        name: "spill",
        title: "Through the back end",
        about: "A loop is selected, loses its phis, and gets registers; two values are spilled around a call.",
        pipeline: "default<O2>",
        codegen: true,
        ir: include_str!("../../samples/spill.ll"),
        source: include_str!("../../samples/spill.c"),
        ..Sample::PLAIN
    },
    Sample {
        name: "miscompile",
        title: "A real miscompile",
        about: "InstCombine leaves a stale range on a rotate, and folds an overflow check, as it may.",
        pipeline: "instcombine",
        ir: include_str!("../../samples/miscompile.ll"),
        source: include_str!("../../samples/miscompile.ll"),
        ..Sample::PLAIN
    },
    Sample {
        name: "invalid",
        title: "A module that fails the verifier",
        about: "Four faults, each located and explained: dominance, a phi, a TBAA tag and an intrinsic call.",
        pipeline: "default<O2>",
        ir: include_str!("../../samples/invalid.ll"),
        source: include_str!("../../samples/invalid.ll"),
        ..Sample::PLAIN
    },
];
