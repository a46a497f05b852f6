// hazard: error deadlock
// The only thread blocks on a read queued behind a user event that it would complete afterwards.
#include "testapps/case.h"

enum { N = 64 };
static const char* source = "kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }";

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_kernel twice = make_kernel(source, "twice");
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);
  size_t items = N;
  int result[N];
  cl_int err;
  cl_event gate = clCreateUserEvent(context, &err);
  CHECK(err);

  SET_ARG(twice, 0, data);
  CHECK(clEnqueueNDRangeKernel(queue, twice, 1, NULL, &items, NULL, 1, &gate, NULL));
  if (fixed) CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  // flagged
  READ_BLOCKING(queue, data, result);
  if (!fixed) CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  for (int i = 0; i < N; i++) VERIFY(result[i] == 2 * i);

  CHECK(clReleaseEvent(gate));
  CHECK(clReleaseMemObject(data));
  CHECK(clReleaseKernel(twice));
  return case_end();
}
