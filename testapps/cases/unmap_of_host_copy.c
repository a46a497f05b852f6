// hazard: error bad-unmap
// A host view is either a mapping or a plain copy, but closing it always unmaps the pointer.
#include "testapps/case.h"

enum { N = 64 };
struct view {
  cl_mem buffer;
  int* values;
  int is_mapping;
};

static void close_view(struct view* view) {
  if (view->is_mapping || !fixed) {
    // flagged
    cl_int err = clEnqueueUnmapMemObject(queue, view->buffer, view->values, 0, NULL, NULL);
    VERIFY(err == CL_SUCCESS);
  }
  CHECK(clFinish(queue));
}

int main(int argc, char** argv) {
  case_begin(argc, argv);
  int copy[N];
  struct view view = {make_ramp(CL_MEM_READ_WRITE, N), copy, 0};

  READ_BLOCKING(queue, view.buffer, copy);
  for (int i = 0; i < N; i++) VERIFY(view.values[i] == i);
  close_view(&view);

  CHECK(clReleaseMemObject(view.buffer));
  return case_end();
}
