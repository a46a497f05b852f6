// hazard: sub-buffer-alias
// The first device gets the whole buffer and the second a sub-buffer of it. Each works on its own
// half, yet results can vanish: the first device's copy of the whole overwrites the second's half.
#include "testapps/reports/split.h"

int main(int argc, char** argv) {
  split_begin(argc, argv);
  for (int d = 0; d < 2; d++) {
    cl_mem share = d == 0 && !fixed ? whole : shares[d];
    SET_ARG(twice, 0, share);
    // flagged
    LAUNCH(queues[d], twice, SHARE, 16);
    CHECK(clFlush(queues[d]));
  }
  return split_end(2);
}
