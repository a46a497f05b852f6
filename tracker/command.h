// Queues, commands and events, and the order among them.
#ifndef CLSAN_TRACKER_COMMAND_H_
#define CLSAN_TRACKER_COMMAND_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "tracker/clock.h"
#include "tracker/object.h"
#include "tracker/region.h"

namespace clsan {

struct Command;
struct Kernel;

// How a command takes part in its queue's order.
enum class Ordering : uint8_t {
  kWork,
  kMarker,   // With an empty wait list, waits for the whole queue.
  kBarrier,  // The same, and all later commands of the queue wait for it.
};

struct Queue : Object {
  static constexpr ObjectKind kKind = ObjectKind::kQueue;

  Queue() { trunk->queue = this; }
  ~Queue() override { trunk->queue = nullptr; }

  // Gives `command` its place in the queue, after the commands in `waits`.
  void Append(Command& command, Ordering ordering, absl::Span<const Command* const> waits);

  // Everything enqueued so far, and all that it waits for.
  Clock Everything() const;

  void Flush();

  // A change of the order mode waits for the commands so far.
  void SetInOrder(bool ordered);

  bool in_order = true;
  const void* device = nullptr;  // The root device: its sub-devices share its memory.
  uint32_t device_number = 0;

  Ref<Chain> trunk = Ref<Chain>::Make();
  Clock foreign;  // What the commands so far wait for outside this queue.
  Clock barrier;  // Out-of-order: what every command after `barrier_tick` waits for.
  uint64_t barrier_tick = 0;

  uint64_t flushed = 0;  // The tick up to which commands were submitted to the device.

  // The oldest unflushed command that another queue waits for, and the command that waits.
  Ref<const Command> unflushed_producer;
  Ref<const Command> consumer;

 private:
  void WaitForOtherQueues(const Command& command, absl::Span<const Command* const> waits);
  void AppendToStrand(Command& command, absl::Span<const Command* const> waits);
};

// The bytes that a launch was seen to touch through one argument, as offsets in its memory object.
struct Footprint {
  Range read;
  Range written;
  bool measured = true;  // False for an image, say, of which nothing more is known than before.
};

struct Command final : Counted, Recycled<Command> {
  // Whether the host has seen it complete.
  bool IsDone() const { return failed || position.IsDone(); }

  bool HappensBefore(const Command& later) const {
    return later.position.Implies(position) || later.after.Includes(position);
  }

  // This command and all that it waits for.
  void AddTo(Clock& clock) const {
    clock.Add(after);
    clock.Add(position);
  }

  Clock Through() const {
    Clock clock = after;
    clock.DropDone();
    clock.Merge(position);
    return clock;
  }

  // Null unless the launch was measured for that argument.
  const Footprint* FootprintOf(int argument) const {
    const bool known =
        static_cast<size_t>(argument) < footprints.size() && footprints[argument].measured;
    return known ? &footprints[argument] : nullptr;
  }

  uint64_t number = 0;  // Zero for a user event, or an event of unknown origin.
  CallSite call;
  Ref<Queue> queue;
  Ref<const Kernel> kernel;
  Tick position;
  Clock after;
  uint32_t thread = 0;
  bool blocking = false;
  bool staged = false;  // The driver has a copy of its host memory, not the memory itself.
  bool failed = false;  // The driver refused it.

  bool awaits_footprints = false;
  uint64_t shape = 0;                 // Equal for launches that are likely to touch the same bytes.
  std::vector<Footprint> footprints;  // By argument; empty unless measured.
};

struct Event final : Object, Recycled<Event> {
  static constexpr ObjectKind kKind = ObjectKind::kEvent;

  Ref<const Command> command;
};

}  // namespace clsan

#endif  // CLSAN_TRACKER_COMMAND_H_
