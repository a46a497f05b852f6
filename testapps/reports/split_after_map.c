// hazard: mapped-in-use
// Each device has its own sub-buffer, but the input goes in through a map of the whole buffer, and
// only the first device's queue is ordered after the unmap.
#include "testapps/reports/split.h"

int main(int argc, char** argv) {
  split_begin(argc, argv);
  cl_int err;
  int* input = clEnqueueMapBuffer(queues[0], whole, CL_TRUE, CL_MAP_WRITE, 0, 2 * SHARE_BYTES, 0,
                                  NULL, NULL, &err);
  CHECK(err);
  for (int i = 0; i < 2 * SHARE; i++) input[i] = 3 * i;
  CHECK(clEnqueueUnmapMemObject(queues[0], whole, input, 0, NULL, NULL));
  if (fixed) CHECK(clFinish(queues[0]));

  for (int d = 0; d < 2; d++) {
    SET_ARG(twice, 0, shares[d]);
    // flagged
    LAUNCH(queues[d], twice, SHARE, 16);
    CHECK(clFlush(queues[d]));
  }
  return split_end(6);
}
