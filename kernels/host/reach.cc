#include "kernels/host/reach.h"

#include <algorithm>
#include <utility>

namespace clsan::kernels {
namespace {

// A kernel's arithmetic wraps at 32 bits or more, so it is exact while values stay below this.
constexpr int64_t kLimit = int64_t{1} << 31;

// Products of two numbers within a small multiple of kLimit, and sums of those, fit in this.
using Wide = __int128;

bool IsSmall(Wide value) { return value > -kLimit && value < kLimit; }

struct Linear {
  int64_t Step(int symbol) const { return steps.Get(symbol); }

  int64_t constant = 0;
  BySymbol<int64_t> steps;
};

class Solver {
 public:
  Solver(const Plan& plan, const Launch& launch)
      : plan_(plan), launch_(launch), shape_(launch.geometry) {
    // Without groups of one known size, only global ids can be reasoned about.
    knows_groups_ = shape_.HasEvenGroups();
    if (!knows_groups_) shape_.local = {1, 1, 1};
  }

  std::optional<Reach> Solve(const Hook& hook) && {
    std::optional<Linear> address = Evaluate(*hook.address);
    if (!address) return std::nullopt;
    reach_.exact = hook.guards_suffice && hook.exact;
    absl::InlinedVector<Linear*, 16> forms = {&*address};
    absl::InlinedVector<std::pair<std::optional<Linear>, std::optional<Linear>>, 6> sides(
        hook.guards.size());
    for (size_t i = 0; i < sides.size(); ++i) {
      auto& [left, right] =
          sides[i] = {Evaluate(hook.guards[i].left), Evaluate(hook.guards[i].right)};
      if (left && right) forms.insert(forms.end(), {&*left, &*right});
    }
    if (!ChooseAxes(forms)) return std::nullopt;
    for (size_t i = 0; i < sides.size() && !reach_.never; ++i) {
      const auto& [left, right] = sides[i];
      reach_.exact &= left && right && Restrict(hook.guards[i], *left, *right);
    }
    if (reach_.never) return std::move(reach_);

    const auto [low, high] = Extremes(*address);
    if (!IsSmall(low) || !IsSmall(high)) return std::nullopt;
    for (auto& [symbol, axis] : reach_.axes) axis.step = address->Step(symbol);
    reach_.base = address->constant + static_cast<int64_t>(hook.offset);
    reach_.begin = static_cast<int64_t>(low + hook.offset);
    reach_.end = static_cast<int64_t>(high + hook.offset + hook.size);
    return std::move(reach_);
  }

 private:
  // Of a symbol that is the same for all items.
  std::optional<Wide> ValueOf(int symbol) const {
    if (symbol >= kQuotient) {
      const Quotient& quotient = plan_.quotients[symbol - kQuotient];
      const auto a = Evaluate(quotient.dividend);
      const auto b = Evaluate(quotient.divisor);
      if (!a || !b || !a->steps.empty() || !b->steps.empty() || a->constant < 0 ||
          b->constant <= 0) {
        return std::nullopt;
      }
      return a->constant / b->constant;
    }
    if (symbol < kGlobalSize && !knows_groups_) return std::nullopt;
    return NumberOf(symbol, plan_, launch_);
  }

  // In terms of local ids, group ids and iterations.
  std::optional<Linear> Evaluate(const Polynomial& polynomial) const {
    Linear linear;
    bool small = true;
    const auto add = [&](int64_t& sum, Wide term) {
      small &= IsSmall(sum + term);
      sum = small ? static_cast<int64_t>(sum + term) : 0;
    };
    for (const auto& [symbols, coefficient] : polynomial) {
      Wide factor = static_cast<int64_t>(coefficient);
      int axis = -1;
      for (const int symbol : symbols) {
        if (symbol < kLocalSize || symbol >= kIteration) {
          if (std::exchange(axis, symbol) >= 0 || (symbol < kGlobalId && !knows_groups_))
            return std::nullopt;
        } else if (const auto value = ValueOf(symbol);
                   value && IsSmall(factor) && IsSmall(*value)) {
          factor *= *value;
        } else {
          return std::nullopt;
        }
      }
      if (!IsSmall(factor)) return std::nullopt;
      if (axis >= kGlobalId && axis < kLocalSize) {
        add(linear.steps[kLocalId + axis % 3], factor);
        add(linear.steps[kGroupId + axis % 3], factor * shape_.local[axis % 3]);
        add(linear.constant, factor * shape_.offset[axis % 3]);
      } else {
        add(axis < 0 ? linear.constant : linear.steps[axis], factor);
      }
    }
    return small ? std::optional(std::move(linear)) : std::nullopt;
  }

