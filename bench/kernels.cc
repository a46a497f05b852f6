// kernels FILE [small]: times the kernels of kernels.cl.
//
// Prints "SET/KERNEL/SIZE/new|repeat NANOSECONDS", the median of the time that the launch's event
// reports, and the same after "wall/" for the time from enqueueing to completion. A new launch has
// a buffer size that no launch has had before, and a repeat is like the one before it. `small` is
// for simulators: it times only one new launch, at the small size.
#include <fstream>
#include <sstream>
#include <tuple>
#include <vector>

#include "bench/bench.h"
#include "bench/kernels_workloads.h"

namespace clsan::bench {
namespace {

constexpr int kSamples = 25;

class Timer {
 public:
  Timer(const Device& device, cl_program program, const Workload& workload, Problem& problem)
      : context_(device.context),
        queue_(clCreateCommandQueue(context_, device.id, CL_QUEUE_PROFILING_ENABLE, nullptr)),
        kernel_(clCreateKernel(program, workload.name, nullptr)),
        problem_(problem) {
    const cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
    const size_t bytes = problem.bytes(), side = problem.side;
    std::vector<float>& values = problem.values;
    const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    for (cl_uint i = 0; i < 2; ++i) {
      Set(i, std::string(workload.name) == "image"
                 ? clCreateImage2D(context_, flags, &format, side, side, 0, values.data(), nullptr)
                 : clCreateBuffer(context_, flags, bytes, values.data(), nullptr));
    }
    order_ = clCreateBuffer(context_, flags, bytes, problem.order.data(), nullptr);
    const int n = static_cast<int>(side);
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

  // Makes the next launch a new one.
  void Resize() {
    const cl_buffer_region region = {0, (problem_.count + owned_.size()) * sizeof(int)};
    Set(2, clCreateSubBuffer(order_, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
    Check(clEnqueueMigrateMemObjects(queue_, 1, &owned_.back(), 0, 0, nullptr, nullptr));
    Check(clFinish(queue_));
  }

  std::pair<double, double> Launch() {
    cl_event event = nullptr;
    const double before = Nanoseconds(CLOCK_MONOTONIC);
    Check(clEnqueueNDRangeKernel(queue_, kernel_, problem_.local[1] > 1 ? 2 : 1, nullptr,
                                 problem_.global, problem_.local, 0, nullptr, &event));
    Check(clFinish(queue_));
    const double wall = Nanoseconds(CLOCK_MONOTONIC) - before;
    cl_ulong start = 0, end = 0;
    Check(
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr));
    Check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr));
    clReleaseEvent(event);
    return {static_cast<double>(end - start), wall};
  }

  void Time(bool renew, int samples) {
    std::vector<double> kernel(samples), wall(samples);
    for (int i = 0; i < samples; ++i) {
      if (renew) Resize();
      std::tie(kernel[i], wall[i]) = Launch();
    }
    const std::string row = problem_.row + (renew ? "/new" : "/repeat");
    Print(row, Median(kernel));
    Print("wall/" + row, Median(wall));
  }

 private:
  void Set(cl_uint index, cl_mem memory) {
    owned_.push_back(memory);
    Check(clSetKernelArg(kernel_, index, sizeof(cl_mem), static_cast<void*>(&memory)));
  }

  cl_context context_;
  cl_command_queue queue_;
  cl_kernel kernel_;
  const Problem& problem_;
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
      Problem problem(workload, large, (type & CL_DEVICE_TYPE_GPU) != 0);
      Timer timer(device, program, workload, problem);
      if (simulated) {
        timer.Time(/*renew=*/true, 1);
        continue;
      }
      // Long enough for everything that gets compiled on the way to have been.
      for (size_t launch = 0; launch < 3 + (1U << 20) / problem.count; ++launch) timer.Launch();
      timer.Time(/*renew=*/false, kSamples);
      timer.Time(/*renew=*/true, kSamples);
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
