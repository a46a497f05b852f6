// Functions that go around the dispatch table.
#include "testapps/scenarios/look_up.h"

static int host[N];

// The revision of an extension on the first device. Skips the scenario if it has none.
static cl_version revision(const char* extension) {
  static cl_name_version offered[256];
  size_t bytes = 0;
  clGetDeviceInfo(devices[0], CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof offered, offered, &bytes);
  for (size_t i = 0; i < bytes / sizeof *offered; i++) {
    if (strcmp(offered[i].name, extension) == 0) return offered[i].version;
  }
  skip(extension);
  return 0;
}

static void* command_buffer(cl_command_queue on) {
  revision("cl_khr_command_buffer");
  void* buffer = MAKE(clCreateCommandBufferKHR, (void*)1, &on, NULL, &status);
  if (status != CL_SUCCESS) skip("needs command buffers on such a queue");
  return buffer;
}

static cl_uint record_copy(void* buffer, cl_mem from, cl_mem to, const cl_uint* after) {
  cl_uint point;
  const size_t zero = 0, bytes = BYTES;
  // flagged
  CHECK(revision("cl_khr_command_buffer") >= CL_MAKE_VERSION(0, 9, 5)
            ? CALL(clCommandCopyBufferKHR, buffer, NULL, NULL, from, to, zero, zero, bytes,
                   after != NULL, after, &point, NULL)
            : CALL(clCommandCopyBufferKHR, buffer, NULL, from, to, zero, zero, bytes, after != NULL,
                   after, &point, NULL));
  return point;
}

static void run(void* buffer, cl_event* done) {
  CHECK(CALL(clFinalizeCommandBufferKHR, buffer));
  CHECK(CALL(clEnqueueCommandBufferKHR, 0, NULL, buffer, 0, NULL, done));
  CHECK(clFlush(queue));
}

SCENARIO(command_buffer_beside_a_read, "error command-race") {
  cl_command_queue other = another_queue(0);
  cl_mem to = own(make_buffer(CL_MEM_READ_WRITE, BYTES, NULL));
  void* buffer = command_buffer(queue);
  record_copy(buffer, ramp(), to, NULL);
  run(buffer, &events[0]);
  // flagged
  CHECK(
      clEnqueueReadBuffer(other, to, CL_TRUE, 0, BYTES, host, fixed, fixed ? events : NULL, NULL));
  VERIFY(host[N - 1] == N - 1);
  CHECK(clFinish(queue) | CALL(clReleaseCommandBufferKHR, buffer));
}

SCENARIO(recording_accesses_nothing, "none") {
  cl_mem from = make_ramp(CL_MEM_READ_WRITE, N), to = ramp();
  void* buffer = command_buffer(queue);
  int* view = map(to, CL_MAP_WRITE, 0, BYTES);
  record_copy(buffer, from, to, NULL);
  unmap(to, view);
  CHECK(clReleaseMemObject(from));
  run(buffer, NULL);
  CHECK(clFinish(queue) | CALL(clReleaseCommandBufferKHR, buffer));
}

SCENARIO(recorded_copies_without_a_sync_point, "error command-race") {
  cl_mem middle = ramp();
  void* buffer = command_buffer(unordered_queue());
  cl_uint first = record_copy(buffer, ramp(), middle, NULL);
  record_copy(buffer, middle, ramp(), fixed ? &first : NULL);
  CHECK(CALL(clReleaseCommandBufferKHR, buffer));
}

SCENARIO(recorded_kernel_beside_a_mapping, "mapped-in-use") {
  cl_mem data = ramp();
  cl_kernel twice = kernel("twice");
  void* buffer = command_buffer(queue);
  SET_ARG(twice, 0, data);
  CHECK(CALL(clCommandNDRangeKernelKHR, buffer, NULL, NULL, twice, 1, NULL, &(size_t){N}, NULL, 0,
             NULL, NULL, NULL));
  int* view = map(data, CL_MAP_WRITE, 0, BYTES);
  if (fixed) unmap(data, view);
  CHECK(CALL(clFinalizeCommandBufferKHR, buffer));
  // flagged
  CHECK(CALL(clEnqueueCommandBufferKHR, 0, NULL, buffer, 0, NULL, NULL));
  if (!fixed) unmap(data, view);
  CHECK(clFinish(queue) | CALL(clReleaseCommandBufferKHR, buffer));
}

SCENARIO(svm_freed_before_its_command_buffer, "error use-after-release") {
  int* block = svm(0, BYTES);
  void* buffer = command_buffer(queue);
  if (revision("cl_khr_command_buffer") < CL_MAKE_VERSION(0, 9, 5)) skip("needs recorded SVM");
  CHECK(CALL(clCommandSVMMemFillKHR, buffer, NULL, NULL, block, &(int){1}, sizeof(int),
             (size_t)BYTES, 0, NULL, NULL, NULL));
  CHECK(CALL(clFinalizeCommandBufferKHR, buffer));
  if (!fixed) clSVMFree(context, block);
  // flagged
  status = CALL(clEnqueueCommandBufferKHR, 0, NULL, buffer, 0, NULL, NULL);
  CHECK(clFinish(queue));
  if (fixed) clSVMFree(context, block);
  CHECK(CALL(clReleaseCommandBufferKHR, buffer));
}

static int* usm(void) {
  revision("cl_intel_unified_shared_memory");
  return MAKE(clSharedMemAllocINTEL, context, devices[0], NULL, (size_t)BYTES, 0, &status);
}

static void usm_fill(cl_command_queue on, int* block, size_t bytes, const cl_event* after) {
  // flagged
  CHECK(CALL(clEnqueueMemFillINTEL, on, block, &(int){3}, sizeof(int), bytes, after != NULL, after,
             NULL));
}

SCENARIO(usm_filled_from_two_queues, "error command-race") {
  cl_command_queue other = another_queue(0);
  int* block = usm();
  usm_fill(queue, block, HALF, NULL);
  usm_fill(other, block + N / 2 - !fixed, HALF, NULL);
  CHECK(clFinish(queue) | clFinish(other) | CALL(clMemFreeINTEL, context, block));
}

SCENARIO(usm_through_a_kernel, "error unsynced-host-read") {
  cl_kernel twice = kernel("twice");
  int* block = usm();
  usm_fill(queue, block, BYTES, NULL);
  CHECK(CALL(clSetKernelArgMemPointerINTEL, twice, 0, block));
  LAUNCH(queue, twice, N, 16);
  CHECK(CALL(clEnqueueMemcpyINTEL, queue, fixed, host, block, (size_t)BYTES, 0, NULL, NULL));
  // flagged
  volatile int first = host[0];
  VERIFY(first == 6);
  CHECK(clFinish(queue) | CALL(clMemFreeINTEL, context, block));
}

SCENARIO(usm_freed_under_a_fill, "error host-ptr-freed") {
  int* block = usm();
  usm_fill(queue, block, BYTES, NULL);
  // flagged
  CHECK(fixed ? CALL(clMemBlockingFreeINTEL, context, block)
              : CALL(clMemFreeINTEL, context, block));
}
