// hazard: error map-access
// The host clears a buffer through a mapping that was requested for reading only.
#include "testapps/case.h"

enum { N = 64 };

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);
  cl_map_flags flags = fixed ? CL_MAP_WRITE : CL_MAP_READ;
  int result[N];
  cl_int err;

  int* view =
      clEnqueueMapBuffer(queue, data, CL_TRUE, flags, 0, sizeof result, 0, NULL, NULL, &err);
  CHECK(err);
  // flagged
  memset(view, 0, sizeof result);
  CHECK(clEnqueueUnmapMemObject(queue, data, view, 0, NULL, NULL));

  READ_BLOCKING(queue, data, result);
  for (int i = 0; i < N; i++) VERIFY(result[i] == 0);

  CHECK(clReleaseMemObject(data));
  return case_end();
}
