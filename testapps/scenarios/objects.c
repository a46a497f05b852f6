// Lifetimes, failed calls, threads, forks and exits.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "testapps/scenario.h"

static int host[N];

SCENARIO(buffer_released_twice, "error use-after-release") {
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);
  if (fixed) CHECK(clRetainMemObject(data));
  CHECK(clReleaseMemObject(data));
  // flagged
  CHECK(clReleaseMemObject(data));
}

SCENARIO(released_event_in_a_wait_list, "error use-after-release") {
  cl_event done;
  fill(queue, ramp(), 0, BYTES, user_event(0), &done);
  if (!fixed) CHECK(clReleaseEvent(done));
  // flagged
  fill(queue, ramp(), 0, BYTES, done, NULL);
  CHECK(clSetUserEventStatus(events[0], CL_COMPLETE));
  if (fixed) CHECK(clReleaseEvent(done));
}

SCENARIO(queried_handle_released_without_retain, "error use-after-release") {
  cl_mem parent = make_ramp(CL_MEM_READ_WRITE, N), queried;
  CHECK(clGetMemObjectInfo(part(parent, 0, HALF), CL_MEM_ASSOCIATED_MEMOBJECT, sizeof queried,
                           &queried, NULL));
  if (fixed) CHECK(clRetainMemObject(queried));
  CHECK(clReleaseMemObject(queried));
  // flagged
  CHECK(clReleaseMemObject(parent));
  if (!fixed) _exit(EXIT_SUCCESS);
}

SCENARIO(freed_svm_as_an_argument, "error use-after-release") {
  cl_kernel twice = kernel("twice");
  int* block = svm(0, BYTES);
  CHECK(clEnqueueSVMMemFill(queue, block, &(int){1}, sizeof(int), BYTES, 0, NULL, NULL));
  CHECK(clFinish(queue));
  CHECK(clSetKernelArgSVMPointer(twice, 0, block + 16));
  if (!fixed) clSVMFree(context, block);
  // flagged
  status = clEnqueueNDRangeKernel(queue, twice, 1, NULL, &(size_t){16}, NULL, 0, NULL, NULL);
  VERIFY(status == CL_SUCCESS);
  CHECK(clFinish(queue));
  if (fixed) clSVMFree(context, block);
}

SCENARIO(released_buffer_set_as_an_argument, "error use-after-release") {
  cl_kernel twice = kernel("twice");
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);
  CHECK(fixed ? clRetainMemObject(own(data)) : CL_SUCCESS);
  CHECK(clReleaseMemObject(data));
  // flagged
  status = clSetKernelArg(twice, 0, sizeof data, &data);
  if (!fixed) _exit(EXIT_SUCCESS);
}

SCENARIO(parent_released_before_its_sub_buffer, "none") {
  cl_mem parent = make_ramp(CL_MEM_READ_WRITE, N), upper = part(parent, HALF, HALF);
  CHECK(clReleaseMemObject(parent));
  CHECK(clEnqueueReadBuffer(queue, upper, CL_TRUE, 0, HALF, host, 0, NULL, NULL));
  VERIFY(host[0] == N / 2);
}

SCENARIO(stale_argument_replaced_and_handles_reused, "none") {
  cl_kernel twice = kernel("twice");
  for (int round = 0; round < 50; round++) {
    cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);
    SET_ARG(twice, 0, data);
    LAUNCH(queue, twice, N, 16);
    CHECK(clReleaseMemObject(data));
    CHECK(clFinish(queue));
  }
}

SCENARIO(retain_without_release, "warning object-leak") {
  // flagged
  cl_mem data = ramp();
  CHECK(clRetainMemObject(data));
  if (fixed) CHECK(clReleaseMemObject(data));
}

static cl_mem released_last;

__attribute__((destructor)) static void release_last(void) {
  if (released_last) CHECK(clReleaseMemObject(released_last));
}

static void probe(void) { clGetDeviceInfo(devices[0], 0x7fff, 0, NULL, &(size_t){0}); }

SCENARIO(leak_reported_after_an_earlier_finding, "warning object-leak") {
  probe();
  // flagged
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);
  if (fixed) own(data);
}

SCENARIO(released_by_a_destructor, "none") { released_last = make_ramp(CL_MEM_READ_WRITE, N); }

SCENARIO(forked_child_owns_none_of_the_objects, "none") {
  cl_mem data = ramp();
  int* view = map(data, CL_MAP_READ, 0, BYTES);
  pid_t child = fork();
  if (child == 0) exit(EXIT_SUCCESS);
  int result;
  VERIFY(waitpid(child, &result, 0) == child && result == 0);
  unmap(data, view);
}

