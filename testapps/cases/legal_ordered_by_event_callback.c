// hazard: none
// The completion callback of a non-blocking read uses the data, then wakes the main thread to use
// it too.
#include <semaphore.h>
#include "testapps/case.h"

enum { N = 64 };
static int result[N], total;
static sem_t arrived;

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void* values) {
  (void)event;
  VERIFY(status == CL_COMPLETE);
  for (int i = 0; i < N; i++) total += ((int*)values)[i];
  CHECK(sem_post(&arrived));
}

int main(void) {
  case_open(1);
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);
  cl_event read_done;
  CHECK(sem_init(&arrived, 0, 0));

  CHECK(clEnqueueReadBuffer(queue, data, CL_FALSE, 0, sizeof result, result, 0, NULL, &read_done));
  CHECK(clSetEventCallback(read_done, CL_COMPLETE, on_complete, result));
  CHECK(clFlush(queue));
  CHECK(sem_wait(&arrived));
  VERIFY(total == N * (N - 1) / 2);
  for (int i = 0; i < N; i++) VERIFY(result[i] == i);

  CHECK(clReleaseEvent(read_done));
  CHECK(clReleaseMemObject(data));
  return case_end();
}
