// The cost of a round of calls: three clSetKernelArg, a launch with an event, and that event's
// release. It is the CPU time of the calling thread, while a user event holds the device still.
// Prints "NAME NANOSECONDS" for each variation. With the argument "late", it instead times the
// rounds that follow ten million others, and gives the peak memory in bytes before and after.
#include <sys/resource.h>

#include <algorithm>
#include <thread>
#include <vector>

#include "bench/bench.h"

namespace clsan::bench {
namespace {

constexpr int kRoundsPerBatch = 500;
constexpr int kBatches = 40;

// The time of a round in the best batch: the others had more noise in them, not more work.
double TimeRounds(const Device& device, cl_program program, cl_command_queue_properties properties,
                  int untimed_batches = 0) {
  cl_command_queue queue = clCreateCommandQueue(device.context, device.id, properties, nullptr);
  cl_kernel kernel = clCreateKernel(program, "scale", nullptr);
  const size_t items = 64;
  std::vector<float> zeros(items);
  cl_mem buffers[2];
  for (cl_mem& buffer : buffers) {
    buffer = clCreateBuffer(device.context, CL_MEM_COPY_HOST_PTR, items * sizeof(float),
                            zeros.data(), nullptr);
  }

  double best = 1e18;
  for (int batch = -untimed_batches; batch < kBatches; ++batch) {
    cl_event previous = clCreateUserEvent(device.context, nullptr);
    cl_event gate = previous;
    Check(clRetainEvent(gate));
    Check(clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr));
    const double start = Nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    for (int round = 0; round < kRoundsPerBatch; ++round) {
      const auto factor = static_cast<float>(round);
      const cl_uint waits = properties != 0 ? 1 : 0;  // An out-of-order queue needs the chain.
      cl_event event;
      Check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[0]));
      Check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers[1]));
      Check(clSetKernelArg(kernel, 2, sizeof factor, &factor));
      Check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &items, waits,
                                   waits != 0 ? &previous : nullptr, &event));
      Check(clReleaseEvent(std::exchange(previous, event)));
    }
    const double time = (Nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start) / kRoundsPerBatch;
    if (batch >= 0) best = std::min(best, time);
    Check(clSetUserEventStatus(gate, CL_COMPLETE));
    Check(clFinish(queue));
    Check(clReleaseEvent(gate));
    Check(clReleaseEvent(previous));
  }

  for (cl_mem buffer : buffers) Check(clReleaseMemObject(buffer));
  Check(clReleaseKernel(kernel));
  Check(clReleaseCommandQueue(queue));
  return best;
}

double TimeRoundsInThreads(const Device& device, cl_program program, int count) {
  std::vector<double> times(count);
  {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (double& time : times) threads.emplace_back([&] { time = TimeRounds(device, program, 0); });
  }
  std::sort(times.begin(), times.end());
  return times[count / 2];
}

double PeakBytes() {
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * usage.ru_maxrss;
}

}  // namespace
}  // namespace clsan::bench

int main(int argc, char**) {
  using namespace clsan::bench;  // NOLINT(google-build-using-namespace)
  const Device device;
  cl_program program = device.Build(
      "kernel void scale(global const float* in, global float* out, float factor) {"
      "  out[get_global_id(0)] = factor * in[get_global_id(0)];"
      "}");
  Print("round", TimeRounds(device, program, 0));
  if (argc > 1) {
    Print("round/memory", PeakBytes());
    Print("round/ten-millionth", TimeRounds(device, program, 0, 10'000'000 / kRoundsPerBatch));
    Print("round/ten-millionth/memory", PeakBytes());
  } else {
    Print("round/out-of-order",
          TimeRounds(device, program, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
    Print("round/8-threads", TimeRoundsInThreads(device, program, 8));
  }
  Check(clReleaseProgram(program));
}
