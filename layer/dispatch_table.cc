#include "layer/dispatch_table.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/strings/match.h"
#include "layer/call.h"

namespace clsan {
namespace {

constinit Function functions[] = {
#define CLSAN_FUNCTION(name, parameters) \
  Signature<decltype(cl_icd_dispatch::name)>::Describe(#name, parameters),
#include "layer/functions.inc"
#undef CLSAN_FUNCTION
};

template <Api kApi, typename Result, typename... Parameters>
Result Enter(Parameters... arguments) {
  Word words[] = {ToWord(arguments)..., 0};
  const Word result = Dispatch(functions[static_cast<int>(kApi)], words, __builtin_dwarf_cfa());
  if constexpr (!std::is_void_v<Result>) return FromWord<Result>(result);
}

template <Api kApi, typename Result, typename... Parameters>
void Connect(Result (*&entry)(Parameters...), Result (*next)(Parameters...)) {
  functions[static_cast<int>(kApi)].target = reinterpret_cast<void*>(next);
  entry = next == nullptr ? nullptr : Enter<kApi, Result, Parameters...>;
}

bool IsShim(const cl_icd_dispatch& next) {
  Dl_info library{};
  return dladdr(reinterpret_cast<void*>(next.clGetPlatformIDs), &library) != 0 &&
         absl::EndsWith(library.dli_fname, "libclsan_icd.so");
}

}  // namespace

Function& FunctionOf(Api api) { return functions[static_cast<int>(api)]; }

const cl_icd_dispatch& Attach(const cl_icd_dispatch& next, size_t entries) {
  static cl_icd_dispatch table;
  // A second loader in the process must not lead the layer back into itself, through the shim.
  static bool attached = false;
  if (std::exchange(attached, true)) return table;
  Layer& layer = Layer::Start();
  std::memcpy(&layer.driver, &next, std::min(entries, kDispatchEntries) * sizeof(void*));
#define CLSAN_FUNCTION(name, parameters) Connect<Api::name>(table.name, layer.driver.name);
#include "layer/functions.inc"
#undef CLSAN_FUNCTION
  layer.under_shim = IsShim(layer.driver);
  if (layer.under_shim) {
    layer.reporter.Unchecked("a null handle as a call's first argument",
                             "under the shim ICD the loader uses it before clsan sees the call");
  }
  return table;
}

}  // namespace clsan
