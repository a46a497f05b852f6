// Mappings, and the commands around them.
#include "testapps/scenario.h"

static int host[N];

SCENARIO(read_map_inside_a_write_map, "error map-overlap") {
  cl_mem data = ramp();
  int* first = map(data, CL_MAP_WRITE, 0, HALF);
  // flagged
  int* second = map(data, CL_MAP_READ, fixed ? HALF : HALF - 4, 64);
  unmap(data, second);
  unmap(data, first);
}

SCENARIO(maps_overlap_through_a_sub_buffer, "error map-overlap") {
  cl_mem data = ramp(), upper = part(data, HALF, HALF);
  int* first = map(upper, CL_MAP_WRITE, 0, HALF);
  // flagged
  int* second = map(data, CL_MAP_WRITE, 0, fixed ? HALF : BYTES);
  unmap(data, second);
  unmap(upper, first);
}

SCENARIO(remap_before_the_unmap_has_run, "error map-overlap") {
  cl_command_queue other = another_queue(0);
  cl_mem data = ramp();
  CHECK(clEnqueueUnmapMemObject(other, data, map(data, CL_MAP_WRITE, 0, BYTES), 0, NULL, NULL));
  if (fixed) CHECK(clFinish(other));
  // flagged
  unmap(data, map(data, CL_MAP_WRITE, 0, BYTES));
}

SCENARIO(one_region_mapped_twice_for_reading, "none") {
  cl_mem data = ramp();
  int *first = map(data, CL_MAP_READ, 0, BYTES), *second = map(data, CL_MAP_READ, 0, BYTES);
  unmap(data, first);
  VERIFY(second[5] == 5);
  CHECK(clEnqueueCopyBuffer(queue, data, ramp(), 0, 0, BYTES, 0, NULL, NULL));
  unmap(data, second);
}

SCENARIO(read_of_other_bytes_while_write_mapped, "error mapped-in-use") {
  cl_mem data = ramp(), lower = part(data, 0, HALF), upper = part(data, HALF, HALF);
  int* view = map(lower, CL_MAP_WRITE, 0, HALF);
  // flagged
  CHECK(clEnqueueReadBuffer(queue, fixed ? upper : data, CL_TRUE, fixed ? 0 : HALF, HALF, host, 0,
                            NULL, NULL));
  unmap(lower, view);
}

SCENARIO(map_overtakes_a_fill, "error mapped-in-use") {
  cl_command_queue other = another_queue(0);
  cl_mem data = ramp();
  fill(other, data, 0, BYTES, NULL, NULL);
  if (fixed) CHECK(clFinish(other));
  // flagged
  unmap(data, map(data, CL_MAP_READ, 0, BYTES));
}

SCENARIO(user_event_holds_a_command_until_the_unmap, "error mapped-in-use") {
  cl_mem data = ramp();
  int* view = map(data, CL_MAP_WRITE, 0, BYTES);
  // flagged
  fill(another_queue(0), data, 0, BYTES, user_event(0), NULL);
  unmap(data, view);
  if (fixed) CHECK(clFinish(queue));
  CHECK(clSetUserEventStatus(events[0], CL_COMPLETE));
}

SCENARIO(image_written_while_mapped, "error mapped-in-use") {
  cl_mem picture = image(CL_MEM_OBJECT_IMAGE2D, NULL);
  size_t origin[3] = {4, 4, 0}, size[3] = {8, 8, 1}, pitch;
  void* view = clEnqueueMapImage(queue, picture, CL_TRUE, CL_MAP_READ, origin, size, &pitch, NULL,
                                 0, NULL, NULL, &status);
  CHECK(status);
  if (fixed) unmap(picture, view);
  // flagged
  CHECK(clEnqueueWriteImage(queue, picture, CL_TRUE, origin, size, 0, 0, host, 0, NULL, NULL));
  if (!fixed) unmap(picture, view);
}

SCENARIO(svm_filled_while_mapped, "error mapped-in-use") {
  int* block = svm(0, BYTES);
  CHECK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, block, BYTES, 0, NULL, NULL));
  if (fixed) CHECK(clEnqueueSVMUnmap(queue, block, 0, NULL, NULL));
  // flagged
  CHECK(clEnqueueSVMMemFill(queue, block, &(int){1}, sizeof(int), BYTES, 0, NULL, NULL));
  if (!fixed) CHECK(clEnqueueSVMUnmap(queue, block, 0, NULL, NULL));
  CHECK(clEnqueueSVMFree(queue, 1, (void**)&block, NULL, NULL, 0, NULL, NULL));
}

