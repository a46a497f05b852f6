// hazard: kernel-uninit
// Each item adds into its slot of a local array that was never set to zero.
#include "testapps/case.h"

enum { GROUP = 16, ROWS = 4 };
static const char* source =
    "kernel void column_sums(global const int *in, global int *out, int rows) {\n"
    "    local int sums[16];\n"
    "    int lid = get_local_id(0);\n"
    "    if (FIXED) sums[lid] = 0;\n"
    "    for (int row = 0; row < rows; row++) sums[lid] += in[16 * row + lid];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    out[15 - lid] = sums[15 - lid];\n"
    "}\n";

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_kernel column_sums = make_kernel(source, "column_sums");
  int rows = ROWS, result[GROUP];
  cl_mem in = make_ramp(CL_MEM_READ_ONLY, ROWS * GROUP);
  cl_mem out = make_buffer(CL_MEM_WRITE_ONLY, sizeof result, NULL);

  SET_ARG(column_sums, 0, in);
  SET_ARG(column_sums, 1, out);
  SET_ARG(column_sums, 2, rows);
  LAUNCH(queue, column_sums, GROUP, GROUP);
  READ_BLOCKING(queue, out, result);
  for (int i = 0; i < GROUP; i++) VERIFY(result[i] == 4 * i + 96);

  CHECK(clReleaseMemObject(in));
  CHECK(clReleaseMemObject(out));
  CHECK(clReleaseKernel(column_sums));
  return case_end();
}
