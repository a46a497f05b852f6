// Set-up for the two programs that split one buffer across two devices, or two queues of one.
#ifndef CLSAN_TESTAPPS_REPORTS_SPLIT_H_
#define CLSAN_TESTAPPS_REPORTS_SPLIT_H_

#include "testapps/case.h"

enum { SHARE = 1024, SHARE_BYTES = SHARE * sizeof(int) };

static cl_command_queue queues[2];
static cl_kernel twice;
static cl_mem whole;
static cl_mem shares[2];

static inline void split_begin(int argc, char** argv) {
  case_parse(argc, argv);
  find_devices();
  case_open(devices[0] == devices[1] ? 1 : 2);
  queues[0] = queue;
  queues[1] = make_queue(devices[1], 0);
  twice = make_kernel("kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }", "twice");
  whole = make_ramp(CL_MEM_READ_WRITE, 2 * SHARE);
  for (int d = 0; d < 2; d++) shares[d] = make_sub_buffer(whole, d * SHARE_BYTES, SHARE_BYTES);
}

// Expects element i to be `factor` * i.
static inline int split_end(int factor) {
  int result[2 * SHARE];
  for (int d = 0; d < 2; d++) CHECK(clFinish(queues[d]));
  READ_BLOCKING(queue, whole, result);
  for (int i = 0; i < 2 * SHARE; i++) VERIFY(result[i] == factor * i);
  for (int d = 0; d < 2; d++) CHECK(clReleaseMemObject(shares[d]));
  CHECK(clReleaseMemObject(whole));
  CHECK(clReleaseKernel(twice));
  CHECK(clReleaseCommandQueue(queues[1]));
  return case_end();
}

#endif  // CLSAN_TESTAPPS_REPORTS_SPLIT_H_
