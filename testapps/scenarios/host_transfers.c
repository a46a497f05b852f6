// The host touching memory that an unfinished transfer uses.
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "testapps/scenario.h"

enum { LARGE = 1 << 18, LARGE_BYTES = LARGE * sizeof(int) };

static int global[N];
static volatile int sink;

static cl_mem large_sevens(void) {
  cl_mem data = own(make_buffer(CL_MEM_READ_WRITE, LARGE_BYTES, NULL));
  fill(queue, data, 0, LARGE_BYTES, NULL, NULL);
  return data;
}

static void start_read(cl_mem from, size_t bytes, void* to) {
  CHECK(clEnqueueReadBuffer(queue, from, CL_FALSE, 0, bytes, to, 0, NULL, NULL));
}

static void start_write(cl_mem to, size_t bytes, const void* from) {
  CHECK(clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, bytes, from, 0, NULL, NULL));
}

static void finish_if_fixed(void) { CHECK(fixed ? clFinish(queue) : clFlush(queue)); }

SCENARIO(one_int_on_the_stack, "error unsynced-host-read") {
  int value = -1;
  start_read(ramp(), sizeof value, &value);
  finish_if_fixed();
  // flagged
  sink = value;
  CHECK(clFinish(queue));
}

SCENARIO(large_array_on_the_stack, "error unsynced-host-read") {
  int values[LARGE];
  start_read(large_sevens(), sizeof values, values);
  finish_if_fixed();
  // flagged
  sink = values[12345];
  CHECK(clFinish(queue));
  VERIFY(values[0] == 7 && values[LARGE / 2] == 7 && values[LARGE - 1] == 7);
}

SCENARIO(transfer_that_has_long_finished, "error unsynced-host-read") {
  int* values = malloc(LARGE_BYTES);
  start_read(large_sevens(), LARGE_BYTES, values);
  finish_if_fixed();
  usleep(200 * 1000);
  // flagged
  sink = values[54321];
  CHECK(clFinish(queue));
  CHECK(values[54321] != 7);  // The program goes on, with its data.
  free(values);
}

SCENARIO(finish_on_another_queue, "error unsynced-host-read") {
  cl_command_queue other = another_queue(0);
  start_read(ramp(), BYTES, global);
  CHECK(clFinish(fixed ? queue : other));
  // flagged
  sink = global[N - 1];
}

SCENARIO(inside_memcpy, "error unsynced-host-read") {
  int copy[64];
  volatile size_t bytes = sizeof copy;
  start_read(ramp(), bytes, global);
  finish_if_fixed();
  // flagged
  memcpy(copy, global, bytes);
  VERIFY(copy[63] == 63);
}

SCENARIO(written_to_a_file, "error unsynced-host-read") {
  int* values = malloc(LARGE_BYTES);
  FILE* file = tmpfile();
  start_read(large_sevens(), LARGE_BYTES, values);
  finish_if_fixed();
  // flagged
  size_t written = fwrite(values, 1, LARGE_BYTES, file);
  CHECK(written != LARGE_BYTES);
  CHECK(clFinish(queue) | fclose(file));
  free(values);
}

static pthread_barrier_t enqueued;

static void* consume(void* values) {
  pthread_barrier_wait(&enqueued);
  // flagged
  sink = *(int*)values;
  return NULL;
}

static void consume_in_thread(int start_first) {
  pthread_t thread;
  CHECK(pthread_barrier_init(&enqueued, NULL, 2));
  if (start_first) CHECK(pthread_create(&thread, NULL, consume, global));
  start_read(ramp(), 64, global);
  finish_if_fixed();
  if (!start_first) CHECK(pthread_create(&thread, NULL, consume, global));
  pthread_barrier_wait(&enqueued);
  CHECK(pthread_join(thread, NULL));
}

SCENARIO(from_an_older_thread, "error unsynced-host-read") { consume_in_thread(1); }
SCENARIO(from_a_newer_thread, "error unsynced-host-read") { consume_in_thread(0); }

