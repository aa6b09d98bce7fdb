// A pass that goes wrong as FAULT says, at the end of clang's pipeline, in a module that defines
// `victim`. With ONLY_IN_COPY set it spares the compiler's own process.
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

#include <fstream>
#include <mutex>
#include <thread>
#include <unistd.h>

using namespace llvm;

static const pid_t compiler = getpid();
static std::mutex contested;

static StringRef fault() { return getenv("FAULT") ? getenv("FAULT") : ""; }

__attribute__((noinline)) void stumble(volatile int *nowhere) { *nowhere = 1; }

struct FaultPass : PassInfoMixin<FaultPass> {
  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    Function *victim = module.getFunction("victim");
    if (!victim || victim->empty() || (getenv("ONLY_IN_COPY") && getpid() == compiler))
      return PreservedAnalyses::all();
    if (fault() == "crash")
      stumble(nullptr);
    if (fault() == "exit")
      exit(3);
    if (fault() == "differ")
      victim->addFnAttr("only-here");
    if (fault() == "lock") {
      std::ofstream("tries", std::ios::app) << "try\n";
      std::lock_guard<std::mutex> guard(contested);
    }
    if (fault() == "hang") {
      std::ofstream("hanging") << getpid();
      for (;;)
        usleep(1000);
    }
    return PreservedAnalyses::none();
  }
};

// Another thread holds the lock until the pass has asked for it once.
static void holdLock() {
  contested.lock();
  std::thread([] {
    while (access("tries", F_OK) != 0)
      usleep(1000);
    contested.unlock();
  }).detach();
}

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "faults", "1", [](PassBuilder &builder) {
            if (fault() == "lock")
              holdLock();
            builder.registerOptimizerLastEPCallback(
                [](ModulePassManager &passes, OptimizationLevel, ThinOrFullLTOPhase) {
                  passes.addPass(FaultPass());
                });
          }};
}
