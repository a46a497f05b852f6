// hazard: error host-ptr-freed
// A temporary array is uploaded with a non-blocking write and freed straight away.
#include "testapps/case.h"

enum { N = 64, BYTES = N * sizeof(int) };

static cl_mem upload_squares(void) {
  cl_mem buffer = make_buffer(CL_MEM_READ_ONLY, BYTES, NULL);
  int* temporary = malloc(BYTES);
  for (int i = 0; i < N; i++) temporary[i] = i * i;
  cl_bool blocking = fixed ? CL_TRUE : CL_FALSE;
  CHECK(clEnqueueWriteBuffer(queue, buffer, blocking, 0, BYTES, temporary, 0, NULL, NULL));
  // flagged
  free(temporary);
  return buffer;
}

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_mem squares = upload_squares();

  int result[N];
  READ_BLOCKING(queue, squares, result);
  for (int i = 0; i < N; i++) VERIFY(result[i] == i * i);

  CHECK(clReleaseMemObject(squares));
  return case_end();
}
