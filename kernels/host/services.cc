#include "kernels/host/services.h"

#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "support/ask.h"

namespace clsan::kernels {
namespace {

constexpr uint64_t kCacheBytes = uint64_t{256} << 20;

std::string CacheDirectory(const Options& options) {
  if (!options.cache_dir.empty()) return options.cache_dir;
  for (const auto& [variable, below] : {std::pair("XDG_CACHE_HOME", ""), {"HOME", "/.cache"}}) {
    const char* base = std::getenv(variable);
    if (base != nullptr && *base != '\0') return absl::StrCat(base, below, "/clsan/kernels");
  }
  // Entries become code, so a folder that others can write is no fallback.
  return "/dev/null";
}

bool Matches(const std::string& patterns, const std::string& name) {
  const std::vector<std::string> each = absl::StrSplit(patterns, ',', absl::SkipEmpty());
  return std::ranges::any_of(each, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  });
}

}  // namespace

Services::Services(const cl_icd_dispatch& driver, const Options& options, Reporter& reporter,
                   std::string rewriter)
    : driver(driver),
      options(options),
      reporter(reporter),
      analyser(driver, std::move(rewriter), CacheDirectory(options), kCacheBytes),
      results(driver) {}

const Device& Services::DeviceOf(cl_device_id id) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto it = devices_.find(id); it != devices_.end()) return it->second;
  }
  Device device = Device::Describe(driver, id);
  const std::lock_guard lock(mutex_);
  return devices_.try_emplace(id, std::move(device)).first->second;
}

std::shared_ptr<WorkspacePool> Services::PoolOf(cl_context context, const Device& device) {
  const std::lock_guard lock(mutex_);
  std::erase_if(pools_, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<WorkspacePool>& known = pools_[{context, device.id}];
  std::shared_ptr<WorkspacePool> pool = known.lock();
  if (pool == nullptr) known = pool = std::make_shared<WorkspacePool>(driver, context, device);
  return pool;
}

cl_uint Services::ReferencesTo(cl_context context) {
  std::vector<std::shared_ptr<WorkspacePool>> pools;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [key, pool] : pools_) {
      if (key.first == context) pools.push_back(pool.lock());
    }
  }
  size_t objects = 0;
  for (const std::shared_ptr<WorkspacePool>& pool : pools) {
    if (pool != nullptr) objects += pool->objects();
  }
  if (objects == 0) return 0;
  // Only some drivers count the objects in a context among its references.
  const auto count = [&] {
    return Ask<cl_uint>(driver.clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT);
  };
  const cl_uint before = count();
  const Owned<cl_mem> probe(driver.clCreateBuffer(context, 0, 1, nullptr, nullptr),
                            {driver.clReleaseMemObject});
  return count() > before ? objects : 0;
}

bool Services::IsSelected(const std::string& kernel) const {
  return (options.kernels.empty() || Matches(options.kernels, kernel)) &&
         !Matches(options.skip_kernels, kernel);
}

}  // namespace clsan::kernels
