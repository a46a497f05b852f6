// What the program may conclude, and do, when the driver calls it.
#include <semaphore.h>

#include "testapps/scenario.h"

enum { MANY = 1 << 18, MANY_BYTES = MANY * sizeof(int) };

static sem_t called;

static void CL_CALLBACK free_source(cl_mem buffer, void* source) {
  (void)buffer;
  // flagged
  free(source);
  CHECK(sem_post(&called));
}

SCENARIO(source_freed_by_a_destructor, "error host-ptr-freed") {
  cl_mem data = make_buffer(CL_MEM_READ_WRITE, MANY_BYTES, NULL);
  cl_mem other = make_ramp(CL_MEM_READ_WRITE, N);
  int* source = calloc(MANY, sizeof(int));
  CHECK(sem_init(&called, 0, 0));
  CHECK(clEnqueueWriteBuffer(queue, data, CL_FALSE, 0, MANY_BYTES, source, 0, NULL, NULL));
  CHECK(clSetMemObjectDestructorCallback(fixed ? data : other, free_source, source));
  CHECK(clFlush(queue) | clReleaseMemObject(other) | clReleaseMemObject(data));
  CHECK(sem_wait(&called));
}

SCENARIO(destination_used_after_a_destructor, "none") {
  static int destination[MANY];
  cl_mem data = make_buffer(CL_MEM_READ_WRITE, MANY_BYTES, NULL);
  CHECK(sem_init(&called, 0, 0));
  fill(queue, data, 0, MANY_BYTES, NULL, NULL);
  CHECK(clEnqueueReadBuffer(queue, data, CL_FALSE, 0, MANY_BYTES, destination, 0, NULL, NULL));
  CHECK(clSetMemObjectDestructorCallback(data, free_source, NULL));
  CHECK(clFlush(queue) | clReleaseMemObject(data));
  CHECK(sem_wait(&called));
  VERIFY(destination[MANY / 2] == 7 && destination[0] == 7);
}

static void CL_CALLBACK free_blocks(cl_command_queue on, cl_uint count, void** blocks,
                                    void* unused) {
  (void)unused;
  cl_context owner;
  CHECK(clGetCommandQueueInfo(on, CL_QUEUE_CONTEXT, sizeof owner, &owner, NULL));
  // flagged
  while (count > 0) clSVMFree(owner, blocks[--count]);
  CHECK(sem_post(&called));
}

SCENARIO(svm_freed_by_an_enqueued_callback, "error host-ptr-freed") {
  cl_command_queue other = make_queue(devices[0], 0);
  void* block = svm(0, BYTES);
  CHECK(sem_init(&called, 0, 0));
  CHECK(clEnqueueSVMMemFill(fixed ? other : queue, block, &(int){1}, sizeof(int), BYTES, 0, NULL,
                            NULL));
  user_event(0);
  CHECK(clEnqueueSVMFree(other, 1, &block, free_blocks, NULL, 1, events, NULL));
  CHECK(clFlush(other) | clSetUserEventStatus(events[0], CL_COMPLETE));
  CHECK(sem_wait(&called));
  CHECK(clFinish(other) | clReleaseCommandQueue(other));
}

static void need_native_kernels(void) {
  cl_device_exec_capabilities offered;
  CHECK(clGetDeviceInfo(devices[0], CL_DEVICE_EXECUTION_CAPABILITIES, sizeof offered, &offered,
                        NULL));
  if (!(offered & CL_EXEC_NATIVE_KERNEL)) skip("needs native kernels");
}

struct native_arguments {
  int* source;
  int* data;
};

static void CL_CALLBACK free_and_add(void* block) {
  const struct native_arguments* arguments = block;
  // flagged
  free(arguments->source);
  arguments->data[1] += 5;
}

SCENARIO(source_freed_by_a_native_kernel, "error host-ptr-freed") {
  need_native_kernels();
  cl_mem data = ramp(), target = ramp();
  struct native_arguments arguments = {calloc(N, sizeof(int)), (int*)data};
  const void* place = &arguments.data;
  CHECK(clEnqueueWriteBuffer(fixed ? queue : another_queue(0), target, CL_FALSE, 0, BYTES,
                             arguments.source, 0, NULL, NULL));
  CHECK(clEnqueueNativeKernel(queue, free_and_add, &arguments, sizeof arguments, 1, &data, &place,
                              0, NULL, NULL));
  int result[N];
  READ_BLOCKING(queue, data, result);
  VERIFY(result[1] == 6);
}

static void CL_CALLBACK expect_nothing(void* block) { CHECK(sem_post(&called) | (block != NULL)); }

SCENARIO(native_kernel_without_arguments, "none") {
  need_native_kernels();
  CHECK(sem_init(&called, 0, 0));
  CHECK(clEnqueueNativeKernel(queue, expect_nothing, NULL, 0, 0, NULL, NULL, 0, NULL, NULL));
  CHECK(clFinish(queue) | sem_trywait(&called));
}

// A native kernel may use any host memory, but not that of a read which it does not follow.
SCENARIO(native_kernel_beside_a_read_that_is_held_back, "none") {
  static int result[16 * N];
  need_native_kernels();
  cl_mem data = own(make_ramp(CL_MEM_READ_WRITE, 16 * N));
  cl_command_queue other = another_queue(0);
  user_event(0);
  CHECK(sem_init(&called, 0, 0));
  CHECK(clEnqueueReadBuffer(other, data, CL_FALSE, 0, sizeof result, result, 1, events, NULL));
  CHECK(clEnqueueNativeKernel(queue, expect_nothing, NULL, 0, 0, NULL, NULL, 0, NULL, NULL));
  CHECK(clFinish(queue) | clSetUserEventStatus(events[0], CL_COMPLETE));
}

static void CL_CALLBACK read_back(cl_event event, cl_int state, void* data) {
  static int result[N];
  (void)event, (void)state;
  // flagged
  CHECK(clEnqueueReadBuffer(queue, data, !fixed, 0, BYTES, result, 0, NULL, NULL));
  CHECK(clFlush(queue) | sem_post(&called));
}

SCENARIO(blocking_read_in_a_callback, "warning deadlock") {
  CHECK(sem_init(&called, 0, 0));
  CHECK(clSetEventCallback(user_event(0), CL_COMPLETE, read_back, ramp()));
  CHECK(clSetUserEventStatus(events[0], CL_COMPLETE));
  CHECK(sem_wait(&called));
}
