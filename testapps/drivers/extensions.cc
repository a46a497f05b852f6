#include "testapps/drivers/extensions.h"

#include <map>
#include <string_view>

namespace {

const cl_icd_dispatch* driver;
std::map<const void*, cl_event> signals;

cl_int Mark(cl_command_queue queue, cl_uint, const void*, cl_uint count, const cl_event* waits,
            cl_event* event) {
  return driver->clEnqueueMarkerWithWaitList(queue, count, waits, event);
}

cl_int Signal(cl_command_queue queue, cl_uint, const void* const* semaphores) {
  return driver->clEnqueueMarkerWithWaitList(queue, 0, nullptr, &signals[semaphores[0]]);
}

cl_int Wait(cl_command_queue queue, cl_uint, const void* const* semaphores) {
  cl_event signal = signals.extract(semaphores[0]).mapped();
  driver->clEnqueueMarkerWithWaitList(queue, 1, &signal, nullptr);
  return driver->clReleaseEvent(signal);
}

void* LookUp(cl_platform_id platform, const char* function) {
  const std::string_view name = function;
  if (name == "clEnqueueSignalSemaphoresKHR") return reinterpret_cast<void*>(Signal);
  if (name == "clEnqueueWaitSemaphoresKHR") return reinterpret_cast<void*>(Wait);
  if (name == "clEnqueueMysteryTEST" || name.ends_with("ExternalMemObjectsKHR"))
    return reinterpret_cast<void*>(Mark);
  return driver->clGetExtensionFunctionAddressForPlatform(platform, function);
}

}  // namespace

void AddExtensions(const cl_icd_dispatch& next, cl_icd_dispatch& table) {
  driver = &next;
  table.clGetExtensionFunctionAddressForPlatform = LookUp;
}
