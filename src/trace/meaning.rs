//! What can be told cheaply from a template or a stack. Grouping and captions must agree on it.

use super::{Id, Kind, StackId, Trace, View};
use crate::ir::Opcode;

/// The one pass that is irstep's and not LLVM's, as pipelines and pass runs name it.
pub const OWN_PASS: &str = "scalarrepl";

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

/// Passes that run on one loop and do one thing to it.
const PASSES: &[(&str, Family)] = &[
    ("LoopRotatePass", Family::Rotate),
    ("LoopFullUnrollPass", Family::Unroll),
    ("SimpleLoopUnswitchPass", Family::Unswitch),
    ("LoopDeletionPass", Family::DeleteLoop),
    ("LoopIdiomRecognizePass", Family::LoopIdiom),
    ("LCSSAPass", Family::Lcssa),
    ("LoopSimplifyPass", Family::LoopForm),
    ("PromotePass", Family::Promote),
];

/// How the names of structural frames begin.
const FRAMES: &[(&str, Family)] = &[
    ("InlineFunction", Family::Inline),
    ("LoopRotation", Family::Rotate),
    ("tryToUnrollLoop", Family::Unroll),
    ("UnrollLoop", Family::Unroll),
    ("UnrollRuntimeLoopRemainder", Family::Unroll),
    ("peelLoop", Family::Unroll),
    ("LoopVectorizePass::processLoop", Family::Vectorize),
    ("LoopVectorizationPlanner::", Family::Vectorize),
    ("createWideIV", Family::Widen),
    ("WidenIV::", Family::Widen),
    ("IndVarSimplify::linearFunctionTestReplace", Family::ExitTest),
    ("JumpThreadingPass::threadEdge", Family::Thread),
    ("TailRecursionEliminator::eliminateCall", Family::TailRecursion),
    ("PromoteMem", Family::Promote),
    ("promoteLoopAccessesToScalars", Family::PromoteInLoop),
    ("makeFunctionBodyUnreachable", Family::Abandon),
    ("PredicateInfo", Family::Copies),
    ("SCCPSolver::removeSSACopies", Family::Copies),
    ("formLCSSA", Family::Lcssa),
    ("simplifyLoop", Family::LoopForm),
];

impl Family {
    /// The family of a change that `pass` made under `stack`. The outermost frame decides.
    pub fn of(trace: &Trace, pass: &str, stack: Option<StackId>) -> Option<Family> {
        let of_frame = |frame: &str| {
            let is_cleanup = frame.starts_with("simplifyLoopAfterUnroll");
            let known = FRAMES.iter().find(|(start, _)| frame.starts_with(start));
            known.map(|&(_, family)| if is_cleanup { Family::Unroll } else { family })
        };
        let of_pass = PASSES.iter().find(|(name, _)| *name == pass).map(|&(_, family)| family);
        of_pass.or_else(|| {
            let of_stack = trace.frames(stack?).rev().find_map(of_frame);
            // The library may have inlined the structural function into the pass.
            of_stack.or(match pass {
                "SROAPass" => Some(Family::Slice),
                "LoopVectorizePass" => Some(Family::Vectorize),
                "LoopUnrollPass" => Some(Family::Unroll),
                _ => None,
            })
        })
    }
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
    /// Nothing is known, so a run that does more than replace values is one step.
    Unknown,
}

/// The passes, other than those of one family, whose every step has been seen to run correctly.
const CUT_AT_EACH_REWRITE: &str = "AggressiveInstCombinePass InstSimplifyPass \
    VectorCombinePass EarlyCSEPass GVNPass SimplifyCFGPass JumpThreadingPass SROAPass InlinerPass \
    AlwaysInlinerPass IndVarSimplifyPass LoopInstSimplifyPass LoopVectorizePass LoopUnrollPass \
    SCCPPass IPSCCPPass CorrelatedValuePropagationPass ConstraintEliminationPass DSEPass ADCEPass \
    BDCEPass DCEPass GlobalDCEPass DeadArgumentEliminationPass PostOrderFunctionAttrsPass \
    ReversePostOrderFunctionAttrsPass InferFunctionAttrsPass InferAlignmentPass \
    LowerExpectIntrinsicPass BPFAbstractMemberAccessPass BPFPreserveDITypePass \
    InferAddressSpacesPass StraightLineStrengthReducePass NaryReassociatePass \
    MergeICmpsPass SanitizerCoveragePass";

impl Grain {
    pub fn of(pass: &str) -> Grain {
        match pass {
            "ReassociatePass" | "LICMPass" => Grain::Expressions,
            "InstCombinePass" => Grain::Visits,
            "MemCpyOptPass" => Grain::Copies,
            "GlobalOptPass" => Grain::Variables,
            _ if PASSES.iter().any(|(name, _)| *name == pass) => Grain::Rewrites,
            _ if CUT_AT_EACH_REWRITE.split(' ').any(|name| name == pass) => Grain::Rewrites,
            _ => Grain::Unknown,
        }
    }
}

/// The opcode of an instruction's template.
pub fn template_opcode(template: &str) -> Opcode {
    let mut words = template.split([' ', ',']);
    let keyword = words.find(|word| !matches!(*word, "tail" | "musttail" | "notail" | ""));
    keyword.and_then(Opcode::from_keyword).unwrap_or_default()
}

impl<'a> View<'a> {
    /// `Unknown` for anything but an instruction.
    pub fn opcode(self, id: Id) -> Opcode {
        match self.trace.kind(id) {
            Kind::Instruction => template_opcode(self.template(id)),
            _ => Opcode::Unknown,
        }
    }

    /// The function that `id` calls directly.
    pub fn callee(self, id: Id) -> Option<Id> {
        let first = *self.content(id).operands.first()?;
        let is_call = || matches!(self.opcode(id), Opcode::Call | Opcode::Invoke);
        (self.trace.kind(first) == Kind::Function && is_call()).then_some(first)
    }

    pub fn is_lifetime_marker(self, id: Id) -> bool {
        self.callee(id).is_some_and(|callee| self.name(callee).starts_with("llvm.lifetime."))
    }

    /// Whether `id` is `undef` or `poison`.
    pub fn is_undefined(self, id: Id) -> bool {
        self.trace.kind(id) == Kind::Constant && matches!(self.template(id), "undef" | "poison")
    }
}
