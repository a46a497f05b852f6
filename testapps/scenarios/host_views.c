// The host touching mappings, and the memory behind objects, at the wrong time or place.
#include <semaphore.h>

#include "testapps/scenario.h"

static _Alignas(4096) int global[4 * N];
static volatile int sink;

static cl_mem pinned(void) {
  cl_mem data = own(make_buffer(CL_MEM_ALLOC_HOST_PTR, BYTES, NULL));
  fill(queue, data, 0, BYTES, NULL, NULL);
  return data;
}

static cl_mem on_global(void) {
  return own(make_buffer(CL_MEM_USE_HOST_PTR, sizeof global, global));
}

static void use_unfinished_map(cl_mem data) {
  int* view = clEnqueueMapBuffer(queue, data, CL_FALSE, CL_MAP_READ, 0, BYTES, 0, NULL, &events[0],
                                 &status);
  CHECK(fixed ? clWaitForEvents(1, events) : clFlush(queue));
  // flagged
  sink = view[N - 1];
  VERIFY(sink != 0);
  unmap(data, view);
}

SCENARIO(map_not_waited_for, "error unsynced-host-read") { use_unfinished_map(ramp()); }
SCENARIO(pinned_map_not_waited_for, "error unsynced-host-read") { use_unfinished_map(pinned()); }

static void write_after_unmap(cl_mem data) {
  int* view = map(data, CL_MAP_WRITE, 0, BYTES);
  if (!fixed) unmap(data, view);
  // flagged
  view[0] = 5;
  if (fixed) unmap(data, view);
  int first[1];
  READ_BLOCKING(queue, data, first);
  VERIFY(first[0] == 5);
}

SCENARIO(write_just_after_the_unmap, "error use-after-unmap") { write_after_unmap(ramp()); }
SCENARIO(pinned_write_after_the_unmap, "error use-after-unmap") { write_after_unmap(pinned()); }
SCENARIO(host_array_write_after_the_unmap, "error use-after-unmap") {
  write_after_unmap(on_global());
}

SCENARIO(old_pointer_after_a_remap, "error use-after-unmap") {
  cl_mem data = ramp();
  int* old = map(data, CL_MAP_READ, 0, BYTES);
  unmap(data, old);
  int* view = map(data, CL_MAP_READ, 0, BYTES);
  // flagged
  sink = (fixed ? view : old)[321];
  unmap(data, view);
}

SCENARIO(transfer_from_an_unmapped_pointer, "error use-after-unmap") {
  cl_mem data = ramp(), to = ramp();
  int* view = map(data, CL_MAP_READ, 0, BYTES);
  if (!fixed) unmap(data, view);
  // flagged
  CHECK(clEnqueueWriteBuffer(queue, to, CL_TRUE, 0, BYTES, view, 0, NULL, NULL));
  if (fixed) unmap(data, view);
}

SCENARIO(one_past_the_region, "error map-access") {
  cl_mem data = ramp();
  int* view = map(data, CL_MAP_WRITE, 64, fixed ? 260 : 256);
  // flagged
  view[64] = 1;
  unmap(data, view);
}

SCENARIO(store_through_a_read_map_of_a_host_array, "error map-access") {
  cl_mem data = on_global();
  int* view = map(data, fixed ? CL_MAP_WRITE : CL_MAP_READ, 0, sizeof global);
  // flagged
  view[N + 17] = 1;
  unmap(data, view);
}

// Neither the map nor the transfers are waited for on the host.
SCENARIO(read_into_a_mapping_and_unmap, "none") {
  cl_mem from = ramp(), middle = own(make_buffer(CL_MEM_READ_WRITE, BYTES, NULL)), to = ramp();
  fill(queue, middle, 0, BYTES, user_event(0), NULL);
  int* view = clEnqueueMapBuffer(queue, middle, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, 0, BYTES, 0,
                                 NULL, NULL, &status);
  CHECK(clEnqueueReadBuffer(queue, from, CL_FALSE, 0, HALF, view, 0, NULL, NULL));
  CHECK(clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, BYTES, view, 0, NULL, NULL));
  unmap(middle, view);
  if (status != CL_SUCCESS) skip("needs to unmap what is not yet mapped");
  CHECK(clSetUserEventStatus(events[0], CL_COMPLETE));
  int result[N];
  for (int pass = 0; pass < 2; pass++) {
    READ_BLOCKING(queue, pass ? middle : to, result);
    for (int i = 0; i < N; i++) VERIFY(result[i] == (i < N / 2 ? i : 7));
  }
}

SCENARIO(image_written_through_a_map, "none") {
  cl_mem picture = image(CL_MEM_OBJECT_IMAGE2D, NULL);
  size_t zero[3] = {0}, all[3] = {32, 32, 1}, origin[3] = {4, 2, 0}, size[3] = {8, 8, 1}, pitch;
  char* view = clEnqueueMapImage(queue, picture, CL_TRUE, CL_MAP_WRITE, origin, size, &pitch, NULL,
                                 0, NULL, NULL, &status);
  for (size_t row = 0; row < 8; row++) memset(view + row * pitch, 0xff, 32);
  unmap(picture, view);
  CHECK(clEnqueueReadImage(queue, picture, CL_TRUE, zero, all, 0, 0, global, 0, NULL, NULL));
  for (int i = 0; i < N; i++)
    VERIFY(global[i] == -(i % 32 >= 4 && i % 32 < 12 && i / 32 >= 2 && i / 32 < 10));
}

