// hazard: warning map-leak
// A search returns as soon as it finds a match, so the buffer is released while still mapped.
#include "testapps/case.h"

enum { N = 64 };

static int find(cl_mem haystack, int needle) {
  cl_int err;
  // flagged
  int* view = clEnqueueMapBuffer(queue, haystack, CL_TRUE, CL_MAP_READ, 0, N * sizeof(int), 0, NULL,
                                 NULL, &err);
  CHECK(err);
  for (int i = 0; i < N; i++) {
    if (view[i] != needle) continue;
    if (fixed) CHECK(clEnqueueUnmapMemObject(queue, haystack, view, 0, NULL, NULL));
    return i;
  }
  CHECK(clEnqueueUnmapMemObject(queue, haystack, view, 0, NULL, NULL));
  return -1;
}

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);
  int position = find(data, 17);
  VERIFY(position == 17);
  CHECK(clFinish(queue));
  CHECK(clReleaseMemObject(data));
  return case_end();
}
