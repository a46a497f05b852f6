// hazard: error unsynced-host-read
// dst[i] = src[map[i]] on doubles, over a range padded to whole work-groups and fenced with
// clEnqueueBarrier. With a blocking read the program is correct. With a non-blocking one the
// barrier looks like a wait, but holds back only the queue.
#include "testapps/case.h"

enum { COUNT = 446880, GROUP = 64, PADDED = (COUNT + GROUP - 1) / GROUP * GROUP };

static const char* source =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "kernel void reorder(global double *dst, global const double *src, global const int *map) {\n"
    "  size_t i = get_global_id(0);\n"
    "  dst[i] = src[map[i]];\n"
    "}\n";

int main(int argc, char** argv) {
  case_begin(argc, argv);
  static double input[PADDED];
  static int order[PADDED];
  for (int i = 0; i < COUNT; i++) {
    input[i] = i + 0.5;
    order[i] = (int)(i * 7919LL % COUNT);
  }
  double* output = malloc(COUNT * sizeof(double));
  cl_kernel reorder = make_kernel(source, "reorder");
  cl_mem dst = make_buffer(CL_MEM_WRITE_ONLY, sizeof input, NULL);
  cl_mem src = make_buffer(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof input, input);
  cl_mem map = make_buffer(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof order, order);

  SET_ARG(reorder, 0, dst);
  SET_ARG(reorder, 1, src);
  SET_ARG(reorder, 2, map);
  LAUNCH(queue, reorder, PADDED, GROUP);
  CHECK(clEnqueueBarrier(queue));
  CHECK(clEnqueueReadBuffer(queue, dst, fixed, 0, COUNT * sizeof(double), output, 0, NULL, NULL));
  CHECK(clEnqueueBarrier(queue));
  int errors = 0;
  for (int i = 0; i < COUNT; i++) {
    // flagged
    if (input[order[i]] != output[i]) ++errors;
  }
  VERIFY(errors == 0);

  CHECK(clFinish(queue));
  free(output);
  CHECK(clReleaseMemObject(dst) | clReleaseMemObject(src) | clReleaseMemObject(map));
  CHECK(clReleaseKernel(reorder));
  return case_end();
}
