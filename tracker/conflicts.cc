#include "tracker/conflicts.h"

#include <algorithm>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "tracker/observer.h"

namespace clsan {
namespace {

using SharedBytes = Conflict::SharedBytes;

constexpr size_t kMaxWaitingPairs = 4096;

bool IsGated(const Access& access) { return access.command->after.ClosedGate() != nullptr; }

// The access itself, or what the launch was measured to do instead, its write first.
absl::InlinedVector<Access, 2> Refine(const Access& access) {
  const Footprint* footprint = access.command->FootprintOf(access.argument);
  if (footprint == nullptr) return {access};
  absl::InlinedVector<Access, 2> refined;
  for (const bool write : {true, false}) {
    const Range bytes = write ? footprint->written : footprint->read;
    if (bytes.empty()) continue;
    Access& measured = refined.emplace_back(access);
    measured.region = Region(bytes).Shifted(access.memory->extent.begin);
    measured.write = write;
    measured.basis = Basis::kMeasured;
  }
  return refined;
}

bool SurelyTouches(const Access& access, uint64_t byte) {
  const Range hull = access.region.hull();
  if (access.basis == Basis::kExact) return access.region.Contains(byte);
  return access.basis == Basis::kMeasured && (byte == hull.begin || byte == hull.end - 1);
}

SharedBytes FindSharedBytes(const Access& a, const Access& b) {
  const std::optional<uint64_t> first = a.region.FirstSharedByte(b.region);
  if (!first) return SharedBytes::kNone;
  for (const uint64_t byte : {*first, std::min(a.region.hull().end, b.region.hull().end) - 1}) {
    if (SurelyTouches(a, byte) && SurelyTouches(b, byte)) return SharedBytes::kProven;
  }
  return SharedBytes::kPossible;
}

}  // namespace

void ConflictJudge::Consider(const Access& earlier, const Access& later) {
  const bool must_wait = IsGated(earlier) || IsGated(later) || earlier.command->awaits_footprints ||
                         later.command->awaits_footprints;
  if (!must_wait) {
    Judge({earlier, later});
  } else if (waiting_.size() < kMaxWaitingPairs) {
    waiting_.push_back({earlier, later});
  } else {
    ++dropped_;
  }
}

void ConflictJudge::GateOpened(const Chain& gate, bool failed) {
  const auto is_ordered = [&](const Access& first, const Access& second) {
    return second.command->after.WaitsFor(gate) && (failed || first.IsDone());
  };
  std::erase_if(waiting_, [&](const Pair& pair) {
    return is_ordered(pair.earlier, pair.later) || is_ordered(pair.later, pair.earlier);
  });
  FootprintsArrived();
}

void ConflictJudge::FootprintsArrived() {
  JudgeWaiting(
      [](const Access& side) { return !IsGated(side) && !side.command->awaits_footprints; });
}

void ConflictJudge::StopAwaitingFootprints() {
  JudgeWaiting([](const Access& side) { return !IsGated(side); });
}

template <typename Predicate>
void ConflictJudge::JudgeWaiting(Predicate is_ready) {
  std::erase_if(waiting_, [&](const Pair& pair) {
    if (!is_ready(pair.earlier) || !is_ready(pair.later)) return false;
    Judge(pair);
    return true;
  });
}

void ConflictJudge::Judge(const Pair& pair) {
  if (pair.earlier.command->failed || pair.later.command->failed) return;
  std::optional<Conflict> worst;
  for (const Access& earlier : Refine(pair.earlier)) {
    for (const Access& later : Refine(pair.later)) {
      if (!earlier.write && !later.write) continue;
      const SharedBytes shared = FindSharedBytes(earlier, later);
      if (!worst || shared > worst->shared_bytes) worst = {earlier, later, shared};
    }
  }
  if (worst) observer_.OnConflict(*worst);
}

}  // namespace clsan
