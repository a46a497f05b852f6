// Addresses as polynomials in a launch's numbers, so that the host can reason about them.
#ifndef CLSAN_KERNELS_PLAN_POLYNOMIAL_H_
#define CLSAN_KERNELS_PLAN_POLYNOMIAL_H_

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace clsan::kernels {

// A symbol is one of these plus a dimension, or kParameter plus the index of a kernel parameter.
enum Symbol : int {
  kLocalId = 0,
  kGroupId = 3,
  kGlobalId = 6,
  kLocalSize = 9,
  kGroupCount = 12,
  kGlobalSize = 15,
  kGlobalOffset = 18,
  kParameter = 21,
};

// The coefficient of each sorted product of symbols. Arithmetic wraps around.
using Polynomial = std::map<std::vector<int>, uint64_t>;

// Empty when a value is not known to be a small polynomial.
using Formula = std::optional<Polynomial>;

Formula Constant(int64_t value);
Formula Variable(int symbol);
std::optional<uint64_t> AsConstant(const Formula& formula);
Formula Sum(const Formula& a, const Formula& b);
Formula Product(const Formula& a, const Formula& b);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_PLAN_POLYNOMIAL_H_
