// hazard: none
// Two queues pass one read-write buffer to a non-const kernel argument that the kernel only reads.
#include "testapps/case.h"

enum { N = 64 };
static const char* source =
    "kernel void add_one(global int *in, global int *out) {\n"
    "    out[get_global_id(0)] = in[get_global_id(0)] + 1;\n"
    "}\n";

int main(void) {
  case_open(1);
  cl_command_queue queues[2] = {queue, make_queue(devices[0], 0)};
  cl_kernel add_one = make_kernel(source, "add_one");
  cl_mem shared = make_ramp(CL_MEM_READ_WRITE, N), out[2];
  int result[N];

  SET_ARG(add_one, 0, shared);
  for (int q = 0; q < 2; q++) {
    out[q] = make_buffer(CL_MEM_READ_WRITE, sizeof result, NULL);
    SET_ARG(add_one, 1, out[q]);
    LAUNCH(queues[q], add_one, N, 16);
    CHECK(clFlush(queues[q]));
  }
  for (int q = 0; q < 2; q++) {
    READ_BLOCKING(queues[q], out[q], result);
    for (int i = 0; i < N; i++) VERIFY(result[i] == i + 1);
    CHECK(clReleaseMemObject(out[q]));
  }

  CHECK(clReleaseMemObject(shared));
  CHECK(clReleaseKernel(add_one));
  CHECK(clReleaseCommandQueue(queues[1]));
  return case_end();
}
