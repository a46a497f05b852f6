// A correct program whose data passes through everything that clsan may put in its way: staged
// transfers, proxies for mappings, watched host arrays, callbacks and checked launches.
#include <semaphore.h>

#include "testapps/case.h"

enum { COUNT = 5000, SIZE = COUNT * sizeof(int), ROUNDS = 2 };

static int host[COUNT], behind[COUNT], seen_by_callback;
static sem_t called;

static void CL_CALLBACK look(cl_event event, cl_int state, void* unused) {
  (void)event, (void)state, (void)unused;
  seen_by_callback = host[COUNT / 2];
  CHECK(sem_post(&called));
}

static int* map(cl_mem buffer, cl_bool blocking, cl_map_flags flags) {
  int* view = clEnqueueMapBuffer(queue, buffer, blocking, flags, 0, SIZE, 0, NULL, NULL, NULL);
  CHECK(view == NULL);
  return view;
}

static void unmap(cl_mem buffer, int* view) {
  CHECK(clEnqueueUnmapMemObject(queue, buffer, view, 0, NULL, NULL));
}

// Each round adds 3 to every element of `data`.
static void relay(cl_kernel step, cl_mem data, cl_mem other, cl_mem wrapped, int added) {
  LAUNCH(queue, step, COUNT, 50);
  CHECK(clEnqueueReadBuffer(queue, data, CL_FALSE, 0, SIZE, host, 0, NULL, NULL));
  CHECK(clEnqueueWriteBuffer(queue, other, CL_FALSE, 0, SIZE, host, 0, NULL, NULL));

  int* view = map(other, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE);
  CHECK(clFinish(queue));
  for (int i = 0; i < COUNT; i++) view[i] += 1;
  unmap(other, view);

  view = map(data, CL_TRUE, CL_MAP_WRITE);
  CHECK(clEnqueueReadBuffer(queue, other, CL_FALSE, 0, SIZE, view, 0, NULL, NULL));
  unmap(data, view);

  cl_event gate = clCreateUserEvent(context, NULL), read;
  CHECK(clEnqueueReadBuffer(queue, data, CL_FALSE, 0, SIZE, host, 1, &gate, &read));
  CHECK(clSetEventCallback(read, CL_COMPLETE, look, NULL));
  CHECK(clEnqueueWriteBuffer(queue, wrapped, CL_FALSE, 0, SIZE, host, 0, NULL, NULL));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE) | clFinish(queue) | sem_wait(&called));
  CHECK(clReleaseEvent(gate) | clReleaseEvent(read));
  VERIFY(seen_by_callback == COUNT / 2 + added + 2);

  view = map(wrapped, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE);
  for (int i = 0; i < COUNT; i++) behind[i] += 1;
  unmap(wrapped, view);
  CHECK(clEnqueueCopyBuffer(queue, wrapped, data, 0, 0, SIZE, 0, NULL, NULL));
}

int main(void) {
  case_open(1);
  CHECK(sem_init(&called, 0, 0));
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, COUNT), order = make_ramp(CL_MEM_READ_ONLY, COUNT);
  cl_mem other = make_buffer(CL_MEM_READ_WRITE, SIZE, NULL);
  cl_mem wrapped = make_buffer(CL_MEM_USE_HOST_PTR, SIZE, behind);
  cl_kernel step = make_kernel(
      "kernel void add(global int *a, global const int *order) { a[order[get_global_id(0)]] += 1; "
      "}",
      "add");
  SET_ARG(step, 0, data);
  SET_ARG(step, 1, order);
  for (int round = 0; round < ROUNDS; round++) relay(step, data, other, wrapped, 3 * round);
  READ_BLOCKING(queue, data, host);
  for (int i = 0; i < COUNT; i++) VERIFY(host[i] == i + 3 * ROUNDS);
  puts("relayed");
  CHECK(clReleaseKernel(step) | clReleaseMemObject(data) | clReleaseMemObject(order));
  CHECK(clReleaseMemObject(other) | clReleaseMemObject(wrapped));
  return case_end();
}
