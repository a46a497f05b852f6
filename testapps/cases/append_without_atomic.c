// hazard: kernel-race
// Items that find a match claim an output slot with a plain increment of the shared count.
#include "testapps/case.h"

enum { N = 64, MATCHES = 4 };
static const char* source =
    "kernel void search(global const int *in, global int *found) {\n"
    "    int value = in[get_global_id(0)];\n"
    "    if (value % 16 != 3) return;\n"
    "    int slot = FIXED ? atomic_inc(&found[0]) : found[0]++;\n"
    "    found[1 + slot] = value;\n"
    "}\n";

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_kernel search = make_kernel(source, "search");
  int result[1 + MATCHES] = {0};  // the count, then the matches
  cl_mem in = make_ramp(CL_MEM_READ_ONLY, N);
  cl_mem found = make_buffer(CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof result, result);

  SET_ARG(search, 0, in);
  SET_ARG(search, 1, found);
  LAUNCH(queue, search, N, 32);
  READ_BLOCKING(queue, found, result);
  VERIFY(result[0] == MATCHES);
  VERIFY(result[1] + result[2] + result[3] + result[4] == 3 + 19 + 35 + 51);

  CHECK(clReleaseMemObject(in));
  CHECK(clReleaseMemObject(found));
  CHECK(clReleaseKernel(search));
  return case_end();
}
