// hazard: sub-buffer-alias
// One queue writes the lower half through the parent while another writes the upper half through a
// sub-buffer. The bytes differ, but concurrent use of a buffer and its sub-buffer is undefined.
#include "testapps/case.h"

enum { HALF = 1024, HALF_BYTES = HALF * sizeof(int) };
static const char* source = "kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }";

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_command_queue second = make_queue(devices[0], 0);
  cl_kernel twice = make_kernel(source, "twice");
  cl_mem parent = make_ramp(CL_MEM_READ_WRITE, 2 * HALF);
  cl_mem lower = make_sub_buffer(parent, 0, HALF_BYTES);
  cl_mem upper = make_sub_buffer(parent, HALF_BYTES, HALF_BYTES);

  cl_mem first_share = fixed ? lower : parent;
  SET_ARG(twice, 0, first_share);
  LAUNCH(queue, twice, HALF, 16);
  SET_ARG(twice, 0, upper);
  // flagged
  LAUNCH(second, twice, HALF, 16);
  CHECK(clFinish(queue));
  CHECK(clFinish(second));
  int result[2 * HALF];
  READ_BLOCKING(queue, parent, result);
  for (int i = 0; i < 2 * HALF; i++) VERIFY(result[i] == 2 * i);

  CHECK(clReleaseMemObject(lower));
  CHECK(clReleaseMemObject(upper));
  CHECK(clReleaseMemObject(parent));
  CHECK(clReleaseKernel(twice));
  CHECK(clReleaseCommandQueue(second));
  return case_end();
}
