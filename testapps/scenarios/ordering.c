// Commands with and without an order between them.
#include <semaphore.h>

#include "testapps/scenario.h"

static int host[N];

SCENARIO(two_queues_fill_the_same_bytes, "error command-race") {
  cl_mem data = ramp();
  fill(queue, data, 0, HALF, NULL, &events[0]);
  // flagged
  fill(another_queue(0), data, HALF - 4, HALF, fixed ? events[0] : NULL, NULL);
}

SCENARIO(two_queues_fill_disjoint_bytes, "note multi-device-write") {
  cl_mem data = ramp();
  fill(queue, data, 0, HALF, NULL, &events[0]);
  // flagged
  fill(another_queue(0), data, HALF, HALF, fixed ? events[0] : NULL, NULL);
}

SCENARIO(two_devices_fill_disjoint_bytes, "error multi-device-write") {
  cl_command_queue other = second_device();
  cl_mem data = ramp();
  fill(queue, fixed ? part(data, 0, HALF) : data, 0, HALF, NULL, NULL);
  // flagged
  fill(other, fixed ? part(data, HALF, HALF) : data, fixed ? 0 : HALF, HALF, NULL, NULL);
}

SCENARIO(marker_holds_nothing_back, "error command-race") {
  cl_command_queue unordered = unordered_queue();
  cl_mem data = ramp();
  fill(unordered, data, 0, BYTES, NULL, NULL);
  CHECK(clEnqueueMarker(unordered, &events[0]));
  // flagged
  fill(unordered, data, 0, BYTES, fixed ? events[0] : NULL, NULL);
}

SCENARIO(barrier_with_a_list_waits_for_the_list_only, "error command-race") {
  cl_command_queue unordered = unordered_queue();
  cl_mem data = ramp();
  fill(unordered, data, 0, HALF, NULL, &events[0]);
  fill(unordered, data, HALF, HALF, NULL, &events[1]);
  CHECK(clEnqueueBarrierWithWaitList(unordered, fixed ? 2 : 1, events, NULL));
  // flagged
  READ_BLOCKING(unordered, data, host);
}

SCENARIO(blocking_read_does_not_drain_the_queue, "error command-race") {
  cl_command_queue unordered = unordered_queue();
  cl_mem data = ramp();
  fill(unordered, data, 0, BYTES, NULL, NULL);
  if (fixed) CHECK(clEnqueueBarrier(unordered));
  READ_BLOCKING(unordered, ramp(), host);
  // flagged
  READ_BLOCKING(queue, data, host);
}

SCENARIO(order_passes_through_a_third_queue, "error command-race") {
  cl_command_queue middle = another_queue(0);
  cl_mem data = ramp();
  fill(queue, data, 0, BYTES, NULL, &events[0]);
  fill(middle, ramp(), 0, BYTES, fixed ? events[0] : NULL, NULL);
  fill(middle, ramp(), 0, BYTES, NULL, &events[1]);
  // flagged
  fill(another_queue(0), data, 0, BYTES, events[1], NULL);
}

SCENARIO(user_event_is_set_after_a_wait, "error command-race") {
  cl_mem data = ramp();
  fill(another_queue(0), data, 0, BYTES, user_event(0), NULL);
  // flagged
  fill(queue, data, 0, BYTES, NULL, NULL);
  if (fixed) CHECK(clFinish(queue));
  CHECK(clSetUserEventStatus(events[0], CL_COMPLETE));
}

static sem_t gate_opened;

static void CL_CALLBACK open_gate(cl_event event, cl_int state, void* gate) {
  (void)event, (void)state;
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(sem_post(&gate_opened));
}

SCENARIO(only_a_completion_callback_orders, "error command-race") {
  cl_mem data = ramp();
  CHECK(sem_init(&gate_opened, 0, 0));
  fill(queue, data, 0, BYTES, user_event(2), &events[0]);
  // flagged
  fill(another_queue(0), data, 0, BYTES, user_event(1), NULL);
  CHECK(clSetEventCallback(events[0], fixed ? CL_COMPLETE : CL_RUNNING, open_gate, events[1]));
  CHECK(clSetUserEventStatus(events[2], CL_COMPLETE));
  CHECK(sem_wait(&gate_opened));
}

SCENARIO(interleaved_columns, "error command-race") {
  cl_command_queue unordered = unordered_queue();
  cl_mem data = ramp();
  size_t zero[3] = {0}, size[3] = {64, 32, 1}, right[3] = {fixed ? 64 : 60, 0, 0};
  CHECK(clEnqueueWriteBufferRect(unordered, data, CL_FALSE, zero, zero, size, 128, 0, 0, 0, host, 0,
                                 NULL, NULL));
  // flagged
  CHECK(clEnqueueWriteBufferRect(unordered, data, CL_FALSE, right, zero, size, 128, 0, 0, 0, host,
                                 0, NULL, NULL));
}

SCENARIO(image_tiles, "error command-race") {
  cl_command_queue unordered = unordered_queue();
  cl_mem picture = image(CL_MEM_OBJECT_IMAGE2D, NULL);
  size_t zero[3] = {0}, size[3] = {16, 32, 1}, right[3] = {fixed ? 16 : 15, 0, 0};
  CHECK(clEnqueueFillImage(unordered, picture, (cl_uint[4]){0}, zero, size, 0, NULL, NULL));
  // flagged
  CHECK(clEnqueueCopyImageToBuffer(unordered, picture, ramp(), right, size, 0, 0, NULL, NULL));
}

