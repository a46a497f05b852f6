// The shim ICD: a way in under loaders that ignore layers.
//
// It has no platform of its own. When the loader asks for them, it hooks the functions with which
// a program starts to use a driver. By the first such call a loader that knows layers has loaded
// them, and the shim withdraws. Otherwise it loads them itself, and sends all calls their way.
#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <filesystem>
#include <mutex>
#include <string>

#include "absl/strings/match.h"
#include "layer/shim/drivers.h"
#include "support/drivers.h"

namespace clsan::shim {
namespace {

constexpr char kLayerFile[] = "libclsan.so";

bool IsClsan(absl::string_view path) { return absl::EndsWith(path, kLayerFile); }

bool LoaderHasLoadedClsan() {
  const auto visit = [](dl_phdr_info* module, size_t, void*) {
    return +IsClsan(module->dlpi_name);
  };
  return dl_iterate_phdr(visit, nullptr) != 0;
}

// The other layers, nearest the driver first, and then the clsan that lies beside this library.
std::vector<std::string> LayersToLoad() {
  std::vector<std::string> layers = PathsIn("CLSAN_ICD_LAYERS");
  if (layers.empty()) layers = PathsIn("OPENCL_LAYERS");
  std::erase_if(layers, [](const std::string& path) {
    return IsClsan(path) || dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr;
  });
  Dl_info self{};
  dladdr(kLayerFile, &self);
  layers.push_back(std::filesystem::path(self.dli_fname).replace_filename(kLayerFile));
  return layers;
}

// Returns the table of the layer at `path` on top of `next`, which must never be freed.
cl_icd_dispatch LoadLayer(const std::string& path, const cl_icd_dispatch& next) {
  void* library = dlopen(path.c_str(), RTLD_LAZY);
  void* start = library == nullptr ? nullptr : dlsym(library, "clInitLayer");
  if (start == nullptr) fprintf(stderr, "clsan: cannot load a layer: %s\n", dlerror());
  cl_icd_dispatch table = next;
  const cl_icd_dispatch* own = nullptr;
  cl_uint entries = 0;
  if (start == nullptr ||
      reinterpret_cast<pfn_clInitLayer>(start)(kSlots, &next, &entries, &own) != CL_SUCCESS) {
    return table;
  }
  for (size_t i = 0; i < std::min<size_t>(entries, kSlots); ++i) {
    if (void* function = reinterpret_cast<void* const*>(own)[i]) Slots(table)[i] = function;
  }
  return table;
}

// Takes the drivers over or withdraws, and returns where calls go from now on.
const cl_icd_dispatch& Decide() {
  if (LoaderHasLoadedClsan()) {
    Redirect({});
    return OriginalFunctions();
  }
  const cl_icd_dispatch* top = &OriginalFunctions();
  static auto& tables = *new std::deque<cl_icd_dispatch>;
  for (const std::string& path : LayersToLoad()) top = &tables.emplace_back(LoadLayer(path, *top));
  Redirect(*top);
  return *top;
}

const cl_icd_dispatch& Top() {
  static const cl_icd_dispatch& top = Decide();
  return top;
}

template <auto kSlot>
constexpr auto kFirstUse = [](auto... arguments) { return (Top().*kSlot)(arguments...); };

// ocl-icd counts devices before it loads layers. Only a program asks for the devices themselves.
cl_int GetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                    cl_device_id* devices, cl_uint* count) {
  const cl_icd_dispatch& table = devices == nullptr ? OriginalFunctions() : Top();
  return table.clGetDeviceIDs(platform, type, capacity, devices, count);
}

cl_int ListNoPlatforms(cl_uint, cl_platform_id*, cl_uint* count) {
  static std::once_flag once;
  std::call_once(once, [] {
    FindDrivers();
    Redirect({
        .clGetDeviceIDs = GetDeviceIDs,
        .clCreateContext = kFirstUse<&cl_icd_dispatch::clCreateContext>,
        .clCreateContextFromType = kFirstUse<&cl_icd_dispatch::clCreateContextFromType>,
        .clGetExtensionFunctionAddressForPlatform =
            kFirstUse<&cl_icd_dispatch::clGetExtensionFunctionAddressForPlatform>,
    });
  });
  if (count != nullptr) *count = 0;
  return CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int GetPlatformInfo(cl_platform_id, cl_platform_info, size_t, void*, size_t*) {
  return CL_INVALID_PLATFORM;
}

}  // namespace
}  // namespace clsan::shim

// ocl-icd passes over a driver that lacks either function.
[[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
  if (std::strcmp(name, "clIcdGetPlatformIDsKHR") == 0) {
    return reinterpret_cast<void*>(clsan::shim::ListNoPlatforms);
  }
  if (std::strcmp(name, "clGetPlatformInfo") == 0) {
    return reinterpret_cast<void*>(clsan::shim::GetPlatformInfo);
  }
  return nullptr;
}
