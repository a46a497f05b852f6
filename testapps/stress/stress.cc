// Correct programs of great size: `stress SHAPE COUNT`. Prints "SECONDS PEAK_MIB", and fails on a
// wrong result.
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "bench/bench.h"

namespace clsan::bench {
namespace {

constexpr char kBump[] = "kernel void bump(global int* a) { a[get_global_id(0)] += 1; }";
constexpr size_t kItems = 16;

class Stress {
 public:
  ~Stress() {
    for (cl_command_queue queue : queues_) Check(clFinish(queue) | clReleaseCommandQueue(queue));
    for (cl_mem buffer : buffers_) Check(clReleaseMemObject(buffer));
    for (cl_kernel kernel : kernels_) Check(clReleaseKernel(kernel));
  }

  // 16 threads, half on one queue and half on their own, with a callback on every read.
  void Threads(size_t rounds) {
    cl_command_queue shared = Queue();
    std::vector<std::jthread> threads;
    threads.reserve(16);
    for (int index = 0; index < 16; ++index) {
      threads.emplace_back([rounds, queue = index % 2 == 0 ? shared : Queue(),
                            buffer = Buffer(kItems), kernel = Kernel(kBump)] {
        std::vector<int> values(kItems);
        std::atomic<size_t> seen = 0;
        std::pair<std::atomic<size_t>*, int*> state = {&seen, values.data()};
        for (size_t round = 1; round <= rounds; ++round) {
          cl_event read;
          Launch(queue, kernel, buffer);
          Check(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, kItems * sizeof(int), values.data(),
                                    0, nullptr, &read));
          Check(clSetEventCallback(
              read, CL_COMPLETE,
              [](cl_event, cl_int, void* data) {
                auto [latest, result] = *static_cast<decltype(state)*>(data);
                *latest = result[0];
              },
              &state));
          Check(clFlush(queue) | clReleaseEvent(read));
          while (seen != round) std::this_thread::yield();
        }
      });
    }
  }

  void Commands(size_t count) { Fills(Queue(), count, /*distinct=*/1, /*wait_every=*/1000); }
  void Unwaited(size_t count) { Fills(Queue(), count, count, count); }
  void Unordered(size_t count) {
    Fills(Queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), count, count, count);
  }

  void Buffers(size_t count) {
    cl_command_queue queue = Queue();
    cl_kernel kernel = Kernel(kBump);
    for (size_t i = 1; i <= count; ++i) {
      Launch(queue, kernel, Buffer(kItems));
      if (i % 1000 == 0) Check(clFinish(queue));
    }
    Expect(queue, buffers_.back(), 0, 1);
  }

  // One buffer goes down a line of queues.
  void Queues(size_t count) {
    cl_kernel kernel = Kernel(kBump);
    cl_mem buffer = Buffer(kItems);
    Check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    cl_event last = nullptr;
    for (size_t i = 0; i < count; ++i) {
      cl_event next;
      Check(clEnqueueNDRangeKernel(Queue(), kernel, 1, nullptr, &kItems, &kItems, i > 0 ? 1 : 0,
                                   i > 0 ? &last : nullptr, &next));
      Check(clFlush(queues_.back()) | (i > 0 ? clReleaseEvent(last) : 0));
      last = next;
    }
    Check(clReleaseEvent(last));
    Expect(queues_.back(), buffer, 0, static_cast<int>(count));
  }

  void Mebibytes(size_t count) {
    const size_t items = count << 18;
    cl_command_queue queue = Queue();
    cl_mem buffer = Buffer(items);
    Launch(queue, Kernel(kBump), buffer, items);
    std::vector<int> values(items);
    Check(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, items * sizeof(int), values.data(), 0,
                              nullptr, nullptr));
    Check(clFinish(queue));
    Check(std::ranges::count(values, 1) == std::ssize(values) ? CL_SUCCESS : CL_INVALID_VALUE);
  }

  // A source file of many kernels, of which one is run.
  void Lines(size_t count) {
    std::string source = kBump;
    for (size_t line = 0; line < count; line += 100) {
      source += "\nkernel void other" + std::to_string(line) +
                "(global int* a) {\n  int i = get_global_id(0);\n";
      for (int statement = 0; statement < 97; ++statement)
        source += "  a[i] += " + std::to_string(statement) + ";\n";
      source += "}";
    }
    Launch(Queue(), Kernel(source.c_str()), Buffer(kItems));
    Expect(queues_.back(), buffers_.back(), 0, 1);
  }

 private:
  cl_command_queue Queue(cl_command_queue_properties properties = 0) {
    return queues_.emplace_back(
        clCreateCommandQueue(device_.context, device_.id, properties, nullptr));
  }

  cl_mem Buffer(size_t items) {
    std::vector<int> zeros(items);
    return buffers_.emplace_back(clCreateBuffer(device_.context, CL_MEM_COPY_HOST_PTR,
                                                items * sizeof(int), zeros.data(), nullptr));
  }

  cl_kernel Kernel(const char* source) {
    cl_program program = device_.Build(source);
    kernels_.push_back(clCreateKernel(program, "bump", nullptr));
    Check(clReleaseProgram(program));
    return kernels_.back();
  }

  static void Launch(cl_command_queue queue, cl_kernel kernel, cl_mem buffer,
                     size_t items = kItems) {
    Check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    Check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &kItems, 0, nullptr, nullptr));
  }

  static void Expect(cl_command_queue queue, cl_mem buffer, size_t index, int expected) {
    int value = 0;
    Check(clFinish(queue));
    Check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, 0,
                              nullptr, nullptr));
    Check(value == expected ? CL_SUCCESS : CL_INVALID_VALUE);
  }

  void Fills(cl_command_queue queue, size_t count, size_t distinct, size_t wait_every) {
    cl_mem buffer = Buffer(distinct);
    for (size_t i = 1; i <= count; ++i) {
      const auto value = static_cast<int>(i);
      Check(clEnqueueFillBuffer(queue, buffer, &value, sizeof value, i % distinct * sizeof value,
                                sizeof value, 0, nullptr, nullptr));
      if (i % wait_every == 0) Check(clFinish(queue));
    }
    Expect(queue, buffer, count % distinct, static_cast<int>(count));
  }

  Device device_;
  std::vector<cl_command_queue> queues_;
  std::vector<cl_mem> buffers_;
  std::vector<cl_kernel> kernels_;
};

}  // namespace
}  // namespace clsan::bench

int main(int argc, char** argv) {
  using clsan::bench::Nanoseconds;
  using clsan::bench::Stress;
  const std::map<std::string, void (Stress::*)(size_t)> shapes = {
      {"threads", &Stress::Threads},     {"commands", &Stress::Commands},
      {"unwaited", &Stress::Unwaited},   {"unordered", &Stress::Unordered},
      {"buffers", &Stress::Buffers},     {"queues", &Stress::Queues},
      {"mebibytes", &Stress::Mebibytes}, {"lines", &Stress::Lines}};
  if (argc != 3 || !shapes.contains(argv[1])) {
    std::fprintf(stderr, "usage: stress SHAPE COUNT\n");
    return 2;
  }
  const double start = Nanoseconds(CLOCK_MONOTONIC);
  (Stress().*shapes.at(argv[1]))(std::strtoull(argv[2], nullptr, 10));
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%.2f %ld\n", (Nanoseconds(CLOCK_MONOTONIC) - start) / 1e9, usage.ru_maxrss / 1024);
}