static void* consume_without_signals(void* values) {
  sigset_t all;
  CHECK(sigfillset(&all) | pthread_sigmask(SIG_BLOCK, &all, NULL));
  // flagged
  sink = ((int*)values)[LARGE / 2];
  return NULL;
}

SCENARIO(from_a_thread_that_blocks_signals, "error unsynced-host-read") {
  pthread_t thread;
  int* values = malloc(LARGE_BYTES);
  start_read(large_sevens(), LARGE_BYTES, values);
  finish_if_fixed();
  CHECK(pthread_create(&thread, NULL, consume_without_signals, values));
  CHECK(pthread_join(thread, NULL) | clFinish(queue));
  free(values);
}

SCENARIO(rect_read_but_not_its_gaps, "error unsynced-host-read") {
  size_t zero[3] = {0}, size[3] = {64, 8, 1};
  CHECK(clEnqueueReadBufferRect(queue, ramp(), CL_FALSE, zero, zero, size, 0, 0, 128, 0, global, 0,
                                NULL, NULL));
  global[16] = -1;
  finish_if_fixed();
  // flagged
  sink = global[0];
  CHECK(clFinish(queue));
  VERIFY(global[16] == -1 && global[32] == 16 && global[7 * 32 + 15] == 127);
}

SCENARIO(image_source_changed, "error unsynced-host-write") {
  size_t zero[3] = {0}, size[3] = {32, 32, 1};
  CHECK(clEnqueueWriteImage(queue, image(CL_MEM_OBJECT_IMAGE2D, NULL), CL_FALSE, zero, size, 0, 0,
                            global, 0, NULL, NULL));
  sink = global[0];
  finish_if_fixed();
  // flagged
  global[0] = 1;
}

SCENARIO(svm_copy_to_the_host, "error unsynced-host-read") {
  int* block = svm(0, BYTES);
  CHECK(clEnqueueSVMMemFill(queue, block, &(int){1}, sizeof(int), BYTES, 0, NULL, NULL));
  CHECK(clEnqueueSVMMemcpy(queue, CL_FALSE, global, block, BYTES, 0, NULL, NULL));
  finish_if_fixed();
  // flagged
  sink = global[0];
  CHECK(clFinish(queue));
  VERIFY(global[N - 1] == 1);
  clSVMFree(context, block);
}

SCENARIO(source_changed_between_watchpoints, "error unsynced-host-write") {
  cl_mem data = ramp();
  // flagged
  CHECK(clEnqueueWriteBuffer(queue, data, CL_FALSE, 0, 1024, global, 0, NULL, NULL));
  finish_if_fixed();
  global[77] = 1;
  CHECK(clFinish(queue));
}

SCENARIO(destination_cleared_too_late, "error unsynced-host-write") {
  start_read(ramp(), BYTES, global);
  finish_if_fixed();
  // flagged
  global[0] = -1;
}

SCENARIO(upload_compute_download_in_one_array, "error unsynced-host-read") {
  int* values = calloc(LARGE, sizeof(int));
  cl_mem data = large_sevens();
  values[LARGE - 1] = 5;
  start_write(data, LARGE_BYTES, values);
  fill(queue, data, 0, LARGE_BYTES / 2, NULL, NULL);
  start_read(data, LARGE_BYTES, values);
  finish_if_fixed();
  // flagged
  sink = values[5000];
  CHECK(clFinish(queue));
  VERIFY(values[5000] == 7 && values[LARGE - 1] == 5);
  free(values);
}

SCENARIO(pinned_destination, "error unsynced-host-read") {
  cl_mem pinned = own(make_buffer(CL_MEM_ALLOC_HOST_PTR, BYTES, NULL));
  int* staging = map(pinned, CL_MAP_READ | CL_MAP_WRITE, 0, BYTES);
  start_read(ramp(), BYTES, staging);
  finish_if_fixed();
  // flagged
  sink = staging[0];
  CHECK(clFinish(queue));
  VERIFY(staging[N - 1] == N - 1);
  unmap(pinned, staging);
}

