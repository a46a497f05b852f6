// hazard: kernel-race
// A loop refills a local tile with no barrier after the reads, so fast items overwrite it early.
#include "testapps/case.h"

enum { GROUP = 16, TILES = 4, N = GROUP * TILES };
static const char* source =
    "kernel void tiled_sum(global const int *in, global int *out, int tiles) {\n"
    "    local int tile[16];\n"
    "    int lid = get_local_id(0), sum = 0;\n"
    "    for (int t = 0; t < tiles; t++) {\n"
    "        tile[lid] = in[16 * t + lid];\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        for (int k = 0; k < 16; k++) sum += tile[k];\n"
    "        if (FIXED) barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    }\n"
    "    out[lid] = sum;\n"
    "}\n";

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_kernel tiled_sum = make_kernel(source, "tiled_sum");
  int tiles = TILES, result[GROUP];
  cl_mem in = make_ramp(CL_MEM_READ_ONLY, N);
  cl_mem out = make_buffer(CL_MEM_WRITE_ONLY, sizeof result, NULL);

  SET_ARG(tiled_sum, 0, in);
  SET_ARG(tiled_sum, 1, out);
  SET_ARG(tiled_sum, 2, tiles);
  LAUNCH(queue, tiled_sum, GROUP, GROUP);
  READ_BLOCKING(queue, out, result);
  for (int i = 0; i < GROUP; i++) VERIFY(result[i] == N * (N - 1) / 2);

  CHECK(clReleaseMemObject(in));
  CHECK(clReleaseMemObject(out));
  CHECK(clReleaseKernel(tiled_sum));
  return case_end();
}
