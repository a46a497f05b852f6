// hazard: barrier-divergence
// Surplus items of the last work-group return early and never reach the barrier the others wait at.
#include "testapps/case.h"

enum { COUNT = 28, PADDED = 32, GROUP = 16 };
static const char* source =
    "kernel void look_up(global int *data, int count) {\n"
    "    local int table[4];\n"
    "    int lid = get_local_id(0), gid = get_global_id(0);\n"
    "    if (!FIXED && gid >= count) return;\n"
    "    if (lid < 4) table[lid] = 100 * lid;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    if (gid < count) data[gid] = table[data[gid] & 3];\n"
    "}\n";

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_kernel look_up = make_kernel(source, "look_up");
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, PADDED);
  int count = COUNT, result[COUNT];

  SET_ARG(look_up, 0, data);
  SET_ARG(look_up, 1, count);
  LAUNCH(queue, look_up, PADDED, GROUP);
  READ_BLOCKING(queue, data, result);
  for (int i = 0; i < COUNT; i++) VERIFY(result[i] == 100 * (i & 3));

  CHECK(clReleaseMemObject(data));
  CHECK(clReleaseKernel(look_up));
  return case_end();
}
