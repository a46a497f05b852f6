// hazard: kernel-bounds
// The range is rounded up to whole work-groups and the surplus items store past the end of the
// output.
#include "testapps/case.h"

enum { ROWS = 61, GROUP = 16, PADDED = (ROWS + GROUP - 1) / GROUP * GROUP };
static const char* source =
    "kernel void squares(global int *out, int rows) {\n"
    "    int row = get_global_id(0);\n"
    "    if (FIXED && row >= rows) return;\n"
    "    out[row] = row * row;\n"
    "}\n";

int main(int argc, char** argv) {
  case_begin(argc, argv);
  cl_kernel squares = make_kernel(source, "squares");
  int rows = ROWS, result[ROWS];
  cl_mem out = make_buffer(CL_MEM_WRITE_ONLY, sizeof result, NULL);

  SET_ARG(squares, 0, out);
  SET_ARG(squares, 1, rows);
  LAUNCH(queue, squares, PADDED, GROUP);
  READ_BLOCKING(queue, out, result);
  for (int i = 0; i < ROWS; i++) VERIFY(result[i] == i * i);

  CHECK(clReleaseMemObject(out));
  CHECK(clReleaseKernel(squares));
  return case_end();
}
