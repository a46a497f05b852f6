// kernels FILE [small]: times the kernels of kernels.cl.
//
// Prints "KERNEL/SIZE new|repeat KERNEL_NS WALL_NS": the median of the time that the launch's event
// reports, and of the time from enqueueing to completion. A new launch has a buffer size that no
// launch has had before, and a repeat is like the one before it. `small` is for simulators: it
// times only one new launch, at the small size.
#include <algorithm>
#include <fstream>
#include <numeric>
#include <random>
#include <sstream>
#include <tuple>
#include <vector>

#include "bench/bench.h"

namespace clsan::bench {
namespace {

constexpr int kSamples = 9;
constexpr size_t kSpare = 4096;  // Bytes by which buffers can grow.

struct Workload {
  const char* name;
  bool square;
  // The base-2 logarithms of the number of elements.
  int small, large_on_cpu, large_on_gpu;
};

constexpr Workload kWorkloads[] = {
    {"saxpy", false, 16, 22, 26},     {"stencil", true, 16, 22, 26},  {"matmul", true, 12, 16, 22},
    {"reduction", false, 16, 20, 26}, {"scan", false, 16, 20, 26},    {"sort", false, 14, 18, 24},
    {"histogram", false, 16, 20, 24}, {"sparse", false, 16, 20, 24},  {"nbody", false, 10, 14, 18},
    {"fft", false, 16, 22, 26},       {"scatter", false, 16, 22, 24}, {"image", true, 14, 18, 24},
};

class Timer {
 public:
  Timer(const Device& device, cl_program program, const Workload& workload, int scale)
      : context_(device.context),
        queue_(clCreateCommandQueue(context_, device.id, CL_QUEUE_PROFILING_ENABLE, nullptr)),
        kernel_(clCreateKernel(program, workload.name, nullptr)),
        square_(workload.square),
        count_(size_t{1} << scale),
        side_(square_ ? size_t{1} << scale / 2 : count_) {
    std::mt19937 random(scale);
    std::vector<float> values(count_ + kSpare);
    for (float& value : values) value = static_cast<float>(random() % 4096) / 4096;
    std::vector<int> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.begin() + count_, random);

    const cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
    const size_t bytes = values.size() * sizeof(float);
    const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    for (cl_uint i = 0; i < 2; ++i) {
      Set(i,
          std::string(workload.name) == "image"
              ? clCreateImage2D(context_, flags, &format, side_, side_, 0, values.data(), nullptr)
              : clCreateBuffer(context_, flags, bytes, values.data(), nullptr));
    }
    order_ = clCreateBuffer(context_, flags, bytes, order.data(), nullptr);
    const int n = static_cast<int>(side_);
    Check(clSetKernelArg(kernel_, 3, sizeof n, &n));
    Resize();
  }
  Timer(const Timer&) = delete;

  ~Timer() {
    for (cl_mem memory : owned_) clReleaseMemObject(memory);
    clReleaseMemObject(order_);
    clReleaseKernel(kernel_);
    clReleaseCommandQueue(queue_);
  }

  size_t items() const { return count_; }

  // Makes the next launch a new one.
  void Resize() {
    const cl_buffer_region region = {0, (count_ + owned_.size()) * sizeof(int)};
    Set(2, clCreateSubBuffer(order_, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
    Check(clEnqueueMigrateMemObjects(queue_, 1, &owned_.back(), 0, 0, nullptr, nullptr));
    Check(clFinish(queue_));
  }

  std::pair<double, double> Launch() {
    const size_t global[] = {side_, side_};
    const size_t local[] = {square_ ? 16U : 256U, 16};
    cl_event event = nullptr;
    const double before = Nanoseconds(CLOCK_MONOTONIC);
    Check(clEnqueueNDRangeKernel(queue_, kernel_, square_ ? 2 : 1, nullptr, global, local, 0,
                                 nullptr, &event));
    Check(clFinish(queue_));
    const double wall = Nanoseconds(CLOCK_MONOTONIC) - before;
    cl_ulong start = 0, end = 0;
    Check(
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr));
    Check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr));
    clReleaseEvent(event);
    return {static_cast<double>(end - start), wall};
  }

  void Print(const std::string& row, bool renew, int samples) {
    std::vector<double> kernel(samples), wall(samples);
    for (int i = 0; i < samples; ++i) {
      if (renew) Resize();
      std::tie(kernel[i], wall[i]) = Launch();
    }
    std::sort(kernel.begin(), kernel.end());
    std::sort(wall.begin(), wall.end());
    std::printf("%s %s %.0f %.0f\n", row.c_str(), renew ? "new" : "repeat", kernel[samples / 2],
                wall[samples / 2]);
  }

 private:
  void Set(cl_uint index, cl_mem memory) {
    owned_.push_back(memory);
    Check(clSetKernelArg(kernel_, index, sizeof(cl_mem), static_cast<void*>(&memory)));
  }

  cl_context context_;
  cl_command_queue queue_;
  cl_kernel kernel_;
  const bool square_;
  const size_t count_;
  const size_t side_;
  cl_mem order_;
  std::vector<cl_mem> owned_;
};

void Run(const char* path, bool simulated) {
  const Device device;
  cl_device_type type = 0;
  Check(clGetDeviceInfo(device.id, CL_DEVICE_TYPE, sizeof type, &type, nullptr));
  std::ostringstream source;
  source << std::ifstream(path).rdbuf();
  cl_program program = device.Build(source.str().c_str());
  for (const Workload& workload : kWorkloads) {
    for (const bool large : {false, true}) {
      if (large && simulated) continue;
      const int at_large =
          (type & CL_DEVICE_TYPE_GPU) != 0 ? workload.large_on_gpu : workload.large_on_cpu;
      Timer timer(device, program, workload, large ? at_large : workload.small);
      const std::string row = workload.name + std::string(large ? "/large" : "/small");
      if (simulated) {
        timer.Print(row, /*renew=*/true, 1);
        continue;
      }
      // Long enough for everything that gets compiled on the way to have been.
      for (size_t launch = 0; launch < 3 + (1U << 20) / timer.items(); ++launch) timer.Launch();
      timer.Print(row, /*renew=*/false, kSamples);
      timer.Print(row, /*renew=*/true, kSamples);
    }
  }
  clReleaseProgram(program);
}

}  // namespace
}  // namespace clsan::bench

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs("usage: kernels FILE [small]\n", stderr);
    return 2;
  }
  clsan::bench::Run(argv[1], argc > 2);
}
