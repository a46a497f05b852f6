// kernels [small]: times the kernels of kernels.cl as CUDA, for comparing with compute-sanitizer.
// Prints "ROW NANOSECONDS", as kernels.cc does. Those that need more of OpenCL C are left out.
#include <cstdio>
#include <cstdlib>
#include <map>

#include "bench/kernels_workloads.h"

namespace clsan::bench {

using Kernel = void (*)(const float*, float*, const int*, int);

std::map<std::string, Kernel> twins;

// As much of OpenCL C as the kernels need.
__device__ unsigned get_local_id(int d) { return d == 0 ? threadIdx.x : threadIdx.y; }
__device__ unsigned get_local_size(int d) { return d == 0 ? blockDim.x : blockDim.y; }
__device__ unsigned get_group_id(int d) { return d == 0 ? blockIdx.x : blockIdx.y; }
__device__ unsigned get_global_id(int d) {
  return get_group_id(d) * get_local_size(d) + get_local_id(d);
}
__device__ int atomic_inc(int* at) { return atomicAdd(at, 1); }
__device__ int atomic_add(int* at, int value) { return atomicAdd(at, value); }

// CUDA's own __global__ stops working once `global` is a macro.
template <Kernel kBody>
__global__ void Entry(const float* x, float* y, const int* order, int n) {
  kBody(x, y, order, n);
}

#define KERNEL(name)                                           \
  __device__ void name(const float*, float*, const int*, int); \
  const bool has_##name = (twins[#name] = Entry<name>, true);  \
  __device__ void name(const float* x, float* y, const int* order, int n)
#define global
#define local __shared__
#define barrier(flags) __syncthreads()
#include "bench/kernels.cl"
#undef global
#undef local

void Check(cudaError_t code) {
  if (code == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(code));
  std::exit(EXIT_FAILURE);
}

void Time(Kernel kernel, const Problem& problem) {
  void* buffers[3];
  const void* contents[] = {problem.values.data(), problem.values.data(), problem.order.data()};
  for (int i = 0; i < 3; ++i) {
    Check(cudaMalloc(&buffers[i], problem.bytes()));
    Check(cudaMemcpy(buffers[i], contents[i], problem.bytes(), cudaMemcpyHostToDevice));
  }
  int n = static_cast<int>(problem.side);
  void* arguments[] = {&buffers[0], &buffers[1], &buffers[2], &n};
  const dim3 block(problem.local[0], problem.local[1]);
  const dim3 grid(problem.global[0] / block.x, problem.global[1] / block.y);
  cudaEvent_t start, end;
  Check(cudaEventCreate(&start));
  Check(cudaEventCreate(&end));
  std::vector<double> samples(3);
  for (double& sample : samples) {
    Check(cudaEventRecord(start));
    Check(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), grid, block, arguments, 0, 0));
    Check(cudaEventRecord(end));
    Check(cudaEventSynchronize(end));
    float milliseconds = 0;
    Check(cudaEventElapsedTime(&milliseconds, start, end));
    sample = 1e6 * milliseconds;
  }
  std::printf("%s/new %.0f\n", problem.row.c_str(), Median(samples));
  std::fflush(stdout);
  for (void* buffer : buffers) Check(cudaFree(buffer));
}

}  // namespace clsan::bench

int main(int argc, char**) {
  using clsan::bench::twins;
  for (const bool large : {false, true}) {
    for (const auto& workload : clsan::bench::kWorkloads) {
      if (twins.count(workload.name) == 0 || (large && argc > 1)) continue;
      clsan::bench::Time(twins[workload.name], {workload, large, /*on_gpu=*/true});
    }
  }
}