SCENARIO(tenth_round_of_a_loop, "error unsynced-host-read") {
  cl_mem data = ramp();
  for (int round = 1; round <= 1000; round++) {
    start_read(data, 64, global);
    if (fixed || round != 10) CHECK(clFinish(queue));
    // flagged
    sink = global[0];
  }
}

SCENARIO(source_filled_before_the_user_event, "error unsynced-host-write") {
  cl_mem data = ramp();
  user_event(0);
  CHECK(clEnqueueWriteBuffer(queue, data, CL_FALSE, 0, BYTES, global, 1, events, NULL));
  global[0] = 41;
  CHECK(clSetUserEventStatus(events[0], CL_COMPLETE));
  finish_if_fixed();
  // flagged
  global[0] = 42;
  READ_BLOCKING(queue, data, global);
  VERIFY(global[0] == 41);
}

// Two halves come down on two queues and go up again as one, with no wait on the host.
SCENARIO(relay_through_the_host, "none") {
  int* values = calloc(LARGE, sizeof(int));
  cl_command_queue other = another_queue(0);
  cl_mem from = large_sevens(), to = own(make_buffer(CL_MEM_READ_WRITE, LARGE_BYTES, NULL));
  CHECK(clFinish(queue));
  user_event(0);
  CHECK(clEnqueueReadBuffer(other, from, CL_FALSE, 0, LARGE_BYTES / 2, values, 1, events,
                            &events[1]));
  CHECK(clFlush(other));
  start_read(from, LARGE_BYTES / 2, values + LARGE / 2);
  CHECK(clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, LARGE_BYTES, values, 1, &events[1], NULL));
  CHECK(clSetUserEventStatus(events[0], CL_COMPLETE));
  int* view = map(to, CL_MAP_READ, 0, LARGE_BYTES);
  for (int i = 0; i < LARGE; i++) VERIFY(view[i] == 7 && values[i] == 7);
  unmap(to, view);
  free(values);
}

SCENARIO(realloc_under_a_read, "error host-ptr-freed") {
  int* values = malloc(BYTES);
  start_read(ramp(), HALF, values + 100);
  finish_if_fixed();
  // flagged
  int* more = realloc(values, LARGE_BYTES);
  CHECK(clFinish(queue));
  free(more);
}

SCENARIO(munmap_under_a_write, "error host-ptr-freed") {
  void* pages = mmap(NULL, BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  start_write(ramp(), BYTES, pages);
  finish_if_fixed();
  // flagged
  CHECK(munmap(pages, BYTES));
}

static void upload_locals(cl_mem to) {
  int values[64] = {1, 2, 3};
  // flagged
  CHECK(clEnqueueWriteBuffer(queue, to, fixed, 0, sizeof values, values, 0, NULL, NULL));
}

SCENARIO(frame_returns_under_a_write, "error host-ptr-freed") {
  upload_locals(ramp());
  CHECK(clFinish(queue));
}

SCENARIO(buffer_copied_from_a_short_array, "error host-ptr-bounds") {
  int* values = calloc(fixed ? N : N - 1, sizeof(int));
  // flagged
  own(make_buffer(CL_MEM_COPY_HOST_PTR, BYTES, values));
  free(values);
}

SCENARIO(offset_into_a_large_array, "error host-ptr-bounds") {
  int* values = calloc(LARGE, sizeof(int));
  // flagged
  CHECK(clEnqueueWriteBuffer(queue, ramp(), CL_TRUE, 0, BYTES, values + LARGE - N + !fixed, 0, NULL,
                             NULL));
  free(values);
}

SCENARIO(source_shorter_than_its_frame, "error host-ptr-bounds") {
  int value = 0;
  // flagged
  CHECK(clEnqueueWriteBuffer(queue, ramp(), CL_TRUE, 0, fixed ? sizeof value : 256, &value, 0, NULL,
                             NULL));
}
