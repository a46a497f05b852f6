// The extension functions that clsan understands. They bypass the dispatch table, so they are
// wrapped when the program looks them up.
#ifndef CLSAN_LAYER_EXTENSIONS_H_
#define CLSAN_LAYER_EXTENSIONS_H_

#include <vector>

#include "layer/call.h"

namespace clsan {

// Takes and passes on as many arguments as any extension function has, which the ABI allows.
using AnyFunction = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                             Word, Word, Word, Word);

// An extension function with the signature `Prototype`, and `kHook` as its hook.
template <typename Prototype, auto kHook>
Function Extension(const char* name, const char* parameter_names) {
  Function function = Signature<Prototype*>::Describe(name, parameter_names);
  function.hook = WithArguments<kHook>;
  return function;
}

// An extension function that has the signature and the meaning of a core one.
inline Function ExtensionLike(Api core, const char* name) {
  Function function = FunctionOf(core);
  function.name = name;
  return function;
}

// From this call on, the program may use memory and wait for commands unseen. May release the lock.
void LoseSight(Call& call);

std::vector<Function> CommandBufferFunctions();  // command_buffers.cc
std::vector<Function> SemaphoreFunctions();      // semaphores.cc
std::vector<Function> UsmFunctions();            // svm.cc

}  // namespace clsan

#endif  // CLSAN_LAYER_EXTENSIONS_H_
