#include "kernels/host/ownership.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <utility>

namespace clsan::kernels {
namespace {

// The kernel's arithmetic wraps at 32 bits or more, so addresses closer than this stay distinct.
constexpr int64_t kMaxReach = int64_t{1} << 32;

// Indexed by the symbols kLocalId and kGroupId.
using Steps = std::array<uint64_t, kGlobalId>;

struct Linear {
  Steps steps = {};
  uint64_t constant = 0;
};

uint64_t IntegerOf(const Argument& argument, bool is_signed) {
  uint64_t value = 0;
  const size_t size = std::clamp<size_t>(argument.bytes.size(), 1, sizeof value);
  std::memcpy(&value, argument.bytes.data(), std::min(size, argument.bytes.size()));
  const int spare = static_cast<int>(64 - 8 * size);
  return is_signed ? static_cast<int64_t>(value << spare) >> spare : value;
}

// `shape` has groups of one item if the launch leaves their size to the driver.
std::optional<Linear> Evaluate(const Polynomial& polynomial, const Plan& plan, const Launch& launch,
                               const Geometry& shape) {
  Linear linear;
  for (auto [symbols, factor] : polynomial) {
    int id = -1;
    for (const int symbol : symbols) {
      const int dimension = symbol % 3;
      const int kind = symbol - dimension;
      const bool by_groups = kind < kGlobalId || kind == kLocalSize || kind == kGroupCount;
      if (by_groups && launch.geometry.GroupSize() == 0) return std::nullopt;
      if (symbol >= kParameter) {
        factor *= IntegerOf(launch.arguments[symbol - kParameter],
                            plan.parameters[symbol - kParameter].is_signed);
      } else if (kind >= kLocalSize) {
        factor *= kind == kLocalSize    ? shape.local[dimension]
                  : kind == kGroupCount ? shape.Groups(dimension)
                  : kind == kGlobalSize ? shape.global[dimension]
                                        : shape.offset[dimension];
      } else if (std::exchange(id, symbol) >= 0) {
        return std::nullopt;
      }
    }
    if (id < 0) {
      linear.constant += factor;
    } else if (id < kGlobalId) {
      linear.steps[id] += factor;
    } else {
      linear.steps[kLocalId + id % 3] += factor;
      linear.steps[kGroupId + id % 3] += factor * shape.local[id % 3];
      linear.constant += factor * shape.offset[id % 3];
    }
  }
  return linear;
}

bool IsSmall(uint64_t value) { return value + kMaxReach < 2 * kMaxReach; }

}  // namespace

bool EachItemOwnsItsBytes(const Plan& plan, int object, const Launch& launch) {
  Geometry shape = launch.geometry;
  if (shape.GroupSize() == 0) shape.local = {1, 1, 1};

  std::optional<Steps> steps;
  int64_t begin = kMaxReach;
  int64_t end = -kMaxReach;
  for (const Hook& hook : plan.hooks) {
    if (std::ranges::count(hook.objects, object) == 0) continue;
    const auto linear = hook.address ? Evaluate(*hook.address, plan, launch, shape) : std::nullopt;
    if (!linear || !IsSmall(linear->constant) || (steps && *steps != linear->steps)) return false;
    steps = linear->steps;
    const auto first = static_cast<int64_t>(linear->constant + hook.offset);
    begin = std::min(begin, first);
    end = std::max(end, first + static_cast<int64_t>(hook.size));
  }
  if (!steps) return true;

  // Like the digits of a number, each id must step over all that the finer ones reach.
  std::array<std::pair<int64_t, int64_t>, kGlobalId> digits;
  for (int id = 0; id < kGlobalId; ++id) {
    const uint64_t count = id < kGroupId ? shape.local[id % 3] : shape.Groups(id % 3);
    if (!IsSmall((*steps)[id]) || count >= kMaxReach / 4 ||
        shape.global[id % 3] % shape.local[id % 3] != 0) {
      return false;
    }
    digits[id] = {std::abs(static_cast<int64_t>((*steps)[id])), count};
  }
  std::ranges::sort(digits);
  int64_t reach = end - begin;
  for (const auto& [step, count] : digits) {
    if (count == 1) continue;
    if (step < reach) return false;
    reach += step * (count - 1);
    if (reach > kMaxReach) return false;
  }
  return true;
}

}  // namespace clsan::kernels
