#include <map>
#include <string_view>

#include "testapps/drivers/modes.h"

namespace {

std::map<const void*, cl_event> signals;

cl_int Mark(cl_command_queue queue, cl_uint, const void*, cl_uint count, const cl_event* waits,
            cl_event* event) {
  return next.clEnqueueMarkerWithWaitList(queue, count, waits, event);
}

cl_int Signal(cl_command_queue queue, cl_uint, const void* const* semaphores) {
  return next.clEnqueueMarkerWithWaitList(queue, 0, nullptr, &signals[semaphores[0]]);
}

cl_int Wait(cl_command_queue queue, cl_uint, const void* const* semaphores) {
  cl_event signal = signals.extract(semaphores[0]).mapped();
  next.clEnqueueMarkerWithWaitList(queue, 1, &signal, nullptr);
  return next.clReleaseEvent(signal);
}

void* LookUp(cl_platform_id platform, const char* function) {
  const std::string_view name = function;
  if (name == "clEnqueueSignalSemaphoresKHR") return reinterpret_cast<void*>(Signal);
  if (name == "clEnqueueWaitSemaphoresKHR") return reinterpret_cast<void*>(Wait);
  if (name == "clEnqueueMysteryTEST" || name.ends_with("ExternalMemObjectsKHR"))
    return reinterpret_cast<void*>(Mark);
  return next.clGetExtensionFunctionAddressForPlatform(platform, function);
}

}  // namespace

void AddExtensions(cl_icd_dispatch& table) {
  table.clGetExtensionFunctionAddressForPlatform = LookUp;
}
