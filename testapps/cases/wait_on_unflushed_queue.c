// hazard: warning missing-flush
// A blocking read waits for an event of another queue that was never flushed; a lazy driver hangs.
#include "testapps/case.h"

enum { N = 64 };
static const char* source = "kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }";

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_command_queue transfers = make_queue(devices[0], 0);
  cl_kernel twice = make_kernel(source, "twice");
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);
  size_t items = N;
  int result[N];
  cl_event computed;

  SET_ARG(twice, 0, data);
  CHECK(clEnqueueNDRangeKernel(queue, twice, 1, NULL, &items, NULL, 0, NULL, &computed));
  if (fixed) CHECK(clFlush(queue));
  // flagged
  CHECK(
      clEnqueueReadBuffer(transfers, data, CL_TRUE, 0, sizeof result, result, 1, &computed, NULL));
  for (int i = 0; i < N; i++) VERIFY(result[i] == 2 * i);

  CHECK(clReleaseEvent(computed));
  CHECK(clReleaseMemObject(data));
  CHECK(clReleaseKernel(twice));
  CHECK(clReleaseCommandQueue(transfers));
  return case_end();
}
