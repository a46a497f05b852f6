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

  bool IsDone() const {
    return chain->done >= tick || (chain->trunk && chain->trunk->done >= tick);
  }
  void MarkDone() const { chain->done = std::max(chain->done, tick); }

  // Whether reaching this point means having reached `other`, by the chains alone.
  bool Implies(const Tick& other) const {
    return tick >= other.tick && (chain == other.chain || chain == other.chain->trunk);
  }
};

// The unfinished commands that something happens after. What the host has seen complete happens
// before everything still to come, so it is left out, and clocks stay small. Copies share their
// ticks until one is changed, which is seldom: most commands follow what the one before them did.
class Clock {
 public:
  // After adding, call Normalize() before any query.
  void Add(const Tick& tick) { Own().push_back(tick); }
  void Add(const Clock& other);

  // Drops the ticks that are done or implied by others.
  void Normalize();

  // These need no Normalize(), and are the quicker way to add a few ticks. The second leaves out
  // the ticks of `trunk`'s queue.
  void Merge(const Tick& tick);
  void Merge(const Clock& other, const Chain* trunk = nullptr);

  void DropDone() {
    for (const Tick& tick : ticks()) {
      if (tick.IsDone()) return Normalize();
    }
  }

  bool IsCopyOf(const Clock& other) const { return shared_ == other.shared_; }

  bool Includes(const Tick& tick) const {
    return shared_ && (At(tick.chain.get()) >= tick.tick ||
                       (tick.chain->trunk && At(tick.chain->trunk.get()) >= tick.tick));
  }
  bool WaitsFor(const Chain& gate) const { return At(&gate) != 0; }

  // An unset user event that holds everything after this clock back, or null.
  const Chain* ClosedGate() const {
    for (const Tick& tick : ticks()) {
      if (tick.chain->IsClosedGate()) return tick.chain.get();
    }
    return nullptr;
  }

  void MarkDone() const {
    for (const Tick& tick : ticks()) {
      // Only setting a user event opens it: a wait can return for another's having failed.
      if (!tick.chain->IsClosedGate()) tick.MarkDone();
    }
  }

  // Sorted by chain.
  absl::Span<const Tick> ticks() const {
    return shared_ ? absl::MakeConstSpan(shared_->ticks) : absl::Span<const Tick>();
  }

 private:
  using Ticks = absl::InlinedVector<Tick, 2>;
  struct Shared final : Counted, Recycled<Shared> {
    Ticks ticks;
  };

  // The ticks, in a copy that may be changed.
  Ticks& Own();

  // Where the tick of `chain` is, or belongs.
  size_t Find(const Chain* chain) const;
  uint64_t At(const Chain* chain) const;

  Ref<Shared> shared_;  // Null if there are no ticks.
};

}  // namespace clsan

#endif  // CLSAN_TRACKER_CLOCK_H_
