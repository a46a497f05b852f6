// hazard: error host-ptr-alias
// Each loop pass wraps the same array in a new CL_MEM_USE_HOST_PTR buffer and fills it while the
// buffer from the pass before is still alive.
#include "testapps/case.h"

enum { N = 64, PASSES = 2 };

int main(int argc, char** argv) {
  case_begin(argc, argv);
  static int storage[PASSES][N];
  cl_mem buffers[PASSES];
  int result[N];

  for (int pass = 0; pass < PASSES; pass++) {
    int *host = storage[fixed ? pass : 0], value = pass + 1;
    // flagged
    buffers[pass] = make_buffer(CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, sizeof result, host);
    CHECK(clEnqueueFillBuffer(queue, buffers[pass], &value, sizeof value, 0, sizeof result, 0, NULL,
                              NULL));
    CHECK(clFinish(queue));
  }
  for (int pass = 0; pass < PASSES; pass++) {
    READ_BLOCKING(queue, buffers[pass], result);
    for (int i = 0; i < N; i++) VERIFY(result[i] == pass + 1);
    CHECK(clReleaseMemObject(buffers[pass]));
  }
  return case_end();
}
