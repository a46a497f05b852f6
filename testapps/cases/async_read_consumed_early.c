// hazard: error unsynced-host-read
// The host sums the destination of a non-blocking read without waiting for the read to finish.
#include "testapps/case.h"

enum { N = 64 };
static const char* source = "kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }";

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_kernel twice = make_kernel(source, "twice");
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);
  int* result = calloc(N, sizeof(int));

  SET_ARG(twice, 0, data);
  LAUNCH(queue, twice, N, 16);
  CHECK(clEnqueueReadBuffer(queue, data, CL_FALSE, 0, N * sizeof(int), result, 0, NULL, NULL));
  CHECK(fixed ? clFinish(queue) : clFlush(queue));
  volatile int total = 0;
  for (int i = 0; i < N; i++) {
    // flagged
    total += result[i];
  }
  VERIFY(total == N * (N - 1));

  CHECK(clFinish(queue));
  free(result);
  CHECK(clReleaseMemObject(data));
  CHECK(clReleaseKernel(twice));
  return case_end();
}
