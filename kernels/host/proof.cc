#include "kernels/host/proof.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>
#include <utility>

#include "kernels/host/reach.h"
#include "kernels/twin/variant.h"

namespace clsan::kernels {
namespace {

// Gathers the accesses to one object, to see whether they keep the work-items apart.
class Ownership {
 public:
  void Add(const std::optional<Reach>& reach, uint64_t size) {
    known_ &= reach.has_value();
    if (!known_ || reach->never) return;
    const bool first = ids_.empty();
    begin_ = first ? reach->base : std::min(begin_, reach->base);
    const int64_t end = reach->base + static_cast<int64_t>(size);
    end_ = first ? end : std::max(end_, end);
    std::map<int64_t, int64_t> strides;
    for (const auto& [symbol, axis] : reach->axes) {
      if (symbol >= kIteration) {
        if (axis.step != 0) strides[axis.step] += axis.high;
        continue;
      }
      const auto [id, added] = ids_.try_emplace(symbol, axis);
      known_ &= added == first && id->second.step == axis.step;
      id->second.low = std::min(id->second.low, axis.low);
      id->second.high = std::max(id->second.high, axis.high);
    }
    for (const auto& [step, count] : strides) strides_[step] = std::max(strides_[step], count);
  }

  // Like the digits of a number, each axis must step over all that the finer ones reach.
  bool Holds() const {
    std::vector<std::pair<int64_t, int64_t>> digits;
    digits.reserve(ids_.size() + strides_.size());
    for (const auto& [symbol, axis] : ids_)
      digits.emplace_back(std::abs(axis.step), axis.high - axis.low);
    for (const auto& [step, count] : strides_) digits.emplace_back(std::abs(step), count);
    std::ranges::sort(digits);
    int64_t reach = end_ - begin_;
    for (const auto& [step, count] : digits) {
      if (count != 0 && step < reach) return false;
      reach += step * count;
    }
    return known_;
  }

 private:
  bool known_ = true;
  int64_t begin_ = 0;  // Of the bytes that go with one point on all axes.
  int64_t end_ = 0;
  std::map<int, Reach::Axis> ids_;
  std::map<int64_t, int64_t> strides_;  // How often loops take each step.
};

}  // namespace

Proof Prove(const Plan& plan, const Launch& launch, const Rehearsal* rehearsal) {
  Proof proof = {
      .proven = rehearsal != nullptr ? rehearsal->proven : std::vector<bool>(plan.hooks.size()),
      .orderly =
          rehearsal != nullptr ? rehearsal->orderly : std::vector<bool>(plan.objects.size())};
  Footprints none(launch.arguments.size());
  for (const Object& object : plan.objects) {
    if (IsMeasured(object))
      none[object.parameter].measured = !IsUnbounded(launch.arguments[object.parameter]);
  }
  proof.footprints = {none, none};

  std::vector<Ownership> ownership(plan.objects.size());
  for (size_t index = 0; index < plan.hooks.size(); ++index) {
    const Hook& hook = plan.hooks[index];
    const auto is_own = [&](int object) { return IsGroupsOwn(plan.objects[object]); };
    if (proof.proven[index] && std::ranges::all_of(hook.objects, is_own)) continue;
    const std::optional<Reach> reach = FindReach(plan, hook, launch);
    for (const int object : hook.objects) {
      if (plan.objects[object].written) ownership[object].Add(reach, hook.size);
    }
    if (!reach) continue;
    if (reach->never) {
      proof.proven[index] = true;
      continue;
    }

    const Object& object = plan.objects[hook.objects[0]];
    const uint64_t before =
        object.parameter >= 0 ? launch.arguments[object.parameter].storage.before : 0;
    const ByteRange bytes = {before + reach->begin, before + reach->end};
    if (reach->begin < -static_cast<int64_t>(before) || bytes.end > SizeOf(object, launch))
      continue;
    if (reach->exact || !IsMeasured(object)) proof.proven[index] = true;
    if (!reach->exact || !IsMeasured(object)) continue;
    Footprint& footprint =
        (hook.repeatable ? proof.footprints.repeatable : proof.footprints.others)[object.parameter];
    if (Reads(hook.action)) footprint.read.Include(bytes);
    if (Writes(hook.action)) footprint.written.Include(bytes);
  }
  for (const Ownership& object : ownership) proof.owned.push_back(object.Holds());
  return proof;
}

}  // namespace clsan::kernels
