#include "layer/shim/drivers.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstring>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "absl/strings/match.h"
#include "support/drivers.h"

namespace clsan::shim {
namespace {

struct Driver {
  cl_icd_dispatch* table;
  cl_icd_dispatch original;  // Null beyond the end of the driver's table.
};

// Never freed: calls arrive during exit too.
std::vector<Driver>& drivers = *new std::vector<Driver>;
std::vector<cl_platform_id>& platforms = *new std::vector<cl_platform_id>;

cl_icd_dispatch* TableOf(const void* object) {
  return object == nullptr ? nullptr : *static_cast<cl_icd_dispatch* const*>(object);
}

// A table does not say how long it is, but holds at least the functions of its OpenCL version.
size_t TableSize(cl_platform_id platform) {
  char version[1024] = "";
  TableOf(platform)->clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version, version,
                                       nullptr);
  constexpr std::pair<const char*, size_t> kEnds[] = {
      {"OpenCL 3.0", sizeof(cl_icd_dispatch)},
      {"OpenCL 2.2", offsetof(cl_icd_dispatch, clCreateBufferWithProperties)},
      {"OpenCL 2.1", offsetof(cl_icd_dispatch, clSetProgramReleaseCallback)},
      {"OpenCL 2.0", offsetof(cl_icd_dispatch, clGetKernelSubGroupInfoKHR)},
      {"OpenCL 1.2", offsetof(cl_icd_dispatch, clGetDeviceIDsFromD3D11KHR)},
      {"OpenCL 1.1", offsetof(cl_icd_dispatch, clCreateSubDevicesEXT)}};
  for (const auto& [name, end] : kEnds) {
    if (std::strcmp(version, name) >= 0) return end;
  }
  return offsetof(cl_icd_dispatch, clGetGLContextInfoKHR);
}

bool MakeWritable(void* begin, size_t size) {
  const size_t into_page = reinterpret_cast<uintptr_t>(begin) % getpagesize();
  return mprotect(static_cast<char*>(begin) - into_page, into_page + size,
                  PROT_READ | PROT_WRITE) == 0;
}

void AddPlatform(cl_platform_id platform) {
  if (std::ranges::find(platforms, platform) != platforms.end()) return;
  platforms.push_back(platform);
  Driver driver{TableOf(platform)};
  if (std::ranges::find(drivers, driver.table, &Driver::table) != drivers.end()) return;
  if (driver.table->clGetPlatformInfo == nullptr) return;  // It has only cl_khr_icd 2.0's dispatch.
  const size_t size = TableSize(platform);
  std::memcpy(&driver.original, driver.table, size);
  // No loader calls these through a table, and cl_khr_icd 2.0 keeps its tag in the first two.
  driver.original.clGetPlatformIDs = nullptr;
  driver.original.clUnloadCompiler = nullptr;
  driver.original.clGetExtensionFunctionAddress = nullptr;
  if (MakeWritable(driver.table, size)) drivers.push_back(driver);
}

void AddLibrary(const std::string& path) {
  if (absl::StrContains(path, "libclsan_icd")) return;
  void* library = dlopen(path.c_str(), RTLD_LAZY);
  if (library == nullptr) return;
  const auto find = reinterpret_cast<cl_api_clGetExtensionFunctionAddress>(
      dlsym(library, "clGetExtensionFunctionAddress"));
  const auto list = reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(
      find == nullptr ? nullptr : find("clIcdGetPlatformIDsKHR"));
  cl_uint count = 0;
  if (list == nullptr || list(0, nullptr, &count) != CL_SUCCESS || count == 0) return;
  std::vector<cl_platform_id> found(count);
  if (list(count, found.data(), nullptr) == CL_SUCCESS) std::ranges::for_each(found, AddPlatform);
}

const void* PlatformIn(const cl_context_properties* properties) {
  for (; properties != nullptr && properties[0] != 0; properties += 2) {
    if (properties[0] == CL_CONTEXT_PLATFORM) return reinterpret_cast<const void*>(properties[1]);
  }
  return nullptr;
}

// The object that decides which driver a call goes to. Nearly always it is the first argument.
template <typename First, typename... Rest>
const void* Subject(First first, Rest... rest) {
  const std::tuple others(rest...);
  if constexpr (std::is_same_v<First, cl_uint>) {  // clWaitForEvents.
    return first == 0 || std::get<0>(others) == nullptr ? nullptr : std::get<0>(others)[0];
  } else if constexpr (!std::is_same_v<First, const cl_context_properties*>) {
    return first;
  } else if constexpr (std::is_same_v<std::tuple_element_t<1, decltype(others)>,
                                      const cl_device_id* const>) {  // clCreateContext.
    const bool has_device = std::get<0>(others) > 0 && std::get<1>(others) != nullptr;
    return has_device ? std::get<1>(others)[0] : PlatformIn(first);
  } else {
    return PlatformIn(first);
  }
}

const void* Subject() { return nullptr; }

template <auto kSlot, typename Result, typename... Parameters>
Result CallOriginal(Parameters... arguments) {
  auto driver = drivers.begin();
  if (drivers.size() > 1) {
    driver = std::ranges::find(drivers, TableOf(Subject(arguments...)), &Driver::table);
    if (driver == drivers.end()) driver = drivers.begin();
  }
  if (const auto function = driver->original.*kSlot) return function(arguments...);
  if constexpr (std::is_same_v<Result, cl_int>) return CL_INVALID_OPERATION;
  return Result();
}

template <auto kSlot, typename Result, typename... Parameters>
void Connect(Result (*&entry)(Parameters...)) {
  entry = CallOriginal<kSlot, Result, Parameters...>;
}

cl_int ListPlatforms(cl_uint capacity, cl_platform_id* out, cl_uint* count) {
  if (out != nullptr)
    std::copy_n(platforms.begin(), std::min<size_t>(capacity, platforms.size()), out);
  if (count != nullptr) *count = platforms.size();
  return CL_SUCCESS;
}

}  // namespace

void FindDrivers() {
  RestoreSplitVariable("OCL_ICD_FILENAMES");
  for (const std::string& library : PathsIn("OCL_ICD_FILENAMES")) AddLibrary(library);
  for (const DriverFile& file : DriverFiles()) AddLibrary(file.library);
}

const cl_icd_dispatch& OriginalFunctions() {
  static const cl_icd_dispatch kTable = [] {
    cl_icd_dispatch table{};
#define CLSAN_FUNCTION(name, parameters) Connect<&cl_icd_dispatch::name>(table.name);
#include "layer/functions.inc"
#undef CLSAN_FUNCTION
    table.clGetPlatformIDs = ListPlatforms;
    return table;
  }();
  return kTable;
}

void Redirect(cl_icd_dispatch table) {
  for (Driver& driver : drivers) {
    for (size_t i = 0; i < kSlots; ++i) {
      void* const original = Slots(driver.original)[i];
      if (original == nullptr) continue;
      void* const function = Slots(table)[i] != nullptr ? Slots(table)[i] : original;
      std::atomic_ref(Slots(*driver.table)[i]).store(function, std::memory_order_release);
    }
  }
}

}  // namespace clsan::shim
