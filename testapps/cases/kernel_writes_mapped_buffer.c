// hazard: mapped-in-use
// Progress counters are mapped for reading and are still mapped when the next kernel updates them.
#include "testapps/case.h"

enum { N = 64 };
static const char* source = "kernel void advance(global int *a) { a[get_global_id(0)] += 1; }";

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_kernel advance = make_kernel(source, "advance");
  cl_mem counters = make_ramp(CL_MEM_READ_WRITE, N);
  int result[N];
  cl_int err;

  int* view = clEnqueueMapBuffer(queue, counters, CL_TRUE, CL_MAP_READ, 0, sizeof result, 0, NULL,
                                 NULL, &err);
  CHECK(err);
  VERIFY(view[5] == 5);
  if (fixed) CHECK(clEnqueueUnmapMemObject(queue, counters, view, 0, NULL, NULL));
  SET_ARG(advance, 0, counters);
  // flagged
  LAUNCH(queue, advance, N, 16);
  CHECK(clFinish(queue));
  if (!fixed) CHECK(clEnqueueUnmapMemObject(queue, counters, view, 0, NULL, NULL));

  READ_BLOCKING(queue, counters, result);
  for (int i = 0; i < N; i++) VERIFY(result[i] == i + 1);
  CHECK(clReleaseMemObject(counters));
  CHECK(clReleaseKernel(advance));
  return case_end();
}
