// hazard: none
// A CL_MEM_ALLOC_HOST_PTR buffer stays mapped and serves as the host memory of another buffer's
// transfers.
#include "testapps/case.h"

enum { N = 64, BYTES = N * sizeof(int) };
static const char* source = "kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }";

int main(void) {
  case_open(1);
  cl_kernel twice = make_kernel(source, "twice");
  cl_mem pinned = make_buffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, BYTES, NULL);
  cl_mem data = make_buffer(CL_MEM_READ_WRITE, BYTES, NULL);
  cl_int err;
  int* staging = clEnqueueMapBuffer(queue, pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, BYTES, 0,
                                    NULL, NULL, &err);
  CHECK(err);

  SET_ARG(twice, 0, data);
  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < N; i++) staging[i] = i + round;
    CHECK(clEnqueueWriteBuffer(queue, data, CL_FALSE, 0, BYTES, staging, 0, NULL, NULL));
    LAUNCH(queue, twice, N, 16);
    CHECK(clEnqueueReadBuffer(queue, data, CL_FALSE, 0, BYTES, staging, 0, NULL, NULL));
    CHECK(clFinish(queue));
    for (int i = 0; i < N; i++) VERIFY(staging[i] == 2 * (i + round));
  }

  CHECK(clEnqueueUnmapMemObject(queue, pinned, staging, 0, NULL, NULL));
  CHECK(clReleaseMemObject(pinned));
  CHECK(clReleaseMemObject(data));
  CHECK(clReleaseKernel(twice));
  return case_end();
}
