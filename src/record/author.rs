//! Tells the frames that decide on a change from those that only carry it out.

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
];
const PLUMBING_METHODS: &[&str] = &[
    "Create",
    "cloneImpl",
    "replaceInstUsesWith",
    "eraseInstFromFunction",
    "replaceOperand",
    "operator()",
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
}
