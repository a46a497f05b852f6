// hazard: kernel-bounds
// A local argument has one slot per item, but each item stores into the slot after its own.
#include "testapps/case.h"

enum { N = 32, GROUP = 16 };
static const char* source =
    "kernel void shift(global int *data, local int *slots) {\n"
    "    size_t lid = get_local_id(0), gid = get_global_id(0);\n"
    "    if (lid == 0) slots[0] = -1;\n"
    "    if (!FIXED || lid + 1 < get_local_size(0)) slots[lid + 1] = data[gid];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    data[gid] = slots[lid];\n"
    "}\n";

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_kernel shift = make_kernel(source, "shift");
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);

  SET_ARG(shift, 0, data);
  CHECK(clSetKernelArg(shift, 1, GROUP * sizeof(int), NULL));
  LAUNCH(queue, shift, N, GROUP);
  int result[N];
  READ_BLOCKING(queue, data, result);
  for (int i = 0; i < N; i++) VERIFY(result[i] == (i % GROUP ? i - 1 : -1));

  CHECK(clReleaseMemObject(data));
  CHECK(clReleaseKernel(shift));
  return case_end();
}
