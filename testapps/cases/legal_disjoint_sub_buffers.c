// hazard: none
// Two queues update adjacent sub-buffers at once; the parent is read only after both have finished.
#include "testapps/case.h"

enum { HALF = 1024, HALF_BYTES = HALF * sizeof(int) };
static const char* source = "kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }";

int main(void) {
  case_open(1);
  cl_command_queue queues[2] = {queue, make_queue(devices[0], 0)};
  cl_kernel twice = make_kernel(source, "twice");
  cl_mem parent = make_ramp(CL_MEM_READ_WRITE, 2 * HALF);
  cl_mem halves[2] = {make_sub_buffer(parent, 0, HALF_BYTES),
                      make_sub_buffer(parent, HALF_BYTES, HALF_BYTES)};

  for (int q = 0; q < 2; q++) {
    SET_ARG(twice, 0, halves[q]);
    LAUNCH(queues[q], twice, HALF, 16);
    CHECK(clFlush(queues[q]));
  }
  for (int q = 0; q < 2; q++) CHECK(clFinish(queues[q]));
  int result[2 * HALF];
  READ_BLOCKING(queue, parent, result);
  for (int i = 0; i < 2 * HALF; i++) VERIFY(result[i] == 2 * i);

  for (int q = 0; q < 2; q++) CHECK(clReleaseMemObject(halves[q]));
  CHECK(clReleaseMemObject(parent));
  CHECK(clReleaseKernel(twice));
  CHECK(clReleaseCommandQueue(queues[1]));
  return case_end();
}
