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

}  // namespace

void Queue::Append(Command& command, Ordering ordering, absl::Span<const Command* const> waits) {
  command.queue = this;
  foreign.DropDone();
  if (!waits.empty()) {
    for (const Command* wait : waits) {
      if (waits.size() > 1) {
        wait->AddTo(command.after);
      } else {
        command.after = wait->Through();
      }
      ++wait->position.chain->waiters;
      NoteUnflushed(*wait, command);
    }
    if (waits.size() > 1) command.after.Normalize();
    foreign.Merge(command.after, trunk.get());
  }

  const uint64_t tick = ++trunk->tip;
  if (in_order || (ordering != Ordering::kWork && waits.empty())) {
    command.position = {trunk, tick};
    command.after = foreign;
  } else {
    command.position = {StrandAfter(trunk, waits), tick};
    command.position.chain->tip = tick;
    command.after.Merge(barrier);
  }

  if (!in_order && ordering == Ordering::kBarrier) barrier = command.Through();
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
