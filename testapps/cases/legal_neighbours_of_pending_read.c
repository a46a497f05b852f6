// hazard: none
// While a read is held pending, the host updates the ints on either side of its destination, in the
// same page.
#include "testapps/case.h"

enum { N = 64, PAGE = 4096 };
struct frame {
  volatile int before;
  int values[N];
  volatile int after;
};

int main(void) {
  case_open(1);
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);
  void* page;
  CHECK(posix_memalign(&page, PAGE, PAGE));
  struct frame* frame = memset(page, 0, PAGE);
  cl_int err;
  cl_event gate = clCreateUserEvent(context, &err);
  CHECK(err);

  CHECK(clEnqueueReadBuffer(queue, data, CL_FALSE, 0, sizeof frame->values, frame->values, 1, &gate,
                            NULL));
  for (int i = 0; i < 100; i++) {
    frame->before += 1;
    frame->after += 2;
  }
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFinish(queue));
  VERIFY(frame->before == 100 && frame->after == 200);
  for (int i = 0; i < N; i++) VERIFY(frame->values[i] == i);

  free(page);
  CHECK(clReleaseEvent(gate));
  CHECK(clReleaseMemObject(data));
  return case_end();
}
