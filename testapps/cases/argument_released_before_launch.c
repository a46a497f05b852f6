// hazard: error use-after-release
// A buffer is released between clSetKernelArg and the launch; being an argument does not keep it
// alive.
#include "testapps/case.h"

enum { N = 64 };
static const char* source =
    "kernel void add_one(global const int *in, global int *out) {\n"
    "    out[get_global_id(0)] = in[get_global_id(0)] + 1;\n"
    "}\n";

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_kernel add_one = make_kernel(source, "add_one");
  cl_mem in = make_ramp(CL_MEM_READ_ONLY, N), out = make_ramp(CL_MEM_WRITE_ONLY, N);

  SET_ARG(add_one, 0, in);
  SET_ARG(add_one, 1, out);
  if (!fixed) CHECK(clReleaseMemObject(in));
  // flagged
  LAUNCH(queue, add_one, N, 16);
  if (fixed) CHECK(clReleaseMemObject(in));

  int result[N];
  READ_BLOCKING(queue, out, result);
  for (int i = 0; i < N; i++) VERIFY(result[i] == i + 1);
  CHECK(clReleaseMemObject(out));
  CHECK(clReleaseKernel(add_one));
  return case_end();
}
