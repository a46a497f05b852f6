// For scenarios that are about the code of one kernel.
#ifndef CLSAN_TESTAPPS_KERNELS_ONE_KERNEL_H_
#define CLSAN_TESTAPPS_KERNELS_ONE_KERNEL_H_

#include "testapps/scenario.h"

enum { GROUP = 32 };

// The start of a kernel for run(): `a` and `b` hold 0, 1, ..., N - 1, and `l` has GROUP ints.
#define KERNEL                                                    \
  "kernel void k(global int *a, global int *b, local int *l) {\n" \
  "  const int gid = get_global_id(0), lid = get_local_id(0);\n"

static inline cl_kernel build(const char* source) {
  return owned_kernels[kernel_count++] = make_kernel(source, "k");
}

static inline cl_kernel build_for(const char* source, cl_mem a, cl_mem b) {
  cl_kernel k = build(source);
  SET_ARG(k, 0, a);
  SET_ARG(k, 1, b);
  CHECK(clSetKernelArg(k, 2, GROUP * sizeof(int), NULL));
  return k;
}

static inline void run_on(const char* source, cl_mem a, cl_mem b) {
  LAUNCH(queue, build_for(source, a, b), N, GROUP);
}

static inline void run(const char* source) { run_on(source, ramp(), ramp()); }

#endif  // CLSAN_TESTAPPS_KERNELS_ONE_KERNEL_H_
