// The sizes and the data with which the kernels of kernels.cl and kernels_unseen.cl are timed.
#ifndef CLSAN_BENCH_KERNELS_WORKLOADS_H_
#define CLSAN_BENCH_KERNELS_WORKLOADS_H_

#include <algorithm>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace clsan::bench {

struct Workload {
  const char* name;
  bool square;
  // The base-2 logarithms of the number of elements.
  int small, large_on_cpu, large_on_gpu;
  const char* set = "kernel";
};

inline constexpr Workload kWorkloads[] = {
    {"saxpy", false, 16, 22, 26},
    {"stencil", true, 16, 22, 26},
    {"matmul", true, 12, 16, 22},
    {"reduction", false, 16, 20, 26},
    {"scan", false, 16, 20, 26},
    {"sort", false, 14, 18, 24},
    {"histogram", false, 16, 20, 24},
    {"sparse", false, 16, 20, 24},
    {"nbody", false, 10, 14, 18},
    {"fft", false, 16, 22, 26},
    {"scatter", false, 16, 22, 24},
    {"image", true, 14, 18, 24},
    {"transpose", true, 14, 20, 24, "unseen"},
    {"convolution", false, 15, 21, 25},
    {"split", false, 15, 19, 23, "unseen"},
    {"compact", false, 17, 21, 25, "unseen"},
    {"cluster", false, 15, 19, 25, "unseen"},
    {"search", false, 13, 19, 23},
    {"relax", true, 14, 20, 24},
    {"pooling", false, 17, 21, 25, "unseen"},
    {"warp", true, 14, 20, 24, "unseen"},
    {"walsh", false, 17, 21, 25, "unseen"},
    {"chase", false, 15, 19, 23, "unseen"},
};

// One workload at one size.
struct Problem {
  static constexpr size_t kSpare = 4096;  // Elements by which buffers can grow.

  Problem(const Workload& workload, bool large, bool on_gpu)
      : row(std::string(workload.set) + "/" + workload.name + (large ? "/large" : "/small")),
        scale(!large   ? workload.small
              : on_gpu ? workload.large_on_gpu
                       : workload.large_on_cpu),
        count(size_t{1} << scale),
        side(workload.square ? size_t{1} << scale / 2 : count),
        global{side, workload.square ? side : 1},
        local{workload.square ? 16U : 256U, workload.square ? 16U : 1U},
        values(count + kSpare),
        order(count + kSpare) {
    // Only so much is random, since it takes longer to make than to time.
    const size_t period = std::min<size_t>(values.size(), 1 << 20);
    std::mt19937 random(scale);
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = i < period ? static_cast<float>(random() % 4096) / 4096 : values[i - period];
    }
    std::iota(order.begin(), order.end(), 0);
    if (scale <= 24) std::shuffle(order.begin(), order.begin() + count, random);
  }

  size_t bytes() const { return values.size() * sizeof(float); }

  std::string row;
  int scale;
  size_t count;
  size_t side;
  size_t global[2];
  size_t local[2];
  std::vector<float> values;
  std::vector<int> order;  // Shuffled up to the largest size at which a kernel uses it.
};

inline double Median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

}  // namespace clsan::bench

#endif  // CLSAN_BENCH_KERNELS_WORKLOADS_H_
