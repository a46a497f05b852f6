#include <atomic>
#include <set>

#include "testapps/drivers/modes.h"

namespace {

std::atomic<int> buffers_left;
bool fails_late;
std::set<cl_mem> hollow_buffers;
std::set<cl_kernel> hollow_kernels;

cl_mem CreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                    cl_int* error) {
  const bool fits = buffers_left-- > 0;
  if (!fits && !fails_late) {
    if (error != nullptr) *error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return nullptr;
  }
  cl_mem buffer = next.clCreateBuffer(context, flags, size, host, error);
  if (!fits) hollow_buffers.insert(buffer);
  return buffer;
}

cl_int SetArgument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  if (size == sizeof(cl_mem) && value != nullptr &&
      hollow_buffers.contains(*static_cast<const cl_mem*>(value)))
    hollow_kernels.insert(kernel);
  return next.clSetKernelArg(kernel, index, size, value);
}

cl_int Launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
              const size_t* global, const size_t* local, cl_uint count, const cl_event* waits,
              cl_event* event) {
  if (hollow_kernels.contains(kernel)) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, waits,
                                     event);
}

}  // namespace

void RunOutOfMemory(cl_icd_dispatch& table, int buffers, bool late) {
  buffers_left = buffers;
  fails_late = late;
  table.clCreateBuffer = CreateBuffer;
  table.clSetKernelArg = SetArgument;
  table.clEnqueueNDRangeKernel = Launch;
}
