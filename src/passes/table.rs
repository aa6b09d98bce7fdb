//! The one table of passes. A pass is cut into several steps only if the every-step oracle holds for it.

use super::Grain::{Bundles, Copies, Expressions, Rewrites, Variables, Visits};
use super::{Family, Grain, Pass, Role};

#[rustfmt::skip]
pub static PASSES: &[Pass] = &[
    pass("ADCEPass", "presumes code dead until it is shown to matter, so dead cycles go too").cut(Rewrites),
    pass("AggressiveInstCombinePass", "folds larger, rarer patterns than InstCombine does").cut(Rewrites),
    pass("AlignmentFromAssumptionsPass", "raises the alignment of accesses from what `llvm.assume` says"),
    pass("AllocTokenPass", "tags allocation calls with a token for the allocated type"),
    pass("AlwaysInlinerPass", "inlines the functions marked `alwaysinline`").cut(Rewrites).role(Role::Inliner),
    pass("Annotation2MetadataPass", "copies source annotations of functions onto their instructions"),
    pass("AnnotationRemarksPass", "reports the annotated instructions that are left"),
    pass("ArgumentPromotionPass", "passes a local function the loaded values in place of a pointer").announcing(),
    pass("BDCEPass", "removes computations whose bits nobody reads").cut(Rewrites),
    pass("BPFASpaceCastSimplifyPass", "removes address space casts that cancel out"),
    pass("BPFAbstractMemberAccessPass", "turns CO-RE access chains into relocatable offsets").cut(Rewrites).role(Role::BpfAccessChains),
    pass("BPFAdjustOptPass", "shields patterns that the kernel's verifier needs from optimization"),
    pass("BPFIRPeepholePass", "removes stack saves and restores, which BPF lacks"),
    pass("BPFPreserveDITypePass", "turns requests for a BTF type's id into relocations").cut(Rewrites).role(Role::BpfTypes),
    pass("BPFPreserveStaticOffsetPass", "binds accesses to their constant offsets, so that they stay together"),
    pass("CGProfilePass", "records how often functions call each other, for the linker's ordering"),
    pass("CallSiteSplittingPass", "copies a call into predecessors that know more about its arguments"),
    pass("CalledValuePropagationPass", "notes the possible targets of indirect calls"),
    pass("ConstantMergePass", "lets equal global constants share one copy"),
    pass("ConstraintEliminationPass", "decides comparisons from the inequalities that dominate them").cut(Rewrites),
    pass("ControlHeightReductionPass", "puts a hot series of biased branches behind one test"),
    pass("CoroAnnotationElidePass", "moves the frames of coroutines marked safe into their callers").announcing(),
    pass("CoroCleanupPass", "lowers the coroutine intrinsics that remain"),
    pass("CoroConditionalWrapper", "runs the coroutine passes if the module has coroutines"),
    pass("CoroEarlyPass", "lowers the coroutine intrinsics that need no frame layout"),
    pass("CoroElidePass", "keeps a coroutine's frame on the stack if its caller outlives it"),
    pass("CoroSplitPass", "cuts a coroutine into its start, resume and destroy functions").announcing(),
    pass("CorrelatedValuePropagationPass", "simplifies by the range that a value has on each path").cut(Rewrites),
    pass("DCEPass", "removes unused instructions that have no effect").cut(Rewrites),
    pass("DFAJumpThreadingPass", "sends a state machine straight to its next case, by copying paths"),
    pass("DSEPass", "removes stores that nothing can read").cut(Rewrites),
    pass("DeadArgumentEliminationPass", "drops the arguments and results that are never used").cut(Rewrites),
    pass("DevirtSCCRepeatedPass", "repeats the call graph's passes when an indirect call becomes direct"),
    pass("DivRemPairsPass", "lets a division and its remainder share the work"),
    pass("DropUnnecessaryAssumesPass", "removes assumptions that are unlikely to help any more"),
    pass("EarlyCSEPass", "reuses an equal value or load that dominates, in one quick walk").cut(Rewrites),
    pass("EliminateAvailableExternallyPass", "drops the bodies that were kept only for inlining"),
    pass("EntryExitInstrumenterPass", "adds the profiling calls asked for at entries and exits"),
    pass("ExpandMemCmpPass", "turns short `memcmp` calls into loads and compares"),
    pass("ExtraLoopPassManager", "runs more loop passes where unswitching asked for them"),
    pass("Float2IntPass", "does floating-point arithmetic in integers where that is exact"),
    pass("ForceFunctionAttrsPass", "applies the function attributes given on the command line"),
    pass("GVNPass", "finds equal values and loads across blocks, and keeps one").cut(Rewrites),
    pass("GlobalDCEPass", "removes the functions and globals that nothing reaches").cut(Rewrites),
    pass("GlobalOptPass", "makes globals constant, smaller or local when all their uses are known").cut(Variables),
    pass("IPSCCPPass", "carries constants and ranges through calls and returns").cut(Rewrites),
    pass("IndVarSimplifyPass", "widens and simplifies induction variables and exit tests").cut(Rewrites),
    pass("InferAlignmentPass", "gives loads and stores the best alignment that can be proved").cut(Rewrites),
    pass("InferFunctionAttrsPass", "gives known library functions their attributes").cut(Rewrites),
    pass("InjectTLIMappings", "tells calls which vector versions the library has"),
    pass("InlinerPass", "replaces a call by the callee's body where that seems to pay").cut(Rewrites).announcing().role(Role::Inliner),
    pass("InstCombinePass", "folds small patterns of instructions into simpler, canonical ones").cut(Visits),
    pass("InstSimplifyPass", "replaces instructions by values that already exist").cut(Rewrites),
    pass("InvalidateAnalysisPass", "discards a cached analysis; changes no IR").role(Role::Analysis),
    pass("JumpTableToSwitchPass", "turns a call through a small constant table into a switch of direct calls"),
    pass("JumpThreadingPass", "sends an edge past a branch whose outcome it already decides").cut(Rewrites).role(Role::Threader),
    pass("LCSSAPass", "routes values that leave a loop through phis at its exits").only(Family::Lcssa),
    pass("LICMPass", "moves what does not vary out of a loop").cut(Expressions),
    pass("LibCallsShrinkWrapPass", "makes an unused maths call only when it could set `errno`"),
    pass("LoopDeletionPass", "removes loops that have no effect, or never repeat").only(Family::DeleteLoop),
    pass("LoopDistributePass", "splits a loop so that a part of it can be vectorized"),
    pass("LoopFullUnrollPass", "replaces a short counted loop by copies of its body, or peels it").only(Family::Unroll),
    pass("LoopIdiomRecognizePass", "turns loops into `memset`, `memcpy`, bit counts and the like").only(Family::LoopIdiom),
    pass("LoopIdiomVectorizePass", "replaces byte comparison and search loops by vector code"),
    pass("LoopInstSimplifyPass", "replaces a loop's instructions by values that already exist").cut(Rewrites),
    pass("LoopInterchangePass", "swaps nested loops, so that the inner one walks memory in order"),
    pass("LoopLoadEliminationPass", "hands a stored value to the next iteration, in place of a load"),
    pass("LoopRotatePass", "moves a loop's test to the bottom, behind a guard").only(Family::Rotate),
    pass("LoopSimplifyCFGPass", "folds constant branches and merges blocks within a loop"),
    pass("LoopSimplifyPass", "gives each loop a preheader, one back edge and exits of its own").only(Family::LoopForm),
    pass("LoopSinkPass", "moves hoisted code back into a loop's cold blocks, by the profile"),
    pass("LoopUnrollPass", "repeats a loop's body so that it branches less often").cut(Rewrites).usually(Family::Unroll),
    pass("LoopVectorizePass", "runs several iterations of a loop at once, in vectors").cut(Rewrites).usually(Family::Vectorize).role(Role::LoopVectorizer),
    pass("LowerCommentStringPass", "on AIX, keeps a module's copyright comment as a global"),
    pass("LowerConstantIntrinsicsPass", "settles `llvm.objectsize` and `llvm.is.constant`"),
    pass("LowerExpectIntrinsicPass", "turns `llvm.expect` into branch weights").cut(Rewrites),
    pass("MemCpyOptPass", "removes, merges and forwards copies and fills of memory").cut(Copies),
    pass("MemProfRemoveInfo", "strips memory profile hints that the link will not use"),
    pass("MergeICmpsPass", "joins comparisons of neighbouring fields into a `memcmp`").cut(Rewrites),
    pass("MergedLoadStoreMotionPass", "joins matching stores from the two arms of a branch"),
    pass("ModuleInlinerWrapperPass", "runs the inliner and its companions, callees first").role(Role::Inliner),
    pass("ModuleToPostOrderCGSCCPassAdaptor", "walks the call graph, callees first, then deletes dead functions"),
    pass("MoveAutoInitPass", "moves automatic initializations closer to where they matter"),
    pass("OpenMPOptCGSCCPass", "simplifies OpenMP runtime calls in a part of the call graph").announcing(),
    pass("OpenMPOptPass", "simplifies OpenMP runtime calls and kernels across the module"),
    pass("PostOrderFunctionAttrsPass", "deduces a function's attributes from its body and callees").cut(Rewrites).announcing(),
    pass("PromotePass", "turns allocas that are only loaded and stored into SSA values").only(Family::Promote).role(Role::Mem2Reg),
    pass("ReassociatePass", "reorders sums and products so that constants and common parts meet").cut(Expressions),
    pass("RecomputeGlobalsAAPass", "works out afresh who reads and writes globals; changes no IR"),
    pass("RelLookupTableConverterPass", "turns tables of pointers into offsets, which need no relocation"),
    pass("RequireAnalysisPass", "computes an analysis for later passes; changes no IR").role(Role::Analysis),
    pass("ReversePostOrderFunctionAttrsPass", "deduces `norecurse` from a function's callers").cut(Rewrites),
    pass("SCCPPass", "carries constants along the branches that can be taken").cut(Rewrites),
    pass("SLPVectorizerPass", "packs similar scalar operations into vector ones").cut(Bundles).role(Role::SlpVectorizer),
    pass("SROAPass", "cuts allocas into pieces, and turns the pieces into SSA values").cut(Rewrites).usually(Family::Slice).role(Role::Sroa),
    pass("scalarrepl", "irstep's own, not LLVM's: splits allocas by their type, as LLVM did before 3.9"),
    pass("SimpleLoopUnswitchPass", "moves a branch that does not vary out of its loop").only(Family::Unswitch),
    pass("SimplifyCFGPass", "merges and removes blocks, and turns branches into selects or tables").cut(Rewrites).role(Role::Threader),
    pass("SpeculativeExecutionPass", "hoists cheap instructions above branches, on divergent targets"),
    pass("TailCallElimPass", "marks tail calls, and turns tail recursion into a loop").role(Role::TailCalls),
    pass("VectorCombinePass", "folds vector patterns where the target's costs favour it").cut(Rewrites),
    pass("VerifierPass", "checks that the module is well formed; changes no IR"),
    pass("WarnMissedTransformationsPass", "warns of loop pragmas that were not carried out"),
    pass("AArch64 Promote Constant", "moves vector constants into globals, to be loaded once"),
    pass("BPF Check And Adjust IR", "checks relocations, and removes the shields against optimization"),
    pass("Canonicalize Freeze Instructions in Loops", "moves freezes off induction variables"),
    pass("Canonicalize natural loops", "gives each loop a preheader, one back edge and exits of its own"),
    pass("Code generator finalization", "what the back end's passes do after the last function"),
    pass("Code generator initialization", "what the back end's passes do before the first function"),
    pass("CodeGen Prepare", "moves addresses and compares next to their uses, for instruction selection"),
    pass("Complex Deinterleaving Pass", "finds complex arithmetic that the target has instructions for"),
    pass("Constant Hoisting", "builds a costly constant once, and derives its neighbours from it"),
    pass("Exception handling preparation", "turns `resume` into a call of the unwinder"),
    pass("Expand Atomic instructions", "rewrites atomics that the target lacks as loops or calls"),
    pass("Expand IR instructions", "spells out wide divisions and conversions that the target lacks"),
    pass("Expand fp", "spells out floating-point operations that the target lacks"),
    pass("Expand indirectbr instructions", "turns `indirectbr` into a switch where it is not allowed"),
    pass("Expand large div/rem", "spells out divisions that are too wide for the target"),
    pass("Expand large fp convert", "spells out conversions that are too wide for the target"),
    pass("Expand memcmp() to load/stores", "turns short `memcmp` calls into loads and compares"),
    pass("Expand reduction intrinsics", "spells out vector reductions that the target lacks"),
    pass("Hardware Loop Insertion", "marks counted loops for the target's loop instructions"),
    pass("Insert stack protectors", "adds a canary to the frames that ask for one"),
    pass("Instrument function entry/exit with calls to e.g. mcount() (post inlining)", "adds profiling calls"),
    pass("Interleaved Access Pass", "turns loads and stores with shuffles into strided accesses"),
    pass("Interleaved Load Combine Pass", "joins scattered loads into one wide, interleaved load"),
    pass("Loop Data Prefetch", "prefetches what later iterations will read"),
    pass("Loop Strength Reduction", "picks induction variables that suit the target's addressing"),
    pass("Loop Terminator Folding", "tests another induction variable, so that the counter can go"),
    pass("Lower AMX intrinsics", "spells out matrix tile operations as loops in unoptimized code"),
    pass("Lower AMX type for load/store", "moves matrix tiles to and from vectors through memory"),
    pass("Lower Garbage Collection Instructions", "turns collector barriers into loads and stores"),
    pass("MVE gather/scatter lowering", "turns masked gathers and scatters into MVE's own"),
    pass("MVE lane interleaving", "reorders lanes so that MVE can widen and narrow them cheaply"),
    pass("Merge contiguous icmps into a memcmp", "joins comparisons of neighbouring fields"),
    pass("Merge internal globals", "packs globals together, so that they share a base address"),
    pass("Module Verifier", "checks that the module is well formed; changes no IR"),
    pass("ObjC ARC contraction", "fuses Objective-C reference counting calls"),
    pass("Partially inline calls to library functions", "tries the `sqrt` instruction before the call"),
    pass("Pre-ISel Intrinsic Lowering", "turns intrinsics that selection cannot take into calls or loops"),
    pass("Prepare callbr", "splits the edges of `asm goto`, so that its outputs have a place"),
    pass("RISC-V CodeGenPrepare", "reshapes extensions and reductions for RISC-V's selection"),
    pass("RISC-V gather/scatter lowering", "turns evenly spaced gathers and scatters into strided accesses"),
    pass("Remove unreachable blocks from the CFG", "deletes the blocks that the entry cannot reach"),
    pass("Replace intrinsics with calls to vector library", "calls a library for vector maths"),
    pass("Safe Stack instrumentation pass", "moves objects that could overflow to a second stack"),
    pass("Scalarize Masked Memory Intrinsics", "does masked accesses lane by lane where the target must"),
    pass("Shadow Stack GC Lowering", "links a frame's roots into a list for the collector"),
    pass("Simplify the CFG", "merges and removes blocks, and turns branches into selects or tables"),
    pass("Transform predicated vector loops to use MVE tail predication", "lets MVE mask the last iteration"),
    pass("Type Promotion", "does narrow arithmetic at register width, to save extensions"),
    pass("X86 Partial Reduction", "reshapes sums to fit `pmaddwd` and `psadbw`"),
    undescribed("InferAddressSpacesPass").cut(Rewrites),
    undescribed("NaryReassociatePass").cut(Rewrites),
    undescribed("NoOpModulePass").role(Role::Separator),
    undescribed("SanitizerCoveragePass").cut(Rewrites),
    undescribed("StraightLineStrengthReducePass").cut(Rewrites),
];

const fn pass(name: &'static str, description: &'static str) -> Pass {
    Pass { description: Some(description), ..undescribed(name) }
}

pub const fn undescribed(name: &'static str) -> Pass {
    Pass {
        name,
        description: None,
        grain: Grain::Unknown,
        family: None,
        usual_family: None,
        role: Role::Other,
        announces_edits: false,
    }
}

impl Pass {
    const fn cut(self, grain: Grain) -> Pass {
        Pass { grain, ..self }
    }

    const fn only(self, family: Family) -> Pass {
        Pass { family: Some(family), grain: Rewrites, ..self }
    }

    const fn usually(self, family: Family) -> Pass {
        Pass { usual_family: Some(family), ..self }
    }

    const fn role(self, role: Role) -> Pass {
        Pass { role, ..self }
    }

    const fn announcing(self) -> Pass {
        Pass { announces_edits: true, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_is_found_by_its_name() {
        for pass in PASSES {
            assert!(std::ptr::eq(Pass::named(pass.name), pass), "{}", pass.name);
        }
        assert_eq!(Pass::named("RequireAnalysisPass<GlobalsAA, Module>").role, Role::Analysis);
    }
}
