// Shared virtual memory: the ends of blocks, and what kernels and the host may share.
#include "testapps/scenario.h"

static int host[N + 4];

static void fill_svm(void* block, size_t bytes) {
  // flagged
  status = clEnqueueSVMMemFill(queue, block, &(int){0}, sizeof(int), bytes, 0, NULL, NULL);
  VERIFY(status == CL_SUCCESS);
  CHECK(clFinish(queue));
}

SCENARIO(fill_past_the_block, "error host-ptr-bounds") {
  int* block = svm(0, BYTES - 4);
  fill_svm(block + 1, BYTES - (fixed ? 8 : 4));
  clSVMFree(context, block);
}

SCENARIO(copy_from_past_the_block, "error host-ptr-bounds") {
  int* block = svm(0, BYTES - 4);
  fill_svm(block, BYTES - 4);
  // flagged
  status = clEnqueueSVMMemcpy(queue, CL_TRUE, host, block, BYTES - 4 * fixed, 0, NULL, NULL);
  VERIFY(status == CL_SUCCESS);
  clSVMFree(context, block);
}

SCENARIO(freed_while_mapped, "note map-leak") {
  int* block = svm(0, BYTES);
  // flagged
  CHECK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, block, BYTES, 0, NULL, NULL));
  block[0] = 1;
  if (fixed) CHECK(clEnqueueSVMUnmap(queue, block, 0, NULL, NULL) | clFinish(queue));
  clSVMFree(context, block);
}

SCENARIO(two_queues_count_in_one_block, "command-race") {
  cl_command_queue other = another_queue(0);
  cl_kernel count = owned_kernels[kernel_count++] = make_kernel(
      "kernel void count(global int *total) {\n"
      "#if FIXED\n  atomic_inc(total);\n#else\n  *total += 1;\n#endif\n"
      "}\n",
      "count");
  int* block = svm(0, BYTES);
  fill_svm(block, BYTES);
  CHECK(clSetKernelArgSVMPointer(count, 0, block));
  LAUNCH(queue, count, 1, 1);
  // flagged
  LAUNCH(other, count, 1, 1);
  CHECK(clFinish(queue) | clFinish(other));
  clSVMFree(context, block);
}

SCENARIO(buffer_on_a_block, "none") {
  int* block = svm(0, BYTES);
  cl_mem data = make_buffer(CL_MEM_USE_HOST_PTR, BYTES, block);
  fill(queue, data, 0, BYTES, NULL, NULL);
  int* view = map(data, CL_MAP_READ, 0, BYTES);
  VERIFY(view[N - 1] == 7);
  unmap(data, view);
  CHECK(clFinish(queue) | clReleaseMemObject(data));
  clSVMFree(context, block);
}

SCENARIO(system_memory_reached_through_a_block, "none") {
  enum { MANY = 1 << 18 };
  static int array[MANY];
  cl_device_svm_capabilities offered = 0;
  clGetDeviceInfo(devices[0], CL_DEVICE_SVM_CAPABILITIES, sizeof offered, &offered, NULL);
  if (!(offered & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM)) skip("needs system SVM");
  cl_kernel through = owned_kernels[kernel_count++] = make_kernel(
      "kernel void through(global ulong *link) { *(global int *)link[0] += 1; }", "through");
  int** link = svm(CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof(int*));
  *link = array + MANY / 2;
  CHECK(clSetKernelArgSVMPointer(through, 0, link));
  cl_mem data = own(make_buffer(CL_MEM_READ_WRITE, sizeof array, NULL));
  fill(queue, data, 0, sizeof array, NULL, NULL);
  CHECK(clEnqueueReadBuffer(queue, data, CL_FALSE, 0, sizeof array, array, 0, NULL, NULL));
  LAUNCH(queue, through, 1, 1);
  CHECK(clFinish(queue));
  VERIFY(array[0] == 7 && array[MANY / 2] == 8);
  clSVMFree(context, link);
}
