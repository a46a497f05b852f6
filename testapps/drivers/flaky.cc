#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "testapps/drivers/modes.h"

namespace {

constexpr size_t kLarge = 1 << 20;

std::mutex mutex;
std::map<cl_mem, size_t> sizes;                            // Of the large, writable buffers.
std::map<cl_kernel, std::map<cl_uint, cl_mem>> arguments;  // Those that are such buffers.
int launches = 0;

cl_mem CreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                    cl_int* error) {
  cl_mem buffer = next.clCreateBuffer(context, flags, size, host, error);
  const std::lock_guard lock(mutex);
  sizes.erase(buffer);
  if (size >= kLarge && (flags & CL_MEM_READ_ONLY) == 0) sizes[buffer] = size;
  return buffer;
}

cl_kernel CreateKernel(cl_program program, const char* name, cl_int* error) {
  cl_kernel kernel = next.clCreateKernel(program, name, error);
  const std::lock_guard lock(mutex);
  arguments.erase(kernel);
  return kernel;
}

cl_int SetArgument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  cl_mem buffer = nullptr;
  if (size == sizeof buffer && value != nullptr)
    std::memcpy(static_cast<void*>(&buffer), value, size);
  const std::lock_guard lock(mutex);
  arguments[kernel].erase(index);
  if (sizes.contains(buffer)) arguments[kernel][index] = buffer;
  return next.clSetKernelArg(kernel, index, size, value);
}

cl_int Launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
              const size_t* global, const size_t* local, cl_uint count, const cl_event* waits,
              cl_event* event) {
  const cl_int error = next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                   count, waits, event);
  const std::lock_guard lock(mutex);
  if (error != CL_SUCCESS || arguments[kernel].empty() || ++launches % 3 != 0) return error;
  cl_mem buffer = arguments[kernel].begin()->second;
  const cl_ulong zero = 0;
  return next.clEnqueueFillBuffer(queue, buffer, &zero, sizeof zero, sizes[buffer] / 16 * 8,
                                  sizeof zero, 0, nullptr, nullptr);
}

}  // namespace

void CorruptSporadically(cl_icd_dispatch& table) {
  table.clCreateBuffer = CreateBuffer;
  table.clCreateKernel = CreateKernel;
  table.clSetKernelArg = SetArgument;
  table.clEnqueueNDRangeKernel = Launch;
}
