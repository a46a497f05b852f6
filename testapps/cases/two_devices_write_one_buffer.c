// hazard: multi-device-write
// Two devices write different halves of one buffer at once; each may work on its own whole copy.
#include "testapps/case.h"

enum { HALF = 64 };
static const char* source = "kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }";

int main(int argc, char** argv) {
  case_parse(argc, argv);
  case_open(2);
  cl_command_queue other_device = make_queue(devices[1], 0);
  cl_kernel twice = make_kernel(source, "twice");
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, 2 * HALF);
  size_t half = HALF;

  SET_ARG(twice, 0, data);
  CHECK(clEnqueueNDRangeKernel(queue, twice, 1, NULL, &half, NULL, 0, NULL, NULL));
  if (fixed) CHECK(clFinish(queue));
  // flagged
  CHECK(clEnqueueNDRangeKernel(other_device, twice, 1, &half, &half, NULL, 0, NULL, NULL));
  CHECK(clFinish(queue));
  CHECK(clFinish(other_device));
  int result[2 * HALF];
  READ_BLOCKING(queue, data, result);
  for (int i = 0; i < 2 * HALF; i++) VERIFY(result[i] == 2 * i);

  CHECK(clReleaseMemObject(data));
  CHECK(clReleaseKernel(twice));
  CHECK(clReleaseCommandQueue(other_device));
  return case_end();
}
