//! What is known of the back end's passes. They have display names, and a target may prefix its own.

/// How the names end, and what each pass is for.
#[rustfmt::skip]
const DESCRIPTIONS: &[(&str, &str)] = &[
    ("Instruction Selection", "turns each block of IR into the target's instructions, on virtual registers"),
    ("IRTranslator", "turns IR into generic machine instructions, for GlobalISel"),
    ("Legalizer", "rewrites the generic instructions that the target lacks"),
    ("RegBankSelect", "chooses a bank of registers for each value"),
    ("InstructionSelect", "turns generic instructions into the target's"),
    ("Finalize ISel and expand pseudo-instructions", "expands the pseudo-instructions that need new blocks"),
    ("Tail Duplication", "copies a small block into its predecessors, to save a jump"),
    ("Optimize machine instruction PHIs", "removes phis that only feed each other or have one value"),
    ("Merge disjoint stack slots", "lets variables whose lives do not overlap share a stack slot"),
    ("Remove dead machine instructions", "removes instructions whose results nobody reads"),
    ("Early If-Conversion", "turns a short branch into selects, where that is faster"),
    ("Machine InstCombiner", "rearranges instructions to shorten the critical path"),
    ("X86 cmov Conversion", "turns a conditional move into a branch, where a branch seems faster"),
    ("Machine Loop Invariant Code Motion", "moves instructions whose operands do not change out of loops"),
    ("Machine Common Subexpression Elimination", "reuses a result that is already in a register"),
    ("Machine code sinking", "moves an instruction to the path that needs its result"),
    ("PostRA Machine Sink", "moves a copy to the path that needs it"),
    ("Peephole Optimizations", "folds copies, loads and comparisons into their users"),
    ("Live Range Shrink", "moves an instruction up to its operands, so that fewer registers are live"),
    ("Live Variable Analysis", "marks the last use of each register"),
    ("Eliminate PHI nodes for register allocation", "replaces each phi with copies in its predecessors"),
    ("Two-Address instruction pass", "gives a result the register of the operand that it overwrites"),
    ("Register Coalescer", "gives both sides of a copy one register, so that the copy goes"),
    ("Machine Instruction Scheduler", "orders each block's instructions for latency and register pressure"),
    ("Greedy Register Allocator", "chooses registers, and splits or spills the values that find none"),
    ("Fast Register Allocator", "chooses registers a block at a time, and spills all that outlives it"),
    ("Virtual Register Rewriter", "puts in the registers that the allocator chose"),
    ("Stack Slot Coloring", "lets spills whose lives do not overlap share a stack slot"),
    ("Machine Copy Propagation Pass", "reads a copy's source in its place, and removes idle copies"),
    ("Prologue/Epilogue Insertion & Frame Finalization", "lays out the frame, saves registers, and turns stack slots into addresses"),
    ("Machine Late Instructions Cleanup Pass", "removes an instruction that sets a register to what it holds"),
    ("Control Flow Optimizer", "merges the equal ends of blocks, and removes needless jumps"),
    ("pseudo instruction expansion pass", "turns pseudo-instructions, such as copies, into real ones"),
    ("Branch Probability Basic Block Placement", "orders the blocks so that the likely path falls through"),
    ("Live DEBUG_VALUE analysis", "carries the locations of variables from block to block"),
    ("Live Interval Analysis", "works out where each register is live, and drops the marks that this replaces"),
    ("Debug Variable Analysis", "takes the locations of variables aside until registers are chosen"),
    ("Process Implicit Definitions", "marks the uses of an undefined register, and removes its definition"),
    ("Remove unreachable machine basic blocks", "removes the blocks that nothing leads to, and renumbers the rest"),
    ("Shrink Wrapping analysis", "finds the smallest part of the function that needs a frame"),
    ("Execution Dependency Fix", "picks the integer or floating-point form of a vector instruction to suit its neighbours"),
    ("BreakFalseDeps", "keeps an instruction from waiting for a register whose old value it does not need"),
    ("insert CFI instructions if needed", "mends the unwind rules of blocks that were moved"),
    ("BPF PreEmit SimplifyPatchable", "folds the load of a CO-RE relocation into the instruction that the loader patches"),
    ("Assembly Printer", "writes the instructions out"),
];

pub(super) fn description(pass: &str) -> Option<&'static str> {
    DESCRIPTIONS.iter().find(|(end, _)| pass.ends_with(end)).map(|&(_, description)| description)
}

/// Whether a new load or store of the frame is a reload or a spill, and a new copy a split.
pub fn allocates_registers(pass: &str) -> bool {
    pass.ends_with("Register Allocator")
}