SCENARIO(unmap_of_an_advanced_pointer, "error bad-unmap") {
  cl_mem data = ramp();
  int* view = map(data, CL_MAP_READ, 0, BYTES);
  // flagged
  if (!fixed) unmap(data, view + 4);
  unmap(data, view);
}

SCENARIO(unmap_twice, "error bad-unmap") {
  cl_mem data = ramp();
  int* view = map(data, CL_MAP_READ, 0, BYTES);
  unmap(data, view);
  CHECK(clFinish(queue));
  // flagged
  if (!fixed) unmap(data, view);
}

SCENARIO(unmap_overtakes_a_transfer_from_the_mapping, "error use-after-unmap") {
  cl_command_queue other = another_queue(0);
  cl_mem staging = ramp();
  int* view = map(staging, CL_MAP_READ, 0, BYTES);
  CHECK(clEnqueueWriteBuffer(other, ramp(), CL_FALSE, 0, BYTES, view, 0, NULL, NULL));
  if (fixed) CHECK(clFinish(other));
  // flagged
  unmap(staging, view);
}

SCENARIO(still_mapped_at_exit, "warning map-leak +object-leak") {
  cl_mem data = ramp();
  // flagged
  int* view = map(data, CL_MAP_READ, 0, BYTES);
  if (!fixed) exit(EXIT_SUCCESS);
  unmap(data, view);
}

SCENARIO(host_array_wrapped_again_after_release, "none") {
  for (int pass = 0; pass < 2; pass++) {
    cl_mem data = make_buffer(CL_MEM_USE_HOST_PTR, BYTES, host);
    fill(queue, data, 0, BYTES, NULL, NULL);
    CHECK(clFinish(queue));
    CHECK(clReleaseMemObject(data));
  }
}

SCENARIO(two_windows_on_one_host_array, "error host-ptr-alias") {
  cl_mem lower = own(make_buffer(CL_MEM_USE_HOST_PTR, fixed ? HALF : HALF + 4, host));
  // flagged
  cl_mem upper = own(make_buffer(CL_MEM_USE_HOST_PTR, HALF, host + N / 2));
  fill(queue, lower, 0, HALF, NULL, NULL);
  fill(queue, upper, 0, HALF, NULL, NULL);
}

SCENARIO(two_inputs_on_one_host_array, "warning host-ptr-alias") {
  const cl_mem_flags flags =
      CL_MEM_READ_ONLY | (fixed ? CL_MEM_COPY_HOST_PTR : CL_MEM_USE_HOST_PTR);
  for (int input = 0; input < 2; input++) {
    // flagged
    cl_mem data = own(make_buffer(flags, BYTES, host));
    CHECK(clEnqueueCopyBuffer(queue, data, ramp(), 0, 0, BYTES, 0, NULL, NULL));
  }
}

SCENARIO(second_buffer_on_a_host_array_is_never_used, "none") {
  own(make_buffer(CL_MEM_USE_HOST_PTR, BYTES, host));
  fill(queue, own(make_buffer(CL_MEM_USE_HOST_PTR, BYTES, host)), 0, BYTES, NULL, NULL);
}

SCENARIO(sub_buffers_of_a_host_array, "none") {
  cl_mem data = own(make_buffer(CL_MEM_USE_HOST_PTR, BYTES, host));
  fill(queue, part(data, 0, HALF), 0, HALF, NULL, NULL);
  fill(another_queue(0), part(data, HALF, HALF), 0, HALF, NULL, NULL);
}

SCENARIO(unmapped_on_another_queue_and_released_at_once, "none") {
  cl_mem data = make_ramp(CL_MEM_READ_WRITE, N);
  int* view = map(data, CL_MAP_WRITE_INVALIDATE_REGION, HALF, HALF);
  memset(view, 0, HALF);
  CHECK(clEnqueueUnmapMemObject(another_queue(0), data, view, 0, NULL, NULL));
  CHECK(clReleaseMemObject(data));
}

SCENARIO(unmap_overtakes_its_map, "error bad-unmap") {
  cl_mem data = ramp();
  void* view =
      clEnqueueMapBuffer(queue, data, CL_FALSE, CL_MAP_READ, 0, BYTES, 0, NULL, events, NULL);
  cl_command_queue other = another_queue(0);
  CHECK(clFlush(queue));
  // flagged
  CHECK(clEnqueueUnmapMemObject(other, data, view, fixed, fixed ? events : NULL, NULL));
}
