// A program that ends badly, in the way that its argument names.
#include <pthread.h>
#include <unistd.h>

#include "testapps/case.h"

static cl_mem buffer;

// The driver writes its answer through a bad pointer, with a fill queued and a region mapped.
static void crash(void) {
  cl_int err;
  cl_mem other = make_ramp(CL_MEM_READ_WRITE, 64);
  clEnqueueMapBuffer(queue, other, CL_TRUE, CL_MAP_WRITE, 16, 32, 0, NULL, NULL, &err);
  CHECK(err);
  CHECK(clEnqueueFillBuffer(queue, buffer, &(int){0}, sizeof(int), 0, 128, 0, NULL, NULL));
  clGetDeviceInfo(devices[0], CL_DEVICE_NAME, 1024, (void*)16, NULL);
}

// A kernel that never ends, behind more launches than the journal has room for.
static void hang(void) {
  cl_kernel spin = make_kernel(
      "kernel void spin(volatile global int *flag, int value) { while (*flag == value) {} }",
      "spin");
  SET_ARG(spin, 0, buffer);
  for (int value = 0; value < 1000; value++) {
    SET_ARG(spin, 1, value);
    LAUNCH(queue, spin, 1, 1);
  }
  fputs("waiting\n", stderr);
  CHECK(clFinish(queue));
}

// The driver is still compiling the kernel when the program exits.
static void unwaited(void) {
  LAUNCH(queue, make_kernel("kernel void late() { printf(\"it ran\\n\"); }", "late"), 1, 1);
  CHECK(clFlush(queue));
  exit(3);
}

static void* keep_busy(void* own_queue) {
  cl_mem own = make_ramp(CL_MEM_READ_WRITE, 64);
  for (int values[64];;) READ_BLOCKING(own_queue, own, values);
  return NULL;
}

// A byte on stdout says that the finding has been made.
static void make_finding(void) {
  clEnqueueUnmapMemObject(queue, buffer, &buffer, 0, NULL, NULL);
  CHECK(write(STDOUT_FILENO, ".", 1) != 1);
  usleep(500);
}

static void make_4_findings(void) {
  make_finding();
  make_finding();
  make_finding();
  make_finding();
}

// Makes 16 findings over and over, beside a busy thread, until it is killed.
static void endless(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, keep_busy, make_queue(devices[0], 0)));
  for (;;) {
    make_4_findings();
    make_4_findings();
    make_4_findings();
    make_4_findings();
  }
}

int main(int argc, char** argv) {
  case_open(1);
  buffer = make_ramp(CL_MEM_READ_WRITE, 64);
  if (argc == 2 && strcmp(argv[1], "crash") == 0) crash();
  if (argc == 2 && strcmp(argv[1], "hang") == 0) hang();
  if (argc == 2 && strcmp(argv[1], "endless") == 0) endless();
  if (argc == 2 && strcmp(argv[1], "unwaited") == 0) unwaited();
  fprintf(stderr, "usage: %s crash|hang|endless|unwaited\n", argv[0]);
  return EXIT_USAGE;
}
