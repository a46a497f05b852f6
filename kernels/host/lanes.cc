#include "kernels/host/lanes.h"

namespace clsan::kernels {
namespace {

// Before it is cut to the step's type.
uint64_t Apply(const Step& step, int64_t a, int64_t b) {
  const auto x = static_cast<uint64_t>(a), y = static_cast<uint64_t>(b);
  const bool less = step.is_signed ? a < b : x < y;
  const int shift = static_cast<int>(y & (step.bits - 1));
  switch (step.op) {
    case Op::kAdd:
      return x + y;
    case Op::kSubtract:
      return x - y;
    case Op::kMultiply:
      return x * y;
    case Op::kDivide:
      return step.is_signed ? a / b : x / y;
    case Op::kRemainder:
      return step.is_signed ? a % b : x % y;
    case Op::kShiftLeft:
      return x << shift;
    case Op::kShiftRight:
      return step.is_signed ? a >> shift : x >> shift;
    case Op::kAnd:
      return x & y;
    case Op::kOr:
      return x | y;
    case Op::kXor:
      return x ^ y;
    case Op::kMin:
      return less ? x : y;
    case Op::kMax:
      return less ? y : x;
    case Op::kLess:
      return less ? 1 : 0;
    case Op::kGreater:
      return !less && x != y ? 1 : 0;
    default:
      return x == y ? 1 : 0;
  }
}

int64_t ComputeOne(const Step& step, int64_t a, int64_t b) {
  const bool divides = step.op == Op::kDivide || step.op == Op::kRemainder;
  if (a == kNotKnown || b == kNotKnown || (divides && b == 0)) return kNotKnown;
  const int spare = 64 - step.bits;
  const uint64_t top = Apply(step, a, b) << spare;
  return step.is_signed ? static_cast<int64_t>(top) >> spare : static_cast<int64_t>(top >> spare);
}

}  // namespace

Lanes Compute(const Step& step, const Lanes& left, const Lanes& right, size_t count) {
  if (left.IsCopyOf(Lanes()) || right.IsCopyOf(Lanes())) return Lanes();
  if (left.IsUniform() && right.IsUniform()) return Lanes(ComputeOne(step, left[0], right[0]));
  std::vector<int64_t> each(count);
  for (size_t lane = 0; lane < count; ++lane)
    each[lane] = ComputeOne(step, left[lane], right[lane]);
  return Lanes(std::move(each));
}

}  // namespace clsan::kernels
