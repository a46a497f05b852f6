// hazard: none
// A non-blocking read targets a stack variable while the thread keeps using the stack around it.
#include "testapps/case.h"

enum { N = 64 };

static int fibonacci(int n) {
  volatile int on_stack = n;
  return n < 2 ? on_stack : fibonacci(n - 1) + fibonacci(n - 2);
}

int main(void) {
  case_open(1);
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);
  int value = -1;
  cl_event read_done;

  CHECK(clEnqueueReadBuffer(queue, data, CL_FALSE, 42 * sizeof(int), sizeof value, &value, 0, NULL,
                            &read_done));
  CHECK(clFlush(queue));
  volatile int meanwhile = fibonacci(10);
  CHECK(clWaitForEvents(1, &read_done));
  VERIFY(value == 42 && meanwhile == 55);

  CHECK(clReleaseEvent(read_done));
  CHECK(clReleaseMemObject(data));
  return case_end();
}
