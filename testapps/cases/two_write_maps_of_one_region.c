// hazard: error map-overlap
// A second host view maps a buffer for writing while the first view still has it mapped for
// writing.
#include "testapps/case.h"

enum { N = 64 };

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);
  const cl_map_flags rw = CL_MAP_READ | CL_MAP_WRITE;
  int result[N];
  cl_int err;

  int* first = clEnqueueMapBuffer(queue, data, CL_TRUE, rw, 0, sizeof result, 0, NULL, NULL, &err);
  CHECK(err);
  first[0] = 100;
  if (fixed) CHECK(clEnqueueUnmapMemObject(queue, data, first, 0, NULL, NULL));

  // flagged
  int* second = clEnqueueMapBuffer(queue, data, CL_TRUE, rw, 0, sizeof result, 0, NULL, NULL, &err);
  VERIFY(err == CL_SUCCESS);  // a driver may refuse the overlapping map
  if (err == CL_SUCCESS) {
    second[1] = 200;
    CHECK(clEnqueueUnmapMemObject(queue, data, second, 0, NULL, NULL));
  }
  if (!fixed) CHECK(clEnqueueUnmapMemObject(queue, data, first, 0, NULL, NULL));

  READ_BLOCKING(queue, data, result);
  VERIFY(result[0] == 100 && result[1] == 200 && result[2] == 2);
  CHECK(clReleaseMemObject(data));
  return case_end();
}