SCENARIO(read_past_the_buffer, "error api-error") {
  // flagged
  status = clEnqueueReadBuffer(queue, ramp(), CL_TRUE, fixed ? 0 : 4, BYTES, host, 0, NULL, NULL);
  VERIFY(status == CL_SUCCESS);
}

SCENARIO(argument_never_set, "error api-error") {
  cl_kernel copy = kernel("copy");
  cl_mem from = ramp(), to = ramp();
  SET_ARG(copy, 0, from);
  if (fixed) SET_ARG(copy, 1, to);
  // flagged
  status = clEnqueueNDRangeKernel(queue, copy, 1, NULL, &(size_t){N}, &(size_t){16}, 0, NULL, NULL);
  VERIFY(status == CL_SUCCESS);
}

SCENARIO(error_code_not_asked_for, "error api-error") {
  // flagged
  cl_mem data = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, fixed ? host : NULL, NULL);
  if (data) own(data);
}

SCENARIO(probing_query, "note api-error") {
  size_t size;
  // flagged
  status = clGetDeviceInfo(devices[0], fixed ? CL_DEVICE_NAME : 0x7fff, 0, NULL, &size);
}

SCENARIO(refused_command_leaves_no_trace, "warning api-error") {
  cl_kernel twice = kernel("twice");
  cl_mem data = ramp();
  size_t huge = 1 << 20;
  SET_ARG(twice, 0, data);
  // flagged
  if (!fixed) clEnqueueNDRangeKernel(queue, twice, 1, NULL, &huge, &huge, 0, NULL, NULL);
  READ_BLOCKING(another_queue(0), data, host);
}

static cl_kernel shared_kernel;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t start;

static void* launch_shared(void* data) {
  pthread_barrier_wait(&start);
  for (int round = 0; round < 20; round++) {
    if (fixed) CHECK(pthread_mutex_lock(&lock));
    SET_ARG(shared_kernel, 0, data);
    // flagged
    LAUNCH(queue, shared_kernel, N, 16);
    if (fixed) CHECK(pthread_mutex_unlock(&lock));
  }
  return NULL;
}

SCENARIO(creator_shares_its_kernel, "kernel-arg-race") {
  pthread_t other;
  cl_mem first = ramp(), second = ramp();
  shared_kernel = kernel("twice");
  CHECK(pthread_barrier_init(&start, NULL, 2));
  CHECK(pthread_create(&other, NULL, launch_shared, first));
  launch_shared(second);
  CHECK(pthread_join(other, NULL));
}

static void* set_argument(void* data) {
  SET_ARG(shared_kernel, 0, data);
  return NULL;
}

SCENARIO(a_helper_thread_sets_the_argument, "none") {
  pthread_t helper;
  shared_kernel = kernel("twice");
  set_argument(ramp());
  CHECK(pthread_create(&helper, NULL, set_argument, ramp()));
  CHECK(pthread_join(helper, NULL));
  LAUNCH(queue, shared_kernel, N, 16);
}

static void* launch_own(void* own_kernel) {
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);
  pthread_barrier_wait(&start);
  for (int round = 0; round < 20; round++) {
    SET_ARG(own_kernel, 0, data);
    LAUNCH(queue, own_kernel, N, 16);
  }
  CHECK(clReleaseMemObject(data));
  return NULL;
}

SCENARIO(a_kernel_for_each_thread, "none") {
  pthread_t other;
  cl_kernel first = kernel("twice"), second = kernel("twice");
  CHECK(pthread_barrier_init(&start, NULL, 2));
  CHECK(pthread_create(&other, NULL, launch_own, second));
  launch_own(first);
  CHECK(pthread_join(other, NULL));
}

SCENARIO(handles_from_queries_outlive_the_programs_references, "none") {
  cl_command_queue other = make_queue(devices[0], 0), queried;
  cl_program program;
  cl_kernel kernels[2];
  fill(other, ramp(), 0, BYTES, NULL, &events[0]);
  CHECK(clReleaseCommandQueue(other) | clWaitForEvents(1, events));
  CHECK(clGetEventInfo(events[0], CL_EVENT_COMMAND_QUEUE, sizeof queried, &queried, NULL));
  VERIFY(queried == other);
  CHECK(clGetKernelInfo(kernel("twice"), CL_KERNEL_PROGRAM, sizeof program, &program, NULL));
  CHECK(clRetainProgram(program) | clCreateKernelsInProgram(program, 2, kernels, NULL));
  CHECK(clReleaseProgram(program) | clReleaseKernel(kernels[0]) | clReleaseKernel(kernels[1]));
}
