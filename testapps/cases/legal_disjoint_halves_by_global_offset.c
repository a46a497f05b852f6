// hazard: none
// Two queues of one device update disjoint halves of one buffer, chosen by the global offset.
// No byte is shared, though the specification's rule on shared objects speaks of whole objects.
#include "testapps/case.h"

enum { HALF = 64 };
static const char* source = "kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }";

int main(void) {
  case_open(1);
  cl_command_queue queues[2] = {queue, make_queue(devices[0], 0)};
  cl_kernel twice = make_kernel(source, "twice");
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, 2 * HALF);

  SET_ARG(twice, 0, data);
  for (int q = 0; q < 2; q++) {
    size_t offset = q * HALF, items = HALF;
    CHECK(clEnqueueNDRangeKernel(queues[q], twice, 1, &offset, &items, NULL, 0, NULL, NULL));
    CHECK(clFlush(queues[q]));
  }
  for (int q = 0; q < 2; q++) CHECK(clFinish(queues[q]));
  int result[2 * HALF];
  READ_BLOCKING(queue, data, result);
  for (int i = 0; i < 2 * HALF; i++) VERIFY(result[i] == 2 * i);

  CHECK(clReleaseMemObject(data));
  CHECK(clReleaseKernel(twice));
  CHECK(clReleaseCommandQueue(queues[1]));
  return case_end();
}
