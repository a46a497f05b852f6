// hazard: access-flags
// Input and output swap roles at every step, so the second step writes a CL_MEM_READ_ONLY buffer.
#include "testapps/case.h"

enum { N = 64 };
static const char* source =
    "kernel void evolve(global const int *current, global int *next) {\n"
    "    next[get_global_id(0)] = current[get_global_id(0)] + 1;\n"
    "}\n";

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_kernel evolve = make_kernel(source, "evolve");
  cl_mem state[2] = {make_ramp(fixed ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY, N),
                     make_ramp(CL_MEM_READ_WRITE, N)};

  for (int step = 0; step < 2; step++) {
    SET_ARG(evolve, 0, state[step % 2]);
    SET_ARG(evolve, 1, state[1 - step % 2]);
    LAUNCH(queue, evolve, N, 16);
  }
  int result[N];
  READ_BLOCKING(queue, state[0], result);
  for (int i = 0; i < N; i++) VERIFY(result[i] == i + 2);

  CHECK(clReleaseMemObject(state[0]));
  CHECK(clReleaseMemObject(state[1]));
  CHECK(clReleaseKernel(evolve));
  return case_end();
}
