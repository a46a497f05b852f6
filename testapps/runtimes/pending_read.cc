// A C++ program around one non-blocking read, for trying clsan with other runtimes and allocators.
//   fixed    waits, then uses the data       early    uses it first
//   deleted  deletes the destination first   crash    writes through a null pointer first
#include <CL/cl.h>

#include <cstdio>
#include <memory>
#include <numeric>
#include <string_view>
#include <thread>
#include <vector>

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "fixed";
  constexpr size_t kCount = 100000;
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  std::vector<int> ones(kCount, 1);
  cl_mem buffer =
      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, kCount * sizeof(int), ones.data(), nullptr);

  int* values = new int[kCount]();  // allocated
  clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, kCount * sizeof(int), values, 0, nullptr,
                      nullptr);
  if (mode == "early") std::printf("%d\n", values[kCount / 2]);  // early
  if (mode == "deleted") {
    delete[] values;  // deleted
    values = nullptr;
  }
  if (int* volatile nowhere = nullptr; mode == "crash") *nowhere = 1;
  std::thread([&] { clFinish(queue); }).join();
  if (values != nullptr) std::printf("sum %d\n", std::accumulate(values, values + kCount, 0));

  delete[] values;
  clReleaseMemObject(buffer);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}