static cl_mem double_global(void) {
  cl_mem data = on_global();
  cl_kernel twice = kernel("twice");
  SET_ARG(twice, 0, data);
  LAUNCH(queue, twice, 4 * N, 16);
  return data;
}

SCENARIO(host_array_read_after_finish, "error unsynced-host-read") {
  global[2000] = 4;
  cl_mem data = double_global();
  CHECK(clFinish(queue));
  int* view = fixed ? map(data, CL_MAP_READ, 0, sizeof global) : NULL;
  // flagged
  sink = global[2000];
  VERIFY(sink == 8);
  unmap(data, view);
}

SCENARIO(host_array_read_under_a_kernel, "error unsynced-host-read") {
  cl_mem data = double_global();
  if (fixed) unmap(data, map(data, CL_MAP_READ, 0, sizeof global));
  // flagged
  sink = global[0];
}

SCENARIO(host_array_changed_between_commands, "error unsynced-host-write") {
  cl_mem data = on_global(), to = ramp();
  for (int round = 0; round < 2; round++) {
    // flagged
    global[0] = round + 1;
    if (fixed)
      CHECK(clEnqueueWriteBuffer(queue, data, CL_TRUE, 0, sizeof global, global, 0, NULL, NULL));
    CHECK(clEnqueueCopyBuffer(queue, data, to, 0, 0, BYTES, 0, NULL, NULL));
    sink = global[0];
    CHECK(clFinish(queue));
  }
}

SCENARIO(host_array_read_back_into_itself, "none") {
  global[9] = 4;
  READ_BLOCKING(queue, double_global(), global);
  VERIFY(global[9] == 8);
}

SCENARIO(coarse_svm_without_a_map, "error unsynced-host-read") {
  int* block = svm(0, BYTES);
  CHECK(clEnqueueSVMMemFill(queue, block, &(int){1}, sizeof(int), BYTES, 0, NULL, NULL));
  CHECK(fixed ? clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, block, BYTES, 0, NULL, NULL)
              : clFinish(queue));
  // flagged
  sink = block[0];
  if (fixed) CHECK(clEnqueueSVMUnmap(queue, block, 0, NULL, NULL) | clFinish(queue));
  clSVMFree(context, block);
}

SCENARIO(fine_svm_needs_no_map, "none") {
  int* block = svm(CL_MEM_SVM_FINE_GRAIN_BUFFER, BYTES);
  cl_kernel twice = kernel("twice");
  block[0] = 4;
  CHECK(clSetKernelArgSVMPointer(twice, 0, block));
  LAUNCH(queue, twice, 16, 16);
  block[N - 1] = 1;
  CHECK(clFinish(queue));
  VERIFY(block[0] == 8);
  clSVMFree(context, block);
}

SCENARIO(svm_freed_under_a_fill, "error host-ptr-freed") {
  int* block = svm(0, BYTES);
  user_event(0);
  CHECK(clEnqueueSVMMemFill(queue, block, &(int){1}, sizeof(int), BYTES, 1, events, NULL));
  if (fixed) CHECK(clSetUserEventStatus(events[0], CL_COMPLETE) | clFinish(queue));
  // flagged
  clSVMFree(context, block);
  if (!fixed) _Exit(EXIT_SUCCESS);
}

SCENARIO(host_array_freed_after_release, "error host-ptr-freed") {
  int* values = malloc(BYTES);
  cl_mem data = make_buffer(CL_MEM_USE_HOST_PTR, BYTES, values);
  fill(queue, data, 0, BYTES, NULL, NULL);
  CHECK(clReleaseMemObject(data));
  if (fixed) CHECK(clFinish(queue));
  // flagged
  free(values);
}

SCENARIO(host_array_freed_before_release, "warning host-ptr-freed") {
  int* values = malloc(BYTES);
  cl_mem data = make_buffer(CL_MEM_USE_HOST_PTR, BYTES, values);
  fill(queue, data, 0, BYTES, NULL, NULL);
  CHECK(clFinish(queue));
  // flagged
  if (!fixed) free(values);
  CHECK(clReleaseMemObject(data));
  if (fixed) free(values);
}

static sem_t deleted;

static void CL_CALLBACK free_values(cl_mem memory, void* values) {
  (void)memory;
  free(values);
  CHECK(sem_post(&deleted));
}

SCENARIO(host_array_freed_by_the_destructor_callback, "none") {
  int* values = malloc(BYTES);
  cl_mem data = make_buffer(CL_MEM_USE_HOST_PTR, BYTES, values);
  CHECK(sem_init(&deleted, 0, 0) | clSetMemObjectDestructorCallback(data, free_values, values));
  fill(queue, data, 0, BYTES, user_event(0), NULL);
  CHECK(clSetUserEventStatus(events[0], CL_COMPLETE) | clReleaseMemObject(data));
  CHECK(clFinish(queue) | sem_wait(&deleted));
}
