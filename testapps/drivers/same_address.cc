#include <cstring>
#include <map>
#include <mutex>
#include <thread>

#include "testapps/drivers/modes.h"

namespace {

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

}  // namespace

void MapAtOneAddress(cl_icd_dispatch& table) {
  table.clEnqueueMapBuffer = Map;
  table.clEnqueueUnmapMemObject = Unmap;
}
