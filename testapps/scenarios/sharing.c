// driver: extensions
// Objects shared with other APIs, which the test driver plays.
#include <CL/cl_ext.h>
#include <CL/cl_gl.h>

#include "testapps/scenarios/look_up.h"

static int host[N];

static cl_mem from_gl(void) {
  return own(clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, 1, NULL));
}

static void acquire(cl_mem data) {
  CHECK(clEnqueueAcquireGLObjects(queue, 1, &data, 0, NULL, NULL));
}

static void release(cl_mem data) {
  CHECK(clEnqueueReleaseGLObjects(queue, 1, &data, 0, NULL, NULL));
}

SCENARIO(launch_without_an_acquire, "error use-after-release") {
  cl_mem data = from_gl();
  cl_kernel twice = kernel("twice");
  SET_ARG(twice, 0, data);
  if (fixed) acquire(data);
  // flagged
  LAUNCH(queue, twice, N, 16);
  if (fixed) release(data);
}

SCENARIO(read_after_the_release, "error use-after-release") {
  cl_mem data = from_gl();
  acquire(data);
  if (!fixed) release(data);
  // flagged
  READ_BLOCKING(queue, data, host);
  if (fixed) release(data);
}

SCENARIO(sub_buffer_mapped_without_an_acquire, "error use-after-release") {
  cl_mem data = from_gl(), upper = part(data, HALF, HALF);
  if (fixed) acquire(data);
  // flagged
  unmap(upper, map(upper, CL_MAP_READ, 0, HALF));
  if (fixed) release(data);
}

SCENARIO(acquired_for_every_frame, "none") {
  cl_mem data = from_gl();
  cl_command_queue other = another_queue(0);
  for (int frame = 0; frame < 3; frame++) {
    acquire(data);
    CHECK(clFinish(queue));
    READ_BLOCKING(other, data, host);
    release(data);
  }
}

SCENARIO(acquired_through_a_pointer_that_was_looked_up, "error use-after-release") {
  cl_mem data = from_gl();
  CHECK(CALL(clEnqueueAcquireGLObjects, queue, 1, &data, 0, NULL, NULL));
  if (!fixed) CHECK(CALL(clEnqueueReleaseGLObjects, queue, 1, &data, 0, NULL, NULL));
  // flagged
  READ_BLOCKING(queue, data, host);
}

SCENARIO(user_event_holds_a_command_until_the_acquire, "none") {
  cl_mem data = from_gl();
  fill(another_queue(0), data, 0, BYTES, user_event(0), NULL);
  acquire(data);
  CHECK(clFinish(queue));
  CHECK(clSetUserEventStatus(events[0], CL_COMPLETE));
}

static cl_mem imported(void) {
  const cl_mem_properties properties[] = {CL_DEVICE_HANDLE_LIST_KHR,
                                          (cl_mem_properties)devices[0],
                                          CL_DEVICE_HANDLE_LIST_END_KHR,
                                          CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR,
                                          0,
                                          0};
  return own(clCreateBufferWithProperties(context, properties, 0, BYTES, NULL, NULL));
}

SCENARIO(external_memory_without_an_acquire, "warning use-after-release") {
  cl_mem data = imported();
  if (fixed) CHECK(CALL(clEnqueueAcquireExternalMemObjectsKHR, queue, 1, &data, 0, NULL, NULL));
  // flagged
  READ_BLOCKING(queue, data, host);
}

SCENARIO(handed_back_while_being_filled, "warning command-race") {
  cl_command_queue other = another_queue(0);
  cl_mem data = imported();
  CHECK(CALL(clEnqueueAcquireExternalMemObjectsKHR, queue, 1, &data, 0, NULL, NULL));
  fill(queue, data, 0, BYTES, NULL, NULL);
  // flagged
  CHECK(
      CALL(clEnqueueReleaseExternalMemObjectsKHR, fixed ? queue : other, 1, &data, 0, NULL, NULL));
}
