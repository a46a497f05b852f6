// hazard: none
// A tree reduction in local memory: fewer items work at each level, but all reach every barrier.
#include "testapps/case.h"

enum { GROUP = 32, GROUPS = 4, N = GROUP * GROUPS };
static const char* source =
    "kernel void reduce(global const int *in, global int *sums, local int *partial) {\n"
    "    size_t lid = get_local_id(0);\n"
    "    partial[lid] = in[get_global_id(0)];\n"
    "    for (size_t stride = get_local_size(0) / 2; stride > 0; stride /= 2) {\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        if (lid < stride) partial[lid] += partial[lid + stride];\n"
    "    }\n"
    "    if (lid == 0) sums[get_group_id(0)] = partial[0];\n"
    "}\n";

int main(void) {
  case_open(1);
  cl_kernel reduce = make_kernel(source, "reduce");
  int result[GROUPS];
  cl_mem in = make_ramp(CL_MEM_READ_ONLY, N);
  cl_mem sums = make_buffer(CL_MEM_WRITE_ONLY, sizeof result, NULL);

  SET_ARG(reduce, 0, in);
  SET_ARG(reduce, 1, sums);
  CHECK(clSetKernelArg(reduce, 2, GROUP * sizeof(int), NULL));
  LAUNCH(queue, reduce, N, GROUP);
  READ_BLOCKING(queue, sums, result);
  for (int g = 0; g < GROUPS; g++) VERIFY(result[g] == g * GROUP * GROUP + GROUP * (GROUP - 1) / 2);

  CHECK(clReleaseMemObject(in));
  CHECK(clReleaseMemObject(sums));
  CHECK(clReleaseKernel(reduce));
  return case_end();
}
