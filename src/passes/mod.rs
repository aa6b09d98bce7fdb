//! What irstep knows of LLVM's passes and of their functions. No other folder matches their names.

pub mod frames;
pub mod machine;
mod pipeline;
mod table;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub use frames::Deed;
pub use pipeline::Pipeline;

/// The one pass that is irstep's and not LLVM's, as pipelines and pass runs name it.
pub const OWN_PASS: &str = "scalarrepl";
/// The runs that hold what the back end does before its first pass, and after its last.
pub const BACK_END_START: &str = "Code generator initialization";
pub const BACK_END_FINISH: &str = "Code generator finalization";

/// One row of the table.
#[derive(Clone, Copy)]
pub struct Pass {
    /// As LLVM's log gives it, without any `<…>`.
    name: &'static str,
    description: Option<&'static str>,
    pub grain: Grain,
    /// The one thing that it does, if it does only one.
    pub family: Option<Family>,
    /// What it does when no frame says otherwise.
    pub usual_family: Option<Family>,
    pub role: Role,
    /// It runs on an SCC, and edits a body only in ways that fire a hook.
    pub announces_edits: bool,
}

/// Singles out the passes that a caption, a lens or the recorder treats in a way of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Other,
    /// It only computes or drops analyses.
    Analysis,
    /// `no-op-module`, which irstep puts between passes to tell them apart.
    Separator,
    Sroa,
    Mem2Reg,
    Inliner,
    TailCalls,
    LoopVectorizer,
    SlpVectorizer,
    /// It may send an edge past a branch.
    Threader,
    BpfAccessChains,
    BpfTypes,
}

/// A transformation whose whole call reads as one act.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Inline,
    Rotate,
    Unroll,
    Vectorize,
    Unswitch,
    DeleteLoop,
    LoopIdiom,
    Widen,
    ExitTest,
    Thread,
    TailRecursion,
    /// SROA rewrites the uses of one alloca.
    Slice,
    /// An alloca becomes SSA values.
    Promote,
    /// LICM keeps a memory location in a register.
    PromoteInLoop,
    /// The inliner empties a function that has no calls left, to delete it later.
    Abandon,
    /// SCCP marks what branches imply with copies, which it then removes.
    Copies,
    Lcssa,
    LoopForm,
}

/// How finely a run of a pass can be cut while each step keeps the program's meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grain {
    /// Each rewrite stands alone.
    Rewrites,
    /// The same, but an allocation and its uses go in one step.
    Visits,
    /// The same, but an expression whose nodes are rewired is one step.
    Expressions,
    /// The same, unless it redirects code to another piece of memory. Then the run is one step.
    Copies,
    /// The same, unless it makes a variable or changes an initializer. Then the run is one step.
    Variables,
    /// Scalar code becomes vector code in no safe order, so the run is one step.
    Bundles,
    /// Nothing is known, so a run that does more than replace values is one step.
    Unknown,
}

/// What the pass is for, in a line.
pub fn description(pass: &str) -> Option<&'static str> {
    Pass::named(pass).description.or_else(|| machine::description(pass))
}

impl Pass {
    /// For a pass that the table lacks, such as a plugin's, nothing is known.
    pub fn named(name: &str) -> &'static Pass {
        static UNKNOWN: Pass = table::undescribed("");
        static BY_NAME: LazyLock<FxHashMap<&str, &Pass>> =
            LazyLock::new(|| table::PASSES.iter().map(|pass| (pass.name, pass)).collect());
        BY_NAME.get(name.split('<').next().unwrap_or(name)).copied().unwrap_or(&UNKNOWN)
    }
}
