// Times launches of 64 work-items, in which everything is overhead. Prints "ROW NANOSECONDS": the
// wall time a launch, until the last is finished.
//
//   launch/KERNEL          a long stream of them
//   launch/KERNEL/events   the same, each with an event
//   launch/KERNEL/finish   each followed by clFinish
#include <algorithm>
#include <array>
#include <numeric>

#include "bench/bench.h"

namespace clsan::bench {
namespace {

constexpr size_t kItems = 64;
constexpr int kLaunches = 1000;
constexpr int kRounds = 7;

// The first is proved on the host, the second has its bounds checked, and the third its races too.
constexpr char kSource[] = R"(
  #define KERNEL(name) kernel void name(global int *x, global int *y, global const int *order)
  KERNEL(proved) { y[get_global_id(0)] = x[get_global_id(0)]; }
  KERNEL(gather) { y[get_global_id(0)] = x[order[get_global_id(0)]]; }
  KERNEL(scatter) { y[order[get_global_id(0)]] = x[get_global_id(0)]; }
)";

double Time(cl_command_queue queue, cl_kernel kernel, const std::string& manner) {
  const bool with_event = manner == "/events", finishes = manner == "/finish";
  const double start = Nanoseconds(CLOCK_MONOTONIC);
  for (int launch = 0; launch < kLaunches; ++launch) {
    cl_event event = nullptr;
    Check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &kItems, &kItems, 0, nullptr,
                                 with_event ? &event : nullptr));
    if (with_event) clReleaseEvent(event);
    if (finishes) Check(clFinish(queue));
  }
  Check(clFinish(queue));
  return (Nanoseconds(CLOCK_MONOTONIC) - start) / kLaunches;
}

void Run() {
  const Device device;
  cl_command_queue queue = clCreateCommandQueue(device.context, device.id, 0, nullptr);
  cl_program program = device.Build(kSource);
  std::array<int, kItems> ramp;
  std::iota(ramp.begin(), ramp.end(), 0);
  std::array<cl_mem, 3> buffers;
  for (cl_mem& buffer : buffers) {
    buffer =
        clCreateBuffer(device.context, CL_MEM_COPY_HOST_PTR, sizeof ramp, ramp.data(), nullptr);
  }
  for (const std::string name : {"proved", "gather", "scatter"}) {
    cl_kernel kernel = clCreateKernel(program, name.c_str(), nullptr);
    for (cl_uint i = 0; i < buffers.size(); ++i) {
      Check(clSetKernelArg(kernel, i, sizeof(cl_mem), static_cast<void*>(&buffers[i])));
    }
    for (const char* manner : {"", "/events", "/finish"}) {
      std::array<double, kRounds> times;
      for (double& time : times) time = Time(queue, kernel, manner);
      Print("launch/" + name + manner, std::ranges::min(times));
    }
    clReleaseKernel(kernel);
  }
  for (cl_mem buffer : buffers) clReleaseMemObject(buffer);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
}

}  // namespace
}  // namespace clsan::bench

int main() { clsan::bench::Run(); }
