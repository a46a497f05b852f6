// hazard: warning object-leak
// Each call chains two kernels through an event and never releases that event.
#include "testapps/case.h"

enum { N = 64, CALLS = 8 };
static const char* source = "kernel void bump(global int *a) { a[get_global_id(0)] += 1; }";

static void bump_twice(cl_kernel bump) {
  size_t items = N;
  cl_event first_done;
  // flagged
  CHECK(clEnqueueNDRangeKernel(queue, bump, 1, NULL, &items, NULL, 0, NULL, &first_done));
  CHECK(clEnqueueNDRangeKernel(queue, bump, 1, NULL, &items, NULL, 1, &first_done, NULL));
  if (fixed) CHECK(clReleaseEvent(first_done));
}

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_kernel bump = make_kernel(source, "bump");
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);

  SET_ARG(bump, 0, data);
  for (int call = 0; call < CALLS; call++) bump_twice(bump);
  int result[N];
  READ_BLOCKING(queue, data, result);
  for (int i = 0; i < N; i++) VERIFY(result[i] == i + 2 * CALLS);

  CHECK(clReleaseMemObject(data));
  CHECK(clReleaseKernel(bump));
  return case_end();
}
