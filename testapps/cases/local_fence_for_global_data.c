// hazard: barrier-fence
// Items of one work-group exchange values through global memory across a local-only barrier.
#include "testapps/case.h"

enum { N = 32, GROUP = 16 };
static const char* source =
    "kernel void swap_pairs(global int *scratch, global int *out) {\n"
    "    size_t i = get_global_id(0);\n"
    "    scratch[i] = 10 * i;\n"
    "    barrier(FIXED ? CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE);\n"
    "    out[i] = scratch[i ^ 1];\n"
    "}\n";

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_kernel swap_pairs = make_kernel(source, "swap_pairs");
  int result[N];
  cl_mem scratch = make_ramp(CL_MEM_READ_WRITE, N);
  cl_mem out = make_buffer(CL_MEM_WRITE_ONLY, sizeof result, NULL);

  SET_ARG(swap_pairs, 0, scratch);
  SET_ARG(swap_pairs, 1, out);
  LAUNCH(queue, swap_pairs, N, GROUP);
  READ_BLOCKING(queue, out, result);
  for (int i = 0; i < N; i++) VERIFY(result[i] == 10 * (i ^ 1));

  CHECK(clReleaseMemObject(scratch));
  CHECK(clReleaseMemObject(out));
  CHECK(clReleaseKernel(swap_pairs));
  return case_end();
}
