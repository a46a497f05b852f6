// hazard: uninit-read
// y = x + beta * y runs with beta = 0 on a buffer nobody has written; a stray NaN in it survives.
#include "testapps/case.h"

enum { N = 64 };
static const char* source =
    "kernel void blend(global const int *x, global float *y, float beta) {\n"
    "    size_t i = get_global_id(0);\n"
    "    y[i] = x[i] + beta * y[i];\n"
    "}\n";

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_kernel blend = make_kernel(source, "blend");
  float zero = 0, result[N];
  cl_mem x = make_ramp(CL_MEM_READ_ONLY, N);
  cl_mem y = make_buffer(CL_MEM_READ_WRITE, sizeof result, NULL);

  if (fixed)
    CHECK(clEnqueueFillBuffer(queue, y, &zero, sizeof zero, 0, sizeof result, 0, NULL, NULL));
  SET_ARG(blend, 0, x);
  SET_ARG(blend, 1, y);
  SET_ARG(blend, 2, zero);
  LAUNCH(queue, blend, N, 16);
  READ_BLOCKING(queue, y, result);
  for (int i = 0; i < N; i++) VERIFY(result[i] == i);

  CHECK(clReleaseMemObject(x));
  CHECK(clReleaseMemObject(y));
  CHECK(clReleaseKernel(blend));
  return case_end();
}
