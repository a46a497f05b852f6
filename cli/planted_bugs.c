// The faulty program that `clsan doctor` tries clsan on.
//
//   planted_bugs DEVICE name|host|kernel|pages|word|free
//
// DEVICE counts from 0 across all platforms. Exits with 3 if there is no such device.
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kMax = 64, kCount = 256, kPage = 4096, kBytes = 16 * kPage };

static void Check(cl_int status) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "planted_bugs: an OpenCL call returned %d\n", status);
  exit(1);
}

// Nothing orders the two queues.
static void RaceTwoQueues(cl_command_queue upload, cl_command_queue download, cl_mem buffer) {
  static int input[kCount];
  static int output[kCount];
  Check(clEnqueueWriteBuffer(upload, buffer, CL_FALSE, 0, sizeof input, input, 0, NULL, NULL));
  Check(clEnqueueReadBuffer(download, buffer, CL_TRUE, 0, sizeof output, output, 0, NULL, NULL));
  Check(clFinish(upload));
}

// The last work-item writes one element too far.
static void OverrunBuffer(cl_context context, cl_command_queue queue, cl_mem buffer) {
  const char* source = "kernel void shift(global int* out) { out[get_global_id(0) + 1] = 1; }";
  const size_t items = kCount;
  cl_int status = CL_SUCCESS;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  Check(status);
  Check(clBuildProgram(program, 0, NULL, "", NULL, NULL));
  cl_kernel kernel = clCreateKernel(program, "shift", &status);
  Check(status);
  // A sub-buffer, so that the stray write does no harm where clsan misses it.
  const cl_buffer_region region = {0, kCount * sizeof(int)};
  cl_mem half = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
  Check(status);
  Check(clSetKernelArg(kernel, 0, sizeof half, &half));
  Check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
  Check(clFinish(queue));
  clReleaseMemObject(half);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
}

// The host looks at the destination without waiting for the read.
static void PeekTooEarly(cl_command_queue queue, cl_mem buffer, size_t bytes) {
  static _Alignas(kPage) volatile char output[kBytes];
  Check(clEnqueueFillBuffer(queue, buffer, "", 1, 0, kBytes, 0, NULL, NULL));
  Check(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, bytes, (void*)output, 0, NULL, NULL));
  (void)output[bytes / 2];
  Check(clFinish(queue));
}

// The memory goes before the buffer that is made of it.
static void FreeTooEarly(cl_context context) {
  void* memory = calloc(kBytes, 1);
  cl_int status = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, kBytes, memory, &status);
  free(memory);
  Check(status);
  clReleaseMemObject(buffer);
}

static void Run(cl_device_id device, const char* bug) {
  cl_int status = CL_SUCCESS;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  Check(status);
  cl_command_queue queues[2];
  for (int i = 0; i < 2; ++i) {
    queues[i] = clCreateCommandQueue(context, device, 0, &status);
    Check(status);
  }
  cl_mem buffer = clCreateBuffer(context, 0, kBytes, NULL, &status);
  Check(status);
  if (strcmp(bug, "host") == 0) RaceTwoQueues(queues[0], queues[1], buffer);
  if (strcmp(bug, "kernel") == 0) OverrunBuffer(context, queues[0], buffer);
  if (strcmp(bug, "pages") == 0) PeekTooEarly(queues[0], buffer, kBytes);
  if (strcmp(bug, "word") == 0) PeekTooEarly(queues[0], buffer, sizeof(int));
  if (strcmp(bug, "free") == 0) FreeTooEarly(context);
  clReleaseMemObject(buffer);
  for (int i = 0; i < 2; ++i) clReleaseCommandQueue(queues[i]);
  clReleaseContext(context);
}

static void PrintName(cl_platform_id platform, cl_uint p, cl_device_id device, cl_uint d) {
  char platform_name[1024];
  char device_name[1024];
  Check(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name, platform_name, NULL));
  Check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof device_name, device_name, NULL));
  printf("device %u:%-9u%s (%s)\n", p, d, device_name, platform_name);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  long wanted = strtol(argv[1], NULL, 10);
  cl_platform_id platforms[kMax];
  cl_uint platform_count = 0;
  clGetPlatformIDs(kMax, platforms, &platform_count);
  for (cl_uint p = 0; p < platform_count && p < kMax; ++p) {
    cl_device_id devices[kMax];
    cl_uint device_count = 0;
    clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, kMax, devices, &device_count);
    for (cl_uint d = 0; d < device_count && d < kMax; ++d) {
      if (wanted-- != 0) continue;
      if (strcmp(argv[2], "name") == 0) {
        PrintName(platforms[p], p, devices[d], d);
      } else {
        Run(devices[d], argv[2]);
      }
      return 0;
    }
  }
  return 3;
}
