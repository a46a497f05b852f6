// hazard: error barrier-fence
// One work-group iterates a stencil in global memory. The barrier between its reads and its write
// fences only local memory, which is right on a CPU and wrong on a GPU.
#include "testapps/case.h"

enum { SIDE = 16, STEPS = 20 };
static const char* source =
    "kernel void diffuse(global float *heat, int steps) {\n"
    "  const int x = get_local_id(0), y = get_local_id(1), side = get_local_size(0);\n"
    "  const int at = y * side + x;\n"
    "  const bool inside = x > 0 && y > 0 && x < side - 1 && y < side - 1;\n"
    "  for (int step = 0; step < steps; step++) {\n"
    "    float next = heat[at];\n"
    "    if (inside)\n"
    "      next = (heat[at - 1] + heat[at + 1] + heat[at - side] + heat[at + side]) / 4;\n"
    "    barrier(FIXED ? CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE);\n"
    "    heat[at] = next;\n"
    "    barrier(CLK_GLOBAL_MEM_FENCE);\n"
    "  }\n"
    "}\n";

int main(int argc, char** argv) {
  case_begin(argc, argv);
  float expected[SIDE][SIDE] = {{0}}, result[SIDE][SIDE];
  for (int x = 0; x < SIDE; x++) expected[0][x] = 100;
  cl_kernel diffuse = make_kernel(source, "diffuse");
  cl_mem heat = make_buffer(CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof expected, expected);
  const int steps = STEPS;
  const size_t range[] = {SIDE, SIDE};

  SET_ARG(diffuse, 0, heat);
  SET_ARG(diffuse, 1, steps);
  CHECK(clEnqueueNDRangeKernel(queue, diffuse, 2, NULL, range, range, 0, NULL, NULL));
  for (int step = 0; step < STEPS; step++) {
    float old[SIDE][SIDE];
    memcpy(old, expected, sizeof old);
    for (int y = 1; y < SIDE - 1; y++) {
      for (int x = 1; x < SIDE - 1; x++) {
        expected[y][x] = (old[y][x - 1] + old[y][x + 1] + old[y - 1][x] + old[y + 1][x]) / 4;
      }
    }
  }
  READ_BLOCKING(queue, heat, result);
  for (int y = 0; y < SIDE; y++) {
    for (int x = 0; x < SIDE; x++) VERIFY(result[y][x] == expected[y][x]);
  }

  CHECK(clReleaseMemObject(heat));
  CHECK(clReleaseKernel(diffuse));
  return case_end();
}
