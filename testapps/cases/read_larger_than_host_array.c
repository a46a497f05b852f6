// hazard: error host-ptr-bounds
// A read uses the padded size of the device buffer, one element more than the host array holds.
// The overrun lands in the allocator's slack, so it shows only against the requested size.
#include "testapps/case.h"

enum { COUNT = 63, PADDED = 64 };

static int* download(cl_mem buffer) {
  int* values = malloc(COUNT * sizeof(int));
  size_t bytes = (fixed ? COUNT : PADDED) * sizeof(int);
  // flagged
  CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, values, 0, NULL, NULL));
  return values;
}

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, PADDED);

  int* result = download(data);
  for (int i = 0; i < COUNT; i++) VERIFY(result[i] == i);

  free(result);
  CHECK(clReleaseMemObject(data));
  return case_end();
}
