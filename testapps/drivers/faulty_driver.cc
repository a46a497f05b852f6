// A layer that makes the driver under it misbehave, in the way that FAULTY_DRIVER names. With no
// mode it only forwards.
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string_view>
#include <thread>

#include "testapps/drivers/extensions.h"

namespace {

cl_icd_dispatch next;
cl_icd_dispatch table;

// same_address: every blocking map of a buffer comes back at one host address.
namespace same_address {

struct RealMapping {
  void* pointer;
  size_t size;
  bool writable;
};

alignas(4096) char window[1 << 20];
std::mutex mutex;
std::map<std::pair<std::thread::id, cl_mem>, RealMapping> mappings;

void* Map(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
          size_t offset, size_t size, cl_uint count, const cl_event* waits, cl_event* event,
          cl_int* error) {
  void* real = next.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, count, waits,
                                       event, error);
  if (real == nullptr || blocking == CL_FALSE || size > sizeof window) return real;
  std::lock_guard lock(mutex);
  mappings[{std::this_thread::get_id(), buffer}] = {real, size, flags != CL_MAP_READ};
  return std::memcpy(window, real, size);
}

cl_int Unmap(cl_command_queue queue, cl_mem buffer, void* pointer, cl_uint count,
             const cl_event* waits, cl_event* event) {
  if (pointer == window) {
    std::lock_guard lock(mutex);
    const auto entry = mappings.extract({std::this_thread::get_id(), buffer});
    if (entry.empty()) return CL_INVALID_VALUE;
    pointer = entry.mapped().pointer;
    if (entry.mapped().writable) std::memcpy(pointer, window, entry.mapped().size);
  }
  return next.clEnqueueUnmapMemObject(queue, buffer, pointer, count, waits, event);
}

}  // namespace same_address
}  // namespace

#pragma GCC visibility push(default)
extern "C" {

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (param_value != nullptr)
    std::memcpy(param_value, &version, std::min(param_value_size, sizeof version));
  if (param_value_size_ret != nullptr) *param_value_size_ret = sizeof version;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                   cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) {
  *num_entries_ret = std::min<cl_uint>(num_entries, sizeof table / sizeof(void*));
  std::memcpy(&next, target_dispatch, *num_entries_ret * sizeof(void*));
  table = next;
  const char* variable = std::getenv("FAULTY_DRIVER");
  const std::string_view mode = variable != nullptr ? variable : "";
  if (mode == "same_address") {
    table.clEnqueueMapBuffer = same_address::Map;
    table.clEnqueueUnmapMemObject = same_address::Unmap;
  }
  if (mode == "extensions") AddExtensions(next, table);
  *layer_dispatch_ret = &table;
  return CL_SUCCESS;
}

}  // extern "C"
#pragma GCC visibility pop
