// hazard: error use-after-unmap
// A slice taken from a mapped region is read after the region has been unmapped.
#include "testapps/case.h"

enum { N = 64 };

static int sum_of_four(const volatile int* values) {
  // flagged
  return values[0] + values[1] + values[2] + values[3];
}

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);
  cl_int err;
  int total = 0;

  int* view = clEnqueueMapBuffer(queue, data, CL_TRUE, CL_MAP_READ, 0, N * sizeof(int), 0, NULL,
                                 NULL, &err);
  CHECK(err);
  const int* slice = view + 10;
  if (fixed) total = sum_of_four(slice);
  CHECK(clEnqueueUnmapMemObject(queue, data, view, 0, NULL, NULL));
  CHECK(clFinish(queue));
  if (!fixed) total = sum_of_four(slice);
  VERIFY(total == 46);

  CHECK(clReleaseMemObject(data));
  return case_end();
}
