// Happens-before, as sparse vector clocks over chains of commands.
#ifndef CLSAN_TRACKER_CLOCK_H_
#define CLSAN_TRACKER_CLOCK_H_

#include <algorithm>
#include <cstdint>
#include <functional>

#include "absl/container/inlined_vector.h"
#include "support/stack.h"
#include "tracker/ref.h"

namespace clsan {

struct Queue;

// Commands in an order where reaching one means that all before it have finished.
//
// Every queue has a *trunk*: tick n of it stands for the queue's first n commands. The commands of
// an in-order queue all lie on it. Those of an out-of-order queue lie on *strands*, which follow
// event dependencies and use the same ticks; only a marker or barrier for the whole queue lies on
// the trunk. A user event is a chain with one tick, a *gate*.
struct Chain : Counted, Recycled<Chain> {
  uint64_t tip = 0;
  uint64_t done = 0;  // The host has seen the chain complete this far.

  Ref<Chain> trunk;        // For a strand.
  Queue* queue = nullptr;  // For a trunk, while its queue is remembered.

  // For a gate.
  uint64_t event_number = 0;
  StackId event_created = StackId::kNone;
  uint64_t waiters = 0;  // The commands that have it in their wait lists.

  const Chain& Trunk() const { return trunk ? *trunk : *this; }
  bool IsClosedGate() const { return event_number != 0 && done == 0; }
};

// A point on a chain.
struct Tick {
  Ref<Chain> chain;
  uint64_t tick = 0;

  bool IsDone() const { return std::max(chain->done, chain->Trunk().done) >= tick; }
  void MarkDone() const { chain->done = std::max(chain->done, tick); }

  // Whether reaching this point means having reached `other`, by the chains alone.
  bool Implies(const Tick& other) const {
    return tick >= other.tick && (chain == other.chain || chain == other.chain->trunk);
  }
};

// The unfinished commands that something happens after. What the host has seen complete happens
// before everything still to come, so it is left out, and clocks stay small.
class Clock {
 public:
  // After adding, call Normalize() before any query.
  void Add(const Tick& tick) { ticks_.push_back(tick); }
  void Add(const Clock& other) { ticks_.insert(ticks_.end(), other.begin(), other.end()); }

  // Drops the ticks that are done or implied by others.
  void Normalize();

  // These need no Normalize(), and are the quicker way to add a few ticks. The second leaves out
  // the ticks of `trunk`'s queue.
  void Merge(const Tick& tick);
  void Merge(const Clock& other, const Chain* trunk = nullptr);

  void DropDone() {
    for (const Tick& tick : ticks_) {
      if (tick.IsDone()) return Normalize();
    }
  }

  bool Includes(const Tick& tick) const {
    return At(tick.chain.get()) >= tick.tick ||
           (tick.chain->trunk && At(tick.chain->trunk.get()) >= tick.tick);
  }
  bool WaitsFor(const Chain& gate) const { return At(&gate) != 0; }

  // An unset user event that holds everything after this clock back, or null.
  const Chain* ClosedGate() const;

  void MarkDone() const {
    for (const Tick& tick : ticks_) {
      // Only setting a user event opens it: a wait can return for another's having failed.
      if (!tick.chain->IsClosedGate()) tick.MarkDone();
    }
  }

  const Tick* begin() const { return ticks_.begin(); }
  const Tick* end() const { return ticks_.end(); }

 private:
  // Where the tick of `chain` is, or belongs.
  const Tick* Find(const Chain* chain) const {
    if (ticks_.size() == 1)
      return std::less<const Chain*>()(begin()->chain.get(), chain) ? end() : begin();
    return std::partition_point(begin(), end(), [chain](const Tick& tick) {
      return std::less<const Chain*>()(tick.chain.get(), chain);
    });
  }

  uint64_t At(const Chain* chain) const {
    const Tick* found = Find(chain);
    return found != end() && found->chain.get() == chain ? found->tick : 0;
  }

  absl::InlinedVector<Tick, 3> ticks_;  // Sorted by chain.
};

}  // namespace clsan

#endif  // CLSAN_TRACKER_CLOCK_H_
