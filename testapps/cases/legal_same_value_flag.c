// hazard: none
// Benign: many items store the same value to one flag that none of them reads.
// Formally a data race, but every order gives the same result.
#include "testapps/case.h"

enum { N = 64 };
static const char* source =
    "kernel void any_odd(global const int *in, global int *flag) {\n"
    "    if (in[get_global_id(0)] & 1) *flag = 1;\n"
    "}\n";

int main(void) {
  case_open(1);
  cl_kernel any_odd = make_kernel(source, "any_odd");
  int result[1] = {0};
  cl_mem in = make_ramp(CL_MEM_READ_ONLY, N);
  cl_mem flag = make_buffer(CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof result, result);

  SET_ARG(any_odd, 0, in);
  SET_ARG(any_odd, 1, flag);
  LAUNCH(queue, any_odd, N, 16);
  READ_BLOCKING(queue, flag, result);
  VERIFY(result[0] == 1);

  CHECK(clReleaseMemObject(in));
  CHECK(clReleaseMemObject(flag));
  CHECK(clReleaseKernel(any_odd));
  return case_end();
}
