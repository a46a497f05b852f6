// driver: extensions
// Semaphores, an acquire, and a function that clsan cannot know, all played by the test driver.
#include "testapps/scenario.h"

typedef cl_int (*list_command)(cl_command_queue, cl_uint, const void*, ...);

static list_command look_up(const char* name) {
  cl_platform_id platform;
  CHECK(clGetDeviceInfo(devices[0], CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
  return (list_command)clGetExtensionFunctionAddressForPlatform(platform, name);
}

SCENARIO(a_semaphore_orders_two_queues, "error command-race") {
  cl_command_queue other = another_queue(0);
  cl_mem data = ramp();
  void* semaphore = &status;
  if (fixed) fill(queue, data, 0, BYTES, NULL, NULL);
  CHECK(look_up("clEnqueueSignalSemaphoresKHR")(queue, 1, &semaphore, NULL, 0, NULL, NULL));
  CHECK(clFlush(queue));
  if (!fixed) fill(queue, data, 0, BYTES, NULL, NULL);
  CHECK(look_up("clEnqueueWaitSemaphoresKHR")(other, 1, &semaphore, NULL, 0, NULL, NULL));
  // flagged
  fill(other, data, 0, BYTES, NULL, NULL);
}

SCENARIO(handed_back_while_being_filled, "warning command-race") {
  cl_command_queue other = another_queue(0);
  cl_mem data = ramp();
  CHECK(look_up("clEnqueueAcquireExternalMemObjectsKHR")(queue, 1, &data, 0, NULL, NULL));
  fill(queue, data, 0, BYTES, NULL, NULL);
  // flagged
  CHECK(look_up("clEnqueueReleaseExternalMemObjectsKHR")(fixed ? queue : other, 1, &data, 0, NULL,
                                                         NULL));
}

// The function is a marker. Its event orders all that came before; without that, clsan cannot be
// sure.
SCENARIO(an_unknown_function_lowers_certainty, "warning command-race") {
  cl_mem data = ramp();
  fill(queue, data, 0, BYTES, NULL, NULL);
  CHECK(look_up("clEnqueueMysteryTEST")(queue, 0, NULL, 0, NULL, &events[0]));
  CHECK(clFlush(queue));
  // flagged
  fill(another_queue(0), data, 0, BYTES, fixed ? events[0] : NULL, NULL);
}
