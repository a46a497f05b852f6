// Correct programs for --repeat and --reference, whose launches are hard to record unnoticed.
#include <stdatomic.h>

#include "testapps/scenario.h"

static void verify_ramp(cl_mem buffer, int factor) {
  int values[N];
  READ_BLOCKING(queue, buffer, values);
  for (int i = 0; i < N; i++) VERIFY(values[i] == factor * i);
}

// The kernel k(a, b) in the variable KERNEL, where a holds zeroes and b floats from 1 to 2.
SCENARIO(given, "none") {
  static float zeroes[N], values[N];
  for (int i = 0; i < N; i++) values[i] = 1 + (float)i / 1031;
  cl_mem a = own(make_buffer(CL_MEM_COPY_HOST_PTR, BYTES, zeroes));
  cl_mem b = own(make_buffer(CL_MEM_COPY_HOST_PTR, BYTES, values));
  cl_kernel k = owned_kernels[kernel_count++] = make_kernel(getenv("KERNEL"), "k");
  SET_ARG(k, 0, a);
  SET_ARG(k, 1, b);
  LAUNCH(queue, k, 256, 32);
}

// The input is written only after the launch has been enqueued, and another launch overtakes it.
SCENARIO(gated, "none") {
  cl_command_queue unordered = unordered_queue();
  cl_mem late = ramp(), early = ramp();
  cl_kernel twice = kernel("twice");
  cl_event gate = user_event(0);
  SET_ARG(twice, 0, late);
  CHECK(clEnqueueNDRangeKernel(unordered, twice, 1, NULL, &(size_t){N}, NULL, 1, &gate, NULL));
  SET_ARG(twice, 0, early);
  CHECK(clEnqueueNDRangeKernel(unordered, twice, 1, NULL, &(size_t){N}, NULL, 0, NULL, &events[1]));
  CHECK(clWaitForEvents(1, &events[1]));
  verify_ramp(early, 2);

  fill(queue, late, 0, BYTES, NULL, NULL);
  CHECK(clFinish(queue));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFinish(unordered));
  int values[N];
  READ_BLOCKING(queue, late, values);
  VERIFY(values[0] == 14 && values[N - 1] == 14);
}

// Memory that the host may not read, that is the host's own, or that is given twice.
SCENARIO(memories, "none") {
  _Alignas(4096) static int host[N];
  cl_mem hidden = own(make_ramp(CL_MEM_HOST_NO_ACCESS, N));
  cl_mem shared = own(make_buffer(CL_MEM_USE_HOST_PTR, BYTES, host));
  cl_kernel copy = kernel("copy");
  SET_ARG(copy, 0, hidden);
  SET_ARG(copy, 1, shared);
  LAUNCH(queue, copy, N, 32);
  verify_ramp(shared, 1);
  SET_ARG(copy, 0, shared);
  LAUNCH(queue, copy, N, 32);
  verify_ramp(shared, 1);

  int* block = svm(0, BYTES);
  CHECK(clSetKernelArgSVMPointer(copy, 1, block));
  LAUNCH(queue, copy, N, 32);
  CHECK(clFinish(queue));
  clSVMFree(context, block);
}

SCENARIO(images, "none") {
  cl_mem from = image(CL_MEM_OBJECT_IMAGE2D, NULL), to = image(CL_MEM_OBJECT_IMAGE2D, NULL);
  cl_sampler edge = clCreateSampler(context, 0, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
  cl_kernel k = owned_kernels[kernel_count++] = make_kernel(
      "kernel void k(read_only image2d_t from, write_only image2d_t to, sampler_t s, int add) {\n"
      "  const int2 at = (int2)(get_global_id(0), 5);\n"
      "  write_imageui(to, at, read_imageui(from, s, at - 1) + add);\n"
      "}\n",
      "k");
  const int add = 3;
  SET_ARG(k, 0, from);
  SET_ARG(k, 1, to);
  SET_ARG(k, 2, edge);
  SET_ARG(k, 3, add);
  LAUNCH(queue, k, 32, 32);
  CHECK(clReleaseSampler(edge));
}

static atomic_int finished;
static void finish(cl_event event, cl_int state, void* data) {
  (void)event, (void)state, (void)data;
  finished = 1;
}

// It learns from a callback that its launch is over, and exits without another call.
SCENARIO(never_waits, "none") {
  cl_mem buffer = ramp();
  cl_kernel twice = kernel("twice");
  SET_ARG(twice, 0, buffer);
  CHECK(clEnqueueNDRangeKernel(queue, twice, 1, NULL, &(size_t){N}, NULL, 0, NULL, &events[0]));
  CHECK(clSetEventCallback(events[0], CL_COMPLETE, finish, NULL));
  CHECK(clFlush(queue));
  while (!finished) continue;
  exit(EXIT_SUCCESS);
}
