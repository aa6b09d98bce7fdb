//! What is known of LLVM's functions, by their short names on a stack.

use super::Family;

/// Ends the name of a frame that was not seen on the stack.
pub const INFERRED: &str = " (inferred)";

/// How the names of structural frames begin.
const STRUCTURAL: &[(&str, Family)] = &[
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
    ("simplifyLoopAfterUnroll", Family::Unroll),
    ("simplifyLoop", Family::LoopForm),
];

/// Classes and functions that any pass calls to build, replace or erase.
const PLUMBING: &[&str] = &[
    "operator new",
    "Value::",
    "User::",
    "Use::",
    "Instruction::",
    "BasicBlock::",
    "Function::",
    "Argument::",
    "Constant",
    "GlobalValue::",
    "GlobalObject::",
    "GlobalVariable::",
    "GlobalAlias::",
    "DiagnosticHandler::",
    "SCEVExpander::",
    "SCEVVisitor",
    "SSAUpdater",
    "SplitBlock",
    "SplitEdge",
    "SplitCriticalEdge",
    "SplitKnownCriticalEdge",
    "CloneBasicBlock",
    "DeleteDeadBlock",
    "detachDeadBlocks",
    "DomTreeUpdater::",
    "GenericDomTreeUpdater",
    "RecursivelyDeleteTriviallyDead",
    "ReplaceInstWith",
    "CallBase::",
    "PHINode::",
    "BinaryOperator::",
    "UnaryOperator::",
    "ValueHandleBase::",
    "IRBuilder",
    "InstVisitor",
    "LLVMContext::",
    "OptimizationRemarkEmitter::",
    "DebugCounter::",
    "raw_",
    "ilist",
    "iplist",
    "SymbolTableList",
    "function_ref",
    "std::",
    "InstCombiner::",
    "BuildMI",
    "MachineInstr::",
    "MachineInstrBuilder::",
    "MachineBasicBlock::",
    "MachineFunction::",
    "MachineIRBuilder::",
    "MachineRegisterInfo::",
];
const PLUMBING_METHODS: &[&str] = &[
    "Create",
    "cloneImpl",
    "replaceInstUsesWith",
    "eraseInstFromFunction",
    "replaceOperand",
    "operator()",
    "insertBranch",
    "removeBranch",
    "copyPhysReg",
    "storeRegToStackSlot",
    "loadRegFromStackSlot",
    "createPHIDestinationCopy",
    "createPHISourceCopy",
];

/// `name` is short and demangled, such as `InstCombinerImpl::visitMul`.
pub fn is_plumbing(name: &str) -> bool {
    let (class, method) = name.rsplit_once("::").unwrap_or(("", name));
    let is_pass = class.ends_with("Pass") || class.ends_with("Hoisting");
    !is_pass
        && (is_manager(name)
            || class.ends_with("Inst")
            || PLUMBING.iter().any(|start| name.starts_with(start))
            || PLUMBING_METHODS.iter().any(|start| method.starts_with(start)))
}

/// Whether a frame only runs passes.
pub fn is_manager(name: &str) -> bool {
    name.contains("PassModel")
        || name.contains("PassManager")
        || name.contains("PassAdaptor::")
        || name == "LLVMRunPasses"
        || name == "MachineFunctionPass::runOnFunction"
}

pub fn family(name: &str) -> Option<Family> {
    STRUCTURAL.iter().find(|(start, _)| name.starts_with(start)).map(|&(_, family)| family)
}

/// Whether a name says more than that of its pass. An entry point such as `runImpl` does not, nor an offset.
pub fn is_specific(name: &str) -> bool {
    let method = name.rsplit("::").next().unwrap_or(name);
    !method.starts_with("run") && !name.contains("0x")
}

/// Something that can be told from a frame alone.
#[derive(Clone, Copy)]
pub enum Deed {
    Clone,
    MergeIntoMemset,
    /// Stores of the parts of a value become one store of the whole.
    WidenStore,
    /// Stores under two conditions become one store below them.
    SinkStores,
    RotateLoop,
    /// The work on a loop that comes before its remark.
    PrepareLoop,
    /// A counter gives way to its wider twin.
    RetireCounter,
    /// irstep's own pass hands an alloca to mem2reg.
    OwnPromotion,
}

impl Deed {
    pub fn is_done_by(self, name: &str) -> bool {
        match self {
            Deed::Clone => name.ends_with("::clone") || name.ends_with("::cloneImpl"),
            Deed::MergeIntoMemset => name.ends_with("::tryMergingIntoMemset"),
            Deed::WidenStore => name.ends_with("ConsecutivePartStores"),
            Deed::SinkStores => name.starts_with("mergeConditionalStore"),
            Deed::RotateLoop => name.contains("rotateLoop"),
            Deed::PrepareLoop => {
                matches!(name, "UnrollRuntimeLoopRemainder" | "GeneratedRTChecks::create")
            }
            Deed::RetireCounter => name.contains("::replaceCongruentIV"),
            Deed::OwnPromotion => name.ends_with("::promote"),
        }
    }
}
