// driver: extensions
// Semaphores, mipmaps, and functions that clsan cannot know, all played by the test driver.
#include "testapps/scenarios/look_up.h"

enum { MANY = 1 << 18 };
static int host[MANY];

SCENARIO(a_semaphore_orders_two_queues, "error command-race") {
  cl_command_queue other = another_queue(0);
  cl_mem data = ramp();
  void* semaphore = &status;
  if (fixed) fill(queue, data, 0, BYTES, NULL, NULL);
  CHECK(CALL(clEnqueueSignalSemaphoresKHR, queue, 1, &semaphore, NULL, 0, NULL, NULL));
  CHECK(clFlush(queue));
  if (!fixed) fill(queue, data, 0, BYTES, NULL, NULL);
  CHECK(CALL(clEnqueueWaitSemaphoresKHR, other, 1, &semaphore, NULL, 0, NULL, NULL));
  // flagged
  fill(other, data, 0, BYTES, NULL, NULL);
}

// The function is a marker. Its event orders all that came before; without that, clsan cannot be
// sure.
SCENARIO(an_unknown_function_lowers_certainty, "warning command-race") {
  cl_mem data = ramp();
  fill(queue, data, 0, BYTES, NULL, NULL);
  CHECK(CALL(clEnqueueMysteryTEST, queue, 0, NULL, 0, NULL, &events[0]));
  CHECK(clFlush(queue));
  // flagged
  fill(another_queue(0), data, 0, BYTES, fixed ? events[0] : NULL, NULL);
}

static void read_sevens(void) {
  cl_mem sevens = own(make_buffer(CL_MEM_READ_WRITE, sizeof host, NULL));
  fill(queue, sevens, 0, sizeof host, NULL, NULL);
  CHECK(clEnqueueReadBuffer(queue, sevens, CL_FALSE, 0, sizeof host, host, 0, NULL, NULL));
}

SCENARIO(an_unknown_function_takes_what_a_read_brings, "none") {
  cl_mem data = ramp();
  int result[N];
  read_sevens();
  CHECK(CALL(clEnqueueWriteTEST, queue, data, CL_TRUE, (size_t)0, (size_t)BYTES, host + MANY / 2, 0,
             NULL, NULL));
  READ_BLOCKING(queue, data, result);
  VERIFY(result[0] == 7 && result[N - 1] == 7);
}

SCENARIO(an_unknown_function_replaces_an_argument, "none") {
  cl_mem first = ramp(), second = ramp();
  cl_kernel twice = kernel("twice");
  int result[N];
  SET_ARG(twice, 0, first);
  CHECK(CALL(clSetKernelArgTEST, twice, 0, second));
  LAUNCH(queue, twice, N, 16);
  READ_BLOCKING(queue, second, result);
  VERIFY(result[5] == 10);
}

static const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};

// From the host, as a read delivers it, through the image and into a buffer that is new.
static void relay_through(cl_mem picture) {
  cl_mem data = own(make_buffer(CL_MEM_READ_WRITE, BYTES, NULL));
  size_t zero[3] = {0}, size[3] = {32, 32, 1};
  int result[N];
  read_sevens();
  CHECK(clEnqueueWriteImage(queue, picture, CL_FALSE, zero, size, 0, 0, host + MANY / 2, 0, NULL,
                            NULL));
  CHECK(clEnqueueCopyImageToBuffer(queue, picture, data, zero, size, 0, 0, NULL, NULL));
  READ_BLOCKING(queue, data, result);
  VERIFY(result[0] == 7 && result[N - 1] == 7);
}

SCENARIO(relay_through_a_mipmap, "none") {
  image(CL_MEM_OBJECT_IMAGE2D, NULL);
  cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 32, 32, .num_mip_levels = 2};
  relay_through(own(clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL)));
}

SCENARIO(relay_through_an_image_made_out_of_sight, "none") {
  image(CL_MEM_OBJECT_IMAGE2D, NULL);
  cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 32, 32};
  relay_through(own(MAKE(clCreateImageTEST, context, (cl_mem_flags)CL_MEM_READ_WRITE, &format,
                         &shape, NULL, NULL)));
}
