#include "layer/extensions.h"

#include <deque>
#include <string>

#include "absl/strings/match.h"
#include "layer/hooks.h"

namespace clsan {
namespace {

struct Wrapper {
  std::string name;
  Function function;
};

constexpr size_t kMaxWrappers = 256;
constinit std::array<const Function*, kMaxWrappers> wrapped = {};

template <size_t kIndex, typename... Words>
Word Enter(Words... arguments) {
  Word words[] = {arguments...};
  return Dispatch(*wrapped[kIndex], words, __builtin_dwarf_cfa());
}

constexpr auto kEntries = []<size_t... I>(std::index_sequence<I...>) {
  return std::array<AnyFunction, kMaxWrappers>{Enter<I>...};
}(std::make_index_sequence<kMaxWrappers>());

// It may make objects at the addresses of dead ones, and it may order commands or wait for them.
void CallUnknown(Call& call) {
  const absl::string_view name = call.function().name;
  call.layer().reporter.Unchecked(name, "clsan does not know this extension function");
  for (const char* sign : {"Enqueue", "Wait", "Finish", "Signal", "Blocking"}) {
    if (absl::StrContains(name, sign)) call.layer().rules.DistrustOrdering(std::string(name));
  }
  call.tracker().objects().ForgetDead();
  call.Forward();
  call.tracker().objects().ForgetDead();
}

std::vector<Function> KnownFunctions() {
  std::vector<Function> known = {
      ExtensionLike(Api::clCreateCommandQueueWithProperties,
                    "clCreateCommandQueueWithPropertiesKHR"),
      ExtensionLike(Api::clCreateBufferWithProperties, "clCreateBufferWithPropertiesINTEL"),
      ExtensionLike(Api::clCreateProgramWithIL, "clCreateProgramWithILKHR"),
      ExtensionLike(Api::clEnqueueMigrateMemObjects, "clEnqueueMigrateMemObjectEXT"),
  };
  for (const char* name :
       {"clEnqueueAcquireExternalMemObjectsKHR", "clEnqueueReleaseExternalMemObjectsKHR",
        "clEnqueueAcquireVA_APIMediaSurfacesINTEL", "clEnqueueReleaseVA_APIMediaSurfacesINTEL"}) {
    known.push_back(ExtensionLike(Api::clEnqueueAcquireGLObjects, name));
  }
  for (const std::vector<Function>& family :
       {CommandBufferFunctions(), SemaphoreFunctions(), UsmFunctions()}) {
    known.insert(known.end(), family.begin(), family.end());
  }
  return known;
}

Function FunctionNamed(const std::string& name) {
  static const auto& known = *new std::vector<Function>(KnownFunctions());
  for (const Function& function : known) {
    if (name == function.name) return function;
  }
  return Extension<std::remove_pointer_t<AnyFunction>, CallUnknown>(name.c_str(), "");
}

bool NeedsWrapper(absl::string_view name) {
  for (int api = 0; api < static_cast<int>(Api::kCount); ++api) {
    if (name == FunctionOf(static_cast<Api>(api)).name) return false;
  }
  return !absl::StartsWith(name, "clGet") && !absl::StartsWith(name, "clIcd");
}

void Wrap(Call& call, const char* name) {
  static auto& wrappers = *new std::deque<Wrapper>;
  call.Forward();
  void* target = call.result<void*>();
  if (target == nullptr || name == nullptr || !NeedsWrapper(name)) return;
  size_t index = 0;
  while (index < wrappers.size() && wrappers[index].function.target != target) ++index;
  if (index == kMaxWrappers) {
    call.layer().reporter.Unchecked(name, "the program looked up too many extension functions");
    call.layer().rules.DistrustOrdering(name);
    return;
  }
  if (index == wrappers.size()) {
    Wrapper& wrapper = wrappers.emplace_back(Wrapper{name});
    wrapper.function = FunctionNamed(wrapper.name);
    wrapper.function.target = target;
    wrapped[index] = &wrapper.function;
  }
  call.ReplaceResult(reinterpret_cast<void*>(kEntries[index]));
}

void WrapForPlatform(Call& call, cl_platform_id, const char* name) { Wrap(call, name); }

}  // namespace

void HookExtensions() {
  Hook<Wrap>(Api::clGetExtensionFunctionAddress);
  Hook<WrapForPlatform>(Api::clGetExtensionFunctionAddressForPlatform);
}

}  // namespace clsan