SCENARIO(two_reads_into_one_host_array, "error command-race") {
  CHECK(clEnqueueReadBuffer(queue, ramp(), CL_FALSE, 0, HALF, host, 0, NULL, NULL));
  cl_command_queue other = another_queue(0);
  // flagged
  CHECK(
      clEnqueueReadBuffer(other, ramp(), CL_FALSE, 0, HALF, host + N / 2 - !fixed, 0, NULL, NULL));
}

SCENARIO(migration_beside_a_write, "error command-race") {
  cl_mem data = ramp();
  fill(queue, data, 0, BYTES, NULL, &events[0]);
  // flagged
  CHECK(clEnqueueMigrateMemObjects(another_queue(0), 1, &data, 0, fixed, fixed ? events : NULL,
                                   NULL));
}

SCENARIO(svm_copy_beside_a_fill, "error command-race") {
  cl_command_queue other = another_queue(0);
  int* block = svm(0, BYTES);
  CHECK(clEnqueueSVMMemFill(queue, block, &(int){1}, sizeof(int), BYTES, 0, NULL, NULL));
  if (fixed) CHECK(clFinish(queue));
  // flagged
  CHECK(clEnqueueSVMMemcpy(other, CL_TRUE, host, block + 1, HALF, 0, NULL, NULL));
  CHECK(clFinish(queue));
  clSVMFree(context, block);
}

SCENARIO(cloned_kernel_keeps_its_arguments, "command-race") {
  cl_mem data = ramp();
  cl_kernel twice = kernel("twice");
  SET_ARG(twice, 0, data);
  cl_kernel clone = clCloneKernel(twice, &status);
  CHECK(status);
  LAUNCH(queue, clone, N, 16);
  if (fixed) CHECK(clFinish(queue));
  // flagged
  READ_BLOCKING(another_queue(0), data, host);
  CHECK(clReleaseKernel(clone));
}

SCENARIO(overlapping_siblings, "error sub-buffer-alias") {
  cl_mem data = ramp();
  fill(queue, part(data, 0, fixed ? HALF : HALF + 4), 0, 4, NULL, NULL);
  // flagged
  fill(another_queue(0), part(data, HALF, HALF), HALF - 4, 4, NULL, NULL);
}

SCENARIO(released_sub_buffer_is_still_in_use, "error sub-buffer-alias") {
  cl_mem data = ramp(), upper = make_sub_buffer(data, HALF, HALF);
  fill(queue, upper, 0, HALF, NULL, &events[0]);
  CHECK(clReleaseMemObject(upper));
  // flagged
  fill(another_queue(0), data, 0, 4, fixed ? events[0] : NULL, NULL);
}

SCENARIO(parent_and_sub_buffer_in_one_launch, "sub-buffer-alias") {
  cl_mem data = ramp(), from = fixed ? part(data, 0, HALF) : data, to = part(data, HALF, HALF);
  cl_kernel copy = kernel("copy");
  SET_ARG(copy, 0, from);
  SET_ARG(copy, 1, to);
  // flagged
  LAUNCH(queue, copy, N / 2, 16);
}

SCENARIO(buffer_beside_its_image, "error sub-buffer-alias") {
  cl_mem data = ramp(), view = image(CL_MEM_OBJECT_IMAGE1D_BUFFER, data);
  cl_command_queue other = another_queue(0);
  size_t zero[3] = {0}, size[3] = {N, 1, 1};
  fill(queue, data, 0, BYTES, NULL, NULL);
  if (fixed) CHECK(clFinish(queue));
  // flagged
  CHECK(clEnqueueReadImage(other, view, CL_TRUE, zero, size, 0, 0, host, 0, NULL, NULL));
}

SCENARIO(parent_and_sub_buffer_both_read, "none") {
  cl_mem data = ramp();
  CHECK(clEnqueueCopyBuffer(queue, data, ramp(), 0, 0, BYTES, 0, NULL, NULL));
  CHECK(clEnqueueCopyBuffer(another_queue(0), part(data, 0, HALF), ramp(), 0, 0, HALF, 0, NULL,
                            NULL));
}

SCENARIO(one_buffer_in_two_arguments, "none") {
  cl_mem data = ramp();
  cl_kernel copy = kernel("copy");
  SET_ARG(copy, 0, data);
  SET_ARG(copy, 1, data);
  LAUNCH(queue, copy, N, 16);
}

SCENARIO(sub_devices_share_their_memory, "none") {
  cl_device_partition_property halves[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  cl_device_id parts[256];
  cl_uint count;
  if (clCreateSubDevices(devices[0], halves, 256, parts, &count) != CL_SUCCESS || count < 2) {
    skip("needs sub-devices");
  }
  case_end();
  context = clCreateContext(NULL, 2, parts, NULL, NULL, NULL);
  queue = make_queue(parts[0], 0);
  cl_command_queue other = make_queue(parts[1], 0);
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);
  fill(queue, data, 0, HALF, NULL, NULL);
  fill(other, data, HALF, HALF, NULL, NULL);
  CHECK(clFinish(queue) | clFinish(other));
  CHECK(clReleaseMemObject(data) | clReleaseCommandQueue(other));
  case_end();
  while (count > 0) CHECK(clReleaseDevice(parts[--count]));
  case_open(1);
}
