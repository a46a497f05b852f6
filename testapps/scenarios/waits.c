// Waits that end, and waits that may not.
#include <pthread.h>
#include <unistd.h>

#include "testapps/scenario.h"

SCENARIO(finish_behind_an_unflushed_queue, "warning missing-flush") {
  cl_command_queue producer = another_queue(0);
  CHECK(clEnqueueCopyBuffer(producer, ramp(), ramp(), 0, 0, BYTES, 0, NULL, &events[0]));
  fill(queue, ramp(), 0, BYTES, events[0], NULL);
  if (fixed) CHECK(clFlush(producer));
  // flagged
  CHECK(clFinish(queue));
}

SCENARIO(waiting_for_both_events_flushes_both_queues, "none") {
  CHECK(clEnqueueCopyBuffer(another_queue(0), ramp(), ramp(), 0, 0, BYTES, 0, NULL, &events[0]));
  fill(queue, ramp(), 0, BYTES, events[0], &events[1]);
  CHECK(clWaitForEvents(2, events));
}

static void* finish(void* unused) {
  // flagged
  CHECK(clFinish(queue));
  return unused;
}

SCENARIO(join_before_setting_the_event, "error deadlock") {
  pthread_t waiter;
  fill(queue, ramp(), 0, BYTES, user_event(0), NULL);
  CHECK(pthread_create(&waiter, NULL, finish, NULL));
  if (fixed) CHECK(clSetUserEventStatus(events[0], CL_COMPLETE));
  CHECK(pthread_join(waiter, NULL));
}

static void* set_later(void* gate) {
  usleep(1500 * 1000);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  return NULL;
}

SCENARIO(a_slow_thread_sets_the_event, "none") {
  pthread_t setter;
  fill(queue, ramp(), 0, BYTES, user_event(0), NULL);
  CHECK(pthread_create(&setter, NULL, set_later, events[0]));
  CHECK(clFinish(queue));
  CHECK(pthread_join(setter, NULL));
}

SCENARIO(user_event_released_unset, "error deadlock") {
  cl_event gate = clCreateUserEvent(context, NULL);
  fill(queue, ramp(), 0, BYTES, gate, NULL);
  if (fixed) CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  // flagged
  CHECK(clReleaseEvent(gate));
  if (!fixed) _exit(EXIT_SUCCESS);
}

SCENARIO(releasing_a_queue_flushes_it, "none") {
  cl_command_queue producer = make_queue(devices[0], 0);
  CHECK(clEnqueueCopyBuffer(producer, ramp(), ramp(), 0, 0, BYTES, 0, NULL, &events[0]));
  fill(queue, ramp(), 0, BYTES, events[0], NULL);
  CHECK(clReleaseCommandQueue(producer));
  CHECK(clFinish(queue));
}

SCENARIO(a_blocking_call_flushes_its_queue, "none") {
  cl_command_queue producer = another_queue(0);
  int result[N];
  CHECK(clEnqueueCopyBuffer(producer, ramp(), ramp(), 0, 0, BYTES, 0, NULL, &events[0]));
  fill(queue, ramp(), 0, BYTES, events[0], NULL);
  READ_BLOCKING(producer, ramp(), result);
  CHECK(clFinish(queue));
}

SCENARIO(unset_user_event_that_nothing_awaits, "none") { user_event(0); }
