// For a program that holds many scenarios: `program NAME buggy|fixed`. Objects made with the
// helpers here are released when the scenario returns.
#ifndef CLSAN_TESTAPPS_SCENARIO_H_
#define CLSAN_TESTAPPS_SCENARIO_H_

#include "testapps/case.h"

enum { N = 1024, BYTES = N * sizeof(int), HALF = BYTES / 2, MAX_OWNED = 128 };

static struct {
  const char* name;
  void (*run)(void);
} scenarios[MAX_OWNED];
static int scenario_count;

#define SCENARIO(name, hazard)                                                             \
  static void name(void);                                                                  \
  __attribute__((constructor)) static void add_##name(void) { add_scenario(#name, name); } \
  static void name(void)

static inline void add_scenario(const char* name, void (*run)(void)) {
  scenarios[scenario_count].name = name;
  scenarios[scenario_count++].run = run;
}

// The error code of the latest call that was given &status.
static cl_int status;

static cl_command_queue owned_queues[MAX_OWNED];
static cl_mem owned_memory[MAX_OWNED];
static cl_kernel owned_kernels[MAX_OWNED];
static cl_event events[MAX_OWNED];  // For the scenario to fill.
static int queue_count, memory_count, kernel_count;

static inline cl_mem own(cl_mem memory) {
  CHECK(memory == NULL);
  return owned_memory[memory_count++] = memory;
}

static inline cl_command_queue another_queue(cl_command_queue_properties properties) {
  return owned_queues[queue_count++] = make_queue(devices[0], properties);
}

static inline cl_command_queue unordered_queue(void) {
  return another_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

// Replaces the context with one on two devices, and returns a queue of the second.
static inline cl_command_queue second_device(void) {
  case_end();
  case_open(2);
  return owned_queues[queue_count++] = make_queue(devices[1], 0);
}

static inline cl_mem ramp(void) { return own(make_ramp(CL_MEM_READ_WRITE, N)); }

static inline cl_mem part(cl_mem parent, size_t origin, size_t bytes) {
  return own(make_sub_buffer(parent, origin, bytes));
}

// A square of 32 by 32 ints, on `buffer` if there is one.
static inline cl_mem image(cl_mem_object_type type, cl_mem buffer) {
  cl_bool supported;
  CHECK(clGetDeviceInfo(devices[0], CL_DEVICE_IMAGE_SUPPORT, sizeof supported, &supported, NULL));
  if (!supported) skip("needs images");
  static int pixels[N];
  cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc shape = {
      .image_type = type, .image_width = buffer ? N : 32, .image_height = buffer ? 0 : 32};
  shape.buffer = buffer;
  return own(clCreateImage(context, CL_MEM_READ_WRITE | (buffer ? 0 : CL_MEM_COPY_HOST_PTR),
                           &format, &shape, buffer ? NULL : pixels, NULL));
}

static inline void* svm(cl_svm_mem_flags flags, size_t bytes) {
  cl_device_svm_capabilities offered = 0;
  clGetDeviceInfo(devices[0], CL_DEVICE_SVM_CAPABILITIES, sizeof offered, &offered, NULL);
  if (!(offered & (flags ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : CL_DEVICE_SVM_COARSE_GRAIN_BUFFER))) {
    skip("needs SVM");
  }
  return clSVMAlloc(context, CL_MEM_READ_WRITE | flags, bytes, 0);
}

// "twice"(a) or "copy"(from, to). They are built alike in both variants, to share a kernel cache.
static inline cl_kernel kernel(const char* name) {
  const int variant = fixed;
  fixed = 1;
  owned_kernels[kernel_count] = make_kernel(
      "kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }\n"
      "kernel void copy(global const int *from, global int *to) {\n"
      "  to[get_global_id(0)] = from[get_global_id(0)];\n"
      "}\n",
      name);
  fixed = variant;
  return owned_kernels[kernel_count++];
}

static inline cl_event user_event(int index) {
  events[index] = clCreateUserEvent(context, &status);
  CHECK(status);
  return events[index];
}

// Enqueues a fill, after `wait` if that is not NULL.
static inline void fill(cl_command_queue on, cl_mem buffer, size_t offset, size_t bytes,
                        cl_event wait, cl_event* done) {
  CHECK(clEnqueueFillBuffer(on, buffer, &(int){7}, sizeof(int), offset, bytes, wait != NULL,
                            wait ? &wait : NULL, done));
  CHECK(clFlush(on));
}

static inline int* map(cl_mem buffer, cl_map_flags flags, size_t offset, size_t bytes) {
  return clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, offset, bytes, 0, NULL, NULL, &status);
}

static inline void unmap(cl_mem buffer, void* pointer) {
  if (pointer) status = clEnqueueUnmapMemObject(queue, buffer, pointer, 0, NULL, NULL);
}

int main(int argc, char** argv) {
  for (int i = 0; i < scenario_count && argc > 1; i++) {
    if (strcmp(argv[1], scenarios[i].name) != 0) continue;
    case_begin(argc - 1, argv + 1);
    scenarios[i].run();
    CHECK(clFinish(queue));
    for (int q = 0; q < queue_count; q++) CHECK(clFinish(owned_queues[q]));
    for (int e = 0; e < MAX_OWNED; e++) CHECK(events[e] ? clReleaseEvent(events[e]) : 0);
    while (kernel_count > 0) CHECK(clReleaseKernel(owned_kernels[--kernel_count]));
    while (memory_count > 0) CHECK(clReleaseMemObject(owned_memory[--memory_count]));
    while (queue_count > 0) CHECK(clReleaseCommandQueue(owned_queues[--queue_count]));
    return case_end();
  }
  fprintf(stderr, "usage: %s SCENARIO buggy|fixed\n", argv[0]);
  return EXIT_USAGE;
}

#endif  // CLSAN_TESTAPPS_SCENARIO_H_
