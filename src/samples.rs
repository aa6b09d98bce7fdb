//! The modules built into the binary. `samples/regenerate` makes them from the sources beside them.

use crate::record::{Input, Options};

#[derive(Debug)]
pub struct Sample {
    /// What `--sample` takes.
    pub name: &'static str,
    pub title: &'static str,
    /// What to watch for, in a sentence.
    pub about: &'static str,
    pub pipeline: &'static str,
    pub ir: &'static str,
    /// The program that `ir` was compiled from.
    pub source: &'static str,
}

pub const SAMPLES: &[Sample] = &[
    Sample {
        name: "scale",
        title: "A C loop through -O2",
        about: "A call is inlined, the loop rotated and a division hoisted, but aliasing keeps it scalar.",
        pipeline: "default<O2>",
        ir: include_str!("../samples/scale.ll"),
        source: include_str!("../samples/scale.c"),
    },
    Sample {
        name: "folds",
        title: "InstCombine, fold by fold",
        about: "Six peepholes: a shift, a swap, a common factor, a minimum, a range check and a rotate.",
        pipeline: "instcombine",
        ir: include_str!("../samples/folds.ll"),
        source: include_str!("../samples/folds.ll"),
    },
    Sample {
        name: "vectorize",
        title: "Two loops that vectorize",
        about: "saxpy and a dot product each get a vector body and a scalar remainder.",
        pipeline: "default<O2>",
        ir: include_str!("../samples/vectorize.ll"),
        source: include_str!("../samples/vectorize.c"),
    },
    Sample {
        name: "sroa",
        title: "SROA takes a struct apart",
        about: "Structs are cut into registers, while a variable index keeps an array in memory.",
        pipeline: "sroa,instcombine<no-verify-fixpoint>",
        ir: include_str!("../samples/sroa.ll"),
        source: include_str!("../samples/sroa.c"),
    },
    Sample {
        name: "tbaa",
        title: "Type-based alias analysis",
        about: "Three loads follow a store; types remove two of them, and the third must stay.",
        pipeline: "default<O2>",
        ir: include_str!("../samples/tbaa.ll"),
        source: include_str!("../samples/tbaa.c"),
    },
    Sample {
        name: "gep",
        title: "Fields become byte offsets",
        about: "InstCombine flattens, merges and splits getelementptrs, and their flags come and go.",
        pipeline: "sroa,instcombine<no-verify-fixpoint>",
        ir: include_str!("../samples/gep.ll"),
        source: include_str!("../samples/gep.c"),
    },
    Sample {
        name: "iterator",
        title: "A Rust iterator chain",
        about: "filter, map and sum are inlined into one loop, which then vectorizes.",
        pipeline: "default<O2>",
        ir: include_str!("../samples/iterator.ll"),
        source: include_str!("../samples/iterator.rs"),
    },
    Sample {
        name: "exceptions",
        title: "C++ templates and exceptions",
        about: "A lock guard is inlined on both paths, and invokes that cannot throw become calls.",
        pipeline: "default<O2>",
        ir: include_str!("../samples/exceptions.ll"),
        source: include_str!("../samples/exceptions.cpp"),
    },
    Sample {
        name: "bpf-core",
        title: "BPF CO-RE relocations",
        about: "Each chain of field accesses collapses into one offset that the loader can patch.",
        pipeline: "default<O2>",
        ir: include_str!("../samples/bpf-core.ll"),
        source: include_str!("../samples/bpf-core.c"),
    },
    Sample {
        name: "invalid",
        title: "A module that fails the verifier",
        about: "Four faults, each located and explained: dominance, a phi, a TBAA tag and an intrinsic call.",
        pipeline: "default<O2>",
        ir: include_str!("../samples/invalid.ll"),
        source: include_str!("../samples/invalid.ll"),
    },
];

impl Sample {
    pub fn find(name: &str) -> Option<&'static Sample> {
        SAMPLES.iter().find(|sample| sample.name == name)
    }

    pub fn input(&self) -> Input {
        Input { name: format!("{}.ll", self.name), bytes: self.ir.into() }
    }

    /// `base` with this sample's pipeline.
    pub fn options(&self, base: &Options) -> Options {
        Options { pipeline: self.pipeline.to_owned(), ..base.clone() }
    }
}
