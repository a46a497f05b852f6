// hazard: command-race
// On an out-of-order queue a blocking read does not wait for the kernel enqueued before it.
#include "testapps/case.h"

enum { N = 64 };
static const char* source = "kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }";

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_command_queue unordered = make_queue(devices[0], CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_kernel twice = make_kernel(source, "twice");
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);

  SET_ARG(twice, 0, data);
  LAUNCH(unordered, twice, N, 16);
  if (fixed) CHECK(clEnqueueBarrierWithWaitList(unordered, 0, NULL, NULL));
  int result[N];
  // flagged
  READ_BLOCKING(unordered, data, result);
  for (int i = 0; i < N; i++) VERIFY(result[i] == 2 * i);

  CHECK(clFinish(unordered));
  CHECK(clReleaseMemObject(data));
  CHECK(clReleaseKernel(twice));
  CHECK(clReleaseCommandQueue(unordered));
  return case_end();
}
