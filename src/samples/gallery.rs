//! One small module for each pass that makes, reads or rewrites GEPs. `tests/all/gallery.rs` holds
//! each to what is said of it here.

use super::Sample;

/// A module that is its own source, unless the extension of another is given.
macro_rules! sample {
    ($name:literal) => {
        sample!($name, "ll")
    };
    ($name:literal, $extension:literal) => {
        Sample {
            name: $name,
            ir: include_str!(concat!("../../samples/gallery/", $name, ".ll")),
            source: include_str!(concat!("../../samples/gallery/", $name, ".", $extension)),
            ..Sample::PLAIN
        }
    };
}

pub const SOURCES: &[Sample] = &[
    Sample {
        title: "How clang turns C into GEPs",
        about: "Fields, elements, a union and pointer arithmetic, each beside its line of C.",
        pipeline: "mem2reg,instcombine<no-verify-fixpoint>",
        notes: &[
            "A field is a GEP with indices 0 and its number; an element adds a stride. \
             all[n].limit takes one GEP for each, and a union's member takes none.",
            "Fields and unsigned indices get nuw as well as inbounds. InstCombine then turns \
             the fields into byte offsets.",
            "w shows the C source of the line under the cursor.",
        ],
        ..sample!("clang-geps", "c")
    },
    Sample {
        title: "What dropping inbounds costs",
        about: "Two comparisons fold, and their twins without the flag do not.",
        pipeline: "instcombine",
        notes: &[
            "inbounds promises that the address does not wrap. So comparing two addresses is \
             comparing their indices, and an element of a nonnull array is not null.",
            "The _wrapping twins have no promise in the pane, and their comparisons stay.",
        ],
        ..sample!("inbounds")
    },
    Sample {
        title: "Offsets fold into AMDGPU addressing",
        about: "Instruction selection puts a GEP's constant into the load, as far as it fits.",
        pipeline: "no-op-module",
        cpu: Some("gfx900"),
        codegen: true,
        notes: &[
            "A shows the assembly. The pane's + 400 becomes offset:400. A global load cannot \
             hold 20000, so 0x4000 is added first and offset:3616 remains; a load from shared \
             memory holds it all.",
            "Selection sees one block at a time, so CodeGenPrepare first sinks %field to its \
             store.",
        ],
        ..sample!("amdgpu-offsets")
    },
];

pub const MIDDLE: &[Sample] = &[
    Sample {
        title: "InstCombine: loads, stores and allocas",
        about: "Aggregate accesses split into a GEP for each field, and allocas are simplified.",
        pipeline: "instcombine",
        notes: &[
            "%cell holds one i32, so the index of a store into it can only be 0.",
            "A load or store of a whole %range gets a GEP for each field: + 0, which folds \
             away, and + 8.",
            "%buffer's count moves into its type, and %copy gives way to the constant that it \
             copies.",
        ],
        ..sample!("load-store-alloca")
    },
    Sample {
        title: "InstCombine: a phi of GEPs",
        about: "Two GEPs that differ in one index become one GEP of a phi.",
        pipeline: "instcombine",
        notes: &[
            "Both arms compute %heap + 4*index. The phi moves to the index, and one GEP follows \
             it.",
            "That GEP keeps the promises that both made: inbounds stays, and nuw is lost.",
        ],
        ..sample!("phi-of-geps")
    },
    Sample {
        title: "ArgumentPromotion: fields as arguments",
        about: "A pointer that is only read at two offsets becomes two values.",
        pipeline: "argpromotion",
        notes: &[
            "@area reads %window + 8 and %window + 12. The pass goes by those offsets, not by \
             the struct, and names the new arguments after them.",
            "The GEPs come back in the caller, as byte offsets from %front.",
        ],
        ..sample!("argpromotion")
    },
    Sample {
        title: "GlobalSplit: inrange splits a vtable",
        about: "Each GEP promises to stay in one field, so each field becomes a global.",
        pipeline: "globalsplit",
        notes: &[
            "inrange confines one constant GEP to bytes 0 up to 24 of @vtables, and the other \
             to 24 up to 40: a field each.",
            "After the split, @vtables + 32 is @vtables.1 + 8, and inrange is gone.",
        ],
        ..sample!("globalsplit")
    },
    Sample {
        title: "GlobalMerge: globals become fields",
        about: "Three globals merge into one struct, so that one base address serves all.",
        pipeline: "global-merge<max-offset=4095>",
        notes: &[
            "There is no GEP yet. @misses and @evictions become constant GEPs, at + 4 and + 8 \
             in @_MergedGlobals; @hits is at 0 and needs none.",
            "The old names come back as aliases.",
        ],
        ..sample!("global-merge")
    },
    Sample {
        title: "RelLookupTableConverter: relative tables",
        about: "A table of pointers becomes one of 32-bit offsets, which needs no relocation.",
        pipeline: "rel-lookup-table-converter",
        relocation_model: Some("pic"),
        notes: &[
            "%slot has a stride of 8, a pointer's size. It and its load become \
             llvm.load.relative, with a stride of 4: %light << 2.",
            "The pass acts only on position-independent code: with --relocation-model static \
             nothing happens.",
        ],
        ..sample!("rel-lookup-table")
    },
    Sample {
        title: "ConstraintElimination: a bounds check",
        about: "A GEP's offset becomes a linear fact, which decides a later comparison.",
        pipeline: "constraint-elimination",
        notes: &[
            "The pane's formulas are what the pass reasons with: %packet + 8 < %end implies \
             %packet + 2 < %end, since inbounds rules out wrapping.",
            "Nothing follows for %packet + 12, so %has_option stays.",
        ],
        ..sample!("constraint-elimination")
    },
    Sample {
        title: "StraightLineStrengthReduce: a column",
        about: "Each address is rebuilt from the one before it, and the multiplication goes.",
        pipeline: "slsr",
        notes: &[
            "The rows are at %image + 4, 8 and 12 times %pitch. The last two each become the \
             row above + 4*%pitch.",
            "The base and the type change, and the pane confirms the same address.",
        ],
        ..sample!("slsr")
    },
    Sample {
        title: "InferAddressSpaces: flat to shared",
        about: "GEPs on a flat pointer are cloned into the address space that it came from.",
        pipeline: "infer-address-spaces",
        notes: &[
            "%line and %cell start in the flat address space, with 64-bit offsets.",
            "Their clones start from %tile in addrspace(3), where offsets have 32 bits, and the \
             load and the store follow.",
        ],
        ..sample!("infer-address-spaces")
    },
    Sample {
        title: "MergeICmps: fields become a memcmp",
        about: "Comparisons of adjacent fields merge into one memcmp.",
        pipeline: "mergeicmps",
        notes: &[
            "The month is at + 8 and the day at + 12 of both dates, and each has 4 bytes, so \
             there is no gap.",
            "The two GEPs to + 8 are cloned for a memcmp of 8 bytes.",
        ],
        ..sample!("mergeicmps")
    },
    Sample {
        title: "MemCpyOpt: offsets add up to a range",
        about: "Four stores become a memset, and a copy of a copy reads the original.",
        pipeline: "memcpyopt",
        notes: &[
            "The stores come in no order, at + 16, 8, 24 and 12. They cover bytes 8 up to 32: \
             one memset from %reads.",
            "%tail is %snapshot + 16, so the second memcpy gets a new GEP, %stats + 16.",
        ],
        ..sample!("memcpyopt")
    },
    Sample {
        title: "LoopVectorize: three strides",
        about: "How far a GEP moves in one iteration decides how its access is widened.",
        pipeline: "loop-vectorize",
        llvm_args: &["-force-vector-interleave=1"],
        notes: &[
            "%out_slot moves 4 bytes in each iteration, one float: a plain vector store.",
            "%left_slot moves 8: a load of 8 floats, of which every other is kept.",
            "%gain_slot moves -4: a new GEP steps back 3 floats, and the lanes are reversed.",
        ],
        ..sample!("strides")
    },
];

