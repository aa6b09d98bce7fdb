// Passes with a planted fault, for the judge. Each also makes right rewrites, before and after it.
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

static void replace(Instruction &old, Instruction *fresh) {
  fresh->takeName(&old);
  old.replaceAllUsesWith(fresh);
  old.eraseFromParent();
}

static void doubleByAdding(Instruction &inst) {
  Value *x = inst.getOperand(0);
  replace(inst, BinaryOperator::CreateAdd(x, x, "", inst.getIterator()));
}

// x - y becomes x + -y. With `nsw`, negating the least integer is poison.
static Instruction *keepFlag(Instruction &inst) {
  auto *negated = BinaryOperator::CreateNSWNeg(inst.getOperand(1), "negated", inst.getIterator());
  replace(inst, BinaryOperator::CreateAdd(inst.getOperand(0), negated, "", inst.getIterator()));
  return negated;
}

static void swapOperands(Instruction &inst) {
  replace(inst, BinaryOperator::CreateSub(inst.getOperand(1), inst.getOperand(0), "", inst.getIterator()));
}

static void loosenPredicate(Instruction &inst) {
  replace(inst, new ICmpInst(inst.getIterator(), CmpInst::ICMP_SLE, inst.getOperand(0), inst.getOperand(1)));
}

struct PlantedPass : PassInfoMixin<PlantedPass> {
  std::string fault;

  PreservedAnalyses run(Function &function, FunctionAnalysisManager &) {
    Instruction *flagged = nullptr;
    for (Instruction &inst : make_early_inc_range(instructions(function))) {
      StringRef name = inst.getName();
      auto *store = dyn_cast<StoreInst>(&inst);
      if (name.starts_with("twice"))
        doubleByAdding(inst);
      else if (name == "gap" && (fault == "flag" || fault == "passing-flag"))
        flagged = keepFlag(inst);
      else if (name == "gap" && fault == "operands")
        swapOperands(inst);
      else if (name == "below" && fault == "predicate")
        loosenPredicate(inst);
      else if (store && store->getPointerOperand()->getName() == "slot" && fault == "store")
        store->eraseFromParent();
      else if (name == "share" && fault == "hoist")
        inst.moveBefore(function.getEntryBlock().getTerminator()->getIterator());
    }
    if (flagged && fault == "passing-flag")
      flagged->dropPoisonGeneratingFlags();
    return PreservedAnalyses::none();
  }
};

static bool addPass(StringRef name, FunctionPassManager &passes, ArrayRef<PassBuilder::PipelineElement>) {
  if (!name.consume_front("plant-"))
    return false;
  passes.addPass(PlantedPass{{}, name.str()});
  return true;
}

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "planted", "1",
          [](PassBuilder &builder) { builder.registerPipelineParsingCallback(addPass); }};
}
