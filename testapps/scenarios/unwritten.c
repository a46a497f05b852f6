// Reading back bytes that may never have been written.
#include "testapps/scenario.h"

static int host[N];

static cl_mem fresh(void) { return own(make_buffer(CL_MEM_READ_WRITE, BYTES, NULL)); }

SCENARIO(wrong_buffer_read_back, "warning uninit-read") {
  cl_mem from = ramp(), to = fresh(), other = fresh();
  cl_kernel copy = kernel("copy");
  SET_ARG(copy, 0, from);
  SET_ARG(copy, 1, to);
  LAUNCH(queue, copy, N, 16);
  // flagged
  READ_BLOCKING(queue, fixed ? to : other, host);
}

SCENARIO(wrong_half_mapped, "warning uninit-read") {
  cl_mem data = fresh();
  fill(queue, part(data, HALF, HALF), 0, HALF, NULL, NULL);
  // flagged
  unmap(data, map(data, CL_MAP_READ, fixed ? HALF : 0, HALF));
}

SCENARIO(copy_of_nothing, "warning uninit-read") {
  cl_mem to = fresh();
  CHECK(clEnqueueCopyBuffer(queue, fixed ? ramp() : fresh(), to, 0, 0, BYTES, 0, NULL, NULL));
  // flagged
  READ_BLOCKING(queue, to, host);
}

SCENARIO(padding_read_back, "note uninit-read") {
  cl_mem data = fresh();
  fill(queue, data, 0, fixed ? BYTES : BYTES - 4, NULL, NULL);
  // flagged
  READ_BLOCKING(queue, data, host);
}

SCENARIO(written_through_a_map, "none") {
  cl_mem data = fresh();
  unmap(data, memset(map(data, CL_MAP_READ | CL_MAP_WRITE, 0, BYTES), 1, BYTES));
  READ_BLOCKING(queue, data, host);
}

SCENARIO(written_before_the_user_event_is_set, "none") {
  cl_command_queue other = another_queue(0);
  cl_mem data = fresh();
  user_event(0);
  CHECK(clEnqueueReadBuffer(other, data, CL_FALSE, 0, BYTES, host, 1, events, NULL));
  fill(queue, data, 0, BYTES, NULL, NULL);
  CHECK(clFinish(queue));
  CHECK(clSetUserEventStatus(events[0], CL_COMPLETE));
  CHECK(clFinish(other));
  VERIFY(host[N - 1] == 7);
}

SCENARIO(contents_discarded_by_a_migration, "warning uninit-read") {
  cl_mem data = ramp();
  CHECK(clEnqueueMigrateMemObjects(queue, 1, &data, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0,
                                   NULL, NULL));
  if (fixed) fill(queue, data, 0, BYTES, NULL, NULL);
  // flagged
  READ_BLOCKING(queue, data, host);
}

SCENARIO(contents_kept_by_a_migration, "none") {
  cl_mem data = ramp();
  CHECK(clEnqueueMigrateMemObjects(queue, 1, &data, CL_MIGRATE_MEM_OBJECT_HOST, 0, NULL, NULL));
  READ_BLOCKING(queue, data, host);
}

SCENARIO(access_flags_bind_kernels_only, "none") {
  cl_mem input = own(make_buffer(CL_MEM_READ_ONLY, BYTES, NULL));
  cl_mem output = own(make_buffer(CL_MEM_WRITE_ONLY, BYTES, NULL));
  fill(queue, input, 0, BYTES, NULL, NULL);
  CHECK(clEnqueueCopyBuffer(queue, input, output, 0, 0, BYTES, 0, NULL, NULL));
  READ_BLOCKING(queue, output, host);
  VERIFY(host[N - 1] == 7);
}