pub const TARGETS: &[Sample] = &[
    Sample {
        title: "InterleavedLoadCombine: one wide load",
        about: "Two adjacent vector loads become one, in the shape of AArch64's ld2.",
        pipeline: "interleaved-load-combine,dce",
        notes: &[
            "The halves are at %frames + 32 and + 48. From those the pass works out each lane's \
             address, and finds that %left and %right alternate.",
            "One load of 32 bytes from %early_frames feeds both, and %late_frames dies.",
        ],
        ..sample!("interleaved-load")
    },
    Sample {
        title: "MVE gather/scatter lowering",
        about: "A vector of pointers splits into a base, offsets and a shift, for Arm's MVE.",
        pipeline: "no-op-module",
        cpu: Some("cortex-m55"),
        codegen: true,
        notes: &[
            "%entries is four addresses, %palette + 4*%indices. The intrinsic takes base and \
             indices apart, with the stride as a shift of 2, and the GEP dies.",
            "A shows the assembly: [r0, q0, uxtw #2].",
        ],
        ..sample!("mve-gather")
    },
    Sample {
        title: "AMDGPUPromoteAlloca: array to vector",
        about: "A private array moves into a vector, and its GEPs become lane numbers.",
        pipeline: "amdgpu-promote-alloca",
        cpu: Some("gfx900"),
        notes: &[
            "Each offset is divided by the element's 4 bytes: + 4 is lane 1, + 8 is lane 2, and \
             + 4*%axis is lane %axis.",
            "The stores become insertelement, and the load extractelement.",
        ],
        ..sample!("amdgpu-promote-alloca")
    },
    Sample {
        title: "NVVMReflect: the GPU as a constant",
        about: "A question about the GPU is answered, and an index becomes constant.",
        pipeline: "default<O0>,function(instcombine)",
        cpu: Some("sm_80"),
        notes: &[
            "%tile_field is %tuning + 4 + 8*%generation. For sm_80 the call becomes 800 and the \
             index 8, and InstCombine makes that + 68.",
            "Try --cpu sm_90. The pass learns the GPU only in a default pipeline, hence \
             default<O0>.",
        ],
        ..sample!("nvvm-reflect")
    },
    Sample {
        title: "StackProtector: a GEP earns a canary",
        about: "An offset that may leave its alloca gets the function a stack guard.",
        pipeline: "require<libcall-lowering-info>,function(require<ssp-layout>,stack-protector)",
        llvm_args: &["-enable-selectiondag-sp=false"],
        notes: &[
            "%second is byte 4 of 8, and its store fits, so @stays_inside is left alone.",
            "%anywhere has a variable offset. Under sspstrong that earns a guard, which is \
             checked before the return.",
        ],
        ..sample!("stack-protector")
    },
    Sample {
        title: "SanitizerCoverage: tracing GEP indices",
        about: "Each variable index is reported to the fuzzer before it is used.",
        pipeline: "sancov-module",
        llvm_args: &["-sanitizer-coverage-level=1", "-sanitizer-coverage-trace-geps"],
        notes: &[
            "%square is %squares + 8*%rank + %file. Each variable term gets a call of \
             __sanitizer_cov_trace_gep, with the index and not the byte offset.",
            "%squares has only constant indices, and gets none.",
        ],
        ..sample!("sancov-geps")
    },
];