  // Where all forms can do with the global id, a guard on it restricts one axis instead of two.
  bool ChooseAxes(absl::Span<Linear* const> forms) {
    for (int i = 0; i < 3; ++i) {
      if (!IsSmall(shape_.global[i])) return false;
      const auto size = static_cast<int64_t>(shape_.local[i]);
      if (!std::ranges::all_of(forms, [&](const Linear* form) {
            return form->Step(kGroupId + i) == form->Step(kLocalId + i) * size;
          })) {
        reach_.axes[kLocalId + i].high = size - 1;
        reach_.axes[kGroupId + i].high = static_cast<int64_t>(shape_.Groups(i)) - 1;
        continue;
      }
      reach_.axes[kGlobalId + i].high = static_cast<int64_t>(shape_.global[i]) - 1;
      for (Linear* form : forms) {
        for (auto& [symbol, step] : form->steps) {
          if (symbol == kLocalId + i) symbol = kGlobalId + i;
          if (symbol == kGroupId + i) step = 0;
        }
      }
    }
    for (const Linear* form : forms) {
      for (const auto& [symbol, step] : form->steps) {
        if (symbol >= kIteration) reach_.axes[symbol].high = 4 * kLimit;
      }
    }
    return true;
  }

  std::pair<Wide, Wide> Extremes(const Linear& form) const {
    std::pair<Wide, Wide> extremes = {form.constant, form.constant};
    for (const auto& [symbol, step] : form.steps) {
      const Reach::Axis axis = reach_.axes.Get(symbol);
      extremes.first += Wide{step} * (step > 0 ? axis.low : axis.high);
      extremes.second += Wide{step} * (step > 0 ? axis.high : axis.low);
    }
    return extremes;
  }

  // Narrows the axes as far as the guard allows. Returns whether it then holds all over them.
  bool Restrict(const Comparison& guard, const Linear& left, const Linear& right) {
    Linear slack = right;
    slack.constant -= left.constant + (guard.kind == Comparison::kBelow ? 1 : 0);
    for (const auto& [symbol, step] : left.steps) slack.steps[symbol] -= step;
    slack.steps.DropZeroes();

    const auto is_computed_exactly = [&](const Linear& side) {
      const auto [low, high] = Extremes(side);
      return IsSmall(low) && IsSmall(high) && (guard.is_signed || low >= 0);
    };
    if (guard.loop >= 0) {
      // The loop's counter must also get through the test that ends it without wrapping around.
      const int64_t step = slack.Step(guard.loop);
      if (step >= 0) return false;
      Reach::Axis& iteration = reach_.axes[guard.loop];
      const Wide most = Extremes(slack).second;
      const Wide tests = most < 0 ? 0 : most / -step + 1;
      const int64_t unbounded = iteration.high;
      iteration.high = static_cast<int64_t>(std::min<Wide>(tests, unbounded));
      if (!is_computed_exactly(left) || !is_computed_exactly(right)) {
        iteration.high = unbounded;
        return false;
      }
    } else if (!is_computed_exactly(left) || !is_computed_exactly(right)) {
      return false;
    }

    if (guard.kind == Comparison::kDiffers) {
      // It can only trim an end, where it amounts to an inequality.
      const auto [low, high] = Extremes(slack);
      if (low < 0 && high > 0) return false;
      if (low < 0) {
        slack.constant = -slack.constant;
        for (auto& [symbol, step] : slack.steps) step = -step;
      }
      --slack.constant;
    }
    const Wide most = Extremes(slack).second;
    if (most < 0) return reach_.never = true;
    for (const auto& [symbol, step] : slack.steps) {
      Reach::Axis& axis = reach_.axes[symbol];
      const auto room =
          static_cast<int64_t>(std::min<Wide>(most / std::abs(step), axis.high - axis.low));
      if (step > 0) axis.low = axis.high - room;
      if (step < 0) axis.high = axis.low + room;
    }
    return Extremes(slack).first >= 0;
  }

  const Plan& plan_;
  const Launch& launch_;
  Geometry shape_;
  bool knows_groups_;
  Reach reach_;
};

}  // namespace

std::optional<Reach> FindReach(const Plan& plan, const Hook& hook, const Launch& launch) {
  if (!hook.address) return std::nullopt;
  return Solver(plan, launch).Solve(hook);
}

}  // namespace clsan::kernels
