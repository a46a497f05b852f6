#include "layer/extensions.h"

#include <dlfcn.h>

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
void CallUnknown(Call& call, const void* first, cl_uint second) {
  const absl::string_view name = call.function().name;
  Objects& objects = call.tracker().objects();
  call.layer().reporter.Unchecked(name, "clsan does not know this extension function");
  for (const char* sign : {"Enqueue", "Wait", "Finish", "Signal", "Blocking", "SetKernelArg"}) {
    if (absl::StrContains(name, sign)) LoseSight(call);
  }
  // What was set before is no longer the argument, and a checked launch must not pass it on.
  if (auto* kernel = static_cast<Kernel*>(objects.FindAlive(Kernel::kKind, first));
      kernel != nullptr && absl::StartsWith(name, "clSetKernelArg") &&
      second < kernel->arguments.size()) {
    kernel->Set(second, Argument::Kind::kUnset, {}, 0, nullptr, call.by(),
                call.tracker().observer());
  }
  objects.ForgetDead();
  call.Forward();
  objects.ForgetDead();
}

std::vector<Function> KnownFunctions() {
  std::vector<Function> known = {
      ExtensionLike(Api::clCreateCommandQueueWithProperties,
                    "clCreateCommandQueueWithPropertiesKHR"),
      ExtensionLike(Api::clCreateBufferWithProperties, "clCreateBufferWithPropertiesINTEL"),
      ExtensionLike(Api::clCreateProgramWithIL, "clCreateProgramWithILKHR"),
      ExtensionLike(Api::clEnqueueMigrateMemObjects, "clEnqueueMigrateMemObjectEXT"),
      ExtensionLike(Api::clEnqueueAcquireGLObjects, "clEnqueueAcquireExternalMemObjectsKHR"),
      ExtensionLike(Api::clEnqueueReleaseGLObjects, "clEnqueueReleaseExternalMemObjectsKHR"),
      ExtensionLike(Api::clEnqueueAcquireGLObjects, "clEnqueueAcquireVA_APIMediaSurfacesINTEL"),
      ExtensionLike(Api::clEnqueueReleaseGLObjects, "clEnqueueReleaseVA_APIMediaSurfacesINTEL"),
  };
  for (int api = 0; api < static_cast<int>(Api::kCount); ++api)
    known.push_back(FunctionOf(static_cast<Api>(api)));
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

// For some functions of the dispatch table a loader gives its own entry, which leads through the
// layers. For the others it gives the driver's.
bool NeedsWrapper(absl::string_view name, const void* target) {
  if (absl::StartsWith(name, "clGet") || absl::StartsWith(name, "clIcd")) return false;
  for (int api = 0; api < static_cast<int>(Api::kCount); ++api) {
    if (Dl_info library; name == FunctionOf(static_cast<Api>(api)).name)
      return dladdr(target, &library) == 0 || !absl::StrContains(library.dli_fname, "libOpenCL");
  }
  return true;
}

void Wrap(Call& call, const char* name) {
  static auto& wrappers = *new std::deque<Wrapper>;
  call.Forward();
  void* target = call.result<void*>();
  if (target == nullptr || name == nullptr ||
      !call.Unlocked([&] { return NeedsWrapper(name, target); }))
    return;
  size_t index = 0;
  // A driver may have one function under several names.
  while (index < wrappers.size() &&
         (wrappers[index].function.target != target || wrappers[index].name != name)) {
    ++index;
  }
  if (index == kMaxWrappers) {
    call.layer().reporter.Unchecked(name, "the program looked up too many extension functions");
    return LoseSight(call);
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

void LoseSight(Call& call) {
  call.layer().rules.DistrustOrdering(call.function().name);
  call.layer().host.deliveries.Settle(call.site().stack);
}

void HookExtensions() {
  Hook<Wrap>(Api::clGetExtensionFunctionAddress);
  Hook<WrapForPlatform>(Api::clGetExtensionFunctionAddressForPlatform);
}

}  // namespace clsan
