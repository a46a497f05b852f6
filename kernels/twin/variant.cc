#include "kernels/twin/variant.h"

#include <algorithm>

#include "kernels/twin/protocol.h"

namespace clsan::kernels {
namespace {

constexpr uint64_t kCacheLine = 128;
constexpr uint64_t kStripes = 32;

bool IsAccess(const Hook& hook) { return hook.form <= Form::kCopySource; }

}  // namespace

std::vector<bool> LiveHooks(const Plan& plan, const Variant& variant) {
  const auto is_new = [&](const Hook& hook) { return !variant.repeat || !hook.repeatable; };
  const auto is_tracked = [&](int object) {
    return variant.objects[object].grain != 0 ||
           (variant.objects[object].unset && plan.objects[object].space == Space::kPrivate);
  };
  const auto is_watched = [&](int object) {
    const ObjectChecks& checks = variant.objects[object];
    return checks.unset || checks.forbid_reads || checks.forbid_writes;
  };
  // Votes work only all together, and so do copies and the accesses that might disturb them.
  const bool votes = NeedsVotes(plan, variant) && !HasTooManyVotes(plan, variant.serial);
  bool copies = false;
  bool anything_new = false;
  bool shadow = false;
  for (const Hook& hook : plan.hooks) {
    copies |= hook.form == Form::kCopy;
    anything_new |= is_new(hook);
  }
  copies &= anything_new;
  for (const ObjectChecks& checks : variant.objects) shadow |= checks.grain != 0;

  std::vector<bool> live;
  for (const Hook& hook : plan.hooks) {
    if (IsAccess(hook)) {
      const bool is_copy = hook.form == Form::kCopy || hook.form == Form::kCopySource;
      const bool has_work =
          !variant.proven[live.size()] || copies || std::ranges::any_of(hook.objects, is_watched);
      live.push_back(is_copy ? copies
                             : (is_new(hook) && has_work) ||
                                   std::ranges::any_of(hook.objects, is_tracked));
    } else if (hook.form == Form::kUse) {
      live.push_back(variant.full && is_new(hook));
    } else {
      live.push_back(votes || (hook.form == Form::kBarrier && shadow) ||
                     (hook.form == Form::kWait && copies));
    }
  }
  return live;
}

bool NeedsVotes(const Plan& plan, const Variant& variant) {
  for (size_t n = 0; n < plan.hooks.size() && variant.full; ++n) {
    const Hook& hook = plan.hooks[n];
    if (hook.form == Form::kVote && !variant.proven[n] && !(variant.repeat && hook.repeatable))
      return true;
  }
  return false;
}

bool HasTooManyVotes(const Plan& plan, bool serial) {
  constexpr int kMaxSkippableVotes = 2;
  int votes = 0;
  bool skippable = false;
  for (const Hook& hook : plan.hooks) {
    if (hook.form != Form::kVote) continue;
    ++votes;
    skippable |= !hook.certain;
  }
  return serial && skippable && votes > kMaxSkippableVotes;
}

std::vector<uint32_t> CellTags(const Plan& plan) {
  std::vector<uint32_t> tags;
  uint32_t next = 0;
  for (const Hook& hook : plan.hooks) {
    const bool shared =
        IsAccess(hook) && (hook.space == Space::kGlobal || hook.space == Space::kLocal ||
                           hook.space == Space::kGeneric);
    tags.push_back(shared ? std::min(next++, kMaxTag) : kMaxTag);
  }
  return tags;
}

bool HashesValue(const Hook& hook) {
  // A three-component vector is stored with a fourth, of any value.
  return hook.form == Form::kVectorStore ||
         (hook.form == Form::kStore && !hook.types[0].ends_with('3'));
}

bool IsMeasured(const Object& object) {
  return object.parameter >= 0 && !object.opaque &&
         (object.space == Space::kGlobal || object.space == Space::kConstant);
}

std::vector<ExtraParameter> ExtraParameters(const Plan& plan, const Variant& variant) {
  std::vector<ExtraParameter> extras = {
      {ExtraParameter::kWorkspace}, {ExtraParameter::kPage}, {ExtraParameter::kSpan}};
  bool local_cells = false;
  for (int index = 0; index < static_cast<int>(plan.objects.size()); ++index) {
    const Object& object = plan.objects[index];
    const ObjectChecks& checks = variant.objects[index];
    if (object.space == Space::kImage) {
      extras.push_back({ExtraParameter::kImageSize, index});
    } else if (object.parameter >= 0 && (object.read || object.written)) {
      extras.push_back({ExtraParameter::kSize, index});
      if (checks.interior) extras.push_back({ExtraParameter::kBefore, index});
      if (checks.unset && object.space != Space::kLocal) {
        extras.push_back({ExtraParameter::kRanges, index});
      }
    }
    if (checks.grain != 0) extras.push_back({ExtraParameter::kCells, index});
    local_cells |= checks.grain != 0 && object.space == Space::kLocal;
  }
  if (local_cells) {
    extras.insert(extras.end(), {{ExtraParameter::kLocalCount}, {ExtraParameter::kLocalCells}});
  }
  return extras;
}

Layout::Layout(const Plan& plan, const Variant& variant) : stripes(variant.cpu ? 1 : kStripes) {
  const auto arguments = std::ranges::count_if(
      plan.objects, [](const Object& object) { return object.parameter >= 0; });
  stripe_size = RoundUp(BoundsOffset(static_cast<int>(arguments), false, false), kCacheLine);
  sink_size = kCacheLine;
  for (const Hook& hook : plan.hooks) {
    sink_size = std::max(sink_size, RoundUp(hook.extent, kCacheLine));
  }
  footprints = sizeof(Header) + 2 * sink_size;
}

uint64_t Layout::BoundsOffset(int object, bool writes, bool repeatable) {
  return (object * 4 + (writes ? 2 : 0) + (repeatable ? 1 : 0)) * sizeof(Bounds);
}

}  // namespace clsan::kernels
