// Makes random kernels for run_kernels, and works out by simulation what is wrong with each.
#ifndef CLSAN_TESTS_KERNEL_GENERATOR_H_
#define CLSAN_TESTS_KERNEL_GENERATOR_H_

#include <random>
#include <set>
#include <string>

namespace clsan::testing {

// Goes once before the kernels.
extern const char kGeneratedPreamble[];

struct GeneratedKernel {
  std::string source;
  std::set<std::string> faults;  // The names of the rules that it breaks.
};

// A kernel that is correct by construction, then changed in one place if `mutate`. The change may
// happen to be harmless. It expects 64 elements in `a`.
GeneratedKernel GenerateKernel(const std::string& name, bool mutate, std::mt19937& random);

}  // namespace clsan::testing

#endif  // CLSAN_TESTS_KERNEL_GENERATOR_H_
