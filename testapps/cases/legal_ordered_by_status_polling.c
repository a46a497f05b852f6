// hazard: none
// The host polls a non-blocking read until its status is CL_COMPLETE and only then uses the data.
#include <sched.h>
#include "testapps/case.h"

enum { N = 64 };

int main(void) {
  case_open(1);
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);
  int* result = malloc(N * sizeof(int));
  cl_event read_done;
  cl_int status;

  CHECK(
      clEnqueueReadBuffer(queue, data, CL_FALSE, 0, N * sizeof(int), result, 0, NULL, &read_done));
  CHECK(clFlush(queue));
  do {
    sched_yield();
    CHECK(
        clGetEventInfo(read_done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
  } while (status > CL_COMPLETE);
  VERIFY(status == CL_COMPLETE);
  for (int i = 0; i < N; i++) VERIFY(result[i] == i);

  free(result);
  CHECK(clReleaseEvent(read_done));
  CHECK(clReleaseMemObject(data));
  return case_end();
}
