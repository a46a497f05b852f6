// Decides which pairs of unordered accesses are hazards.
#ifndef CLSAN_TRACKER_CONFLICTS_H_
#define CLSAN_TRACKER_CONFLICTS_H_

#include <cstdint>
#include <vector>

#include "tracker/access.h"
#include "tracker/memory.h"

namespace clsan {

class Observer;

// Two accesses to one allocation with no happens-before edge between them, at least one a write.
// They belong to one command when it uses two overlapping objects.
struct Conflict {
  enum class SharedBytes : uint8_t { kNone, kPossible, kProven };

  Access earlier;  // In the order of the calls.
  Access later;
  SharedBytes shared_bytes = SharedBytes::kNone;

  // Whether both accesses are known to happen, at whatever bytes.
  bool BothHappen() const {
    return earlier.basis >= Basis::kMeasured && later.basis >= Basis::kMeasured;
  }
};

// Most pairs are judged at once. A verdict waits while either side is held back by a user event,
// because what the host has seen complete when it sets the event happens before that side; and
// while either side is a launch whose footprint is still to come.
class ConflictJudge {
 public:
  explicit ConflictJudge(Observer& observer) : observer_(observer) {}

  void Consider(const Access& earlier, const Access& later);

  // Call when a user event has been set. If it failed, the commands behind it never run.
  void GateOpened(const Chain& gate, bool failed);

  // Call when a launch has stopped awaiting footprints.
  void FootprintsArrived();

  // Judges the pairs that still lack a footprint by what is known without it.
  void StopAwaitingFootprints();

  // The number of pairs dropped because too many were waiting.
  uint64_t dropped() const { return dropped_; }

 private:
  struct Pair {
    Access earlier;
    Access later;
  };

  void Judge(const Pair& pair);
  template <typename Predicate>
  void JudgeWaiting(Predicate is_ready);

  Observer& observer_;
  std::vector<Pair> waiting_;
  uint64_t dropped_ = 0;
};

}  // namespace clsan

#endif  // CLSAN_TRACKER_CONFLICTS_H_
