//! Everything that differs between releases of LLVM. `docs/internals/recipes.md` says how to add one.

pub mod layout;
pub mod machine;
mod source;
mod version;

pub use version::{Version, major};

/// What a release can do, and how it behaves.
pub struct Release {
    pub major: u32,
    /// The version that a pass plugin must state.
    pub plugin_api: u32,
    /// Debug counters work without assertions, so InstCombine can say what it visits.
    pub logs_visits: bool,
    /// It has the option `-opt-disable`.
    pub can_disable_passes: bool,
    /// It has `default<Os>` and `default<Oz>`. Otherwise the functions' attributes ask for small code.
    pub has_size_pipelines: bool,
    /// It has the analysis `libcall-lowering-info`. Otherwise no pass needs it.
    pub has_libcall_analysis: bool,
    /// The vectorizer adds metadata to its loops whenever remarks are wanted.
    pub remarks_mark_loops: bool,
    /// `icmp` takes `samesign`.
    pub has_same_sign: bool,
    /// Conditional and unconditional branches are two kinds of instruction.
    pub has_two_branches: bool,
    /// How `IITDescriptor`, a part of an intrinsic's signature, is encoded.
    pub descriptors: Descriptors,
    /// The casts that take fast-math flags.
    pub fast_math_casts: &'static [&'static str],
    /// Passes of the default pipelines that the oldest release lacks, in each form that they have there.
    pub newer_default_passes: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Descriptors {
    /// The kind of an open type is packed with its number, and a part of a vector is its half.
    PackedWithHalves,
    /// A part of a vector has a divisor.
    Packed,
    /// An open type has its number, its class of element and its shape in fields of their own.
    Separate,
}

const LLVM_19: Release = Release {
    major: 19,
    plugin_api: 1,
    logs_visits: false,
    can_disable_passes: false,
    has_size_pipelines: true,
    has_libcall_analysis: false,
    remarks_mark_loops: false,
    has_same_sign: false,
    has_two_branches: false,
    descriptors: Descriptors::PackedWithHalves,
    fast_math_casts: &[],
    newer_default_passes: &[],
};

const LLVM_20: Release =
    Release { major: 20, has_same_sign: true, fast_math_casts: &["fptrunc", "fpext"], ..LLVM_19 };

const LLVM_21: Release = Release { major: 21, descriptors: Descriptors::Packed, ..LLVM_20 };

const PASSES_OF_22: &str = "drop-unnecessary-assumes \
    simplifycfg<switch-range-to-icmp;switch-to-arithmetic> \
    simplifycfg<switch-range-to-icmp;switch-to-arithmetic;hoist-common-insts;sink-common-insts> \
    simplifycfg<forward-switch-cond;switch-range-to-icmp;switch-to-arithmetic;switch-to-lookup;no-keep-loops;hoist-common-insts;sink-common-insts> \
    simplifycfg<switch-range-to-icmp;switch-to-arithmetic;hoist-loads-stores-with-cond-faulting;speculate-unpredictables>";

const LLVM_22: Release = Release {
    major: 22,
    plugin_api: 2,
    logs_visits: true,
    can_disable_passes: true,
    has_libcall_analysis: true,
    newer_default_passes: &[PASSES_OF_22],
    ..LLVM_21
};

const LLVM_23: Release = Release {
    major: 23,
    has_size_pipelines: false,
    remarks_mark_loops: true,
    has_two_branches: true,
    descriptors: Descriptors::Separate,
    newer_default_passes: &[
        PASSES_OF_22,
        "mergeicmps expand-memcmp loop-interchange dfa-jump-threading jump-table-to-switch",
    ],
    fast_math_casts: &["fptrunc", "fpext", "uitofp", "sitofp"],
    ..LLVM_22
};

/// The releases that the tests run on, oldest first.
pub const KNOWN: [Release; 5] = [LLVM_19, LLVM_20, LLVM_21, LLVM_22, LLVM_23];

impl Release {
    pub const OLDEST: u32 = KNOWN[0].major;
    pub const NEWEST: u32 = KNOWN[KNOWN.len() - 1].major;

    /// The known release that is closest to `major`. Where another release differs from it, LLVM
    /// refuses the option, pass or flag that was wrongly assumed.
    pub fn nearest(major: u32) -> &'static Release {
        KNOWN.iter().rfind(|release| release.major <= major).unwrap_or(&KNOWN[0])
    }
}
