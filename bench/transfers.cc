// The wall time of a round of transfer-heavy and map-heavy loops, from 64 bytes to 256 MiB, in
// steady state. Prints "NAME NANOSECONDS" for each.
#include <algorithm>
#include <cstring>
#include <functional>
#include <vector>

#include "bench/bench.h"

namespace clsan::bench {
namespace {

constexpr double kWindowNanoseconds = 1e8;
constexpr int kWindows = 3;
constexpr int kWarmUpRounds = 32;

// The mean over the quietest of a few windows. A mean, since only some rounds are watched.
double TimeRounds(const std::function<void()>& round) {
  double best = 1e18;
  for (int window = -1; window < kWindows; ++window) {
    const double start = Nanoseconds(CLOCK_MONOTONIC);
    double elapsed = 0;
    int rounds = 0;
    while (rounds < 2 ||
           (elapsed < kWindowNanoseconds && (window >= 0 || rounds < kWarmUpRounds))) {
      round();
      ++rounds;
      elapsed = Nanoseconds(CLOCK_MONOTONIC) - start;
    }
    if (window >= 0) best = std::min(best, elapsed / rounds);
  }
  return best;
}

// Each size is a call site of its own, as it would be in a program.
template <size_t kBytes>
[[gnu::noinline]] void TimeSize(const Device& device, cl_command_queue queue,
                                const std::string& size) {
  std::vector<char> up(kBytes, 1);
  std::vector<char> down(kBytes);
  cl_mem buffer = clCreateBuffer(device.context, CL_MEM_COPY_HOST_PTR, kBytes, up.data(), nullptr);
  const auto transfer = [&](const char* from, char* to) {
    Check(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, kBytes, from, 0, nullptr, nullptr));
    Check(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, kBytes, to, 0, nullptr, nullptr));
    Check(clFinish(queue));
  };
  const auto map = [&](cl_mem memory, cl_map_flags flags) {
    return static_cast<char*>(
        clEnqueueMapBuffer(queue, memory, CL_TRUE, flags, 0, kBytes, 0, nullptr, nullptr, nullptr));
  };
  const auto unmap = [&](cl_mem memory, void* view) {
    Check(clEnqueueUnmapMemObject(queue, memory, view, 0, nullptr, nullptr));
  };

  Print("transfer/" + size, TimeRounds([&] { transfer(up.data(), down.data()); }));
  Print("map/" + size, TimeRounds([&] {
          unmap(buffer, std::memcpy(map(buffer, CL_MAP_WRITE), up.data(), kBytes));
          char* view = map(buffer, CL_MAP_READ);
          std::memcpy(down.data(), view, kBytes);
          unmap(buffer, view);
        }));

  cl_mem pinned = clCreateBuffer(device.context, CL_MEM_ALLOC_HOST_PTR, kBytes, nullptr, nullptr);
  char* staging = map(pinned, CL_MAP_READ | CL_MAP_WRITE);
  std::memset(staging, 1, kBytes);
  Print("pinned/" + size, TimeRounds([&] { transfer(staging, staging); }));
  unmap(pinned, staging);
  Check(clFinish(queue));
  Check(clReleaseMemObject(pinned));
  Check(clReleaseMemObject(buffer));
}

}  // namespace
}  // namespace clsan::bench

int main() {
  using namespace clsan::bench;  // NOLINT(google-build-using-namespace)
  const Device device;
  cl_command_queue queue = clCreateCommandQueue(device.context, device.id, 0, nullptr);
  TimeSize<64>(device, queue, "64B");
  TimeSize<16 << 10>(device, queue, "16KiB");
  TimeSize<1 << 20>(device, queue, "1MiB");
  TimeSize<16 << 20>(device, queue, "16MiB");
  TimeSize<256 << 20>(device, queue, "256MiB");
  Check(clReleaseCommandQueue(queue));
}
