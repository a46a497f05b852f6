#include "tracker/command.h"

namespace clsan {
namespace {

void NoteUnflushed(const Command& producer, const Command& consumer) {
  Queue* queue = producer.queue.get();
  if (queue == nullptr || queue == consumer.queue.get()) return;
  if (producer.position.tick <= queue->flushed || queue->unflushed_producer) return;
  queue->unflushed_producer = &producer;
  queue->consumer = &consumer;
}

// A strand of `trunk` that ends at one of `waits`, else a new one.
Ref<Chain> StrandAfter(const Ref<Chain>& trunk, absl::Span<const Command* const> waits) {
  for (const Command* wait : waits) {
    const Tick& end = wait->position;
    if (end.chain->trunk == trunk && end.chain->tip == end.tick) return end.chain;
  }
  auto strand = Ref<Chain>::Make();
  strand->trunk = trunk;
  return strand;
}

// The commands in `waits` and all that they wait for.
Clock Through(absl::Span<const Command* const> waits) {
  if (waits.size() == 1) return waits[0]->Through();
  Clock clock;
  for (const Command* wait : waits) wait->AddTo(clock);
  clock.Normalize();
  return clock;
}

}  // namespace

void Queue::Append(Command& command, Ordering ordering, absl::Span<const Command* const> waits) {
  command.queue = this;
  foreign.DropDone();
  // What the queue's own commands wait for is in `foreign` already.
  bool waits_outside = false;
  for (const Command* wait : waits) {
    ++wait->position.chain->waiters;
    waits_outside |= wait->queue.get() != this;
  }
  if (waits_outside) WaitForOtherQueues(command, waits);

  ++trunk->tip;
  if (in_order || (ordering != Ordering::kWork && waits.empty())) {
    command.position.chain = trunk;
    command.position.tick = trunk->tip;
    command.after = foreign;
  } else {
    AppendToStrand(command, waits);
  }

  if (!in_order && ordering == Ordering::kBarrier) {
    barrier = command.Through();
    barrier_tick = trunk->tip;
  }
}

[[gnu::noinline]] void Queue::WaitForOtherQueues(const Command& command,
                                                 absl::Span<const Command* const> waits) {
  for (const Command* wait : waits) NoteUnflushed(*wait, command);
  foreign.Merge(Through(waits), trunk.get());
}

[[gnu::noinline]] void Queue::AppendToStrand(Command& command,
                                             absl::Span<const Command* const> waits) {
  command.position = {StrandAfter(trunk, waits), trunk->tip};
  command.position.chain->tip = trunk->tip;
  const bool only_continues = waits.size() == 1 &&
                              waits[0]->position.chain == command.position.chain &&
                              waits[0]->position.tick > barrier_tick;
  if (only_continues) {
    command.after = waits[0]->after;
    command.after.DropDone();
  } else {
    command.after = Through(waits);
    command.after.Merge(barrier);
  }
}

void Queue::SetInOrder(bool ordered) {
  if (std::exchange(in_order, ordered) == ordered) return;
  barrier = Everything();
  barrier_tick = trunk->tip;
}

Clock Queue::Everything() const {
  Clock clock = foreign;
  clock.Merge(Tick{trunk, trunk->tip});
  return clock;
}

void Queue::Flush() {
  flushed = trunk->tip;
  unflushed_producer = {};
  consumer = {};
}

}  // namespace clsan
