// hazard: error unsynced-host-write
// The host goes on updating an array that a non-blocking write has yet to upload.
#include "testapps/case.h"

enum { N = 64, BYTES = N * sizeof(int) };

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_mem snapshot = make_buffer(CL_MEM_READ_WRITE, BYTES, NULL);
  int* state = calloc(N, sizeof(int));
  cl_event uploaded;

  CHECK(clEnqueueWriteBuffer(queue, snapshot, CL_FALSE, 0, BYTES, state, 0, NULL, &uploaded));
  if (fixed) CHECK(clWaitForEvents(1, &uploaded));
  for (int i = 0; i < N; i++) {
    // flagged
    state[i] += 1;
  }

  int result[N];
  READ_BLOCKING(queue, snapshot, result);
  for (int i = 0; i < N; i++) VERIFY(result[i] == 0 && state[i] == 1);

  free(state);
  CHECK(clReleaseEvent(uploaded));
  CHECK(clReleaseMemObject(snapshot));
  return case_end();
}
