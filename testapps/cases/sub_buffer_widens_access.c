// hazard: error api-error
// A sub-buffer asks for read-write access to a read-only parent, and the error code is ignored.
#include "testapps/case.h"

enum { N = 64 };

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_mem weights = make_ramp(CL_MEM_READ_ONLY, 2 * N);
  int result[N] = {0};
  cl_buffer_region region = {0, sizeof result};
  cl_mem_flags flags = fixed ? 0 : CL_MEM_READ_WRITE;  // 0 inherits the parent's access
  cl_int err;

  // flagged
  cl_mem part = clCreateSubBuffer(weights, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, &err);
  if (part) {
    READ_BLOCKING(queue, part, result);
    CHECK(clReleaseMemObject(part));
  }
  for (int i = 0; i < N; i++) VERIFY(result[i] == i);

  CHECK(clReleaseMemObject(weights));
  return case_end();
}
