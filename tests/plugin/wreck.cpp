// `wreck-DAMAGE-ENDING` makes one right edit, damages the function's memory, and then fails.
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

__attribute__((noinline)) void giveUp(StringRef ending) {
  if (ending == "abort")
    abort();
  if (ending == "trap")
    __builtin_trap();
  report_fatal_error("out of ideas", false);
}

struct WreckPass : PassInfoMixin<WreckPass> {
  std::string damage, ending;

  PreservedAnalyses run(Function &function, FunctionAnalysisManager &) {
    Instruction &first = function.front().front();
    first.setOperand(1, ConstantInt::get(first.getType(), 4242));
    static void *zeros[64];
    void *node = first.getIterator().getNodePtr();
    void *&next = static_cast<void **>(node)[1];
    if (damage == "stranger")
      next = zeros + 32;
    if (damage == "cycle")
      next = node;
    if (damage == "operand")
      *reinterpret_cast<uintptr_t *>(&first.getOperandUse(0)) = 8;
    giveUp(ending);
    return PreservedAnalyses::none();
  }
};

static bool addPass(StringRef name, FunctionPassManager &passes, ArrayRef<PassBuilder::PipelineElement>) {
  if (!name.consume_front("wreck-"))
    return false;
  auto [damage, ending] = name.split('-');
  passes.addPass(WreckPass{{}, damage.str(), ending.str()});
  return true;
}

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "wreck", "1",
          [](PassBuilder &builder) { builder.registerPipelineParsingCallback(addPass); }};
}
