// Calls that fail, or that do nothing.
#include "testapps/scenario.h"

static int host[N];

SCENARIO(refused_read_reads_nothing, "warning api-error") {
  cl_mem data = own(make_buffer(CL_MEM_HOST_NO_ACCESS, BYTES, NULL));
  // flagged
  if (!fixed) clEnqueueReadBuffer(queue, data, CL_TRUE, 0, BYTES, host, 0, NULL, NULL);
}

SCENARIO(refused_fill_races_with_nothing, "error api-error") {
  cl_mem data = ramp();
  fill(queue, data, 0, BYTES, NULL, NULL);
  // flagged
  if (!fixed) clEnqueueFillBuffer(another_queue(0), data, host, 3, 0, 3, 0, NULL, NULL);
}

SCENARIO(context_for_a_device_that_is_not_there, "none") {
  cl_platform_id platform;
  CHECK(clGetDeviceInfo(devices[0], CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
  const cl_context_properties on[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
  clCreateContextFromType(on, CL_DEVICE_TYPE_ACCELERATOR, NULL, NULL, &status);
  if (status != CL_DEVICE_NOT_FOUND) skip("has an accelerator");
  clCreateContextFromType(on, CL_DEVICE_TYPE_ACCELERATOR, NULL, NULL, NULL);
}

SCENARIO(launch_of_no_items, "error mapped-in-use") {
  cl_mem data = ramp();
  cl_kernel twice = kernel("twice");
  SET_ARG(twice, 0, data);
  int* view = map(data, CL_MAP_WRITE, 0, BYTES);
  const size_t items = fixed ? 0 : N;
  // flagged
  status = clEnqueueNDRangeKernel(queue, twice, 1, NULL, &items, NULL, 0, NULL, NULL);
  if (status != CL_SUCCESS) skip("needs empty launches");
  unmap(data, view);
}

SCENARIO(null_buffer_as_an_argument, "none") {
  cl_mem data = ramp(), none = NULL;
  cl_kernel add = owned_kernels[kernel_count++] =
      make_kernel("kernel void add(global int *a, global int *b) { a[0] += b ? b[0] : 3; }", "add");
  SET_ARG(add, 0, data);
  SET_ARG(add, 1, none);
  CHECK(clEnqueueTask(queue, add, 0, NULL, NULL));
  CHECK(clSetKernelArg(add, 1, sizeof none, NULL));
  CHECK(clEnqueueTask(queue, add, 0, NULL, NULL));
  READ_BLOCKING(queue, data, host);
  VERIFY(host[0] == 6);
}
