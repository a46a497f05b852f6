// Addresses as polynomials in a launch's numbers, so that the host can reason about them.
#ifndef CLSAN_KERNELS_PLAN_POLYNOMIAL_H_
#define CLSAN_KERNELS_PLAN_POLYNOMIAL_H_

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace clsan::kernels {

// A symbol is one of these plus a dimension or an index.
enum Symbol : int {
  kLocalId = 0,
  kGroupId = 3,
  kGlobalId = 6,
  kLocalSize = 9,
  kGroupCount = 12,
  kGlobalSize = 15,
  kGlobalOffset = 18,
  kParameter = 21,
  kQuotient = 1 << 12,   // Of the plan's quotients.
  kIteration = 1 << 24,  // Counts the passes through one loop, from zero.
};

// The coefficient of each sorted product of symbols. Arithmetic wraps around.
using Polynomial = std::map<std::vector<int>, uint64_t>;

// Empty when a value is not known to be a small polynomial.
using Formula = std::optional<Polynomial>;

struct Quotient {
  auto operator<=>(const Quotient&) const = default;

  Polynomial dividend;
  Polynomial divisor;
};

// Holds as the kernel computes it, which is as written only if neither side wraps around.
struct Comparison {
  enum Kind : uint8_t { kBelow, kAtMost, kDiffers };

  auto operator<=>(const Comparison&) const = default;

  Polynomial left;
  Kind kind = kBelow;
  Polynomial right;
  bool is_signed = false;
  int loop = -1;  // The iteration symbol of the loop whose condition it is.
};

Formula Constant(int64_t value);
Formula Variable(int symbol);
std::optional<uint64_t> AsConstant(const Formula& formula);
Formula Sum(const Formula& a, const Formula& b);
Formula Product(const Formula& a, const Formula& b);

}  // namespace clsan::kernels

#endif  // CLSAN_KERNELS_PLAN_POLYNOMIAL_H_
